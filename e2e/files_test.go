package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

func (w *workspace) upload(name string, content []byte) *executorv1.File {
	w.t.Helper()
	stream, err := w.Files.UploadFile(w.ctx)
	check(w.t, err)
	check(w.t, stream.Send(&executorv1.UploadFileRequest{Name: name}))
	for piece := range slices.Chunk(content, 256<<10) {
		check(w.t, stream.Send(&executorv1.UploadFileRequest{Data: piece}))
	}
	file, err := stream.CloseAndRecv()
	check(w.t, err)
	return file
}

func (w *workspace) uploadForm(name string, content []byte) reply {
	w.t.Helper()
	return w.postFile("/v1/files", name, content)
}

func (w *workspace) postFile(path, name string, content []byte) reply {
	w.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", name)
	check(w.t, err)
	check(w.t, errors.Join(errorOf(part.Write(content)), form.Close()))
	return w.rest(http.MethodPost, path, body.String(), "Content-Type", form.FormDataContentType())
}

func (w *workspace) download(id string) (content []byte, err error) {
	stream, err := w.Files.DownloadFile(w.ctx, &executorv1.DownloadFileRequest{Id: id})
	for err == nil {
		var piece *executorv1.DownloadFileResponse
		piece, err = stream.Recv()
		content = append(content, piece.GetData()...)
	}
	if errors.Is(err, io.EOF) {
		return content, nil
	}
	return nil, err
}

func randomBytes(n int) []byte {
	content := make([]byte, n)
	_, _ = rand.Read(content) // It never fails.
	return content
}

func TestFiles(t *testing.T) { inBoth(t, storeFiles) }

func TestLargeValues(t *testing.T) { inBoth(t, storeLargeValues) }

func TestFilesAndLargeValuesOnS3(t *testing.T) {
	t.Parallel()
	s3 := testenv.S3(t)
	cfg := deploy.Config{
		Flags: usualFlags("--blob-url=s3://" + s3.Bucket + "/e2e?" + url.Values{"endpoint": {s3.Endpoint}, "region": {s3.Region}}.Encode()),
		Env:   []string{"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey},
	}
	for _, s := range []shape{embedded, cluster} {
		t.Run(string(s), func(t *testing.T) {
			p := s.ownWith(t, cfg)
			w := p.workspace(t)
			storeFiles(t, w)
			storeLargeValues(t, w)
			marker := rand.Text()
			w.upload("marked.txt", []byte(marker))
			p.expectNowhere(t, marker)
		})
	}
}

func storeFiles(t *testing.T, w *workspace) {
	for _, content := range [][]byte{nil, randomBytes(5<<20 + 1)} {
		file := w.upload("résumé.bin", content)
		same(t, "name and size", []any{file.GetName(), int(file.GetSize())}, []any{"résumé.bin", len(content)})
		overREST := w.via(1).rest(http.MethodGet, "/v1/files/"+file.GetId(), "").expect(t, http.StatusOK)
		same(t, "the download over REST is the upload", overREST == string(content), true)

		id := fromJSON[struct{ ID string }](t, w.uploadForm("form.bin", content).expect(t, http.StatusOK)).ID
		overGRPC, err := w.via(1).download(id)
		check(t, err)
		same(t, "the download over gRPC is the upload", bytes.Equal(overGRPC, content), true)

		check(t, errorOf(w.Files.DeleteFile(w.ctx, &executorv1.DeleteFileRequest{Id: id})))
		refused(t, errorOf(w.via(1).download(id)), codes.NotFound)
	}

	picture := append([]byte("\x89PNG\r\n\x1a\n"), randomBytes(100)...)
	file := w.upload("chart.png", picture)
	w.publish(chain("look", `{name: Look, model: {files: run.files}}`, `{name: List, transform: {value: "{run.files}"}}`))
	run := w.via(1).submit(&executorv1.StartRunRequest{Flow: "look", InputJson: `"what is this?"`, Files: []string{file.GetId()}, Wait: true})
	succeeded(t, run, []map[string]any{{"file_id": file.GetId(), "name": "chart.png", "media_type": "image/png", "size": len(picture)}})
	same(t, "the model got the picture", holdsText(w.awaitModel(0).JSON, base64.StdEncoding.EncodeToString(picture)), true)

	w.shell().headrace("run", "look", "and this?", "--file", writeFile(t, "notes.txt", "attached words")).expect(t, 0, "notes.txt")
	same(t, "the model got the text", holdsText(w.awaitModel(1).JSON, "attached words"), true)
}

func storeLargeValues(t *testing.T, w *workspace) {
	large := base64.StdEncoding.EncodeToString(randomBytes(600 << 10))
	// The run parks at the approval, so the values come back from the store.
	w.publish(chain("large", `{name: Twice, transform: {value: "{input}{input}"}}`, `{name: Gate, approval: {message: go on}}`,
		`{name: Both, transform: {value: ["{input}", "{Twice.output}"]}}`))
	run := w.run("large", large)
	other := w.via(1)
	other.approve(pending(t, run, 1)[0].GetId())
	want := []string{large, large + large}
	succeeded(t, other.ended(run.GetId()), want)
	succeeded(t, w.settled(run.GetId()), want)
	sameJSON(t, "the value in the trace", other.steps(run.GetId())["Twice"].GetOutputJson(), toJSON(t, large+large))
}

func TestAnOversizedFileIsNotStored(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, "--max-file-bytes=1048576")
		marker := rand.Text()
		p.workspace(t).uploadForm("big.txt", []byte(marker+strings.Repeat("x", 1<<20))).expect(t, http.StatusRequestEntityTooLarge, "--max-file-bytes")
		p.expectNowhere(t, marker)
	})
}

func TestAModelGetsOnlyFilesThatItMayHave(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, "--max-request-bytes=1048576")
		w, look := p.workspace(t), `{name: Look, model: {prompt: look, files: input}}`
		large := w.upload("large.txt", bytes.Repeat([]byte("x"), 600<<10)).GetId()
		failed(t, w.try([]string{large, large}, look), "FILE_TOO_LARGE", "large.txt", "--max-request-bytes")
		failed(t, w.try(p.workspace(t).upload("theirs.txt", []byte("private")).GetId(), look), "FILE_NOT_FOUND")
		failed(t, w.try("notes.txt", look), "FILE_NOT_FOUND", "notes.txt")
		failed(t, w.try(7, look), "INVALID_INPUT", "run.files")
		same(t, "requests", len(w.server.Requests()), 0)

		succeeded(t, w.try(nil, look), "LOOK")
		inState(t, w.try(map[string]string{"file_id": w.upload("mine.txt", []byte("my words")).GetId()}, look), executorv1.Run_SUCCEEDED)
		same(t, "the model got the text", holdsText(w.awaitModel(1).JSON, "my words"), true)
	})
}
