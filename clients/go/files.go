package headrace

import (
	"context"
	"errors"
	"fmt"
	"io"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const chunkSize = 256 << 10

// Upload stores a file for [Request.Files]. The server finds its media type from the name and the content.
// A failed upload is repeated only if content can seek.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader) (*executorv1.File, error) {
	if seeker, ok := content.(io.Seeker); ok {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			return repeat(ctx, c, func() (*executorv1.File, error) {
				if _, err := seeker.Seek(start, io.SeekStart); err != nil {
					return nil, fmt.Errorf("headrace: rewind %s: %w", name, err)
				}
				return c.upload(ctx, name, content)
			})
		}
	}
	file, err := c.upload(ctx, name, content)
	return file, typed(err)
}

func (c *Client) upload(ctx context.Context, name string, content io.Reader) (*executorv1.File, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	stream, err := c.Files.UploadFile(ctx)
	if err != nil {
		return nil, err
	}
	for next := (&executorv1.UploadFileRequest{Name: name}); ; next = (&executorv1.UploadFileRequest{}) {
		if next.Data, err = io.ReadAll(io.LimitReader(content, chunkSize)); err != nil {
			return nil, fmt.Errorf("headrace: read %s: %w", name, err)
		}
		// EOF means that the server has answered already.
		if err = stream.Send(next); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil || len(next.GetData()) < chunkSize {
			return stream.CloseAndRecv()
		}
	}
}
