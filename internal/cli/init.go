package cli

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/starters"
)

// The modes of what is written among the user's own files, before the umask.
const (
	projectFolder = 0o777
	projectFile   = 0o666
)

func (c *cli) initCommand() *cobra.Command {
	var names []string
	long := "Write a flow with sample data, tests and a README into DIR, or the current folder.\nNo file is ever overwritten. The templates:\n"
	for _, starter := range starters.All() {
		names, long = append(names, starter.Name), long+"\n  - "+starter.Name+": "+starter.Description
	}
	template := names[0]
	cmd := &cobra.Command{Use: "init [DIR]", Short: "Start a project from a template", Long: long, Example: "  headrace init support --template support"}
	cmd.Flags().Var(oneOf(&template, names...), "template", "the `NAME` of the template: "+strings.Join(names, ", "))
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir := filepath.Clean(append(args, ".")[0])
		written, err := writeStarter(dir, starters.Named(template).Files())
		if err != nil {
			return err
		}
		if c.json {
			encoded, _ := json.Marshal(map[string]any{"template": template, "files": written}) //nolint:errchkjson // Only text.
			c.printJSON(encoded)
			return nil
		}
		c.stdout.printf("Wrote:\n  %s\n\nThe README says how to run it. Its tests need no model:\n  headrace test %s\n", strings.Join(written, "\n  "), shellWord(dir))
		return nil
	}
	return cmd
}

// writeStarter writes nothing if any of the files exists.
func writeStarter(dir string, files []starters.File) (paths []string, err error) {
	var taken []string
	for _, file := range files {
		path := filepath.Join(dir, filepath.FromSlash(file.Path))
		if _, err := os.Lstat(path); err == nil {
			taken = append(taken, path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, misuse("nothing was written: %v", err)
		}
		paths = append(paths, path)
	}
	if len(taken) > 0 {
		return nil, misuse("nothing was written, since it would overwrite %s; name a new folder: headrace init DIR", strings.Join(taken, ", "))
	}
	for i, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), projectFolder); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, projectFile)
		if err != nil {
			return nil, err
		}
		_, err = file.WriteString(files[i].Text)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
