// Package starters holds the projects that a new user can begin from.
package starters

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed files
var files embed.FS

// Starter is a flow with its sample data, tests and README.
type Starter struct {
	// Name is also that of its flow, which is in NAME.yaml.
	Name, Title, Description string
}

// File is one file of a starter. Its path has slashes.
type File struct{ Path, Text string }

// All lists the starters, the usual one first.
func All() []Starter {
	return []Starter{
		{"qa", "Knowledge-base Q&A", "Answers questions from your documents, with citations."},
		{"support", "Support agent with approval", "Looks up orders, and refunds them once a person agrees."},
		{"extract", "Batch extraction", "Turns each line of a file into checked fields."},
	}
}

// Named returns the starter of a name, or nil.
func Named(name string) *Starter {
	all := All()
	if i := slices.IndexFunc(all, func(s Starter) bool { return s.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Files returns its files, by path.
func (s Starter) Files() (all []File) {
	root := "files/" + s.Name
	// What is embedded can always be read.
	_ = fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := files.ReadFile(path)
			all = append(all, File{strings.TrimPrefix(path, root+"/"), string(text)})
		}
		return err
	})
	return all
}
