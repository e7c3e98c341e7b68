package headrace

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func TestAKeyLeavesTheMachineInClearOnlyWhenToldTo(t *testing.T) {
	for _, c := range []struct{ host, mode, want string }{
		{"localhost", "auto", "insecure"}, {"127.0.0.2", "auto", "insecure"}, {"::1", "auto", "insecure"}, {"localhost", "on", "tls"},
		{"flows.example", "auto", "tls"}, {"127.0.0.1.example", "auto", "tls"}, {"flows.example", "off", "insecure"},
	} {
		got, err := security(c.host, c.mode, "")
		if err != nil || got.Info().SecurityProtocol != c.want {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestPatience(t *testing.T) {
	refusal := func(code codes.Code, delay time.Duration) error {
		s, _ := status.New(code, "no").WithDetails(&errdetails.ErrorInfo{Reason: "WHY"}, &errdetails.RetryInfo{RetryDelay: durationpb.New(delay)})
		return s.Err()
	}
	for name, c := range map[string]struct {
		err         error
		least, most time.Duration
	}{
		"an outage":                    {refusal(codes.Unavailable, 0), time.Minute - longestPause, time.Minute},
		"a server that never answered": {status.Error(codes.Unavailable, "no"), firstContact - longestPause, firstContact},
		"overload":                     {refusal(codes.ResourceExhausted, 25*time.Second), 50 * time.Second, 51 * time.Second},
		"too long a delay":             {refusal(codes.ResourceExhausted, time.Hour), 0, 0},
		"a spent budget":               {refusal(codes.ResourceExhausted, 0), 0, 0},
		"a fault of the server":        {refusal(codes.Internal, 0), 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := repeat(t.Context(), &Client{patience: time.Minute}, func() (*int, error) { return nil, c.err })
			if took := time.Since(start); took < c.least || took > c.most || status.Code(err) != status.Code(c.err) {
				t.Errorf("%s: %v after %v", name, err, took)
			}
		})
	}
}

func TestAContextEndsAPause(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := repeat(ctx, &Client{patience: time.Minute}, func() (*int, error) { return nil, status.Error(codes.Unavailable, "down") })
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "down") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyGeneratedCodeIsImported(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps "\n"}}`).Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(out)) {
		if inner, ours := strings.CutPrefix(path, "github.com/headrace-dev/headrace/"); ours && !strings.HasPrefix(inner, "gen/") {
			t.Errorf("the client depends on %s", path)
		}
	}
}
