package app

import "testing"

func TestHeadroomIsFixedWithinBounds(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 8 << 20: 400, 32 << 20: 200, 64 << 20: 100, 1 << 30: 50} {
		if got := gcPercentFor(live); got != want {
			t.Errorf("%d live bytes gave %d%%, not %d%%", live, got, want)
		}
	}
}
