package callbacks

import (
	"net/http"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func TestRetriesLastAboutADay(t *testing.T) {
	var total time.Duration
	for earlier := 0; ; earlier++ {
		state, pause := afterFailure(earlier, refusal{status: http.StatusBadGateway})
		if total += pause; state == executorv1.CallbackDelivery_FAILED {
			break
		}
	}
	if total < 23*time.Hour || total > 26*time.Hour {
		t.Errorf("they last %v", total)
	}
	if state, _ := afterFailure(0, refusal{status: http.StatusGone}); state != executorv1.CallbackDelivery_FAILED {
		t.Errorf("after 410 it is %v", state)
	}
	if _, pause := afterFailure(0, refusal{http.StatusTooManyRequests, time.Minute}); pause != time.Minute {
		t.Errorf("Retry-After gave %v", pause)
	}
}
