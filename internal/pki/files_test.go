package pki_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/pki"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

func issue(dir, service string, life time.Duration) pki.Files {
	return must(must(pki.OpenAuthority(dir)).Issue(service, life, pki.DNSName(service)))
}

func TestUnusableFilesAreRefused(t *testing.T) {
	dir := t.TempDir()
	good, other := issue(dir, "executor", time.Hour), issue(t.TempDir(), "executor", time.Hour)
	for want, files := range map[string]pki.Files{
		"lacks the DNS name executor.": issue(dir, "gateway", time.Hour),
		"has expired":                  issue(t.TempDir(), "executor", -time.Minute),
		"come from the given CA":       {Cert: good.Cert, Key: good.Key, CA: other.CA},
		"does not match":               {Cert: good.Cert, Key: other.Key, CA: good.CA},
		"may have been switched":       {Cert: good.Key, Key: good.Cert, CA: good.CA},
		"holds no certificate":         {Cert: good.Cert, Key: good.Key, CA: good.Key},
		"no such file":                 {Cert: good.Cert, Key: filepath.Join(dir, "none"), CA: good.CA},
		"not its contents":             {Cert: good.Cert, Key: string(must(os.ReadFile(good.Key))), CA: good.CA},
	} {
		if _, err := pki.Watch(files, pki.ActsAs("executor"), nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "BEGIN") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestFilesSavedOnWindows(t *testing.T) {
	files := issue(t.TempDir(), "executor", time.Hour)
	for _, path := range []string{files.Cert, files.Key, files.CA} {
		write(t, path, append([]byte("\ufeff"), bytes.ReplaceAll(must(os.ReadFile(path)), []byte("\n"), []byte("\r\n"))...))
	}
	if _, err := pki.Watch(files, pki.ActsAs("executor"), nil); err != nil {
		t.Error(err)
	}
}

func TestHalfARenewalChangesNothing(t *testing.T) {
	dir := t.TempDir()
	files := issue(dir, "executor", time.Hour)
	next := must(must(pki.OpenAuthority(dir)).Issue("next", time.Hour, pki.DNSName("executor")))
	var log strings.Builder
	source := must(pki.Watch(files, pki.ActsAs("executor"), slog.New(slog.NewTextHandler(&log, nil))))
	name := func() string { return source.Current().Pair.Leaf.Subject.CommonName }

	write(t, files.Key, must(os.ReadFile(next.Key)))
	if got := name() + name(); got != "executorexecutor" || strings.Count(log.String(), "level=WARN") != 1 {
		t.Errorf("got %s, and the log:\n%s", got, &log)
	}
	write(t, files.Cert, must(os.ReadFile(next.Cert)))
	if got := name(); got != "next" {
		t.Errorf("got %s", got)
	}
}

func TestACAWithoutItsKeyIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.Remove(must(pki.OpenAuthority(dir)).Files.Key); err != nil {
		t.Fatal(err)
	}
	if _, err := pki.OpenAuthority(dir); err == nil || !strings.Contains(err.Error(), "ca.key") {
		t.Errorf("got %v", err)
	}
}
