package kinds

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/interpreter"
)

const reasonCode = "CODE_ERROR"

// fenced matches code that is, as a whole, one block of Markdown.
var fenced = regexp.MustCompile("(?s)^\\s*```[\\w.+-]*[ \\t]*\\r?\\n(.*?)```\\s*$")

func (d *Deps) code(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetCode()
	source, err := sourceOf(s, spec.GetSource())
	inputs, failed := s.Eval("inputs")
	if err := cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	request := &sandboxv1.ExecuteRequest{
		Language: languageOf(spec.GetLanguage()), Source: source, Dependencies: packagesOf(spec.GetDependencies()),
		Network: spec.GetNetwork(), FailOnError: spec.FailOnError,
	}
	if inputs != nil {
		request.InputsJson = string(value.JSON(inputs))
	}
	recorded, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		files, err := d.filesForCode(ctx, s)
		if err != nil {
			return nil, err
		}
		request.Files, call.Sent = interpreter.ToService(files), true
		reply, err := d.Sandbox.Execute(ctx, request)
		if err != nil {
			return nil, fault.Relay(err)
		}
		keys, err := d.outcomeKeys(ctx, interpreter.OutcomeOf(reply))
		if err != nil {
			return nil, err
		}
		if text := reply.GetValueJson(); text != "" {
			returned, err := s.Limits().Values().Parse([]byte(text))
			if err != nil {
				return nil, fault.Refused(reasonCode, "what main returned cannot be used: %v", err)
			}
			keys.Set("value", returned)
		}
		return keys, nil
	})
	if err != nil {
		return engine.Result{}, err
	}
	keys := recorded.(*value.Object)
	passed, returned := keys.Get("value")
	if !returned || passed == nil {
		passed = value.Field(keys, "result")
	}
	return engine.Result{Value: passed, Keys: keys}, nil
}

// sourceOf returns what the author wrote, or else what source_from holds, or else what a model gave the tool.
func sourceOf(s *engine.Step, written string) (string, error) {
	if written != "" {
		return written, nil
	}
	v, field := s.Arrived(), "source"
	if s.Has("source_from") {
		var err error
		if v, err = required(s, "source_from"); err != nil {
			return "", err
		}
		field = "source_from"
	}
	source, _ := v.(string)
	if match := fenced.FindStringSubmatch(source); match != nil {
		source = match[1]
	}
	if strings.TrimSpace(source) == "" {
		return "", fault.Invalid("INVALID_INPUT", "%s must hold the text of the code, not %s", field, fault.Quote(value.Text(v)))
	}
	return source, nil
}

func languageOf(written string) string {
	if written == "node.js" {
		return "javascript"
	}
	return written
}

// packagesOf splits at the commas before a name, and so not at those of `pandas>=2,<3` or `dask[array,bag]`.
func packagesOf(written []string) (packages []string) {
	for _, part := range strings.Split(strings.Join(written, ","), ",") {
		last := len(packages) - 1
		switch part = strings.TrimSpace(part); {
		case part == "":
		case last >= 0 && (strings.ContainsAny(part[:1], "<>=!~") || strings.Count(packages[last], "[") > strings.Count(packages[last], "]")):
			packages[last] += "," + part
		default:
			packages = append(packages, part)
		}
	}
	return packages
}

// outcomeKeys stores the outcome's files.
func (d *Deps) outcomeKeys(ctx context.Context, outcome interpreter.Outcome) (*value.Object, error) {
	files := make([]value.Value, len(outcome.Files))
	for i, file := range outcome.Files {
		var err error
		if files[i], err = d.saveFromCode(ctx, file); err != nil {
			return nil, err
		}
	}
	keys := value.NewObject(8).Set("result", outcome.Stdout).Set("error", outcome.Stderr).Set("status", outcome.Status).Set("files", files)
	if outcome.Status != interpreter.Running {
		keys.Set("exit_code", value.Int(outcome.ExitCode)).Set("execution_time_ms", value.Int(outcome.Took.Milliseconds()))
	}
	return keys, nil
}

// codeText is what a model is told of code: its output alone if there is nothing more to say.
func codeText(result engine.Result) string {
	keys, plain := result.Keys, value.Text(result.Value)
	status := value.Field(keys, "status")
	if status == nil || status == interpreter.Success && plain != "" && value.Field(keys, "error") == "" && len(listOf(value.Field(keys, "files"))) == 0 {
		return plain
	}
	told := &value.Object{}
	for name, v := range keys.All() {
		if name != "session_id" && name != "execution_time_ms" {
			told.Set(name, v)
		}
	}
	return value.Text(told)
}
