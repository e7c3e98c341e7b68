package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestSDKsStreamThroughAnApprovalAndTwoKills(t *testing.T) {
	eachSDK(t, func(t *testing.T, client sdk) {
		p := embedded.own(t, withShortLease)
		w := p.workspace(t)
		model := w.dripModel()
		w.publish(chain("story", `{name: Hello, reply: {text: one moment}}`,
			`{name: Gate, approval: {form: {type: object, required: [amount]}}}`,
			`{name: Thanks, reply: {text: "{Gate.data.amount} it is"}}`, `{name: Tell, model: {prompt: go}}`))

		cmd := exec.CommandContext(w.ctx, client.driver[0], slices.Concat(client.driver[1:], []string{"story"})...)
		cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), w.shell().env, os.Stderr
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		lines := bufio.NewScanner(stdout)
		expect := func(want ...string) {
			t.Helper()
			for _, line := range want {
				if lines.Scan(); lines.Text() != line {
					t.Fatalf("the client printed %q, want %q", lines.Text(), line)
				}
			}
		}

		expect("reply one moment", "approved", "reply 7 it is")
		for _, start := range []string{"A fälse", "Another"} {
			model <- start
			expect("text " + start)
			model <- " start"
			expect("text " + start + " start")
			p.crash(t)
			expect("restart")
		}
		model <- "The real"
		expect("text The real")
		model <- " 世界"
		expect("text The real 世界")
		model <- ""
		expect(`output "The real 世界"`, "")
		check(t, cmd.Wait())
		same(t, "runs", len(w.listRuns()), 1)
	})
}

func TestSDKsKeepValuesAndReasons(t *testing.T) {
	eachSDK(t, func(t *testing.T, client sdk) {
		w := embedded.shared(t).workspace(t)
		w.publish(strings.Join([]string{chain("echo"), chain("attached", `{name: Name, transform: {value: "{run.files.0.name}"}}`), verdictFlow("")}, "---\n"))
		got := w.shell().command(client.driver, "calls").expect(t, 0)
		same(t, "lines", strings.Split(strings.TrimSpace(got), "\n"), []string{
			"FLOW_NOT_FOUND",
			`{"z":12345678901234567890123,"a":"世界"} 12345678901234567890123 true`,
			`0 "digits.txt"`,
			`5000000 "digits.txt"`,
			`ALREADY_DECIDED {"held":"no","by":"admin"}`,
		})
	})
}

func TestSDKExamples(t *testing.T) {
	eachSDK(t, func(t *testing.T, client sdk) {
		w := embedded.shared(t).workspace(t, answers("Once upon a time")...)
		w.publish(chain("story", `{name: Gate, approval: {}}`, `{name: Tell, model: {}}`))
		same(t, "answer", w.shell().command(client.example, "story", "Ada").expect(t, 0), "Once upon a time\n")

		for setting, complaint := range map[string]string{
			"HEADRACE_API_KEY=":                     "set HEADRACE_API_KEY",
			"HEADRACE_SERVER=http://127.0.0.1:9090": "is not HOST:PORT",
			"HEADRACE_SERVER_TLS=yes":               "on, off or auto",
			"HEADRACE_SERVER_CA=go.mod":             "holds no PEM certificate",
		} {
			s := w.shell()
			s.env = append(s.env, setting)
			s.command(client.example, "story", "Ada").expect(t, 1, complaint)
		}
	})
}
