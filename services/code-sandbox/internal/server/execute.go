package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/evanw/esbuild/pkg/api"
	"google.golang.org/protobuf/types/known/durationpb"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/proxy"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/runner"
)

// definesMain finds a main in code that ended before it could be called.
var definesMain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(export +)?(async +)?((def|function) +main *[(<]|((const|let|var) +|(module\.)?exports\.)?main *=)`)
})

// Execute runs code in a sandbox of its own.
func (s *Server) Execute(ctx context.Context, req *sandboxv1.ExecuteRequest) (*sandboxv1.ExecuteResponse, error) {
	language, source, err := prepare(req.GetLanguage(), req.GetSource())
	if err != nil {
		return nil, err
	}
	job := runner.Job{Source: source, Inputs: strings.TrimSpace(req.GetInputsJson()), Files: req.GetFiles()}
	if job.Inputs != "" && job.Inputs[0] != '{' {
		return nil, fault.Invalid("INVALID_ARGUMENT", "inputs must be an object, with a key for each argument of main")
	}
	timeout, err := s.bound(&job, req.GetTimeout())
	if err != nil {
		return nil, err
	}
	network, err := s.network(req.GetNetwork())
	if err != nil {
		return nil, err
	}
	packages, err := s.installed(ctx, language, req.GetDependencies())
	if err != nil {
		return nil, err
	}
	release, err := s.slot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var box *jail.Box
	if packages == "" && network == nil {
		box = s.warm(language)
		// The pause lets the answer leave before the next sandbox takes a core.
		defer func() { time.AfterFunc(2*time.Millisecond, func() { s.refill(language) }) }()
	}
	if box == nil {
		if box, err = s.fresh(language, packages, network); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	reply := runner.Once(ctx, box, job, timeout)
	go box.Close()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	o := outcome(reply, began)
	failed := o.GetStatus() != "success"
	hasMain := reply.Main || (failed && definesMain().MatchString(req.GetSource()))
	if failed && (req.GetFailOnError() || (req.FailOnError == nil && hasMain)) {
		said := o.GetError()
		return nil, fault.Refused("CODE_ERROR", "the code ended with status %s and exit code %d: %s", o.GetStatus(), o.GetExitCode(), strings.ToValidUTF8(said[max(len(said)-2000, 0):], ""))
	}
	if !json.Valid([]byte(reply.Value)) {
		reply.Value = ""
	}
	return &sandboxv1.ExecuteResponse{
		Result: o.Result, Error: o.Error, ExitCode: o.ExitCode, Status: o.GetStatus(), ExecutionTimeMs: o.ExecutionTimeMs,
		ValueJson: reply.Value, Files: o.GetFiles(), HasMain: hasMain,
	}, nil
}

func (s *Server) fresh(language, packages string, network http.Handler) (*jail.Box, error) {
	spec, err := s.spec(language, packages)
	if err != nil {
		return nil, err
	}
	if spec.Command, err = s.command(language); err != nil {
		return nil, err
	}
	return s.launch(spec, network, runner.Start)
}

func (s *Server) command(language string) ([]string, error) {
	path, err := s.interpreter(language)
	if language == python {
		return runner.Python(path), err
	}
	return runner.Node(path), err
}

func (s *Server) network(asked bool) (handler http.Handler, err error) {
	if asked && !s.cfg.Network {
		err = fault.Refused("NETWORK_NOT_ALLOWED", "the code asks for a network, which the operator must allow with --sandbox-network")
	} else if asked {
		handler = proxy.Forward(s.deps.Dial)
	}
	return handler, err
}

// prepare returns python or javascript, and the source in that language.
func prepare(language, source string) (_, _ string, err error) {
	source = strings.TrimPrefix(source, "\uFEFF")
	switch strings.ToLower(language) {
	case "", python:
		return python, source, nil
	case javascript, "node.js":
		return javascript, source, nil
	case typescript:
		if len(source) > 64<<10 {
			return "", "", fault.Invalid("INVALID_ARGUMENT", "TypeScript source may have 64 KiB at most")
		}
		result := api.Transform(source, api.TransformOptions{Loader: api.LoaderTS, Target: api.ES2022})
		if len(result.Errors) > 0 {
			said, _ := json.Marshal(strings.Join(api.FormatMessages(result.Errors[:1], api.FormatMessagesOptions{}), ""))
			return javascript, fmt.Sprintf("throw new SyntaxError(%s)", said), nil
		}
		return javascript, string(result.Code), nil
	}
	return "", "", fault.Invalid("INVALID_ARGUMENT", "language: no language %s; choose python, javascript or typescript", fault.Quote(language))
}

// bound checks a job's paths, gives it its limits, and returns its time.
func (s *Server) bound(job *runner.Job, asked *durationpb.Duration) (time.Duration, error) {
	paths := job.Paths
	for _, file := range job.Files {
		paths = append(paths, file.GetName())
	}
	for _, path := range paths {
		if !filepath.IsLocal(path) || strings.ContainsRune(path, 0) {
			return 0, fault.Invalid("INVALID_PATH", "%s must be a relative path inside the code's folder", fault.Quote(path))
		}
	}
	timeout := cmp.Or(asked.AsDuration(), s.cfg.Timeout)
	if timeout < 0 {
		return 0, fault.Invalid("INVALID_ARGUMENT", "timeout must not be negative")
	}
	timeout = min(timeout, s.cfg.Timeout)
	job.Room, job.Output, job.Timeout = s.cfg.FileBytes, s.cfg.OutputBytes, timeout.Seconds()
	return timeout, nil
}

func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func outcome(r runner.Reply, began time.Time) *sandboxv1.Outcome {
	const killedForCPU = 128 + 24
	flag := map[string]string{
		"timeout": "--sandbox-timeout", "cpu_limit": "--sandbox-cpu", "memory_limit": "--sandbox-memory", "process_limit": "--sandbox-processes",
		"disk_limit": "--sandbox-disk", "output_limit": "--sandbox-output, and --max-file-bytes for files",
	}
	switch {
	case flag[r.Status] != "" || r.Status == "running" || r.Status == "stopped":
	case r.Exit == 0:
		r.Status = "success"
	case r.Exit == killedForCPU:
		r.Status = "cpu_limit"
	case r.Exit > 128 && (strings.Contains(r.Stderr, "out of memory") || strings.Contains(r.Stderr, "bad_alloc") || strings.Contains(r.Stderr, "OOM")):
		r.Status = "memory_limit" // V8 aborts, and says so only in words.
	default:
		r.Status = "error"
	}
	if flag[r.Status] != "" {
		r.Stderr += fmt.Sprintf("\n%s: the server's limit is set by %s\n", r.Status, flag[r.Status])
		r.Exit = cmp.Or(r.Exit, 137)
	}
	o := &sandboxv1.Outcome{Result: &r.Stdout, Error: &r.Stderr, ExitCode: &r.Exit, Status: r.Status, ExecutionTimeMs: new(int32(time.Since(began).Milliseconds()))}
	for _, file := range r.Files {
		if filepath.IsLocal(file.GetName()) {
			file.MediaType = cmp.Or(mime.TypeByExtension(filepath.Ext(file.GetName())), http.DetectContentType(file.GetContent()))
			o.Files = append(o.Files, file)
		}
	}
	return o
}
