package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Sandbox returns the programs that the code sandbox needs.
func Sandbox(t testing.TB) (bwrap, python, node string) {
	t.Helper()
	var paths []string
	for _, name := range []string{"bwrap", "python3", "node"} {
		path := sandboxProgram(name)
		if path == "" {
			require(t, &MissingError{Name: name + " that any user may run"})
		}
		paths = append(paths, path)
	}
	return paths[0], paths[1], paths[2]
}

// SandboxEnv returns the variables that point a server at those programs. A missing one's is empty.
func SandboxEnv() []string {
	return []string{
		"HEADRACE_SANDBOX_BUBBLEWRAP=" + sandboxProgram("bwrap"),
		"HEADRACE_SANDBOX_PYTHON=" + sandboxProgram("python3"),
		"HEADRACE_SANDBOX_NODE=" + sandboxProgram("node"),
	}
}

func sandboxProgram(name string) string {
	for _, path := range slices.Concat([]string{cachePath("sandbox", "bin", name), "/usr/bin/" + name}, candidates(name)) {
		// The link in .cache may lie where the sandbox's user cannot go.
		if resolved, err := filepath.EvalSymlinks(path); err == nil && !goOnly() && (os.Geteuid() != 0 || openToAll(resolved)) {
			return resolved
		}
	}
	return ""
}
