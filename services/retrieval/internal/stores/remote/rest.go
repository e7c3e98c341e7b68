package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Object is a JSON object in a request.
type Object = map[string]any

// REST posts JSON to a connection's address. It follows no redirect, so the secret goes nowhere else.
type REST struct {
	Conn       *connection.Connection
	Egress     *egress.Guard
	ReplyBytes int
}

// Post sends one request, with the given headers if any, reads the answer into reply and returns its headers.
func (r REST) Post(ctx context.Context, path string, header http.Header, request, reply any) (http.Header, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.Conn.BaseURL.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Content-Type", "application/json")
	r.Conn.Authorize(req.Header)
	resp, err := r.Egress.Transport().RoundTrip(req)
	if err != nil {
		return nil, Unreached(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(egress.Capped(resp.Body, r.ReplyBytes)); err != nil {
		return nil, Unreached(err)
	}
	if resp.StatusCode != http.StatusOK {
		return nil, Refuse(statusCode(resp.StatusCode), "HTTP %d: %s", resp.StatusCode, bytes.TrimSpace(body))
	}
	if json.Unmarshal(body, reply) != nil { // Its error may quote a part of the secret.
		return nil, fmt.Errorf("the answer to %s is not the JSON expected; check base_url: %s", path, body)
	}
	return resp.Header, nil
}

// Unreached marks a failure of the network as passing. A fault, such as the guard's, stays as it is.
func Unreached(err error) error {
	if fault.Reason(err) != "" {
		return err
	}
	return Refuse(codes.Unavailable, "%v", err)
}

func statusCode(status int) codes.Code {
	switch {
	case status == http.StatusNotFound:
		return codes.NotFound
	case status == http.StatusTooManyRequests:
		return codes.ResourceExhausted
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return codes.Unavailable
	default:
		return codes.FailedPrecondition
	}
}

// Batches sends the JSON form of each item, in lists of at most count items and size bytes. There must be an item.
func Batches[T any](items []T, count, size int, form func(T) Object, send func([]jsontext.Value) error) error {
	var batch []jsontext.Value
	used := 0
	for _, item := range items {
		encoded, err := json.Marshal(form(item))
		if err != nil {
			return err
		}
		if len(batch) == count || len(batch) > 0 && used+len(encoded) > size {
			if err := send(batch); err != nil {
				return err
			}
			batch, used = batch[:0], 0
		}
		batch, used = append(batch, encoded), used+len(encoded)+len(",")
	}
	return send(batch)
}
