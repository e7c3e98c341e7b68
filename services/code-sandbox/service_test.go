package sandbox_test

import (
	"archive/zip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv"
	sandbox "github.com/headrace-dev/headrace/services/code-sandbox"
)

type request = sandboxv1.ExecuteRequest

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t *testing.T, change func(*sandbox.Config), allow ...string) sandboxv1.SandboxServiceServer {
	cfg := sandbox.DefaultConfig()
	cfg.Bubblewrap, cfg.Python, cfg.Node = testenv.Sandbox(t)
	cfg.Getenv, cfg.FileBytes, cfg.CacheDir = func(string) string { return "" }, 1<<20, must(os.MkdirTemp("", "sandbox"))
	if change != nil {
		change(&cfg)
	}
	s := sandbox.New(cfg, sandbox.Deps{Dial: must(egress.New(allow)).DialContext, Secret: "secret"})
	t.Cleanup(func() { _, _ = s.Close(), os.RemoveAll(cfg.CacheDir) })
	return s.Services()[0].Impl.(sandboxv1.SandboxServiceServer)
}

func in(t *testing.T, workspace string) context.Context {
	return auth.With(t.Context(), auth.Principal{Workspace: workspace})
}

func TestMainAndFiles(t *testing.T) {
	s := start(t, nil)
	for language, source := range map[string]string{
		"python":     "import os\ndef main(n):\n print('hi'); open('out','w').write(open('in').read()); os.symlink('/etc/passwd','link'); return n+1",
		"node.js":    "function main({n}) { console.log('hi'); require('fs').copyFileSync('in','out'); return n+1 }",
		"typescript": "import fs from 'fs'\nexport async function main(a: {n: number}) { console.log('hi'); fs.copyFileSync('in','out'); return a.n+1 }",
	} {
		r := must(s.Execute(t.Context(), &request{Language: language, Source: source, InputsJson: `{"n":1}`, Files: []*sandboxv1.File{{Name: "in", Content: []byte("x")}}}))
		if r.GetValueJson() != "2" || r.GetResult() != "hi\n" || len(r.GetFiles()) != 1 || string(r.GetFiles()[0].GetContent()) != "x" {
			t.Errorf("%s: %v", language, r)
		}
	}
	for reason, req := range map[string]*request{
		"CODE_ERROR": {Source: "def main(): 1/"}, "INVALID_DEPENDENCY": {Dependencies: []string{"--pre"}},
		"NETWORK_NOT_ALLOWED": {Network: true}, "INVALID_PATH": {Files: []*sandboxv1.File{{Name: "../x"}}},
	} {
		if _, err := s.Execute(t.Context(), req); fault.Reason(err) != reason {
			t.Errorf("want %s, got %v", reason, err)
		}
	}
	for _, c := range must(s.GetStatus(t.Context(), nil)).GetCapabilities() {
		if !c.GetAvailable() {
			t.Error(c)
		}
	}
}

func TestRefusesWithoutBubblewrap(t *testing.T) {
	s := start(t, func(c *sandbox.Config) { c.Bubblewrap = filepath.Join(t.TempDir(), "bwrap") })
	if _, err := s.Execute(t.Context(), &request{Source: "1"}); fault.Reason(err) != "SANDBOX_UNAVAILABLE" {
		t.Error(err)
	}
}

func TestIsolation(t *testing.T) {
	t.Setenv("MARKER", "outside")
	marker := must(os.CreateTemp("", "marker"))
	defer os.Remove(marker.Name())
	defer marker.Close()
	var hits atomic.Int32
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer listener.Close()
	source := fmt.Sprintf(`
import os, urllib.request
try: urllib.request.urlopen(%q)
except OSError: pass
print(os.path.exists(%q), os.getenv("MARKER"), os.path.exists("/tmp/mine"), os.access("/", os.W_OK), os.getuid(), "Seccomp:\t2" in open("/proc/self/status").read())
open("/tmp/mine", "w")`, listener.URL, marker.Name())
	allow := func(c *sandbox.Config) { c.Network = true }
	guarded, allowed := start(t, allow), start(t, allow, listener.Listener.Addr().String())
	for i, c := range []struct {
		server  sandboxv1.SandboxServiceServer
		network bool
		hits    int32
	}{{allowed, false, 0}, {allowed, false, 0}, {guarded, true, 0}, {allowed, true, 1}} {
		r := must(c.server.Execute(t.Context(), &request{Source: source, Network: c.network}))
		if r.GetResult() != "False None False False 1000 True\n" || hits.Load() != c.hits {
			t.Errorf("case %d: %d hits, %v", i, hits.Load(), r)
		}
	}
}

func TestLimits(t *testing.T) {
	s := start(t, func(c *sandbox.Config) {
		c.CPU, c.MemoryBytes, c.DiskBytes, c.OutputBytes, c.Processes = time.Second, 64<<20, 1<<20, 1000, 8
	})
	for _, c := range [][2]string{
		{"cpu_limit", "while True: pass"}, {"memory_limit", "bytearray(100<<20)"}, {"output_limit", "print('x'*5000)"},
		{"memory_limit", "import mmap,time\nm=mmap.mmap(-1,100<<20)\nfor i in range(0,len(m),4096): m[i]=1\ntime.sleep(20)"},
		{"disk_limit", "open('/tmp/f','wb').write(bytes(2<<20))"}, {"process_limit", "import subprocess\nfor _ in range(20): subprocess.Popen(['sleep','9'])"},
		{"success", "1"},
	} {
		if r := must(s.Execute(t.Context(), &request{Source: c[1]})); r.GetStatus() != c[0] {
			t.Errorf("want %s, got %v", c[0], r)
		}
	}
	s = start(t, func(c *sandbox.Config) { c.Timeout = 100 * time.Millisecond })
	if r := must(s.Execute(t.Context(), &request{Source: "import signal; signal.pause()"})); r.GetStatus() != "timeout" {
		t.Error(r)
	}
	s = start(t, func(c *sandbox.Config) { c.MemoryBytes = 192 << 20 })
	if r := must(s.Execute(t.Context(), &request{Language: "javascript", Source: "const a=[]; for(let i=0;i<50;i++) a.push(Array(1e6).fill(1.5))"})); r.GetStatus() != "memory_limit" {
		t.Error(r)
	}
}

func TestSession(t *testing.T) {
	s, ctx := start(t, nil), in(t, "a")
	id := must(s.StartSession(ctx, &sandboxv1.StartSessionRequest{})).GetSessionId()
	must(s.WriteFiles(ctx, &sandboxv1.WriteFilesRequest{SessionId: id, Files: []*sandboxv1.File{{Name: "d/f", Content: []byte("x")}}}))
	for _, language := range []string{"python", "javascript"} {
		must(s.ExecuteCode(ctx, &sandboxv1.ExecuteCodeRequest{SessionId: id, Language: language, Source: "n = 41"}))
		if r := must(s.ExecuteCode(ctx, &sandboxv1.ExecuteCodeRequest{SessionId: id, Language: language, Source: "n + 1"})); r.GetOutcome().GetResult() != "42\n" {
			t.Error(r)
		}
	}
	if r := must(s.ExecuteCommand(ctx, &sandboxv1.ExecuteCommandRequest{SessionId: id, Command: "cat d/f"})); r.GetOutcome().GetResult() != "x" {
		t.Error(r)
	}
	task := must(s.StartTask(ctx, &sandboxv1.StartTaskRequest{SessionId: id, Command: "sleep 60"})).GetTaskId()
	if r := must(s.StopTask(ctx, &sandboxv1.StopTaskRequest{SessionId: id, TaskId: task})); r.GetOutcome().GetStatus() != "stopped" {
		t.Error(r)
	}
	list := &sandboxv1.ListFilesRequest{SessionId: id}
	if r := must(s.ListFiles(ctx, list)); len(r.GetEntries()) != 1 {
		t.Error(r)
	}
	_, foreign := s.ListFiles(in(t, "b"), list)
	must(s.StopSession(ctx, &sandboxv1.StopSessionRequest{SessionId: id}))
	if _, stopped := s.ListFiles(ctx, list); fault.Reason(foreign) != "SESSION_LOST" || fault.Reason(stopped) != "SESSION_LOST" {
		t.Error(foreign, stopped)
	}
}

func TestInstallsOncePerWorkspace(t *testing.T) {
	var downloads atomic.Int32
	const wheel = "/tiny-1-py3-none-any.whl"
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "pw" {
			w.WriteHeader(http.StatusForbidden)
		} else if r.URL.Path != wheel {
			w.Header().Set("Content-Type", "text/html")
			_, _ = fmt.Fprintf(w, `<a href="%s">tiny</a>`, wheel)
		} else {
			downloads.Add(1)
			files := zip.NewWriter(w)
			for name, text := range map[string]string{
				"tiny.py": "n = 7", "tiny-1.dist-info/RECORD": "", "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
				"tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			} {
				must(must(files.Create(name)).Write([]byte(text)))
			}
			_ = files.Close()
		}
	}))
	defer index.Close()
	env := map[string]string{"PIP_INDEX_URL": strings.Replace(index.URL, "//", "//user:pw@", 1) + "/simple"}
	s := start(t, func(c *sandbox.Config) { c.Getenv = func(name string) string { return env[name] } })
	for _, workspace := range []string{"a", "a", "b"} {
		r := must(s.Execute(in(t, workspace), &request{Dependencies: []string{"tiny"}, Source: "import os, tiny; print(tiny.n, os.access('/deps', os.W_OK))"}))
		if r.GetResult() != "7 False\n" {
			t.Error(r)
		}
	}
	if downloads.Load() != 2 {
		t.Errorf("%d downloads, want 2", downloads.Load())
	}
}
