package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
)

// stdinPath stands for standard input wherever a command takes a file or a value.
const stdinPath = "-"

func displayName(path string) string {
	if path == stdinPath {
		return "stdin"
	}
	return path
}

// open opens a file, or standard input, for reading.
func (c *cli) open(path string) (io.ReadCloser, error) {
	if path == stdinPath {
		if c.stdinTaken {
			return nil, errors.New("only one argument can be -")
		}
		c.stdinTaken = true
		return io.NopCloser(c.Stdin), nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, errors.New("is a folder, not a file")
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no such file")
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err
	}
	return file, err
}

// readText reads UTF-8, or UTF-16 with a byte-order mark, up to the limit that flag sets. Its errors leave out the path.
func (c *cli) readText(ctx context.Context, path string, limit int, flag string) (string, error) {
	text, err := interruptible(ctx, func() ([]byte, error) {
		file, err := c.open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	})
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", errors.New("is larger than the limit of " + byteSize(limit) + " (" + flag + ")")
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return "", errors.New("is not text: it must be UTF-8, or UTF-16 with a byte-order mark")
	}
	return string(text), nil
}

// interruptible returns what read does, unless ctx ends first. A read from a terminal or a pipe cannot be cancelled, so it is left behind.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// readSources reads flow files, and returns a fault for each that cannot be read.
func (c *cli) readSources(ctx context.Context, paths ...string) (sources []*flowv1.Source, faults []*flowv1.Fault, err error) {
	for _, path := range paths {
		text, err := c.readText(ctx, path, c.platform.Limits.FlowBytes, "--max-flow-bytes")
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case err != nil:
			faults = append(faults, &flowv1.Fault{Filename: displayName(path), Message: err.Error()})
		default:
			sources = append(sources, &flowv1.Source{Filename: displayName(path), Text: text})
		}
	}
	return sources, faults, nil
}

// requireSources is readSources for commands that need every file.
func (c *cli) requireSources(ctx context.Context, paths ...string) ([]*flowv1.Source, error) {
	sources, faults, err := c.readSources(ctx, paths...)
	if len(faults) > 0 {
		c.printFaults(faults)
		return nil, exit(exitInvalid)
	}
	return sources, err
}

// fileOrName resolves an argument that is a flow file or the name of a published flow.
// What looks like a path is one even if it is missing, and a folder hides no flow of the same name.
func (c *cli) fileOrName(ctx context.Context, arg string) (source *flowv1.Source, name string, err error) {
	info, err := os.Stat(arg)
	isFile := err == nil && !info.IsDir()
	isPath := arg == stdinPath || strings.Trim(arg, ".") == "" || strings.ContainsAny(arg, `/\`) ||
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(arg)))
	if !isFile && !isPath {
		return nil, arg, nil
	}
	sources, err := c.requireSources(ctx, arg)
	if err != nil {
		return nil, "", err
	}
	return sources[0], "", nil
}

// secrets reads the variables that the files' connections name.
func (c *cli) secrets(sources ...*flowv1.Source) map[string]string {
	secrets := map[string]string{}
	for _, source := range sources {
		if source == nil {
			continue
		}
		for _, name := range flow.SecretVariables(source) {
			if secret := c.Getenv(name); secret != "" {
				secrets[name] = secret
			}
		}
	}
	return secrets
}

// readValue returns arg, or if that is -, standard input without its last line break.
func (c *cli) readValue(ctx context.Context, arg string) (string, error) {
	if arg != stdinPath {
		return arg, nil
	}
	text, err := c.readText(ctx, arg, c.platform.Limits.RequestBytes, "--max-request-bytes")
	if err != nil && ctx.Err() == nil {
		return "", misuse("%s: %v", displayName(arg), err)
	}
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}
