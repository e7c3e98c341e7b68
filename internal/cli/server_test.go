package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/pki"
)

// Nothing is dialled here.
func TestAKeyLeavesTheMachineInClearOnlyOnRequest(t *testing.T) {
	for _, c := range []struct {
		server, mode, ca string
		want             bool
	}{
		{"127.0.0.1:1", "", "", false}, {"[::1]:1", "auto", "", false}, {"localhost:1", "", "", false},
		{"127.0.0.1:1", "on", "", true}, {"127.0.0.1:1", "", "ca.crt", true},
		{"headrace.invalid:1", "", "", true}, {"127.0.0.1.invalid:1", "auto", "", true}, {"192.0.2.1:1", "", "", true},
		{"headrace.invalid:1", "off", "", false},
	} {
		if got := (&settings{server: c.server, serverTLS: c.mode, serverCA: c.ca}).speaksTLS(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestTLSToTheServer(t *testing.T) {
	sh, dir, other := newShell(t), t.TempDir(), t.TempDir()
	sh.run(0, "certs", dir, "--hosts", "127.0.0.1")
	sh.run(0, "certs", other)
	ca := filepath.Join(dir, "ca.crt")

	cfg := app.DefaultServerConfig()
	cfg.DataDir, cfg.HTTPAddr, cfg.GRPCAddr = t.TempDir(), "127.0.0.1:0", "127.0.0.1:0"
	cfg.TLS = pki.Files{Cert: filepath.Join(dir, "public.crt"), Key: filepath.Join(dir, "public.key")}
	ctx, stop := context.WithCancel(t.Context())
	announced, ended := make(chan app.Ready, 1), make(chan error, 1)
	go func() {
		ended <- app.Serve(ctx, cfg, slog.New(slog.DiscardHandler), func(r app.Ready) { announced <- r })
	}()
	select {
	case ready := <-announced:
		sh.env["HEADRACE_SERVER"], sh.env["HEADRACE_API_KEY"] = ready.GRPCAddr, ready.AdminKey
		defer func() {
			stop()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		}()
	case err := <-ended:
		stop()
		t.Fatal(err)
	}

	same(t, strings.Join(strings.Fields(sh.run(0, "whoami", "--server-ca", ca).stdout), " "), "NAME WORKSPACE ROLE admin default admin")
	contains(t, sh.run(exitFailed, "whoami").stderr, "speaks TLS; give --server-tls on")
	contains(t, sh.run(exitFailed, "whoami", "--server-ca", filepath.Join(other, "ca.crt")).stderr, "unknown CA", "--server-ca")
	contains(t, sh.run(exitInvalid, "whoami", "--server-ca", dir).stderr, "--server-ca: ")
	contains(t, sh.run(exitInvalid, "whoami", "--server-ca", ca, "--server-tls", "off").stderr, "leave one out")
	contains(t, (&standIn{}).serve(t).run(exitFailed, "whoami", "--server-tls", "on").stderr, "does not speak TLS", "--server-tls off")

	sh.run(0, "certs", dir, "--hosts", "elsewhere.test")
	contains(t, sh.run(exitFailed, "whoami", "--server-ca", ca).stderr, "is refused", "127.0.0.1")
}

func TestCerts(t *testing.T) {
	sh, dir := newShell(t), filepath.Join(t.TempDir(), "new")
	contains(t, sh.run(exitInvalid, "certs", dir, "--together", "executer").stderr, `did you mean "executor"`)
	contains(t, sh.run(exitInvalid, "certs", dir, "--hosts", "executor.headrace.internal").stderr, "outside headrace.internal")
	contains(t, sh.run(0, "certs", dir, "--together", "gateway,executor").stdout, "ca.crt", "gateway+executor.crt")
	for _, name := range append(app.Targets(), "gateway+executor") {
		files := pki.Files{Cert: filepath.Join(dir, name+".crt"), Key: filepath.Join(dir, name+".key"), CA: filepath.Join(dir, "ca.crt")}
		services := strings.Split(name, "+")
		source, err := pki.Watch(files, pki.ActsAs(services...), nil)
		if err != nil {
			t.Fatal(err)
		}
		same(t, len(source.Current().Pair.Leaf.DNSNames), len(services))
		if info, err := os.Stat(files.Key); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", files.Key, info, err)
		}
	}
}
