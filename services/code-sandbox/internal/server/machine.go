package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/proxy"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/runner"
)

const (
	python, javascript, typescript = "python", "javascript", "typescript"

	isolationRemedy = "run the code-sandbox service on Linux with bubblewrap 0.7 or later ('apt install bubblewrap', or --sandbox-bubblewrap), where ordinary users may make user namespaces"
	pythonRemedy    = "install Python 3 with pip, or name one that any user may run with --sandbox-python"
	nodeRemedy      = "install Node.js 20 or later with npm, or name one that any user may run with --sandbox-node"
)

func unavailable(cause any, remedy string) error {
	return fault.Refused("SANDBOX_UNAVAILABLE", "code cannot run in isolation here: %v; %s", cause, remedy)
}

// find prefers the system's programs to those on PATH, which may be shims in a home folder. It returns "" if there is none.
func (s *Server) find(given, name string) string {
	places := []string{given}
	if given == "" {
		for _, dir := range filepath.SplitList("/usr/local/bin:/usr/bin:" + s.cfg.Getenv("PATH")) {
			places = append(places, filepath.Join(dir, name))
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			path, _ = filepath.Abs(path)
			path, _ = filepath.EvalSymlinks(path)
			return path
		}
	}
	return ""
}

func (s *Server) interpreter(language string) (string, error) {
	given, name, remedy := s.cfg.Node, "node", nodeRemedy
	if language == python {
		given, name, remedy = s.cfg.Python, "python3", pythonRemedy
	}
	if path := s.find(given, name); path != "" {
		return path, nil
	}
	return "", unavailable(name+" was not found", remedy)
}

// spec describes a sandbox without a command. packages is a folder of the language's dependencies, or "".
func (s *Server) spec(language, packages string) (jail.Spec, error) {
	spec := jail.Spec{
		Bubblewrap: s.find(s.cfg.Bubblewrap, "bwrap"), Hidden: s.cfg.DataDir, Mounts: map[string]string{},
		Limits: jail.Limits{CPU: s.cfg.CPU, MemoryBytes: s.cfg.MemoryBytes, DiskBytes: s.cfg.DiskBytes, Processes: s.cfg.Processes},
		Env:    map[string]string{"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"},
	}
	if runtime.GOOS != "linux" {
		return spec, unavailable("this is not Linux", isolationRemedy)
	} else if spec.Bubblewrap == "" {
		return spec, unavailable("bubblewrap was not found", isolationRemedy)
	}
	for _, name := range []string{python, javascript} {
		if path, err := s.interpreter(name); err == nil && !strings.HasPrefix(path, "/usr/bin/") {
			bin := filepath.Dir(path)
			lib := filepath.Join(bin, "..", "lib")
			spec.Mounts[bin], spec.Mounts[lib], spec.Env["PATH"] = bin, lib, bin+":"+spec.Env["PATH"]
		}
	}
	if packages != "" && language == python {
		spec.Mounts["/deps"], spec.Env["PYTHONPATH"] = packages, "/deps"
	} else if packages != "" {
		spec.Mounts["/node_modules"] = packages
	}
	return spec, nil
}

// folder holds packages and sockets. It lies outside the data folder, which a root server's sandboxes could not enter.
func (s *Server) folder() (string, error) {
	dir := cmp.Or(s.cfg.CacheDir, fmt.Sprint("/var/tmp/headrace-sandbox-", os.Geteuid()))
	_ = os.Mkdir(dir, 0o700) // Lstat tells.
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", unavailable(dir+" is not a folder of the server's user", "name one with --sandbox-cache-dir")
	}
	if os.Geteuid() == 0 {
		return dir, os.Chmod(dir, 0o711) //nolint:gosec // Sandboxes pass through it as another user.
	}
	return dir, nil
}

// launch starts a sandbox, whose one way out is the proxy handler unless that is nil.
func (s *Server) launch(spec jail.Spec, handler http.Handler, start func(jail.Spec) (*jail.Box, error)) (*jail.Box, error) {
	stop := func() {}
	if handler != nil {
		bridge, err := s.interpreter(python)
		if err != nil {
			return nil, err
		}
		dir, err := s.folder()
		if err != nil {
			return nil, err
		}
		spec.Mounts["/run/proxy"], spec.Command = filepath.Join(dir, rand.Text()), runner.Bridged(bridge, spec.Command)
		if stop, err = proxy.Listen(spec.Mounts["/run/proxy"], handler); err != nil {
			return nil, err
		}
		for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
			spec.Env[name] = "http://127.0.0.1:3128"
		}
		spec.Env["NODE_USE_ENV_PROXY"] = "1"
		if _, err := os.Stat(certificates); err == nil {
			for _, name := range []string{"SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"} {
				spec.Env[name] = certificates
			}
		}
	}
	box, err := start(spec)
	if err != nil {
		stop()
		return nil, unavailable(err, isolationRemedy+", and with programs that any user may run")
	}
	s.own(box, stop)
	return box, nil
}

const certificates = "/etc/ssl/certs/ca-certificates.crt"

// GetStatus tries each program in a sandbox.
func (s *Server) GetStatus(ctx context.Context, _ *sandboxv1.GetStatusRequest) (*sandboxv1.GetStatusResponse, error) {
	release, err := s.slot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	py, _ := s.interpreter(python)
	node, _ := s.interpreter(javascript)
	py, node = cmp.Or(py, "python3-is-missing"), cmp.Or(node, "node-is-missing")
	status := &sandboxv1.GetStatusResponse{NetworkAllowed: s.cfg.Network}
	for _, probe := range [][]string{
		{"isolation", isolationRemedy, "echo", "bubblewrap with seccomp"}, {python, pythonRemedy, py, "-V"},
		{javascript, nodeRemedy, node, "-v"}, {typescript, nodeRemedy, node, "-v"},
		{"pip", pythonRemedy, py, "-m", "pip", "-V"}, {"npm", nodeRemedy, "npm", "-v"},
	} {
		detail, works := s.probe(ctx, probe[2:])
		found := &sandboxv1.Capability{Name: probe[0], Available: &works, Detail: strings.TrimSpace(detail)}
		if status.Capabilities = append(status.Capabilities, found); !status.Capabilities[0].GetAvailable() {
			found.Remedy = isolationRemedy
		} else if !works {
			found.Remedy = probe[1]
		}
	}
	return status, nil
}

func (s *Server) probe(ctx context.Context, command []string) (string, bool) {
	spec, err := s.spec("", "")
	if err != nil {
		return err.Error(), false
	}
	spec.Command = command
	box, err := s.launch(spec, nil, jail.Start)
	if err != nil {
		return err.Error(), false
	}
	defer box.Close()
	stdout, stderr := runner.Capture(box, box.Stdout, 4096), runner.Capture(box, box.Stderr, 4096)
	reply := runner.Call(ctx, box, runner.Job{}, s.cfg.Timeout)
	return stdout() + stderr(), reply.Exit == 0
}
