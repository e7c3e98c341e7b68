package rpc_test

import (
	"slices"
	"strconv"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

func TestPagesListEachItemOnce(t *testing.T) {
	items := make([]int, 2000)
	for i := range items {
		items[i] = i + 1
	}
	for size, wantPages := range map[int32]int{0: 40, 1: 2000, 999: 3, 1000: 2, 5000: 2} {
		var listed []int
		pages := 0
		for req := (&executorv1.ListRunsRequest{PageSize: size}); pages == 0 || req.GetPageToken() != ""; pages++ {
			page := must(rpc.PageOf(req))
			rest := items[must(page.Number()):]
			var own []int
			own, req.PageToken = rpc.Cut(page, rest[:min(len(rest), page.Size+1)], strconv.Itoa)
			listed = append(listed, own...)
		}
		if pages != wantPages || !slices.Equal(listed, items) {
			t.Errorf("size %d: %d items on %d pages", size, len(listed), pages)
		}
	}
}

func TestForeignTokensAreRefused(t *testing.T) {
	for _, token := range []string{"!", rpc.Token("\xff"), rpc.Token("a\x00")} {
		if _, err := rpc.PageOf(&executorv1.ListRunsRequest{PageToken: token}); fault.Reason(err) != "INVALID_REQUEST" {
			t.Errorf("%q: %v", token, err)
		}
	}
	for _, after := range []string{"name", "-1", "2147483648"} {
		if _, err := (rpc.Page{After: after}).Number(); fault.Reason(err) != "INVALID_REQUEST" {
			t.Errorf("%q: %v", after, err)
		}
	}
}
