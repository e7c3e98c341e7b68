package child_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/child"
)

func TestMain(m *testing.M) {
	child.Serve("test-child", func(job string, data *io.LimitedReader) string {
		switch job {
		case "hang":
			select {}
		case "crash":
			os.Exit(3)
		}
		start, _ := io.ReadAll(io.LimitReader(data, 2))
		return job + string(start) + os.Getenv("HOME")
	})
	m.Run()
}

func start(t *testing.T) *child.Process[string, string] {
	t.Helper()
	p, err := child.Start[string, string]("test-child")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func TestDataLeftUnreadDoesNotReachTheNextJob(t *testing.T) {
	p := start(t)
	for _, data := range []string{strings.Repeat("ab", 1<<20), "", "cd"} {
		if got, err := p.Do(t.Context(), "saw ", []byte(data)); err != nil || got != "saw "+data[:min(2, len(data))] {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestAJobThatHangsOrCrashesEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := start(t).Do(ctx, "hang", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a job that hangs gave %v", err)
	}
	if _, err := start(t).Do(t.Context(), "crash", nil); err == nil {
		t.Error("a crash gave no error")
	}
}
