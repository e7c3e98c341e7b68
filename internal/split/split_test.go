package split_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/split"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func TestCutsWhereAReaderWould(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		opts split.Options
		want []string
	}{
		"blank":        {" \n ", split.Options{Size: 5}, nil},
		"characters":   {"天地玄黄宇宙洪荒日月盈昃", split.Options{Size: 5}, []string{"天地玄黄宇", "宙洪荒日月", "盈昃"}},
		"japanese":     {"「雨です。」明日は晴れます。", split.Options{Size: 10}, []string{"「雨です。」", "明日は晴れます。"}},
		"sentences":    {"We met. Ask Dr. Lee about it.", split.Options{Size: 22}, []string{"We met.", "Ask Dr. Lee about it."}},
		"paragraphs":   {"One is here.\n\nTwo. Three is long.", split.Options{Size: 22}, []string{"One is here.", "Two. Three is long."}},
		"headings":     {"# A\n\nSome text.\n\n# B\n\nMore.\n\nAnd more.", split.Options{Size: 30, Overlap: 12}, []string{"# A\n\nSome text.", "# B\n\nMore.\n\nAnd more."}},
		"code comment": {"```\nx = 1\n# no\ny\n```\n\nAfter the code.", split.Options{Size: 25}, []string{"```\nx = 1\n# no\ny\n```", "After the code."}},
		"word overlap": {"aa bb cc dd ee", split.Options{Size: 8, Overlap: 3}, []string{"aa bb cc", "cc dd ee"}},
		"bare overlap": {"abcdefgh", split.Options{Size: 5, Overlap: 2}, []string{"abcde", "defgh"}},
		"separator":    {"a b;c d e;f", split.Options{Size: 7, Separator: ";"}, []string{"a b;", "c d e;f"}},
		"table rows":   {"| One. | Two. |\n| Six. |\n| Ten. |", split.Options{Size: 25, Overlap: 14}, []string{"| One. | Two. |\n| Six. |", "| Six. |\n| Ten. |"}},
		"accents":      {"abe\u0301cd", split.Options{Size: 3}, []string{"ab", "e\u0301c", "d"}},
	} {
		chunks, err := split.Text(c.text, c.opts)
		var got []string
		for _, chunk := range chunks {
			got = append(got, chunk.Text)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestChunksFitAndLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", "Word", " ", " ", "      ", "\n", "\r\n", "\n\n", ". ", "。", "」", "、", "日本語", "\u3000",
		"\n# H\n", "\n```\n", "\n- ", "\n===\n", "e\u0301", "👩\u200d🔬", ";", "\xff"}
	for range 5000 {
		var b strings.Builder
		for range random.IntN(80) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, size := b.String(), 1+random.IntN(40)
		opts := split.Options{Size: size, Overlap: random.IntN(size), Separator: []string{"", "", ";", "\n\n", ". ", " a"}[random.IntN(6)]}
		fitsAndLosesNothing(t, text, opts)
	}
}

func FuzzText(f *testing.F) {
	f.Add("# Title\n\nOne. Dr. Two!\r\n- a\n- b\n\n```\n# no\n```\n日本語。「語」、e\u0301", uint8(12), uint8(4), "")
	f.Add("a; b;; c \n\n d", uint8(3), uint8(2), "; ")
	f.Fuzz(func(t *testing.T, text string, size, overlap uint8, separator string) {
		if opts := (split.Options{Size: int(size), Overlap: int(overlap), Separator: separator}); opts.Check() == nil && utf8.ValidString(text) && utf8.ValidString(separator) {
			fuzzing.Bounded(t, len(text))
			fitsAndLosesNothing(t, text, opts)
		}
	})
}

func fitsAndLosesNothing(t *testing.T, text string, opts split.Options) {
	chunks, err := split.Text(text, opts)
	if err != nil {
		t.Fatal(err)
	}
	last := split.Chunk{Start: -1}
	for _, c := range chunks {
		switch {
		case c.Text != text[c.Start:c.End], c.Text == "", c.Text != strings.TrimSpace(c.Text),
			utf8.RuneCountInString(c.Text) > opts.Size,
			utf8.ValidString(text) && !utf8.ValidString(c.Text),
			c.Start <= last.Start, c.End <= last.End,
			c.Start > last.End && strings.TrimSpace(text[last.End:c.Start]) != "",
			c.Start < last.End && utf8.RuneCountInString(text[c.Start:last.End]) > opts.Overlap:
			t.Fatalf("%q with %+v: %#v after %#v", text, opts, c, last)
		}
		last = c
	}
	if strings.TrimSpace(text[last.End:]) != "" {
		t.Fatalf("%q with %+v: the end is lost", text, opts)
	}
}

func TestBadOptionsAreFaults(t *testing.T) {
	for _, opts := range []split.Options{{}, {Size: 5, Overlap: 5}, {Size: 5, Overlap: -1}} {
		if _, err := split.Text("text", opts); fault.Reason(err) != "INVALID_CHUNKING" {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}

func TestRoomBoundsTheChunks(t *testing.T) {
	for room, want := range map[int]error{0: split.ErrTooMany, 2: split.ErrTooMany, 3: nil} {
		if _, err := split.Text("abc", split.Options{Size: 1, Room: &room}); !errors.Is(err, want) {
			t.Errorf("room for %d gave %v", room, err)
		}
	}
}
