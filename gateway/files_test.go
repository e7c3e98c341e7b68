package gateway_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	fileBytes = 2 * requestBytes
	formEnd   = "\r\n--edge--\r\n"
)

func formField(text string) string {
	return "--edge\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\n" + text + "\r\n"
}

func formFile(mediaType, content string) string {
	return "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"résumé.txt\"\r\nContent-Type: " + mediaType + "\r\n\r\n" + content
}

func (c client) upload(form string, headers ...string) reply {
	c.Helper()
	return c.sendForm("POST /v1/files", form, headers...)
}

func (c client) sendForm(line, form string, headers ...string) reply {
	c.Helper()
	return c.do(line, strings.NewReader(form), append(headers, "Content-Type", "multipart/form-data; boundary=edge")...)
}

// digest answers an upload with a file whose id is the SHA-256 of its content.
func digest(stream executorv1.FileService_UploadFileServer) error {
	file, sum := &executorv1.File{}, sha256.New()
	for {
		req, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF) && file.GetName() == "":
			return fault.Invalid("INVALID_REQUEST", "the file needs a name")
		case errors.Is(err, io.EOF):
			file.Id = fmt.Sprintf("%x", sum.Sum(nil))
			return stream.SendAndClose(file)
		case err != nil:
			return err
		}
		file.Name += req.GetName()
		file.MediaType += req.GetMediaType()
		sum.Write(req.GetData())
		if file.Size += uint32(len(req.GetData())); file.GetSize() > fileBytes {
			return fault.Invalid("FILE_TOO_LARGE", "over the limit (--max-file-bytes)")
		}
	}
}

func TestUpload(t *testing.T) {
	bothWays(t, &executor{upload: digest}, func(c client) {
		large := strings.Repeat("\x00\r\n--edg", fileBytes/8)
		c.upload(formField("skipped") + formFile("text/plain", large) + formEnd).
			wantBody(fmt.Sprintf(`{"id":"%x","name":"résumé.txt","media_type":"text/plain","size":%d}`+"\n", sha256.Sum256([]byte(large)), fileBytes))
		c.upload(formFile("application/octet-stream", "") + formEnd).
			wantBody(fmt.Sprintf(`{"id":"%x","name":"résumé.txt"}`+"\n", sha256.Sum256(nil)))
	})
}

func TestRefusedUploads(t *testing.T) {
	huge := formFile("text/plain", strings.Repeat("x", 4*fileBytes)) + formEnd
	bothWays(t, &executor{upload: digest}, func(c client) {
		c.upload(huge).wantError(http.StatusRequestEntityTooLarge, "FILE_TOO_LARGE", "--max-file-bytes")
		c.upload(huge, "Authorization", "").wantError(http.StatusUnauthorized, "KEY_MISSING", "API key")
		c.upload(formField(strings.Repeat("x", requestBytes))+huge).wantError(http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", "--max-request-bytes")
		c.upload(formField("alone")+formEnd).wantError(http.StatusBadRequest, "INVALID_REQUEST", "no part with a file name")
		c.upload("--edge\r\nnot a header\r\n\r\n").wantError(http.StatusBadRequest, "INVALID_REQUEST", "malformed")
		c.do("POST /v1/files", strings.NewReader("{}")).wantError(http.StatusBadRequest, "INVALID_REQUEST", "curl -F")
		for _, form := range []string{"--edge\r\nnot a header\r\n\r\n", formField("alone") + formEnd, formFile("text/plain", "cut short")} {
			c.upload(form, "Authorization", "").wantError(http.StatusUnauthorized, "KEY_MISSING", "API key")
			c.upload(form, "Authorization", "Bearer wrong").wantError(http.StatusUnauthorized, "KEY_INVALID", "no such key")
			c.upload(form, "Authorization", "Bearer viewer").wantError(http.StatusForbidden, "ROLE_DENIED", "viewer")
		}
	})
}

func TestAnUploadThatIsCutShortIsNotCompleted(t *testing.T) {
	outcome := make(chan error, 2) // The second call asks about the key.
	e := &executor{upload: func(stream executorv1.FileService_UploadFileServer) error {
		err := digest(stream)
		outcome <- err
		return err
	}}
	c := serve(t, handler(t, e.inProcess()))
	c.upload(formFile("text/plain", strings.Repeat("x", requestBytes))).wantError(http.StatusBadRequest, "INVALID_REQUEST", "ends before its file")
	if first, second := <-outcome, <-outcome; first == nil || second == nil {
		t.Error("the service stored the file")
	}
}

func sending(file *executorv1.File, content []byte, last error) *executor {
	return &executor{download: func(stream executorv1.FileService_DownloadFileServer) error {
		err := stream.Send(&executorv1.DownloadFileResponse{File: file})
		for piece := range slices.Chunk(content, 200_000) {
			err = errors.Join(err, stream.Send(&executorv1.DownloadFileResponse{Data: piece}))
		}
		return errors.Join(err, last)
	}}
}

func TestDownloadsAreNeverPages(t *testing.T) {
	page := bytes.Repeat([]byte("<html><script></script>"), 30_000)
	for _, file := range []struct{ name, mediaType, wantName, wantType string }{
		{"page.html", "text/html", "filename=page.html", "text/html"},
		{"../a\r\nb\u202e.txt", "text/plain\r\nX: y", "filename=.._a__b_.txt", "application/octet-stream"},
		{"é.svg", "image/svg+xml", "filename*=utf-8''%C3%A9.svg", "image/svg+xml"},
		{"", "", "filename=f", "application/octet-stream"},
	} {
		stored := &executorv1.File{Id: "f", Name: file.name, MediaType: file.mediaType, Size: uint32(len(page))}
		bothWays(t, sending(stored, page, nil), func(c client) {
			r := c.do("GET /v1/files/f", nil)
			r.wantHeader("Content-Disposition", "attachment; "+file.wantName)
			r.wantHeader("Content-Type", file.wantType)
			r.wantHeader("X-Content-Type-Options", "nosniff")
			r.wantHeader("Content-Security-Policy", "sandbox; default-src 'none'")
			if r.text() != string(page) {
				c.Error("the content differs")
			}
		})
	}
}

func TestADownloadThatBreaksOffDoesNotLookWhole(t *testing.T) {
	bothWays(t, sending(&executorv1.File{Id: "f", Size: 10}, []byte("half."), fault.ErrUnavailable), func(c client) {
		if got, err := io.ReadAll(c.do("GET /v1/files/f", nil).body); !errors.Is(err, io.ErrUnexpectedEOF) {
			c.Errorf("read %q, %v", got, err)
		}
	})
}
