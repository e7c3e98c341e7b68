package flowtest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var extensions = []string{".yaml", ".yml", ".json"}

func isTestFile(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(extensions, func(extension string) bool { return strings.HasSuffix(path, ".test"+extension) })
}

// stem is a path without its extension, and without .test.
func stem(path string) string {
	bare := strings.TrimSuffix(path, filepath.Ext(path))
	if isTestFile(path) {
		return bare[:len(bare)-len(".test")]
	}
	return bare
}

func existing(base string) string {
	for _, extension := range extensions {
		if info, err := os.Stat(base + extension); err == nil && !info.IsDir() {
			return base + extension
		}
	}
	return ""
}

// FlowBeside returns the flow file that a test file is named after, or "" if there is none.
func FlowBeside(path string) string { return existing(stem(path)) }

// Find returns the test files that paths stand for: themselves, those of flow files, and all within folders.
func Find(paths []string) (found []string, err error) {
	add := func(path string) {
		if path = filepath.Clean(path); isTestFile(path) && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
			return nil, fmt.Errorf("%s: no such file or folder", path)
		case info.IsDir() || isTestFile(path):
			if err := walk(path, add); err != nil {
				return nil, err
			}
		case existing(stem(path)+".test") == "":
			return nil, fmt.Errorf("%s has no tests; write them in %s.test.yaml", path, stem(path))
		default:
			add(existing(stem(path) + ".test"))
		}
	}
	return found, nil
}

// walk visits a file, or the files in a folder but for hidden ones and installed packages.
func walk(root string, visit func(path string)) error {
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // This follows a link.
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() {
			visit(path)
		}
		return nil
	})
}
