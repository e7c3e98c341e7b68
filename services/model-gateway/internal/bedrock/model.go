// Package bedrock speaks Amazon Bedrock: Converse for chat, and each family's own JSON for the rest.
package bedrock

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

type object = map[string]any

// Model is one model in one region.
type Model struct {
	endpoint *provider.Endpoint
	id       string
	client   *awsconn.Client
	// unusable is why the connection gives no client.
	unusable error
}

// New returns the model with this id, inference profile or ARN.
func New(endpoint *provider.Endpoint, id string) *Model {
	m := &Model{endpoint: endpoint, id: id, client: endpoint.AWS}
	if m.client == nil {
		m.client, m.unusable = awsconn.New(endpoint.Connection)
	}
	return m
}

// is reports whether the id names one of these families. An application's inference profile names none.
func (m *Model) is(families ...string) bool {
	for _, family := range families {
		if strings.Contains(m.id, family) {
			return true
		}
	}
	return false
}

func (m *Model) path(action string) string { return "model/" + awsconn.Segment(m.id) + "/" + action }

// send returns a call whose status is 200.
func (m *Model) send(ctx context.Context, service awsconn.Service, r provider.Request) (*provider.Call, error) {
	if m.unusable != nil {
		return nil, m.endpoint.Fault(m.id, provider.BadKey, "%v", m.unusable)
	}
	address, err := url.Parse(m.client.Address(service))
	if err != nil {
		return nil, m.endpoint.Fault(m.id, provider.Rejected, "%s is not a usable address", m.endpoint.AddressSetting)
	}
	endpoint, conn := *m.endpoint, *m.endpoint.Connection
	conn.BaseURL = address
	endpoint.Connection, endpoint.Transport = &conn, m.client.Transport(service, m.endpoint.Transport)
	call, err := endpoint.Do(ctx, m.id, r)
	if err != nil {
		return nil, asBadKey(err)
	}
	if err := call.Check(m.refusal); err != nil {
		call.Close()
		return nil, err
	}
	return call, nil
}

// fetch decodes a whole reply into v, and returns its headers.
func (m *Model) fetch(ctx context.Context, service awsconn.Service, r provider.Request, v any) (http.Header, error) {
	call, err := m.send(ctx, service, r)
	if err != nil {
		return nil, err
	}
	defer call.Close()
	_, err = call.Decode(v)
	return call.Header, err
}

// invoke sends a body in the model's own format.
func (m *Model) invoke(ctx context.Context, body object, v any) (http.Header, error) {
	encoded, err := provider.Encode(body, nil)
	if err != nil {
		return nil, err
	}
	return m.fetch(ctx, awsconn.BedrockRuntime, provider.Request{Path: m.path("invoke"), Body: encoded, Header: http.Header{"Accept": {"application/json"}}}, v)
}

func (m *Model) unsupported(format string, args ...any) error {
	return m.endpoint.Fault(m.id, provider.Unsupported, format, args...)
}
