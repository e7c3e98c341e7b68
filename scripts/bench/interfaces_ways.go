package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// way is one interface. Its prepare does beforehand what a caller would not have to, and returns one checked run.
type way struct {
	name    string
	prepare func(ctx context.Context, p *platform, w workload) func() error
}

// ways lists the interfaces of a server, gRPC first.
func (l *lab) ways() []way {
	overHTTP := func(name, face string) way {
		return way{name, func(ctx context.Context, p *platform, w workload) func() error {
			call, _ := httpCallOf(w, face)
			return func() error { return p.runByHTTP(ctx, http.DefaultClient, call) }
		}}
	}
	return []way{
		{"gRPC", func(ctx context.Context, p *platform, w workload) func() error {
			return func() error { return p.run(ctx, w) }
		}},
		overHTTP("REST", "REST"),
		{"Events, gRPC", byWatching},
		{"Events, SSE", bySSE},
		overHTTP("OpenAI", "flow-model"),
		overHTTP("OpenAI, streamed", "flow-model, streamed"),
		overHTTP("MCP", "mcp"),
		{"CLI, `--server`", func(ctx context.Context, p *platform, w workload) func() error {
			return l.byCommand(ctx, p.environment(), w)
		}},
	}
}

func byWatching(ctx context.Context, p *platform, w workload) func() error {
	return func() error {
		run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: w.name, InputJson: w.input})
		if err != nil {
			return err
		}
		return p.watch(ctx, run.GetId(), w.want, func(*executorv1.Event) error { return nil })
	}
}

// watch reads all of a run's events, and checks its output.
func (p *platform) watch(ctx context.Context, id, want string, visit func(*executorv1.Event) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := p.api.Runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id})
	var last *executorv1.Run
	for err == nil {
		var event *executorv1.Event
		if event, err = events.Recv(); err == nil {
			last, err = event.GetRun(), visit(event)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return gave(last, want)
}

func gave(run *executorv1.Run, want string) error {
	if run.GetOutputJson() != want {
		return fmt.Errorf("a run was %v (%v) and gave %.300s, not %.300s", run.GetState(), run.GetError(), run.GetOutputJson(), want)
	}
	return nil
}

func bySSE(ctx context.Context, p *platform, w workload) func() error {
	const idField = `{"id":"`
	start, want := httpCall{path: "/v1/flows/" + w.name + "/runs", body: `{"input":` + w.input + `}`, want: idField}, `"output":`+w.want+`,`
	return func() error {
		reply, err := start.reply(ctx, http.DefaultClient, p.Gateway.HTTPAddr, p.key)
		if err != nil {
			return err
		}
		id, _, _ := bytes.Cut(reply[len(idField):], []byte(`"`))
		return p.runByHTTP(ctx, http.DefaultClient, httpCall{path: "/v1/runs/" + string(id) + "/events", want: want})
	}
}

// environment points a command at the platform.
func (p *platform) environment() []string {
	return []string{"HEADRACE_SERVER=" + p.Gateway.GRPCAddr, "HEADRACE_API_KEY=" + p.key}
}

func (l *lab) byCommand(ctx context.Context, environment []string, w workload) func() error {
	output, _ := value.Parse([]byte(w.want))
	want := value.Text(output)
	return func() error { return l.command(ctx, environment, w.input, want, "run", w.name, "--input-json", "-") }
}

// command runs the binary, and checks that its standard output holds want.
func (l *lab) command(ctx context.Context, environment []string, input, want string, args ...string) error {
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, l.binary, args...)
	command.Env, command.Stdin, command.Stderr = environment, strings.NewReader(input), &complaints
	printed, err := command.Output()
	if err == nil && !bytes.Contains(printed, []byte(want)) {
		err = fmt.Errorf("%.100q is missing", want)
	}
	if err != nil {
		return fmt.Errorf("headrace %s: %w: %.500s %.500s", args[0], err, printed, &complaints)
	}
	return nil
}
