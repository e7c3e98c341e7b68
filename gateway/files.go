package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const unknownType = "application/octet-stream"

// upload passes the first file of a multipart form to UploadFile, piece by piece.
func (g *gateway) upload(ctx context.Context, w http.ResponseWriter, r *http.Request, _ map[string]string) error {
	part, err := g.filePart(r)
	if err != nil {
		return keyFirst(g.emptyUpload(ctx), err)
	}
	stream, err := g.files.UploadFile(ctx)
	if err != nil {
		return err
	}
	next := &executorv1.UploadFileRequest{}
	next.Name, next.MediaType = describePart(part)
	err = sendPieces(part, func(data []byte, _ bool) error {
		piece := next
		piece.Data, next = data, &executorv1.UploadFileRequest{}
		return stream.Send(piece)
	})
	if err != nil {
		// The call is cancelled, not closed, so that the service keeps no partial file.
		return keyFirst(g.emptyUpload(ctx), err)
	}
	file, err := stream.CloseAndRecv()
	if err != nil {
		return err
	}
	return writeMessage(w, file)
}

// emptyUpload returns the service's answer to an upload that has no message, of which nothing is stored.
func (g *gateway) emptyUpload(ctx context.Context) error {
	stream, err := g.files.UploadFile(ctx)
	if err == nil {
		_, err = stream.CloseAndRecv()
	}
	return err
}

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	body, err := marshaler{}.Marshal(message)
	if err == nil {
		wire.WriteJSON(w, http.StatusOK, body)
	}
	return err
}

// download serves DownloadFile as an attachment, which no browser runs as a page of this origin.
func (g *gateway) download(ctx context.Context, w http.ResponseWriter, _ *http.Request, path map[string]string) error {
	stream, err := g.files.DownloadFile(ctx, &executorv1.DownloadFileRequest{Id: path["id"]})
	if err != nil {
		return err
	}
	next, err := stream.Recv()
	if err != nil {
		return err
	}
	file := next.GetFile()
	w.Header().Set("Content-Type", contentType(file.GetMediaType()))
	w.Header().Set("Content-Disposition", disposition(cmp.Or(file.GetName(), file.GetId())))
	// With the length stated, a reader can tell a download that broke off from a whole one.
	w.Header().Set("Content-Length", strconv.FormatUint(uint64(file.GetSize()), 10))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	for err == nil && wire.Send(w, next.GetData()) == nil {
		next, err = stream.Recv()
	}
	if err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
		g.log.WarnContext(ctx, "download broke off", "file", file.GetId(), "error", err)
	}
	return nil
}

func contentType(stored string) string {
	mediaType, params, err := mime.ParseMediaType(stored)
	if err != nil || !strings.Contains(mediaType, "/") {
		return unknownType
	}
	return cmp.Or(mime.FormatMediaType(mediaType, params), unknownType)
}

// disposition keeps a name from choosing a folder or disguising its extension.
func disposition(name string) string {
	safe := strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return '_'
		}
		return r
	}, name)
	return mime.FormatMediaType("attachment", map[string]string{"filename": safe})
}
