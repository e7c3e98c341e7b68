package api

import (
	"context"
	"errors"
	"io"
	"mime"
	"path"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const downloadChunk = 256 << 10

// upload reads the content of an upload's messages.
type upload struct {
	stream executorv1.FileService_UploadFileServer
	data   []byte
	err    error
}

func (u *upload) accept(message *executorv1.UploadFileRequest, err error) {
	u.data, u.err = message.GetData(), err
}

func (u *upload) Read(p []byte) (int, error) {
	for len(u.data) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		u.accept(u.stream.Recv())
	}
	n := copy(p, u.data)
	u.data = u.data[n:]
	return n, nil
}

// UploadFile implements FileService.
func (s *Server) UploadFile(stream executorv1.FileService_UploadFileServer) error {
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	name := path.Base(strings.ReplaceAll(first.GetName(), `\`, "/"))
	if name == "." || name == ".." || name == "/" {
		return fault.Invalid("INVALID_REQUEST", "the file needs a name")
	}
	u := &upload{stream: stream}
	u.accept(first, nil)
	mediaType := first.GetMediaType()
	if mediaType == "" || mediaType == "application/octet-stream" {
		mediaType = ""
	} else if _, _, err := mime.ParseMediaType(mediaType); err != nil || !strings.Contains(mediaType, "/") {
		return fault.Invalid("INVALID_REQUEST", "media_type: %s is not a type such as text/csv", fault.Quote(mediaType))
	}
	file, err := s.Store.SaveFile(stream.Context(), name, mediaType, u)
	if err != nil {
		return err
	}
	return stream.SendAndClose(file)
}

// DownloadFile implements FileService.
func (s *Server) DownloadFile(req *executorv1.DownloadFileRequest, stream executorv1.FileService_DownloadFileServer) error {
	file, content, err := s.Store.OpenFile(stream.Context(), req.GetId())
	if err != nil {
		return err
	}
	defer content.Close()
	err = stream.Send(&executorv1.DownloadFileResponse{File: file})
	for left := int(file.GetSize()); left > 0 && err == nil; left -= downloadChunk {
		chunk := make([]byte, min(left, downloadChunk))
		if _, err = io.ReadFull(content, chunk); err == nil {
			err = stream.Send(&executorv1.DownloadFileResponse{Data: chunk})
		}
	}
	return err
}

// DeleteFile implements FileService.
func (s *Server) DeleteFile(ctx context.Context, req *executorv1.DeleteFileRequest) (*emptypb.Empty, error) {
	if err := s.Store.DeleteFile(ctx, req.GetId()); err != nil {
		return nil, err
	}
	s.emptyTrash(ctx)
	return &emptypb.Empty{}, nil
}
