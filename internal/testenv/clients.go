package testenv

import (
	"os/exec"
	"testing"
)

// ClientTools returns the Python and the Node.js that the clients are built with.
func ClientTools(t testing.TB) (python, node string) {
	t.Helper()
	python, node, err := FindClientTools()
	require(t, err)
	return python, node
}

// FindClientTools is [ClientTools] for programs. It returns a [*MissingError] if they are not installed.
func FindClientTools() (python, node string, err error) {
	python, node = cachePath("clients", "python", "bin", "python"), cachePath("node", "bin", "node")
	for _, path := range []string{python, node} {
		if _, err := exec.LookPath(path); err != nil || goOnly() {
			return "", "", &MissingError{Name: "the clients' Python and Node.js"}
		}
	}
	return python, node, nil
}
