package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

const triggerDocuments = `{kind: connection, name: hooks, type: webhook, base_url: %q, secret_env: SECRET}
---
{kind: connection, name: bus, type: nats, base_url: %q}
---
{kind: trigger, name: hook, flow: child, webhook: {connection: hooks, scheme: github}, callback: {connection: hooks}}
---
{kind: trigger, name: message, flow: child, nats: {connection: bus, subject: orders}, callback: {connection: hooks}}
`

// sender sends one event, as a webhook or a message.
type sender func(bus *nats.Conn, secret, event string) error

func (s site) triggers() []sized {
	return []sized{
		{"Webhooks, one at a time, until the last callback", 30, s.triggered(s.sendWebhook)},
		{"NATS messages, until the last callback", 30, s.triggered(func(bus *nats.Conn, _, event string) error { return bus.Publish("orders", []byte(event)) })},
	}
}

func (s site) sendWebhook(_ *nats.Conn, secret, event string) error {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(event))
	return s.runByHTTP(s.ctx, http.DefaultClient, httpCall{
		path: "/hooks/default/hook", body: event, want: `"run_id"`, headers: map[string]string{"X-Hub-Signature-256": fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	})
}

// triggered times events from the first that is sent until each one's run has called back with its output.
func (s site) triggered(send sender) func(int) (float64, error) {
	return func(events int) (float64, error) {
		ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
		defer cancel()
		mark, ready, ended := rand.Text(), make(chan struct{}, 1), make(chan struct{}, events)
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard := ready
			if bytes.Contains(body, []byte(mark+`!"`)) {
				heard = ended
			}
			select {
			case heard <- struct{}{}:
			default:
			}
		}))
		defer receiver.Close()
		server, err := testenv.StartNATS(ctx, s.folder())
		if err != nil {
			return 0, err
		}
		defer server.Stop()
		bus, err := nats.Connect(server.URL)
		if err != nil {
			return 0, err
		}
		defer bus.Close()
		secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
		_, err = s.api.Definitions.Publish(ctx, &registryv1.PublishRequest{
			Sources: []*flowv1.Source{{Text: fmt.Sprintf(triggerDocuments, receiver.URL, server.URL)}}, Secrets: map[string]string{"SECRET": secret},
		})
		if err != nil {
			return 0, err
		}
		// A trigger takes a moment to reach the executor.
		for ; len(ready) == 0; time.Sleep(100 * time.Millisecond) {
			if refusal := send(bus, secret, "event "+rand.Text()); ctx.Err() != nil {
				return 0, errors.Join(ctx.Err(), refusal)
			}
		}
		return stopwatch(func() (err error) {
			for i := 0; i < events && err == nil; i++ {
				err = send(bus, secret, fmt.Sprint("event ", i, " ", mark))
			}
			for i := 0; i < events && err == nil; i++ {
				select {
				case <-ended:
				case <-ctx.Done():
					err = counted("callbacks", i, events)
				}
			}
			return err
		})
	}
}
