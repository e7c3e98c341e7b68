// Package jail starts processes under bubblewrap.
package jail

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Limits bounds one sandbox.
type Limits struct {
	CPU                               time.Duration
	MemoryBytes, DiskBytes, Processes int
}

// Spec describes a sandbox.
type Spec struct {
	Bubblewrap string
	Limits     Limits
	// Mounts maps paths inside to paths outside, all read-only.
	Mounts map[string]string
	// Hidden is a folder that must not show even if a mount holds it.
	Hidden  string
	Env     map[string]string
	Command []string
}

// dash calls the limit on processes -p. The hard limit on CPU lies a second past the one that sends SIGXCPU.
const limitScript = `ulimit -c 0 && ulimit -d %d && ulimit -t %d && ulimit -S -t %d && { ulimit -u %[4]d 2>/dev/null || ulimit -p %[4]d; } && exec "$@"`

func (s Spec) arguments() []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL",
		"--uid", "1000", "--gid", "1000", "--hostname", "sandbox", "--seccomp", "5", "--info-fd", "6", "--proc", "/proc", "--dev", "/dev",
	}
	for _, scratch := range []string{"/sandbox", "/tmp", "/dev/shm"} {
		args = append(args, "--size", strconv.Itoa(s.Limits.DiskBytes), "--tmpfs", scratch)
	}
	hide := false
	mount := func(outside, inside string) {
		args = append(args, "--ro-bind-try", outside, inside)
		rel, err := filepath.Rel(outside, s.Hidden)
		hide = hide || (err == nil && filepath.IsLocal(rel) && outside == inside)
	}
	for _, path := range []string{
		"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share", "/usr/local/bin", "/usr/local/lib",
		"/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/fonts",
	} {
		if target, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			args = append(args, "--symlink", target, path)
		} else {
			mount(path, path)
		}
	}
	for inside, outside := range s.Mounts {
		mount(outside, inside)
	}
	if _, err := os.Stat(s.Hidden); hide && err == nil {
		args = append(args, "--tmpfs", s.Hidden, "--remount-ro", s.Hidden)
	}
	for name, value := range s.Env {
		args = append(args, "--setenv", name, value)
	}
	cpu := max(int(s.Limits.CPU.Seconds()), 1)
	script := fmt.Sprintf(limitScript, s.Limits.MemoryBytes>>10, cpu+1, cpu, s.Limits.Processes)
	args = append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/sandbox", "/bin/sh", "-c", script, "sh")
	return append(args, s.Command...)
}
