package fault_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/fault"
)

func TestAFaultSurvivesTheWire(t *testing.T) {
	sent := fault.New(codes.ResourceExhausted, "BUSY", "bad byte %s", "\xff")
	sent.RetryAfter, sent.Details = 1500*time.Millisecond, []proto.Message{&errdetails.BadRequest{}}
	if _, err := proto.Marshal(sent.GRPCStatus().Proto()); err != nil {
		t.Fatal(err)
	}
	got, ok := errors.AsType[*fault.Error](fault.Relay(sent.GRPCStatus().Err()))
	if !ok || got.Message != "bad byte \uFFFD" || !proto.Equal(got.GRPCStatus().Proto(), sent.GRPCStatus().Proto()) {
		t.Errorf("got %+v", got)
	}
}

func TestRelayLeavesOtherErrorsAlone(t *testing.T) {
	foreign, _ := status.New(codes.NotFound, "no collection").WithDetails(&errdetails.ErrorInfo{Reason: "GONE", Domain: "other.test"})
	down := fault.New(codes.Unavailable, fault.ReasonUnavailable, "down").GRPCStatus().Err()
	for _, err := range []error{nil, errors.New("plain"), status.Error(codes.NotFound, "bare"), foreign.Err(), down} {
		if got := fault.Relay(err); !errors.Is(got, err) || fault.Reason(got) != "" {
			t.Errorf("%v became %#v", err, got)
		}
	}
	if !fault.Unavailable(fault.Relay(down)) {
		t.Error("another service's outage is not seen as one")
	}
}

func TestUnavailableMeansThePlatform(t *testing.T) {
	for err, want := range map[error]bool{
		fmt.Errorf("database %w", fault.ErrUnavailable):                  true,
		fmt.Errorf("ask: %w", status.Error(codes.Unavailable, "down")):   true,
		fault.New(codes.Unavailable, "MODEL_DOWN", "a provider's fault"): false,
		errors.New("unavailable"):                                        false,
		nil:                                                              false,
	} {
		if fault.Unavailable(err) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}

func TestPublicHidesAllButFaults(t *testing.T) {
	for err, want := range map[error]codes.Code{
		errors.New("private"):                           codes.Internal,
		status.Error(codes.NotFound, "private"):         codes.Internal,
		fmt.Errorf("private: %w", fault.ErrUnavailable): codes.Unavailable,
	} {
		var log strings.Builder
		got := fault.Public(t.Context(), slog.New(slog.NewTextHandler(&log, nil)), err)
		reference := regexp.MustCompile(`log reference (\w+)`).FindStringSubmatch(got.Message)
		if got.Code != want || strings.Contains(got.Message, "private") || reference == nil {
			t.Fatalf("%v became %+v", err, got)
		}
		if !strings.Contains(log.String(), reference[1]) || !strings.Contains(log.String(), "private") {
			t.Errorf("the log has %q", log.String())
		}
	}
}

func TestPublicDoesNotLogWhatTheCallerCaused(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	late, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	missing := fault.NotFound("FLOW_NOT_FOUND", "flow", "f")
	if got := fault.Public(cancelled, logger, fmt.Errorf("private: %w", missing)); got != missing || got.Error() != `no flow "f"` {
		t.Errorf("a wrapped fault became %v", got)
	}
	for ctx, want := range map[context.Context]codes.Code{cancelled: codes.Canceled, late: codes.DeadlineExceeded} {
		if got := fault.Public(ctx, logger, errors.New("interrupted")); got.Code != want {
			t.Errorf("got %v, want %v", got.Code, want)
		}
	}
	if log.Len() > 0 {
		t.Errorf("the log has %q", log.String())
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit, want := range []string{"…", "a…", "a…", "aé…", "aé…", "aé…", "aé日", "aé日"} {
		if got := fault.Clip("aé日", limit); got != want {
			t.Errorf("at %d: %q, want %q", limit, got, want)
		}
	}
	if got := fault.Quote("\n" + strings.Repeat("x", 500)); got != `"\n`+strings.Repeat("x", 119)+`…"` {
		t.Errorf("got %s", got)
	}
}
