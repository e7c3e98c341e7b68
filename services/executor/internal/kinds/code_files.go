package kinds

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/interpreter"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

// filesForCode loads the files that the field files names. The second of one name becomes NAME-2.EXT.
func (d *Deps) filesForCode(ctx context.Context, s *engine.Step) ([]interpreter.File, error) {
	ids, err := fileIDs(s)
	if err != nil {
		return nil, err
	}
	files, room := make([]interpreter.File, 0, len(ids)), s.Limits().FileBytes
	for _, id := range ids {
		file, content, err := d.Files.OpenFile(ctx, id)
		if err != nil {
			return nil, err
		}
		var data []byte
		if room -= int(file.GetSize()); room < 0 {
			err = fault.Invalid("FILE_TOO_LARGE", "with %s, the files for the code pass the limit of %d bytes (--max-file-bytes)", fault.Quote(file.GetName()), s.Limits().FileBytes)
		} else {
			data, err = io.ReadAll(content)
		}
		if _ = content.Close(); err != nil { // Nothing was written to it.
			return nil, err
		}
		name, extension := file.GetName(), path.Ext(file.GetName())
		for n := 2; slices.ContainsFunc(files, func(f interpreter.File) bool { return f.Path == name }); n++ {
			name = strings.TrimSuffix(file.GetName(), extension) + "-" + strconv.Itoa(n) + extension
		}
		files = append(files, interpreter.File{Path: name, Content: data})
	}
	return files, nil
}

// saveFromCode stores a file. It outlasts an outage of the store by itself, so that the code is not run twice.
func (d *Deps) saveFromCode(ctx context.Context, file interpreter.File) (saved *value.Object, err error) {
	name := strings.ToValidUTF8(file.Path, "\uFFFD")
	err = outage.Outlast(ctx, func() error {
		stored, err := d.Files.SaveFile(ctx, path.Base(name), "", bytes.NewReader(file.Content))
		saved = FileValue(stored).(*value.Object).Set("path", name)
		return err
	})
	return saved, err
}

// relativePath cleans a path, and refuses one that leaves the working folder.
func relativePath(text string) (string, error) {
	clean := path.Clean(text)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") || strings.ContainsRune(clean, 0) {
		return "", fault.Invalid("INVALID_INPUT", "%s is not a path within the working folder, such as data/sales.csv", fault.Quote(text))
	}
	return clean, nil
}

// filePath is relativePath for a value that must name something in the working folder, and not the folder itself.
func filePath(v value.Value) (string, error) {
	text, _ := v.(string)
	if listed, ok := value.Field(v, "path").(string); ok {
		text = listed
	}
	clean, err := relativePath(text)
	if clean == "." {
		return "", fault.Invalid("INVALID_INPUT", "%s is not the path of a file", fault.Quote(value.Text(v)))
	}
	return clean, err
}
