package app

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestARequiredSandboxMustWork(t *testing.T) {
	working := testConfig(t)
	working.SandboxRequired = true
	working.Sandbox.Bubblewrap, working.Sandbox.Python, working.Sandbox.Node = testenv.Sandbox(t)
	missing := filepath.Join(t.TempDir(), "missing")
	for name, spoil := range map[string]func(*ServerConfig){
		"no bubblewrap":            func(c *ServerConfig) { c.Sandbox.Bubblewrap = missing },
		"bubblewrap fails":         func(c *ServerConfig) { c.Sandbox.Bubblewrap = "/bin/false" },
		"Python does nothing":      func(c *ServerConfig) { c.Sandbox.Python = "/bin/true" },
		"only Node.js is not here": func(c *ServerConfig) { c.Sandbox.Node = missing },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := working
			spoil(&cfg)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			err := Serve(ctx, cfg, slog.New(slog.DiscardHandler), func(Ready) {
				t.Error("the server became ready")
				stop()
			})
			if err == nil || !strings.Contains(err.Error(), "--sandbox-required") {
				t.Errorf("the server ended with %v", err)
			}
		})
	}
	ready, _ := start(t, working)
	wantHTTP(t, ready.HTTPAddr+"/readyz", "", http.StatusOK, "")
}
