package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// The official suite starts a server for each scenario, and judges what `headrace run` sends to it.
func TestMCPConformanceSuite(t *testing.T) {
	t.Parallel()
	node, suite := testenv.Program(t, "node"), testenv.Program(t, "conformance")
	program, err := binary()
	check(t, err)
	for _, scenario := range []string{
		"initialize 2025-11-25", "tools_call 2025-06-18", "tools_call 2025-11-25", "tools_call 2026-07-28",
		"request-metadata 2026-07-28", "http-standard-headers 2026-07-28", "http-custom-headers 2026-07-28",
		"http-invalid-tool-headers 2026-07-28", "json-schema-ref-no-deref 2026-07-28", "json-schema-2020-12-preservation 2026-07-28",
	} {
		t.Run(scenario, func(t *testing.T) {
			name, revision, _ := strings.Cut(scenario, " ")
			sh := localShell(t, "PATH="+os.Getenv("PATH"), "HEADRACE="+program, "HEADRACE_EGRESS_ALLOW=127.0.0.1")
			got := sh.exec(node, "--require", "./e2e/testdata/mcp/loopback.cjs", suite, "client", "--command", "sh e2e/testdata/mcp/client.sh",
				"--scenario", name, "--spec-version", revision, "--timeout", "90000")
			if report := got.stdout + got.stderr; got.code != 0 || !strings.Contains(report, "OVERALL: PASSED") || strings.Contains(report, "Passed: 0/") {
				t.Errorf("the suite exited with %d:\n%s", got.code, report)
			}
		})
	}
}
