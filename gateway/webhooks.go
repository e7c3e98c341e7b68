package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
)

// What a caller without a key may make the server read and hash.
const (
	webhookBytes       = 1 << 20
	webhookHeaderBytes = 32 << 10
)

// withWebhooks serves POST /hooks/WORKSPACE/TRIGGER. The executor checks the signature, so the body is passed on untouched.
func (g *gateway) withWebhooks(hooks executorv1.WebhookServiceClient, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address, ok := strings.CutPrefix(r.URL.Path, route.Hooks)
		if !ok {
			next.ServeHTTP(w, r)
			return
		}
		telemetry.Route(r.Context(), func() string { return route.Hooks + "{workspace}/{trigger}" })
		if r.Method != http.MethodPost {
			wrongMethod(w, r, http.MethodPost)
			return
		}
		req, err := g.readWebhook(r, address)
		if err != nil {
			g.refuse(w, r, err)
			return
		}
		reply, err := hooks.ReceiveWebhook(r.Context(), req)
		if err != nil {
			g.refuse(w, r, err)
			return
		}
		body := value.NewObject(2).Set("run_id", reply.GetRunId()).Set("duplicate", reply.GetDuplicate())
		wire.WriteJSON(w, http.StatusOK, value.JSON(body))
	})
}

func (g *gateway) readWebhook(r *http.Request, address string) (_ *executorv1.ReceiveWebhookRequest, err error) {
	req, size := &executorv1.ReceiveWebhookRequest{Headers: make(map[string]string, len(r.Header))}, len(address)
	req.Workspace, req.Trigger, _ = strings.Cut(strings.ToValidUTF8(strings.TrimSuffix(address, "/"), "\uFFFD"), "/")
	for name, values := range r.Header {
		text := strings.ToValidUTF8(strings.Join(values, " "), "\uFFFD")
		req.Headers[strings.ToLower(name)] = text
		size += len(name) + len(text)
	}
	if size > webhookHeaderBytes {
		return nil, wire.Invalid("a webhook's path and headers may have %d bytes", webhookHeaderBytes)
	}
	req.Body, err = wire.ReadBody(r, min(g.requestBytes, webhookBytes))
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Reason == fault.Reason(rpc.TooLarge(0)) && g.requestBytes > webhookBytes {
		f.Message = fmt.Sprintf("a webhook's body may have %d bytes", webhookBytes) // No flag raises this.
	}
	return req, err
}
