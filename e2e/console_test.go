package e2e

import (
	"net/http"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func TestASignInCodeWorksOnceOnAnyReplica(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		made := fromJSON[struct{ Code string }](t, w.as("viewer").rest(http.MethodPost, "/v1/sign-in-codes", "{}").body)
		body := toJSON(t, map[string]string{"code": made.Code})
		key := fromJSON[struct{ Secret string }](t, w.via(1).withKey("").rest(http.MethodPost, "/v1/sign-in", body).body)
		mentions(t, w.withKey(key.Secret).rest(http.MethodGet, "/v1/me", "").body, `"role":"viewer"`)
		w.withKey("").rest(http.MethodPost, "/v1/sign-in", body).expect(t, http.StatusUnauthorized, "CODE_INVALID")
	})
}

func TestARunCanBeFoundAndReadInParts(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		text := "# Never published.\n" + chain("sent", `{name: Say, transform: {template: hello}}`)
		run := w.submit(&executorv1.StartRunRequest{Source: w.source(text), Wait: true})
		source, err := w.via(1).Runs.GetRunSource(w.ctx, &executorv1.GetRunSourceRequest{Id: run.GetId()})
		check(t, err)
		mentions(t, source.GetText(), "# Never published.", "template: hello")

		bare, err := w.Runs.ListSteps(w.ctx, &executorv1.ListStepsRequest{Id: run.GetId(), OmitValues: true, PageSize: 2})
		check(t, err)
		same(t, "steps", bare.GetTotalSize(), 3)
		same(t, "output", bare.GetSteps()[1].GetOutputJson(), "")
		one, err := w.Runs.ListSteps(w.ctx, &executorv1.ListStepsRequest{Id: run.GetId(), Step: "Say"})
		check(t, err)
		same(t, "output", one.GetSteps()[0].GetOutputJson(), `"hello"`)

		at := run.GetCreateTime()
		after := timestamppb.New(at.AsTime().Add(time.Microsecond))
		for req, want := range map[*executorv1.ListRunsRequest]int{{Since: at, Until: after}: 1, {Since: after}: 0, {Until: at}: 0} {
			list, err := w.Runs.ListRuns(w.ctx, req)
			check(t, err)
			same(t, "runs for "+req.String(), len(list.GetRuns()), want)
		}
	})
}
