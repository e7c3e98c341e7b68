package fault_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/internal/fault"
)

func TestACallersDeadlineIsNotLoggedAsAFailure(t *testing.T) {
	for _, c := range []struct {
		left       time.Duration
		from, want codes.Code
	}{
		{time.Millisecond, codes.DeadlineExceeded, codes.DeadlineExceeded},
		{time.Minute, codes.DeadlineExceeded, codes.Internal},
		{time.Millisecond, codes.DataLoss, codes.Internal},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.left)
			defer cancel()
			var logged strings.Builder
			got := fault.Public(ctx, slog.New(slog.NewTextHandler(&logged, nil)), status.Error(c.from, "from the next service"))
			if got.Code != c.want || (logged.Len() > 0) != (c.want == codes.Internal) {
				t.Errorf("%+v: got %v, and the log %q", c, got.Code, logged.String())
			}
		})
	}
}
