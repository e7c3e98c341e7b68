package openai

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
)

const (
	flowPrefix = "flow/"
	runHeader  = "Headrace-Run-Id"
	// OpenAI's clients number their attempts in retryCount, and obey shouldRetry.
	retryCount  = "X-Stainless-Retry-Count"
	shouldRetry = "X-Should-Retry"
)

// runError is a failure after a run was accepted.
type runError struct {
	error
	id string
	// final is set if the run itself has no answer, so that asking again at once is of no use.
	final bool
}

func (e runError) Unwrap() error { return e.error }

// chatWithFlow answers with one run.
func (f *Face) chatWithFlow(ctx context.Context, w http.ResponseWriter, r *http.Request, asked *chatRequest, ref string) error {
	key := r.Header.Get(flows.KeyHeader)
	if key == "" {
		w.Header().Set(shouldRetry, "false")
		// After a timeout or a broken connection there is no reply to forbid a retry with.
		if count := r.Header.Get(retryCount); count != "" && count != "0" {
			return fault.Refused("UNSAFE_RETRY", "the client retried by itself after an attempt that may have started a run; "+
				"send an %s header, with which a retry joins that run", flows.KeyHeader)
		}
	}
	format, err := asked.forFlow()
	if err != nil {
		return err
	}
	signature, err := f.Flows.Signature(ctx, ref)
	if err != nil {
		return err
	}
	call, err := asked.call(r.Header, flows.Schema(signature))
	if err != nil {
		return err
	}
	call.Flow, call.Key = ref, key
	started, err := f.Flows.Start(ctx, call)
	if err != nil {
		return err
	}
	id := started.GetId()
	w.Header().Set(runHeader, id)
	// An answer that has yet to be checked against a format is not sent in pieces.
	answer := f.follow(ctx, followed{id: id, started: started, model: asked.Model, format: format, live: asked.Stream && format == nil, stream: asked.Stream, kept: key != ""})
	head := completion{ID: "chatcmpl-" + id, RunID: id, Created: time.Now().Unix(), Model: asked.Model}
	if asked.Stream {
		return f.stream(ctx, w, answer, head, asked.StreamOptions.IncludeUsage)
	}
	return whole(w, answer, head)
}

// forFlow refuses what a flow cannot honour, and returns the schema that the answer must fit, if any.
func (c *chatRequest) forFlow() (*schema.Schema, error) {
	switch {
	case len(c.Tools) > 0:
		return nil, badField("tools", "a flow has its own tools, and cannot call the caller's")
	case len(c.Stop) > 0:
		return nil, badField("stop", "a flow's answer is returned whole")
	}
	if _, err := options(c.Others); err != nil {
		return nil, err
	}
	wanted, err := c.ResponseFormat.schema()
	if err != nil || wanted == "" {
		return nil, err
	}
	format, err := schema.Compile(wanted)
	if err != nil {
		return nil, badField("response_format.json_schema.schema", "%v", err)
	}
	return format, nil
}

// placeRun makes a failure say which run it is about. No status of a run's own is one that clients retry.
func (d *failure) placeRun(run runError) {
	if d.RunID = run.id; !run.final {
		return
	}
	d.Status, d.Type, d.Code, d.lasting = http.StatusFailedDependency, "flow_error", strings.ToLower(d.Reason), true
	if d.Reason == "BLOCKED" {
		d.Status, d.Type, d.Code = http.StatusBadRequest, "", "content_filter"
	}
}
