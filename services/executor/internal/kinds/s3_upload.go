package kinds

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// upload is one object to write: a stored file, or else a text.
type upload struct {
	name, fileID, text, mediaType string
}

func (d *Deps) s3Upload(s *engine.Step) (engine.Result, error) {
	bucket, err := s.Text("bucket_name")
	if err != nil {
		return engine.Result{}, err
	}
	original := s.Node.Spec.GetS3Upload().GetStrategyForFileUpload() == "store_original_file"
	uploads, err := uploadsOf(s, original)
	if err != nil {
		return engine.Result{}, err
	}
	files := make([]value.Value, len(uploads))
	err = s.Each(len(uploads), loadsAtOnce, func(item *engine.Step, i int) (err error) {
		files[i], err = doInTime(item, func(ctx context.Context, _ *engine.Call) (value.Value, error) {
			key := uploads[i].name
			client, err := d.openS3(ctx, item)
			if err != nil {
				return nil, err
			}
			content, err := d.contentOf(ctx, uploads[i], original)
			if err != nil {
				return nil, err
			}
			if err := client.PutObject(ctx, d.Transport, bucket, key, content); err != nil {
				return nil, s3Failure(client, objectURL(bucket, key), err)
			}
			return value.NewObject(4).Set("url", objectURL(bucket, key)).Set("key", key).Set("name", path.Base(key)).Set("size", value.Int(content.Size)), nil
		})
		return err
	})
	if err != nil {
		return engine.Result{}, err
	}
	return engine.Result{Value: files, OutputKeys: []string{"files"}}, nil
}

// uploadsOf names each input by its whole key, and refuses a faulty one before anything is written.
func uploadsOf(s *engine.Step, original bool) ([]upload, error) {
	subject, err := s.Eval("data_inputs")
	prefix, noPrefix := s.Text("prefix")
	name, noName := s.Text("file_name")
	if err := cmp.Or(err, noPrefix, noName); err != nil {
		return nil, err
	}
	inputs := listOf(subject)
	switch {
	case len(inputs) == 0:
		return nil, fault.Invalid("INVALID_INPUT", "there is nothing to upload; attach a file to the run, or set data_inputs")
	case s.Has("file_name") && (name == "" || len(inputs) > 1):
		return nil, fault.Invalid("INVALID_INPUT", "file_name must be the name of a single input, and is %s for %d", fault.Quote(name), len(inputs))
	}
	uploads, places := make([]upload, len(inputs)), map[string]int{}
	for i, input := range inputs {
		u := uploadOf(input, original)
		if original && u.fileID == "" {
			return nil, fault.Invalid("INVALID_INPUT", "store_original_file takes files, such as those of run.files, and input %d is %s", i+1, fault.Quote(value.Text(input)))
		}
		u.name = prefix + cmp.Or(name, u.name)
		if err := awsconn.CheckKey(u.name); err != nil {
			return nil, fault.Invalid("INVALID_INPUT", "%v", err)
		}
		if earlier, taken := places[u.name]; taken && uploads[earlier] != u {
			return nil, fault.Invalid("INVALID_INPUT", "inputs %d and %d would both be written to %s", earlier+1, i+1, fault.Quote(u.name))
		}
		uploads[i], places[u.name] = u, i
	}
	return uploads, nil
}

func uploadOf(input value.Value, original bool) upload {
	field := func(name string) string { return value.Text(value.Field(input, name)) }
	u := upload{name: cmp.Or(field("name"), field("id")), fileID: field("file_id"), mediaType: "text/plain; charset=utf-8"}
	if address, err := url.Parse(u.name); err == nil && address.Host != "" {
		u.name = cmp.Or(strings.Trim(path.Base(address.Path), "./"), address.Hostname())
	}
	if original {
		u.name = cmp.Or(u.name, u.fileID)
		return u
	}
	text, isText := input.(string)
	held, holdsText := value.Field(input, "text").(string)
	extension := ".txt"
	switch {
	case isText || holdsText:
		u.text, u.fileID = text+held, ""
	case u.fileID == "":
		u.text, u.mediaType, extension = string(value.JSON(input)), "application/json", ".json"
	}
	if u.name == "" {
		digest := sha256.Sum256([]byte(u.text))
		u.name = cmp.Or(u.fileID, fmt.Sprintf("%x", digest[:16]))
	}
	// The text of report.pdf must not take the place of the PDF.
	if !strings.HasSuffix(u.name, extension) {
		u.name += extension
	}
	return u
}

func (d *Deps) contentOf(ctx context.Context, u upload, original bool) (awsconn.Content, error) {
	if original {
		file, content, err := d.Files.OpenFile(ctx, u.fileID)
		if err != nil {
			return awsconn.Content{}, err
		}
		return awsconn.Content{MediaType: cmp.Or(file.GetMediaType(), "application/octet-stream"), Size: int64(file.GetSize()), Open: func() (io.ReadCloser, error) {
			_, content, err := d.Files.OpenFile(ctx, u.fileID)
			return content, err
		}}, content.Close()
	}
	if u.fileID != "" {
		document, err := d.loadFile(ctx, u.fileID)
		if err != nil {
			return awsconn.Content{}, err
		}
		u.text = value.Text(value.Field(document, "text"))
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(u.text)), nil }
	return awsconn.Content{MediaType: u.mediaType, Size: int64(len(u.text)), Open: open}, nil
}
