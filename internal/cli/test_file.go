package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
)

// suite is a test file with its flow.
type suite struct {
	*flowtest.File
	path, text string
	unit       *flow.Unit
	// snapshots holds what --update writes, by the tests' names.
	snapshots map[string]value.Value
}

func (t *tester) runFile(ctx context.Context, path string) error {
	s, results, err := t.playFile(ctx, path, t.update)
	if err == nil && len(s.snapshots) > 0 {
		text, failed := flowtest.Accept(s.text, s.snapshots)
		if failed == nil {
			failed = os.WriteFile(path, []byte(text), projectFile)
		}
		if failed != nil {
			return misuse("%s: %v", path, failed)
		}
		t.stderr.printf("%s: accepted the changes in %d of its tests\n", path, len(s.snapshots))
		// The others have run, and under --live must not make their calls twice.
		results, err = t.replayAccepted(ctx, s, results)
	}
	for _, result := range results {
		t.results.Add(result)
		t.printResult(result)
	}
	return err
}

func (t *tester) replayAccepted(ctx context.Context, old *suite, results []flowtest.Result) ([]flowtest.Result, error) {
	s, err := t.load(ctx, old.path)
	for i := range results {
		for _, c := range s.Cases {
			if err == nil && c.Name == results[i].Name && old.snapshots[c.Name] != nil {
				results[i], err = t.playCase(ctx, s, c, false)
			}
		}
	}
	return results, err
}

func (t *tester) playFile(ctx context.Context, path string, update bool) (s *suite, results []flowtest.Result, err error) {
	if s, err = t.load(ctx, path); err != nil {
		return nil, nil, err
	}
	for _, c := range s.Cases {
		if t.filter.MatchString(c.Name) {
			result, err := t.playCase(ctx, s, c, update)
			if err != nil {
				return s, results, err
			}
			results = append(results, result)
		}
	}
	return s, results, nil
}

// load reports the faults of a test file and its flow, and returns a suite without cases if there are any.
func (t *tester) load(ctx context.Context, path string) (*suite, error) {
	s := &suite{File: &flowtest.File{}, path: path, snapshots: map[string]value.Value{}}
	problems, err := t.compile(ctx, s)
	for _, problem := range problems {
		t.stderr.printf("%s\n", problem)
	}
	if t.results.Errors = append(t.results.Errors, problems...); len(problems) > 0 || err != nil {
		s.Cases = nil
	}
	return s, err
}

func (t *tester) compile(ctx context.Context, s *suite) (problems []flowtest.Problem, err error) {
	if s.text, err = t.readText(ctx, s.path, flowtest.MostBytes, "a test file"); err != nil {
		return []flowtest.Problem{{File: s.path, Message: err.Error()}}, ctx.Err()
	}
	if s.File, problems = flowtest.Read(s.path, s.text, t.platform.Limits); len(problems) > 0 {
		return problems, nil
	}
	sources, faults, err := t.readSources(ctx, append([]string{s.Flow}, s.With...)...)
	for _, f := range faults {
		problems = append(problems, flowtest.Problem{File: f.GetFilename(), Message: f.GetMessage()})
	}
	if err != nil || len(problems) > 0 {
		return problems, err
	}
	if s.unit, problems = flowtest.Link(sources, t.platform.Limits); len(problems) > 0 {
		for i := range problems {
			problems[i].Message = strings.Replace(problems[i].Message, "or in the registry", "or in those that the test file lists under with", 1)
		}
		return problems, nil
	}
	if problems = s.CheckNames(s.unit.Flow); len(problems) > 0 {
		return problems, nil
	}
	if err := t.start(ctx); err != nil || !t.live {
		return nil, err
	}
	whole := &flowv1.Source{Filename: s.Flow, Text: sources[0].GetText()}
	for _, more := range sources[1:] {
		whole.Text += "\n---\n" + more.GetText()
	}
	s.unit, err = t.throwaway.Connect(t.throwaway.Acting(ctx), whole, t.secrets(whole))
	if status.Code(err) == codes.InvalidArgument {
		return []flowtest.Problem{{File: s.path, Message: "--live needs every connection in the flow's file or under with, and its secret: " + err.Error()}}, nil
	}
	return nil, err
}

func (t *tester) playCase(ctx context.Context, s *suite, c *flowtest.Case, update bool) (flowtest.Result, error) {
	began, result := time.Now(), flowtest.Result{File: s.path, Name: c.Name}
	acting, session := t.throwaway.Acting(ctx), t.throwaway.Begin(s.unit, c, t.live)
	retrieval := retrievalv1.NewRetrievalServiceClient(t.throwaway.Conn)
	err := fillBases(ctx, retrieval, c)
	for i := 0; err == nil && i < len(c.Turns) && len(result.Problems) == 0; i++ {
		var outcome *flowtest.Outcome
		if outcome, err = session.Play(acting, c.Turns[i]); err != nil {
			break
		}
		result.Problems = c.Turns[i].Judge(outcome)
		if changed := len(result.Problems) > 0 && c.Turns[i].Recorded != nil && !outcome.Halted; changed && update {
			t.stderr.printf("Changed: %s\n%s\n", c.Name, indented(result.Problems))
			if s.snapshots[c.Name], err = t.throwaway.Snapshot(acting, s.unit, outcome); err != nil {
				return result, err
			}
		} else if changed && !t.update {
			t.mayAccept = true
		}
	}
	if err != nil {
		result.Problems = append(result.Problems, flowtest.ProblemAt(c.At, "%s", status.Convert(err).Message()))
	}
	for name := range session.Bases {
		if _, err := retrieval.DeleteKnowledgeBase(ctx, &retrievalv1.DeleteKnowledgeBaseRequest{Name: name, Force: true}); err != nil && status.Code(err) != codes.NotFound && len(result.Problems) == 0 {
			return result, err
		}
	}
	result.Passed, result.Seconds = len(result.Problems) == 0, float64(time.Since(began).Microseconds())/1e6
	return result, ctx.Err()
}

func fillBases(ctx context.Context, retrieval retrievalv1.RetrievalServiceClient, c *flowtest.Case) error {
	for name, files := range c.Knowledge {
		request := &retrievalv1.IngestRequest{Name: name}
		for _, file := range files {
			if file.Open == nil {
				return errors.New("knowledge takes paths")
			}
			content, err := file.Open()
			if err != nil {
				return err
			}
			data, err := io.ReadAll(content)
			if err := errors.Join(err, content.Close()); err != nil {
				return err
			}
			request.Documents = append(request.Documents, &retrievalv1.Source{Id: file.Name, Filename: file.Name, Data: data})
		}
		report, err := retrieval.Ingest(ctx, request)
		if err != nil {
			return err
		}
		for _, result := range report.GetResults() {
			if result.GetReason() != "" {
				return errors.New("knowledge: " + result.GetMessage())
			}
		}
	}
	return nil
}
