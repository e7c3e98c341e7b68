package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

const (
	steps      = 10
	inputBytes = 200
)

// workload is a workflow with an input and the result that it must give.
type workload struct {
	workflow    dbos.Workflow[string, string]
	input, want string
}

func newWorkload(ctx context.Context, o options) (*workload, error) {
	input := strings.Repeat("x", inputBytes)
	switch o.workload {
	case "chain10":
		return &workload{workflow: chain10, input: input, want: input + "0123456789"}, nil
	case "calls10":
		if o.mockURL == "" {
			return nil, errors.New("calls10 needs -mock-url")
		}
		m := &mock{url: o.mockURL, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.callers}}}
		var err error
		if m.reply, err = m.post(ctx, input); err != nil {
			return nil, err
		}
		return &workload{workflow: m.calls10, input: input, want: m.reply}, nil
	default:
		return nil, fmt.Errorf("no workload %q; choose chain10 or calls10", o.workload)
	}
}

// runOnce starts the workflow, waits for its result and checks it.
func (w *workload) runOnce(engine dbos.Context) error {
	handle, err := dbos.RunWorkflow(engine, w.workflow, w.input)
	if err != nil {
		return err
	}
	got, err := handle.GetResult()
	if err != nil {
		return err
	}
	if got != w.want {
		return fmt.Errorf("a run gave %q, not %q", got, w.want)
	}
	return nil
}

// chain10 appends the digits 0 to 9 to text, one a step.
func chain10(ctx dbos.Context, text string) (string, error) {
	for i := range steps {
		next, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) {
			return text + strconv.Itoa(i), nil
		}, dbos.WithStepName("append"))
		if err != nil {
			return "", err
		}
		text = next
	}
	return text, nil
}

// mock is the server that calls10 posts to.
type mock struct {
	url    string
	client *http.Client
	reply  string // its answer to a call made outside DBOS, which every step must also get
}

// calls10 posts text once a step and returns the last reply.
func (m *mock) calls10(ctx dbos.Context, text string) (reply string, err error) {
	for i := range steps {
		reply, err = dbos.RunAsStep(ctx, func(ctx context.Context) (string, error) {
			return m.post(ctx, text)
		}, dbos.WithStepName("post"))
		if err != nil {
			return "", err
		}
		if reply != m.reply {
			return "", fmt.Errorf("step %d got %q, not %q", i, reply, m.reply)
		}
	}
	return reply, nil
}

func (m *mock) post(ctx context.Context, text string) (string, error) {
	body, err := json.Marshal(map[string]string{"text": text})
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := m.client.Do(req)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return "", err
	}
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("POST %s: %s", m.url, resp.Status)
	}
	return string(reply), nil
}
