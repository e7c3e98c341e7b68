// Package testenv starts real servers on loopback for tests and benchmarks.
//
// Each server has a form for tests, such as [Postgres], which stops it when the
// test ends, and a form for programs, such as [StartPostgres]. On Linux a
// server also dies with the process that started it.
//
// scripts/setup-servers.sh installs the programs under the repository's .cache
// folder; those on PATH serve otherwise. A test that needs a missing program is
// skipped. Two variables change that:
//
//   - HEADRACE_TEST_ALL=1 makes it fail instead.
//   - HEADRACE_TEST_GO_ONLY=1 treats every outside program as missing.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const moduleLine = "module github.com/headrace-dev/headrace"

// MissingError reports a program or model that is not installed.
type MissingError struct {
	// Name is what is missing, such as "postgres".
	Name string
}

// Error says what is missing and how to install it.
func (e *MissingError) Error() string {
	return "needs " + e.Name + ": run make test-all"
}

// Root returns the repository's root: the nearest folder with Headrace's go.mod
// at or above the working folder, or else above the running program. Outside a
// checkout it returns the working folder.
func Root() string {
	work, _ := os.Getwd()
	program, _ := os.Executable()
	for _, dir := range slices.Concat(lineage(work), lineage(filepath.Dir(program))) {
		data, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if line, _, _ := bytes.Cut(data, []byte("\n")); string(bytes.TrimSpace(line)) == moduleLine {
			return dir
		}
	}
	return work
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := FindProgram(name)
	require(t, err)
	return path
}

// FindProgram looks for a program in .cache, then on PATH, then among Debian's
// PostgreSQL programs. It returns a [*MissingError] if there is none.
func FindProgram(name string) (string, error) {
	paths := candidates(name)
	if len(paths) == 0 {
		return "", &MissingError{Name: name}
	}
	return paths[0], nil
}

// Python returns the path of a Python interpreter that has Jinja2, PyYAML and these modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	path, err := FindPython(t.Context(), modules...)
	require(t, err)
	return path
}

// FindPython is [Python] for programs. It returns a [*MissingError] if no
// interpreter has them all.
func FindPython(ctx context.Context, modules ...string) (string, error) {
	needed := strings.Join(append([]string{"jinja2", "yaml"}, modules...), ", ")
	for _, path := range candidates("python3") {
		if exec.CommandContext(ctx, path, "-c", "import "+needed).Run() == nil {
			return path, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", fmt.Errorf("look for python3: %w", err)
	}
	return "", &MissingError{Name: "python3 with " + needed}
}

// candidates lists the installed copies of a program, best first.
func candidates(name string) []string {
	if goOnly() {
		return nil
	}
	places := []string{cachePath("bin", name)}
	environments, _ := os.ReadDir(cachePath())
	for _, environment := range environments {
		places = append(places, cachePath(environment.Name(), "bin", name))
	}
	debian, _ := filepath.Glob(filepath.Join("/usr/lib/postgresql/*/bin", name))
	slices.Reverse(debian)

	var found []string
	for _, place := range slices.Concat(places, []string{name}, debian) {
		if path, err := exec.LookPath(place); err == nil {
			found = append(found, path)
		}
	}
	return found
}

func goOnly() bool {
	return os.Getenv("HEADRACE_TEST_GO_ONLY") == "1"
}

func cachePath(parts ...string) string {
	return filepath.Join(Root(), ".cache", filepath.Join(parts...))
}

// lineage lists dir and every folder above it, nearest first.
func lineage(dir string) []string {
	dirs := []string{dir}
	for filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// require ends the test if err is not nil: with a skip if something is not
// installed and the run may do without it, with a failure otherwise.
func require(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if _, missing := errors.AsType[*MissingError](err); missing && os.Getenv("HEADRACE_TEST_ALL") != "1" {
		t.Skip(err)
	}
	t.Fatal(err)
}
