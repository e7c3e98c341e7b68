package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const unknownType = "application/octet-stream"

// upload passes the first file of a multipart form to UploadFile, piece by piece.
func (g *gateway) upload(ctx context.Context, w http.ResponseWriter, r *http.Request, _ map[string]string) error {
	part, err := g.filePart(r)
	if err != nil {
		return g.keyFirst(ctx, err)
	}
	stream, err := g.files.UploadFile(ctx)
	if err != nil {
		return err
	}
	next := &executorv1.UploadFileRequest{Name: strings.ToValidUTF8(part.FileName(), "\uFFFD")}
	// Clients give unknownType to whatever they do not recognise; the service can do better.
	if given := part.Header.Get("Content-Type"); given != unknownType {
		next.MediaType = strings.ToValidUTF8(given, "\uFFFD")
	}
	for more := true; more; next = (&executorv1.UploadFileRequest{}) {
		if next.Data, more, err = readPiece(part); fault.Reason(err) == wire.ReasonTooSlow {
			return err
		} else if err != nil {
			// The call is cancelled, not closed, so that the service keeps no partial file.
			return g.keyFirst(ctx, wire.Invalid("the form ends before its file does"))
		}
		if err := stream.Send(next); errors.Is(err, io.EOF) {
			break // The service has answered early.
		} else if err != nil {
			return err
		}
	}
	file, err := stream.CloseAndRecv()
	if err != nil {
		return err
	}
	body, err := marshaler{}.Marshal(file)
	if err == nil {
		wire.WriteJSON(w, http.StatusOK, body)
	}
	return err
}

// keyFirst returns the service's refusal of the caller, if it has one, and otherwise the fault of their form.
// It asks with an upload that has no message, of which nothing is stored.
func (g *gateway) keyFirst(ctx context.Context, badForm error) error {
	stream, err := g.files.UploadFile(ctx)
	if err == nil {
		_, err = stream.CloseAndRecv()
	}
	if code := status.Code(err); code == codes.Unauthenticated || code == codes.PermissionDenied {
		return err
	}
	return badForm
}

// filePart finds the first part with a file name. What comes before it counts against the request limit.
func (g *gateway) filePart(r *http.Request) (*multipart.Part, error) {
	const example = "as in curl -F file=@report.pdf"
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "multipart/form-data" || params["boundary"] == "" {
		return nil, wire.Invalid("send the file as multipart/form-data, %s", example)
	}
	body := &io.LimitedReader{R: r.Body, N: int64(g.requestBytes)}
	form := multipart.NewReader(body, params["boundary"])
	for {
		part, err := form.NextPart()
		switch {
		case err == nil && part.FileName() != "":
			body.N = math.MaxInt64
			return part, nil
		case err == nil:
		case fault.Reason(err) == wire.ReasonTooSlow:
			return nil, err
		case body.N == 0:
			return nil, rpc.TooLarge(g.requestBytes)
		case errors.Is(err, io.EOF):
			return nil, wire.Invalid("the form has no part with a file name; send one, %s", example)
		default:
			return nil, wire.Invalid("the multipart form is malformed")
		}
	}
}

// readPiece is not io.ReadFull, which reports a short last piece and a truncated form by the same error.
func readPiece(part io.Reader) (piece []byte, more bool, err error) {
	piece = make([]byte, 0, wire.PieceBytes)
	for len(piece) < cap(piece) && err == nil {
		var n int
		n, err = part.Read(piece[len(piece):cap(piece)])
		piece = piece[:len(piece)+n]
	}
	if errors.Is(err, io.EOF) {
		return piece, false, nil
	}
	return piece, true, err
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
