package testenv

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// Prometheus starts a server that loads a file of rules, and scrapes targets four times a second under the label
// namespace="test". It lasts until the test ends, and does not start if a rule is faulty. It returns its URL.
func Prometheus(t testing.TB, rules string, targets ...string) string {
	t.Helper()
	program, addr, dir := Program(t, "prometheus"), FreeAddr(t), t.TempDir()
	type object = map[string]any
	config, err := json.Marshal(object{
		"global":     object{"scrape_interval": "250ms", "evaluation_interval": "250ms"},
		"rule_files": []string{rules},
		"scrape_configs": []object{
			{"job_name": "headrace", "static_configs": []object{{"targets": targets, "labels": object{"namespace": "test"}}}},
		},
	})
	require(t, err)
	file := filepath.Join(dir, "prometheus.yaml")
	require(t, os.WriteFile(file, config, 0o600))
	server := &process{
		program: program,
		args:    []string{"--config.file=" + file, "--storage.tsdb.path=" + filepath.Join(dir, "data"), "--web.listen-address=" + addr},
		dir:     dir,
		quit:    syscall.SIGKILL,
		ready:   answersOK("http://" + addr + "/-/ready"),
	}
	require(t, server.start(t.Context()))
	t.Cleanup(server.stop)
	return "http://" + addr
}
