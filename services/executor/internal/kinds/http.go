package kinds

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpguts"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func (d *Deps) http(s *engine.Step) (engine.Result, error) {
	recorded, err := s.Do("call", func(ctx context.Context, _ *engine.Call) (value.Value, error) {
		via, redact := (*connection.Connection)(nil), func(text string) string { return text }
		if pinned := s.Node.Links["connection"]; pinned != nil {
			var err error
			if via, err = d.Connections.Open(ctx, pinned.ConnectionRef); err != nil {
				return nil, err
			}
			redact = via.Redact
		}
		request, err := httpRequest(ctx, s, via)
		if err != nil {
			return nil, err
		}
		client := http.Client{Transport: d.Transport, CheckRedirect: followRedirect}
		if s.AtMostOnce() {
			client.Transport = sendOnce{d.Transport}
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, unreachable(request, err, redact)
		}
		defer response.Body.Close()
		return readReply(s, request, response, redact)
	})
	if err != nil {
		return engine.Result{}, err
	}
	fields := recorded.([]value.Value)
	return engine.Result{Value: fields[0], Keys: value.NewObject(2).Set("status", fields[1]).Set("headers", fields[2])}, nil
}

func httpRequest(ctx context.Context, s *engine.Step, via *connection.Connection) (*http.Request, error) {
	spec := s.Node.Spec.GetHttp()
	address, err := httpAddress(s, via)
	if err != nil {
		return nil, err
	}
	method, body, header := http.MethodPost, []byte(nil), http.Header{"User-Agent": {"headrace"}}
	var content value.Value
	switch {
	case s.Has("json"):
		if content, err = s.Eval("json"); err == nil {
			err = s.CheckSize(content)
		}
		if header["Content-Type"] = []string{"application/json"}; err == nil {
			body = value.JSON(content)
		}
	case s.Has("body"):
		content, err = s.Eval("body")
		body, header["Content-Type"] = []byte(value.Text(content)), []string{"text/plain; charset=utf-8"}
	case s.Has("form"):
		if content, err = s.Eval("form"); err == nil {
			err = s.CheckSize(content)
		}
		if err == nil {
			body, header["Content-Type"] = encodeForm(content.(*value.Object), spec.GetMultipart())
		}
	default:
		method = http.MethodGet
	}
	if err != nil {
		return nil, err
	}
	header["Idempotency-Key"] = []string{s.Key()}
	for name := range spec.GetHeaders() {
		text, err := s.Text("headers." + name)
		if err != nil {
			return nil, err
		}
		if !httpguts.ValidHeaderFieldValue(text) {
			return nil, fault.Invalid("BAD_HEADER", "the header %s would hold a line break or another control character", name)
		}
		header.Set(name, text)
	}
	if via != nil {
		via.Authorize(header)
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(spec.GetMethod(), method), address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, fault.Invalid(expr.ReasonBadURL, "the url cannot be used: %v", withoutURL(err))
	}
	request.Header = header
	return request, nil
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
