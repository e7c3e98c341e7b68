package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// pieceBytes is the most that one message of an upload carries.
const pieceBytes = 256 << 10

func (c *cli) filesCommand() *cobra.Command {
	return group("files", "Upload, download and delete the files that runs read", c.filesUpload(), c.filesDownload(), c.filesDelete())
}

func (c *cli) filesUpload() *cobra.Command {
	return &cobra.Command{
		Use:   "upload PATH...",
		Short: "Upload files, and print the id of each on a line",
		RunE: c.calling(func(ctx context.Context, api *api, paths []string) error {
			files, err := c.uploadAll(ctx, api, paths)
			for _, file := range files {
				if err := c.show(file, func() { c.printLines(file.GetId()) }); err != nil {
					return err
				}
			}
			return err
		}),
	}
}

// uploadAll opens every file before it sends the first. With an error it returns those that were stored.
func (c *cli) uploadAll(ctx context.Context, api *api, paths []string) (files []*executorv1.File, err error) {
	contents := make([]io.Reader, len(paths))
	for i, path := range paths {
		content, err := c.open(path)
		if err != nil {
			return nil, misuse("%s: %v", displayName(path), err)
		}
		defer content.Close()
		contents[i] = content
	}
	for i, path := range paths {
		file, err := c.upload(ctx, api, filepath.Base(displayName(path)), contents[i])
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// upload tries again when it is turned away, if content can be read again.
func (c *cli) upload(ctx context.Context, api *api, name string, content io.Reader) (file *executorv1.File, err error) {
	var start int64
	seeker, seeks := content.(io.Seeker)
	if seeks {
		start, err = seeker.Seek(0, io.SeekCurrent)
	}
	if !seeks || err != nil {
		return uploadOnce(ctx, api, name, content)
	}
	err = api.patience.Do(ctx, func() error {
		if _, err = seeker.Seek(start, io.SeekStart); err == nil {
			file, err = uploadOnce(ctx, api, name, content)
		}
		return err
	})
	return file, err
}

func uploadOnce(ctx context.Context, api *api, name string, content io.Reader) (*executorv1.File, error) {
	// A call that is cancelled, not closed, leaves no partial file.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.files.UploadFile(ctx)
	if err != nil {
		return nil, err
	}
	for next := (&executorv1.UploadFileRequest{Name: name}); ; next = (&executorv1.UploadFileRequest{}) {
		next.Data, err = interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(content, pieceBytes)) })
		if err != nil {
			return nil, err
		}
		// On io.EOF the service has answered early, and its answer says why.
		if err = stream.Send(next); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil || len(next.GetData()) < pieceBytes {
			return stream.CloseAndRecv()
		}
	}
}

func (c *cli) filesDownload() *cobra.Command {
	return &cobra.Command{
		Use:   "download ID [PATH]",
		Short: "Download a file",
		Long: `Download a file to PATH, which must not exist, or with - to standard output.
Without PATH, the file is saved in the current folder under its own name.`,
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			stream, err := api.files.DownloadFile(ctx, &executorv1.DownloadFileRequest{Id: args[0]})
			if err != nil {
				return err
			}
			first, err := stream.Recv()
			if err != nil {
				return err
			}
			path := localName(first.GetFile())
			if len(args) > 1 {
				path = args[1]
			}
			if path == stdinPath {
				return receive(c.stdout, first, stream)
			}
			if err := save(path, first, stream); err != nil {
				return err
			}
			return c.show(first.GetFile(), func() { c.stdout.printf("Saved %s (%s).\n", path, byteSize(first.GetFile().GetSize())) })
		}),
	}
}

// localName keeps whoever named a file from choosing its folder, or making it a hidden file that programs load.
func localName(file *executorv1.File) string {
	name := oneLine(filepath.Base(file.GetName()))
	if !filepath.IsLocal(name) || name[0] == '.' || name[0] == '-' {
		return filepath.Base(file.GetId())
	}
	return name
}

type download = grpc.ServerStreamingClient[executorv1.DownloadFileResponse]

func save(path string, first *executorv1.DownloadFileResponse, rest download) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; give another PATH", path)
	}
	if err != nil {
		return err
	}
	err = receive(file, first, rest)
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err != nil {
		_ = os.Remove(path) // The first error is the one to report.
	}
	return err
}

func receive(to io.Writer, next *executorv1.DownloadFileResponse, rest download) (err error) {
	for err == nil {
		if _, err = to.Write(next.GetData()); err == nil {
			next, err = rest.Recv()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
