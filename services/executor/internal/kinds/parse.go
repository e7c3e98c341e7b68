package kinds

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/bda"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// parsing is one file's job. Its arn is empty until it has started.
type parsing struct {
	bda.Job
	url, arn string
}

func (d *Deps) parseDocument(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetParseDocument()
	files, err := parsingsOf(s)
	if err != nil {
		return engine.Result{}, err
	}
	var profile value.Value = spec.GetProfileArn()
	if profile == "" && slices.ContainsFunc(files, func(file parsing) bool { return file.arn == "" }) {
		profile, err = d.automate(s, "profile", "the account's id", func(ctx context.Context, client bda.Client) (value.Value, error) { return client.Profile(ctx) })
		if err != nil {
			return engine.Result{}, err
		}
	}
	jobs, documents, tally := make([]value.Value, len(files)), make([]value.Value, len(files)), s.Tally()
	err = s.Each(len(files), loadsAtOnce, func(item *engine.Step, i int) error {
		file := files[i]
		file.Key, file.Project, file.Profile = item.Key(), spec.GetProjectArn(), value.Text(profile)
		started, err := d.automate(item, "start", file.url, func(ctx context.Context, client bda.Client) (_ value.Value, err error) {
			if file.arn == "" {
				file.arn, err = client.Start(ctx, file.Job)
			}
			return value.NewObject(2).Set("arn", file.arn).Set("time", time.Now().Format(time.RFC3339Nano)), err
		})
		file.arn = value.Text(value.Field(started, "arn"))
		if jobs[i] = value.NewObject(2).Set("url", file.url).Set("invocation_arn", file.arn); err != nil || !spec.GetWaitForCompletion() {
			return err
		}
		since, _ := time.Parse(time.RFC3339Nano, value.Text(value.Field(started, "time")))
		metadata, err := d.awaitJob(item, file, since)
		if err != nil {
			return err
		}
		documents[i], err = d.readJob(item, file, metadata)
		return cmp.Or(err, tally(documents[i]))
	})
	switch keys := value.NewObject(2).Set("jobs", jobs); {
	case err != nil:
		return engine.Result{}, err
	case !spec.GetWaitForCompletion():
		return engine.Result{Value: jobs, Keys: keys.Set("documents", []value.Value{})}, nil
	default:
		return engine.Result{Value: joinTexts(documents), Keys: keys.Set("documents", documents)}, nil
	}
}

// parsingsOf checks every address before the first job starts, since each is paid for.
func parsingsOf(s *engine.Step) ([]parsing, error) {
	subject, err := s.Eval("input_message")
	output, failed := s.Text("output_url")
	if err := cmp.Or(err, failed); err != nil {
		return nil, err
	}
	items := listOf(subject)
	if text, isText := subject.(string); isText {
		items = nil
		for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
			if line = strings.TrimSpace(line); line != "" {
				items = append(items, line)
			}
		}
	}
	if len(items) == 0 {
		return nil, fault.Invalid("INVALID_INPUT", "there is no file to parse; give one as s3://BUCKET/KEY")
	}
	files := make([]parsing, len(items))
	for i, item := range items {
		input, err := bda.URI(cmp.Or(value.Text(value.Field(item, "url")), value.Text(item)))
		bucket, key := bda.Split(input)
		if err == nil && (key == "" || strings.HasSuffix(key, "/")) {
			err = errors.New(fault.Quote(input) + " names no file; list_files gives those under a prefix")
		}
		results, failed := bda.URI(cmp.Or(output, "s3://"+bucket+"/data-automation-output"))
		if err := cmp.Or(err, failed); err != nil {
			return nil, fault.Invalid(expr.ReasonBadURL, "%v", err)
		}
		// The service adds a slash of its own.
		job := bda.Job{Input: input, Output: strings.TrimRight(results, "/")}
		files[i] = parsing{Job: job, url: objectURL(bucket, key), arn: value.Text(value.Field(item, "invocation_arn"))}
	}
	return files, nil
}

// awaitJob returns where a job's results are listed. The deadline is judged within a poll, so a replay sees the same
// outcome, and a retry of the node looks once more.
func (d *Deps) awaitJob(s *engine.Step, file parsing, since time.Time) (string, error) {
	spec := s.Node.Spec.GetParseDocument()
	deadline := since.Add(spec.GetMaxWaitTime().AsDuration())
	for n := 1; ; n++ {
		metadata, err := d.automate(s, "poll"+strconv.Itoa(n), file.url, func(ctx context.Context, client bda.Client) (value.Value, error) {
			metadata, err := client.Poll(ctx, file.arn)
			if err == nil && metadata == "" && !time.Now().Before(deadline) {
				err = fault.Refused("TIMEOUT", "%s was not parsed within the max_wait_time of %s; the job %s goes on", file.url, spec.GetMaxWaitTime().AsDuration(), file.arn)
			}
			return metadata, err
		})
		if err != nil || metadata != "" {
			return value.Text(metadata), err
		}
		if err := s.Sleep("pause"+strconv.Itoa(n), min(spec.GetPollingInterval().AsDuration(), time.Until(deadline))); err != nil {
			return "", err
		}
	}
}

func (d *Deps) readJob(s *engine.Step, file parsing, metadata string) (value.Value, error) {
	return d.automate(s, "read", file.url, func(ctx context.Context, client bda.Client) (value.Value, error) {
		var parts, pages []value.Value
		tally := s.Tally()
		err := client.Read(ctx, metadata, s.Limits().FileBytes, func(part bda.Part) error {
			page := value.NewObject(2).Set("page", value.Int(part.Page)).Set("text", part.Text)
			if parts = append(parts, page); part.Page > 0 {
				pages = append(pages, page)
			}
			return tally(page)
		})
		if err == nil && parts == nil {
			err = fault.Invalid("NO_TEXT", "Data Automation found no text in %s", file.url)
		}
		document := value.NewObject(5).Set("id", file.url).Set("title", path.Base(file.Input)).Set("text", joinTexts(parts)).Set("metadata", &value.Object{})
		if pages != nil {
			document.Set("pages", pages)
		}
		return document, err
	})
}

// automate records one exchange with the service under a name. A failure says what it was about.
func (d *Deps) automate(s *engine.Step, name, about string, work func(context.Context, bda.Client) (value.Value, error)) (value.Value, error) {
	return doInTime(s.Within(name), func(ctx context.Context, _ *engine.Call) (value.Value, error) {
		client, err := d.openS3(ctx, s)
		if err != nil {
			return nil, err
		}
		v, err := work(ctx, bda.Client{AWS: client, Transport: d.Transport})
		if err != nil {
			return nil, awsFailure("PARSE_ERROR", client, about, err)
		}
		return v, nil
	})
}
