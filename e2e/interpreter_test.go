package e2e

import (
	"fmt"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/agentcore"
)

// interpreting is a chain of code_interpreter nodes called A, B and so on, and then a transform of result.
func interpreting(name, common, result string, steps ...string) string {
	var nodes []string
	for i, step := range steps {
		nodes = append(nodes, fmt.Sprintf("{name: %c, code_interpreter: {%s%s}}", 'A'+i, common, step))
	}
	return chain(name, append(nodes, "{name: Result, transform: {value: "+result+"}}")...)
}

// useFilesAndTasks holds for every back end.
func useFilesAndTasks(t *testing.T, w *workspace, common string) {
	w.publish(interpreting("files", common, `["{B.files}", "{C.files.0.text}", "{C.files.1.size}", "{E.files}"]`,
		`operation: write_files, files: run.files, contents: {data/note.txt: "{input}"}`,
		`operation: list_files, directory: data`,
		`operation: read_files, paths: [data/note.txt, raw.bin]`,
		`operation: remove_files, paths: raw.bin`,
		`operation: list_files`))
	run := w.submit(&executorv1.StartRunRequest{Flow: "files", InputJson: `"blåbær"`, Files: []string{w.upload("raw.bin", []byte{0, 255, 7}).GetId()}, Wait: true})
	inState(t, run, executorv1.Run_SUCCEEDED)
	sameJSON(t, "files", run.GetOutputJson(), `[[{"path": "data/note.txt", "directory": false}], "blåbær", 3, [{"path": "data", "directory": true}]]`)

	w.publish(interpreting("tasks", common, `["{B.status}", "{C.status}", "{E.status}"]`,
		`operation: start_background_code, code_input: "import time; time.sleep(600)"`,
		`operation: get_task`,
		`operation: stop_task, task_id: "{A.task_id}"`,
		`operation: start_background_command, command: sleep 600`,
		`operation: stop_task`))
	succeeded(t, w.run("tasks", ""), []string{"running", "canceled", "canceled"})

	w.publish(interpreting("stopped", common+"auto_manage_session: false, ", "1",
		`operation: start_session`, `operation: stop_session, session_id: "{A.session_id}"`, `source: "1", session_id: "{A.session_id}"`))
	failed(t, w.run("stopped", ""), "SESSION_LOST")

	w.publish(interpreting("outside", common, "1", `operation: read_files, paths: "{input}"`))
	failed(t, w.run("outside", "a/../../b"), "INVALID_INPUT", "working folder")
	inState(t, w.run("outside", "absent.txt"), executorv1.Run_FAILED)

	w.publish(interpreting("strict", common, "1", `source: "fail()", fail_on_error: true`))
	failed(t, w.run("strict", ""), "CODE_ERROR", "fail")
}

func TestLocalSessionsKeepFilesAndTasks(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) { useFilesAndTasks(t, w, "") })
}

func TestALocalSessionFollowsTheRunsSession(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(interpreting("count", "", `"{B.result}"`,
			`source: "n = globals().get('n', 0) + 1; open('n.txt', 'w').write(str(n))"`, `operation: execute_command, command: cat n.txt`))
		for i, turn := range [][2]string{{"s", "1"}, {"s", "2"}, {"other", "1"}, {"", "1"}, {"", "1"}, {"s", "3"}} {
			succeeded(t, w.ended(w.via(i).say("count", turn[0], "")), turn[1])
		}

		w.publish(interpreting("open", "", `"{A.session_id}"`, `operation: start_session`))
		use, session := interpreting("use", "", `"{A.result}"`, `source: print(1), session_id: "{input}"`), fromJSON[string](t, w.run("open", "").GetOutputJson())
		stranger := w.platform.workspace(t)
		stranger.publish(use)
		failed(t, stranger.run("use", session), "SESSION_LOST")
		w.publish(use)
		succeeded(t, w.run("use", session), "1\n")
	})
}

func TestAgentCoreSessions(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const common = "backend: agentcore, connection: aws, "
		fake := agentcore.NewInterpreter(t)
		connection := fmt.Sprintf("{kind: connection, name: aws, type: aws, region: %s, base_url: %q, secret_env: SECRET}", agentcore.Region, fake.URL)
		w.publishWithSecret(connection, agentcore.Secret)
		useFilesAndTasks(t, w, common)
		same(t, "sessions that outlast their runs", fake.Active(), 0)

		w.publish(interpreting("talk", common+"security: public, interpreter_id: "+agentcore.PublicInterpreter+", ",
			`["{A.result}", "{B.status}", "{B.error}", "{B.exit_code}"]`, `source_from: input`, `operation: execute_command, command: fail`))
		talk := func(replica int) *executorv1.Run { return w.ended(w.via(replica).say("talk", "s", "print(1)")) }
		succeeded(t, talk(0), []any{"print(1)", "error", "it failed", 1})
		inState(t, talk(1), executorv1.Run_SUCCEEDED)
		same(t, "sessions", fake.Active(), 1)
		fake.Expire()
		failed(t, talk(0), "SESSION_LOST", "expired")
		inState(t, talk(1), executorv1.Run_SUCCEEDED)

		w.publishWithSecret(connection, strings.Replace(agentcore.Secret, "real", "right", 1))
		failed(t, talk(0), "AGENTCORE_ERROR", "AccessDeniedException")
	})
}
