package api

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func TestThousandsOfFollowersShareOneLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queries := 0
		lookout := &Lookout{Marks: func(_ context.Context, ids []string) (map[string]store.Mark, error) {
			queries++
			marks := map[string]store.Mark{}
			for _, id := range ids {
				events, _ := strconv.Atoi(id)
				marks[id] = store.Mark{Events: int64(events)}
			}
			return marks, nil
		}}
		var answers []<-chan store.Mark
		for i := range 5000 {
			answers = append(answers, lookout.ask(strconv.Itoa(i/2)))
		}
		for i, answer := range answers {
			if mark := <-answer; mark.Events != int64(i/2) {
				t.Fatalf("follower %d got %v", i, mark)
			}
		}
		if queries != 1 {
			t.Errorf("2,500 runs took %d looks", queries)
		}
		time.Sleep(time.Minute) // The bubble fails if the lookout is still there.
	})
}

func TestAFollowerHearsThatItsMarkCannotBeRead(t *testing.T) {
	lookout := &Lookout{Marks: func(context.Context, []string) (map[string]store.Mark, error) { return nil, errors.New("down") }}
	if mark := <-lookout.ask("run"); mark != (store.Mark{}) {
		t.Errorf("got %v", mark)
	}
}
