package kinds

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func (d *Deps) listFiles(s *engine.Step) (engine.Result, error) {
	bucket, err := s.Text("bucket")
	prefix, failed := s.Text("prefix")
	if err := cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	if !s.Has("bucket") {
		bucket, prefix, _ = strings.Cut(strings.TrimPrefix(prefix, "s3://"), "/")
	}
	files, err := doInTime(s, func(ctx context.Context, _ *engine.Call) (value.Value, error) {
		client, err := d.openS3(ctx, s)
		if err != nil {
			return nil, err
		}
		files := []value.Value{}
		for object, err := range client.Objects(ctx, d.Transport, bucket, prefix) {
			switch most := s.Limits().ListItems; {
			case err != nil:
				return nil, s3Failure(client, objectURL(bucket, prefix), err)
			case strings.HasSuffix(object.Key, "/"): // A console's mark for a folder.
			case len(files) == most:
				return nil, fault.Invalid("LIST_TOO_LONG", "%s has more files than the limit of %d (--max-list-items); use a longer prefix", objectURL(bucket, prefix), most)
			default:
				files = append(files, value.NewObject(5).Set("url", objectURL(bucket, object.Key)).Set("key", object.Key).
					Set("name", path.Base(object.Key)).Set("size", value.Int(object.Size)).Set("modified", object.LastModified))
			}
		}
		return files, nil
	})
	return engine.Result{Value: files, OutputKeys: []string{"documents"}}, err
}

func (d *Deps) loadObject(ctx context.Context, s *engine.Step, address *url.URL) (value.Value, error) {
	if address.RawQuery != "" || address.Fragment != "" {
		return nil, fault.Invalid(expr.ReasonBadURL, "%s holds ? or #, which a key must spell %%3F and %%23", fault.Quote(address.Redacted()))
	}
	client, err := d.openS3(ctx, s)
	if err != nil {
		return nil, err
	}
	key := strings.TrimPrefix(address.Path, "/")
	id := objectURL(address.Host, key)
	response, err := client.GetObject(ctx, d.Transport, address.Host, key)
	if err != nil {
		return nil, s3Failure(client, id, err)
	}
	defer response.Body.Close()
	return d.extract(ctx, download{
		id: id, name: path.Base(key), mediaType: response.Header.Get("Content-Type"), content: response.Body,
		broken: func(err error) error { return s3Failure(client, id, err) },
	})
}

func (d *Deps) openS3(ctx context.Context, s *engine.Step) (*awsconn.Client, error) {
	pinned := s.Node.Links["connection"]
	if pinned == nil || pinned.Document.GetConnection().GetType() != "aws" {
		return nil, fault.Refused("CONNECTION_INVALID", "S3 needs a connection of the type aws")
	}
	via, err := d.Connections.Open(ctx, pinned.ConnectionRef)
	if err != nil {
		return nil, err
	}
	inRegion := *via
	inRegion.Region = cmp.Or(s.Node.Spec.GetParseDocument().GetRegion(), via.Region)
	client, err := awsconn.New(&inRegion)
	if err != nil {
		return nil, fault.Refused("CONNECTION_INVALID", "the connection %q: %v", via.Name, err)
	}
	return client, nil
}

func objectURL(bucket, key string) string {
	return (&url.URL{Scheme: "s3", Host: bucket, Path: "/" + key}).String()
}

func s3Failure(client *awsconn.Client, address string, err error) error {
	return awsFailure("S3_ERROR", client, address, err)
}

func awsFailure(reason string, client *awsconn.Client, address string, err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return fault.Refused(reason, "%s: %s", fault.Clip(address, 300), fault.Clip(client.Redact(err.Error()), 500))
}
