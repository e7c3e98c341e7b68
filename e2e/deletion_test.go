package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestAForkOutlivesItsOrigin(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("prune", `{name: Large, transform: {template: "{{ input }}!"}}`,
			`{name: Write, sql: {file: run.files, allow_writes: true, statement: "DELETE FROM pets"}}`, `{name: Gate, approval: {}}`,
			`{name: Read, sql: {file: Write.file, statement: "SELECT count(*) AS n FROM pets"}}`,
			`{name: Show, transform: {value: {file: "{Write.file.file_id}", n: "{Read.rows.0.n}", large: "{Large.output}"}}}`))
		sh, uploads, large := w.shell(), w.uploadPets(), strings.Repeat("x", 300<<10)
		origin := w.submit(&executorv1.StartRunRequest{Flow: "prune", InputJson: toJSON(t, large), Files: uploads, Wait: true})
		approval := pending(t, origin, 1)[0].GetId()
		sh.headrace("runs", "delete", origin.GetId()).expect(t, 1, "is waiting; cancel it")
		fork, err := w.Runs.ForkRun(w.ctx, &executorv1.ForkRunRequest{Id: origin.GetId(), Step: "Gate", Wait: true})
		check(t, err)
		sh.headrace("runs", "cancel", origin.GetId()).expect(t, 0, "is cancelled")
		w.platform.workspace(t).rest(http.MethodDelete, "/v1/runs/"+origin.GetId(), "").expect(t, http.StatusNotFound)
		w.via(1).rest(http.MethodDelete, "/v1/runs/"+origin.GetId(), "").expect(t, http.StatusOK)
		for _, path := range []string{"/v1/runs/" + origin.GetId(), "/v1/runs/" + origin.GetId() + "/steps", "/v1/approvals/" + approval} {
			w.rest(http.MethodGet, path, "").expect(t, http.StatusNotFound, "_NOT_FOUND")
		}

		w.approve(pending(t, fork, 1)[0].GetId())
		fork = w.ended(fork.GetId())
		inState(t, fork, executorv1.Run_SUCCEEDED)
		shown := fromJSON[struct {
			File, Large string
			N           int
		}](t, fork.GetOutputJson())
		same(t, "what the fork read", []any{shown.N, shown.Large == large+"!"}, []any{0, true})
		check(t, errorOf(w.download(shown.File)))
		sh.headrace("runs", "delete", fork.GetId()).expect(t, 0, "is deleted")
		refused(t, errorOf(w.download(shown.File)), codes.NotFound)
		check(t, errorOf(w.download(uploads[0])))
		sh.headrace("files", "delete", uploads[0]).expect(t, 0, "is deleted")
		refused(t, errorOf(w.download(uploads[0])), codes.NotFound)
		same(t, "runs", len(w.listRuns()), 0)
	})
}

func TestARepeatedRequestKeepsNothingFromDeletion(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("make", `{name: Write, sql: {file: run.files, allow_writes: true, statement: "DELETE FROM pets"}}`,
			`{name: Show, transform: {value: "{Write.file.file_id}"}}`) + "---\n" + chain("use"))
		maker := w.submit(&executorv1.StartRunRequest{Flow: "make", InputJson: `""`, Files: w.uploadPets(), Wait: true})
		made := fromJSON[string](t, maker.GetOutputJson())
		large := strings.Repeat("x", 300<<10)
		request := &executorv1.StartRunRequest{Flow: "use", InputJson: toJSON(t, large), Files: []string{made}, RequestId: "once", Wait: true}
		user := w.submit(request)
		succeeded(t, w.submit(request), large)
		check(t, errorOf(w.Runs.DeleteRun(w.ctx, &executorv1.DeleteRunRequest{Id: maker.GetId()})))
		check(t, errorOf(w.download(made)))
		check(t, errorOf(w.Runs.DeleteRun(w.ctx, &executorv1.DeleteRunRequest{Id: user.GetId()})))
		refused(t, errorOf(w.download(made)), codes.NotFound)
	})
}

// noting remembers its inputs twice: in an agent's memory, and in a variable that it answers with.
var noting = chain("note", `{name: A, agent: {memory: {}}}`, `{name: Keep, set: {values: {said: "{input}"}, mode: append}}`,
	`{name: Show, transform: {value: "{session.said}"}}`)

func TestASessionIsErased(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const session = "ada/é 100%:x"
		sh, stranger := w.shell(), w.platform.workspace(t)
		w.publish(noting + "---\n" + chain("ask", `{name: Gate, approval: {}}`))
		w.ended(w.say("note", session, "one"))
		w.ended(w.say("note", "other", "kept"))
		waiting := w.settled(w.say("ask", session, "")).GetId()
		sh.headrace("sessions", "delete", session).expect(t, 1, waiting, "has not ended")
		sh.headrace("runs", "cancel", waiting).expect(t, 0, "is cancelled")
		stranger.shell().headrace("sessions", "delete", session, "--runs").expect(t, 1, "no session")

		sh.headrace("sessions", "delete", session).expect(t, 0, "Variables: 1, turns of memory: 1, interpreters: 0, runs: 0")
		succeeded(t, w.ended(w.say("note", session, "two")), []string{"two"})
		same(t, "the session's memory", w.conversation(2), []string{"two"})
		w.rest(http.MethodDelete, "/v1/sessions/"+url.PathEscape(session)+"?runs=true", "").expect(t, http.StatusOK, `"runs":3`)
		same(t, "runs", len(w.listRuns()), 1)
		succeeded(t, w.ended(w.say("note", "other", "too")), []string{"kept", "too"})
		same(t, "another session's memory", w.conversation(3), []string{"kept", "KEPT", "too"})
	})
}

func TestErasingASessionStopsItsInterpreter(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(interpreting("open", "", `"{A.session_id}"`, `source: "n = 1"`) + "---\n" + interpreting("use", "", `"{A.result}"`, `source: print(n), session_id: "{input}"`))
		interpreter := fromJSON[string](t, w.ended(w.say("open", "s", "")).GetOutputJson())
		succeeded(t, w.run("use", interpreter), "1\n")
		w.shell().headrace("sessions", "delete", "s").expect(t, 0, "interpreters: 1")
		failed(t, w.run("use", interpreter), "SESSION_LOST")
		inState(t, w.ended(w.say("open", "s", "")), executorv1.Run_SUCCEEDED)
	})
}

func TestRetentionSparesAWaitingRun(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.own(t, "--retention=300ms", "--upload-retention=0").workspace(t)
		w.publish(chain("ask", `{name: Gate, approval: {}}`) + "---\n" + chain("quick"))
		waiting := w.run("ask", "")
		for i := range 10 {
			w.via(i).run("quick", i)
		}
		eventually(w.ctx, t, "only the waiting run is left", func() bool { return len(w.listRuns()) == 1 })
		w.approve(pending(t, waiting, 1)[0].GetId())
		eventually(w.ctx, t, "it goes after its end", func() bool { return len(w.listRuns()) == 0 })
	})
}
