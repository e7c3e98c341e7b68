package pieces

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
)

func TestAnythingAsLongAsTheOverlapIsWholeInSomePiece(t *testing.T) {
	random, marker := rand.New(rand.NewPCG(1, 2)), "<"+strings.Repeat("é", Overlap-2)+">"
	for range 300 {
		size := Overlap + 200 + random.IntN(2000)
		text := strings.Repeat("語", random.IntN(6000)) + marker + strings.Repeat("a", random.IntN(6000))
		all, err := Cut(text, size)
		if err != nil || !slices.ContainsFunc(all, func(p Piece) bool { return strings.Contains(p.Text, marker) }) {
			t.Fatalf("size %d: the marker is in no piece (%v)", size, err)
		}
		for _, p := range all {
			if !utf8.ValidString(p.Text) || utf8.RuneCountInString(p.Text) > size || !strings.HasPrefix(text[p.Offset:], p.Text) {
				t.Fatalf("size %d: the piece at %d is wrong", size, p.Offset)
			}
		}
	}
}

func TestTooManyPiecesAreRefused(t *testing.T) {
	if _, err := Cut(strings.Repeat("a", Overlap+most+1), Overlap+1); fault.Reason(err) != "TEXT_TOO_LONG" {
		t.Fatal(err)
	}
}

func TestLocatePrefersWholeWords(t *testing.T) {
	piece := Piece{"Annual: Ann, Ann. 田中さん", 10}
	for quote, want := range map[string][]int{"Ann": {18, 23}, "nual": {12}, "田中": {28}, "Bo": nil, "": nil} {
		if got := piece.Locate(quote); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", quote, got, want)
		}
	}
}
