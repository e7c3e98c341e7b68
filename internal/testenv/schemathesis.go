package testenv

import (
	"os/exec"
	"testing"
)

// Schemathesis returns the path of that fuzzer, which has a Python of its own.
func Schemathesis(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cachePath("peers", "schemathesis", "bin", "schemathesis"))
	if err != nil || goOnly() {
		require(t, &MissingError{Name: "schemathesis"})
	}
	return path
}
