package gateway

import (
	"errors"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// keyFirst returns the service's answer to an empty call if that refuses the caller, and otherwise the fault of their form.
func keyFirst(answer, badForm error) error {
	if code := status.Code(answer); code == codes.Unauthenticated || code == codes.PermissionDenied {
		return answer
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

func describePart(part *multipart.Part) (name, mediaType string) {
	// Clients give unknownType to whatever they do not recognise; the service can do better.
	if given := part.Header.Get("Content-Type"); given != unknownType {
		mediaType = strings.ToValidUTF8(given, "\uFFFD")
	}
	return strings.ToValidUTF8(part.FileName(), "\uFFFD"), mediaType
}

// sendPieces passes a file to send, until the file ends or send gives io.EOF, as a stream does whose service has answered early.
func sendPieces(part io.Reader, send func(data []byte, more bool) error) error {
	for {
		data, more, err := readPiece(part)
		if fault.Reason(err) == wire.ReasonTooSlow {
			return err
		} else if err != nil {
			return wire.Invalid("the form ends before its file does")
		}
		if err := send(data, more); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || !more {
			return err
		}
	}
}
