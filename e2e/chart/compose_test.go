package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// Compose's own parser needs no engine.
func TestComposeFile(t *testing.T) {
	t.Parallel()
	program, dir := testenv.Program(t, "docker-compose"), t.TempDir()
	file, err := os.ReadFile(filepath.Join(testenv.Root(), "compose.yaml"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "compose.yaml"), file, 0o600))
	config := func() (string, error) {
		cmd := exec.CommandContext(t.Context(), program, "config")
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := config()
	if err == nil {
		t.Error("the file is accepted without secrets")
	}
	contains(t, "the refusal", out, "put it in .env")

	secrets := "POSTGRES_PASSWORD=sesame\nHEADRACE_ENCRYPTION_KEY=a\nHEADRACE_ADMIN_KEY=b\nOPENAI_API_KEY=c\n"
	check(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(secrets), 0o600))
	if out, err = config(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	contains(t, "the configuration", out, "postgres://headrace:sesame@postgres/", "OPENAI_API_KEY: c", "host_ip: 127.0.0.1")
}
