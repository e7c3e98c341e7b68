package kinds

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	loadsAtOnce = 4
	pieceBytes  = 256 << 10
)

func (d *Deps) loadDocument(s *engine.Step) (engine.Result, error) {
	subject, err := s.Arrived(), error(nil)
	if s.Has("file") {
		subject, err = required(s, "file")
	} else if s.Has("url") {
		subject, err = s.Text("url")
	}
	if err != nil {
		return engine.Result{}, err
	}
	files, tally := listOf(subject), s.Tally()
	if len(files) == 0 {
		return engine.Result{}, fault.Invalid("INVALID_INPUT", "there is no file to load; attach one to the run, or set file or url")
	}
	documents := make([]value.Value, len(files))
	err = s.Each(len(files), loadsAtOnce, func(item *engine.Step, i int) (err error) {
		documents[i], err = doInTime(item, func(ctx context.Context, _ *engine.Call) (value.Value, error) { return d.load(ctx, item, files[i]) })
		return cmp.Or(err, tally(documents[i]))
	})
	if err != nil {
		return engine.Result{}, err
	}
	return engine.Result{Value: joinTexts(documents), Keys: value.NewObject(1).Set("documents", documents)}, nil
}

// load takes a text for a file's id only in the field file, so a model that writes a url cannot name a stored file.
func (d *Deps) load(ctx context.Context, s *engine.Step, file value.Value) (value.Value, error) {
	text, isText := file.(string)
	id, stored := value.Field(file, "file_id").(string)
	address, remote := value.Field(file, "url").(string)
	switch {
	case stored || isText && s.Has("file"):
		return d.loadFile(ctx, cmp.Or(id, text))
	case remote || isText:
		return d.loadURL(ctx, s, strings.TrimSpace(cmp.Or(address, text)))
	default:
		return nil, fault.Invalid("INVALID_INPUT", "%s is neither an address nor a file, such as one of run.files", fault.Quote(value.Text(file)))
	}
}

func (d *Deps) loadFile(ctx context.Context, id string) (value.Value, error) {
	file, content, err := d.Files.OpenFile(ctx, id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return d.extract(ctx, download{id: file.GetName(), name: file.GetName(), mediaType: file.GetMediaType(), content: content})
}

func (d *Deps) loadURL(ctx context.Context, s *engine.Step, text string) (value.Value, error) {
	if address, err := url.Parse(text); err == nil && address.Scheme == "s3" {
		return d.loadObject(ctx, s, address)
	}
	via, redact := (*connection.Connection)(nil), func(text string) string { return text }
	header := http.Header{"User-Agent": {"headrace"}}
	if pinned := s.Node.Links["connection"]; pinned != nil {
		var err error
		if via, err = d.Connections.Open(ctx, pinned.ConnectionRef); err != nil {
			return nil, err
		}
		via.Authorize(header)
		redact = via.Redact
	}
	address, err := resolveAddress(s, via, text)
	if err != nil {
		return nil, err
	}
	request := (&http.Request{Method: http.MethodGet, URL: address, Header: header}).WithContext(ctx)
	response, err := (&http.Client{Transport: d.Transport, CheckRedirect: followRedirect}).Do(request)
	if err != nil {
		return nil, unreachable(request, err, redact)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fault.Refused("HTTP_ERROR", "%s answered %d %s", describe(request), response.StatusCode, http.StatusText(response.StatusCode))
	}
	id := *address
	id.User, id.Fragment = nil, ""
	return d.extract(ctx, download{
		id: id.String(), name: cmp.Or(strings.Trim(path.Base(address.Path), "./"), address.Hostname()), mediaType: response.Header.Get("Content-Type"),
		content: response.Body, redact: redact, broken: func(err error) error { return unreachable(request, err, redact) },
	})
}

// download is a file on its way to the retrieval service.
type download struct {
	id, name, mediaType string
	content             io.Reader
	// These two are for a file from outside. broken explains an error in reading it.
	redact func(string) string
	broken func(error) error
}

// extract returns a file as a document. The service ends the stream if the file passes the limit on its size.
func (d *Deps) extract(ctx context.Context, file download) (value.Value, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := d.Retrieval.Extract(ctx)
	if err != nil {
		return nil, fault.Relay(err)
	}
	for more := true; more; {
		piece, err := io.ReadAll(io.LimitReader(file.content, pieceBytes))
		if err != nil && file.broken != nil {
			return nil, file.broken(err)
		} else if err != nil {
			return nil, err
		}
		err = stream.Send(&retrievalv1.ExtractRequest{Filename: strings.ToValidUTF8(file.name, "\uFFFD"), MediaType: strings.ToValidUTF8(file.mediaType, ""), Data: piece})
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fault.Relay(err)
		}
		more = err == nil && len(piece) == pieceBytes
	}
	reply, err := stream.CloseAndRecv()
	if err != nil {
		return nil, fault.Relay(err)
	}
	redact := file.redact
	if redact == nil {
		redact = func(text string) string { return text }
	}
	document := value.NewObject(5).Set("id", redact(file.id)).Set("title", redact(reply.GetTitle())).Set("text", redact(reply.GetText())).
		Set("metadata", objectOf(reply.GetMetadataJson()))
	var pages []value.Value
	for _, page := range reply.GetPages() {
		if number, ok := objectOf(page.GetMetadataJson()).Get("page"); ok {
			pages = append(pages, value.NewObject(2).Set("page", number).Set("text", redact(page.GetText())))
		}
	}
	if pages != nil {
		document.Set("pages", pages)
	}
	return document, nil
}
