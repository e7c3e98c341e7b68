// Package packages says how pip and npm install a set of dependencies inside a sandbox, and unpacks the result.
package packages

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

// Scripts install their arguments and write the result to standard output as a tar file.
const (
	PipScript = `mkdir out && "$PYTHON" -m pip install -q --no-input --no-cache-dir --disable-pip-version-check --target out -- "$@" >&2 && tar -C out --hard-dereference -cf - .`
	NpmScript = `mkdir node_modules && npm install --prefix . --no-audit --no-fund --no-update-notifier --loglevel=error -- "$@" >&2 && tar -C node_modules --hard-dereference -cf - .`
)

const (
	pipForm = `^[A-Za-z0-9][\w.-]*(\[[\w, -]+\])?( *,? *(==|>=|<=|~=|!=|<|>) *[\w.*+!]+)*$`
	npmForm = `^(@\w[\w.-]*/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=*+| -]*)?$`
	archive = `(?i)\.(whl|zip|tgz|tar|tbz|txz|tlz|gz|bz2|xz|lz|lzma)($|[\[ =<>~!@])`
)

// Plain returns the set in order. It refuses options, URLs and paths.
func Plain(python bool, set []string) ([]string, error) {
	form, example := npmForm, "lodash@4"
	if python {
		form, example = pipForm, "pandas>=2"
	}
	var plain []string
	for _, name := range set {
		name = strings.TrimSpace(name)
		if len(set) > 100 || len(name) > 200 || !regexp.MustCompile(form).MatchString(name) || regexp.MustCompile(archive).MatchString(name) {
			return nil, fault.Invalid("INVALID_DEPENDENCY", "dependencies: %s: give up to 100 package names with optional versions, such as %s, and no option, URL or path", fault.Quote(name), example)
		}
		plain = append(plain, name)
	}
	slices.Sort(plain)
	return slices.Compact(plain), nil
}

// Unpack writes the regular files of a tar stream into dir, for any user to read.
func Unpack(stream io.Reader, dir string, room int64) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(stream); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if room -= entry.Size + 1024; room < 0 || entry.Size > 1<<40 {
			return errors.New("the packages are too large")
		}
		name := filepath.Clean(entry.Name)
		switch entry.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, 0o700)
		case tar.TypeReg:
			var file *os.File
			if file, err = root.Create(name); err == nil {
				_, err = io.CopyN(file, entries, entry.Size)
				err = errors.Join(err, file.Close())
			}
		default:
			continue
		}
		if err = errors.Join(err, root.Chmod(name, 0o755)); err != nil {
			return err
		}
	}
}
