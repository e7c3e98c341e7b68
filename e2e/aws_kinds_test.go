package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/bdafake"
)

// sharedS3 takes long to start, so tests share it and keep to prefixes of their own.
var sharedS3 = sync.OnceValues(func() (*testenv.S3Server, error) {
	dir, err := os.MkdirTemp("", "headrace-s3-")
	if err != nil {
		return nil, err
	}
	s3, err := testenv.StartS3(context.Background(), dir)
	atExit(func() {
		if s3 != nil {
			s3.Stop()
		}
		_ = os.RemoveAll(dir)
	})
	return s3, err
})

// connectAWS makes the connection aws, which has no region, to real S3 and a fake Data Automation. It returns an unused prefix.
func (w *workspace) connectAWS(region string) (*bdafake.Server, string) {
	w.t.Helper()
	testenv.Program(w.t, "weed")
	s3, err := sharedS3()
	check(w.t, err)
	aws := bdafake.New(w.t, s3, region)
	w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: aws, type: aws, base_url: %q, secret_env: SECRET}`, aws.URL), aws.Secret)
	return aws, rand.Text() + "/"
}

func (w *workspace) stored(name, content string) map[string]string {
	return map[string]string{"file_id": w.upload(name, []byte(content)).GetId(), "name": name}
}

func holdsObject(t *testing.T, aws *bdafake.Server, key, content, mediaType string) {
	t.Helper()
	got, gotType, err := aws.Get(t.Context(), "s3://headrace/"+key)
	check(t, err)
	if got != content {
		t.Errorf("%s holds %.80q, want %.80q", key, got, content)
	}
	mentions(t, gotType, mediaType)
}

func uploading(prefix, settings string) string {
	return fmt.Sprintf(`{name: Up, s3_upload: {connection: aws, bucket_name: headrace, prefix: %q, %s}}`, prefix, settings)
}

const originals = "strategy_for_file_upload: store_original_file"

func TestS3Upload(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		aws, prefix := w.connectAWS("us-east-1")
		const keys = `{name: T, transform: {template: "{% for f in Up_files %}{{ f.name }}={{ f.size }};{% endfor %}"}}`
		image, html := bdafake.PNG+string(randomBytes(3<<20)), "<html><p>Tea is at four.</p></html>"
		page := w.stored("tea.html", html)
		succeeded(t, w.try([]any{w.stored("a b+é#.png", image), page}, uploading(prefix, originals), keys), fmt.Sprintf("a b+é#.png=%d;tea.html=%d;", len(image), len(html)))
		holdsObject(t, aws, prefix+"a b+é#.png", image, "image/png")

		data := []any{page, map[string]string{"id": "https://example.com/a/notes.txt", "text": "Né"}, map[string]any{"id": "row", "n": 1}, ""}
		succeeded(t, w.try(data, uploading(prefix, ""), keys), "tea.html.txt=15;notes.txt=3;row.json=18;e3b0c44298fc1c149afbf4c8996fb924.txt=0;")
		holdsObject(t, aws, prefix+"tea.html", html, "text/html")
		holdsObject(t, aws, prefix+"tea.html.txt", "Tea is at four.", "text/plain")
		holdsObject(t, aws, prefix+"row.json", `{"id":"row","n":1}`, "application/json")

		named := uploading(prefix, `data_inputs: "For {input}", file_name: "{input}"`)
		succeeded(t, w.try("a?b%.md", named, `{name: L, load_document: {connection: aws}}`), "For a?b%.md")
		failed(t, w.try("../other", named), "INVALID_INPUT", "../other")
		failed(t, w.try([]string{"a", "b"}, uploading(prefix, "file_name: one")), "INVALID_INPUT", "single input")
		failed(t, w.try([]any{page, w.stored("tea.html", "other")}, uploading(prefix, originals)), "INVALID_INPUT", "inputs 1 and 2")
		failed(t, w.try("text", uploading(prefix, originals)), "INVALID_INPUT", "takes files")
		failed(t, w.try([]any{}, uploading(prefix, "")), "INVALID_INPUT", "nothing to upload")
		failed(t, w.try("a/b", `{name: Up, s3_upload: {connection: aws, bucket_name: "{input}"}}`), "S3_ERROR", "not the name of a bucket")
		w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: aws, type: aws, base_url: %q, secret_env: SECRET}`, aws.URL), aws.Secret+"x")
		failed(t, w.try("text", uploading(prefix, "")), "S3_ERROR", "SignatureDoesNotMatch")
	})
}

func parsing(settings string) string {
	return `{name: Parse, parse_document: {connection: aws, polling_interval: 100ms, ` + settings + `}}`
}

func TestParseDocument(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		aws, prefix := w.connectAWS("us-east-1")
		try := func(input any, nodes ...string) *executorv1.Run {
			return w.settled(w.ended(w.try(input, nodes...).GetId()).GetId())
		}
		files := []any{w.stored("a é.pdf", "%PDF# One\f \fThree"), w.stored("b.png", bdafake.PNG+"A cat."), w.stored("blank.pdf", "%PDF "), w.stored("c.zip", "PK")}
		inState(t, try(files, uploading(prefix, originals)), executorv1.Run_SUCCEEDED)
		at := "s3://headrace/" + prefix

		succeeded(t, try(at+"a é.pdf\r\n\r\n "+at+"b.png", parsing(""), `{name: T, transform: {value: ["{Parse.output}", "{Parse.documents.0.title}", "{Parse.documents.0.pages.1.page}", "{Parse.documents.1.pages}"]}}`),
			[]any{"# One\n\nThree\n\nA cat.", "a é.pdf", 3, nil})
		same(t, "starts, polls and identities", []int32{aws.Starts.Load(), aws.Polls.Load(), aws.Identities.Load()}, []int32{2, 8, 1})

		profile := "profile_arn: 'arn:aws:bedrock:us-east-1:" + bdafake.Account + ":data-automation-profile/us.data-automation-v1'"
		jobs := fromJSON[any](t, try(at+"b.png", parsing("wait_for_completion: false, output_url: '"+at+"out/', "+profile)).GetOutputJson())
		same(t, "polls without waiting", aws.Polls.Load(), 8)
		succeeded(t, try(jobs, parsing("")), "A cat.")
		same(t, "starts and identities", []int32{aws.Starts.Load(), aws.Identities.Load()}, []int32{3, 1})
		succeeded(t, try("", `{name: List, list_files: {connection: aws, prefix: "`+at+`out/"}}`, `{name: T, transform: {template: "{{ List_documents | length }}"}}`), "2")

		failed(t, try(at+"c.zip", parsing("")), "PARSE_ERROR", "c.zip", "ClientError", "not supported")
		failed(t, try(at+"gone.pdf", parsing("")), "PARSE_ERROR", "NoSuchKey")
		failed(t, try(at+"blank.pdf", parsing("")), "NO_TEXT", "blank.pdf")
		failed(t, try(at+"b.png", parsing("project_arn: other")), "PARSE_ERROR", "no such project")
		failed(t, try(at+"b.png", parsing("region: us-west-2, "+profile)), "PARSE_ERROR", "InvalidSignatureException")
		aws.Held.Store(true)
		failed(t, try(at+"b.png", parsing("max_wait_time: 300ms")), "TIMEOUT", "max_wait_time", "data-automation-invocation/")

		starts := aws.Starts.Load()
		failed(t, try([]string{at + "b.png", at + "a[1].pdf"}, parsing("")), "BAD_URL", "a[1].pdf")
		failed(t, try(files[0], parsing("")), "BAD_URL", "s3_upload")
		failed(t, try(at, parsing("")), "BAD_URL", "names no file")
		failed(t, try(" ", parsing("")), "INVALID_INPUT", "no file")
		same(t, "starts for bad input", aws.Starts.Load(), starts)
		expectFaults(t, w, chain("f", parsing("region: Ohio, output_url: out, max_wait_time: 1h")), []string{"Ohio", "output_url", "lengthen"})
	})
}

func TestParsingSurvivesAKill(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		aws, prefix := w.connectAWS("us-west-2")
		aws.Held.Store(true)
		w.publish(chain("scan", uploading(prefix, originals), parsing("region: us-west-2")))
		id := w.start("scan", w.stored("a.pdf", "%PDFOne"))
		eventually(w.ctx, t, "the job is polled", func() bool { return aws.Polls.Load() > 2 })
		p.crash(t)
		aws.Held.Store(false)
		succeeded(t, w.ended(id), "One")
		same(t, "starts", aws.Starts.Load(), 1)
	})
}
