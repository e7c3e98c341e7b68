// Package pieces has long text checked by services that take only so much at once, and finds what they quote.
package pieces

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// Overlap is how many characters neighbours share. Anything of that length is whole in some piece.
	Overlap = 1000
	// most bounds what one rule may spend on one text.
	most     = 256
	parallel = 4
	timeout  = 2 * time.Minute
)

// Piece is a part of a text, which starts at byte Offset.
type Piece struct {
	Text   string
	Offset int
}

// Cut returns at least one piece, each of up to size characters. Size must exceed Overlap.
func Cut(text string, size int) ([]Piece, error) {
	var all []Piece
	for start := 0; len(all) < most; {
		next := advance(text, start, size-Overlap)
		end := advance(text, next, Overlap)
		if all = append(all, Piece{text[start:end], start}); end == len(text) {
			return all, nil
		}
		start = next
	}
	return nil, fault.Invalid("TEXT_TOO_LONG", "the text is longer than the %d characters that this check takes", most*(size-Overlap)+Overlap)
}

func advance(text string, at, characters int) int {
	for ; characters > 0 && at < len(text); characters-- {
		_, width := utf8.DecodeRuneInString(text[at:])
		at += width
	}
	return at
}

// Each cuts text and joins what check returns for each piece, in order. The first failure ends it.
func Each[T any](ctx context.Context, text string, size int, check func(context.Context, Piece) ([]T, error)) ([]T, error) {
	all, err := Cut(text, size)
	if err != nil {
		return nil, err
	}
	results := make([][]T, len(all))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, piece := range all {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			results[i], err = check(ctx, piece)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var joined []T
	for _, result := range results {
		joined = append(joined, result...)
	}
	return joined, nil
}

// Locate returns the byte offsets, in the whole text, at which the piece holds quote.
// Places inside a longer word count only if there are no others.
func (p Piece) Locate(quote string) []int {
	var whole, inside []int
	for at := 0; quote != ""; {
		skipped := strings.Index(p.Text[at:], quote)
		if skipped < 0 {
			break
		}
		start := at + skipped
		at = start + len(quote)
		if p.inWord(start) || p.inWord(at) {
			inside = append(inside, p.Offset+start)
		} else {
			whole = append(whole, p.Offset+start)
		}
	}
	if whole == nil {
		return inside
	}
	return whole
}

func (p Piece) inWord(at int) bool {
	before, _ := utf8.DecodeLastRuneInString(p.Text[:at])
	after, _ := utf8.DecodeRuneInString(p.Text[at:])
	return spaced(before) && spaced(after)
}

// spaced reports whether r belongs to a word in a script that sets words apart.
func spaced(r rune) bool {
	return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Nd)
}
