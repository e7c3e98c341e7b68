package mask_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/mask"
)

func parse(t *testing.T, json string) value.Value {
	v, err := value.Parse([]byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestJoin(t *testing.T) {
	for _, c := range [][4]string{
		{`"é a@b.c or 555"`, `"é <EMAIL> or 555"`, `"é a@b.c or <PHONE>"`, `"é <EMAIL> or <PHONE>"`},
		{`"x abcd y"`, `"x <A>d y"`, `"x a{B} y"`, `"x <A> y"`},
		{`"ab cd"`, `"<A> cd"`, `"rewritten"`, `"<MASKED>"`},
		{`{"k":[41,"b",true],"a":1}`, `{"k":["<N>","b",true],"a":1}`, `{"k":[41,"<B>",true],"<A>":1}`, `{"k":["<N>","<B>",true],"<A>":1}`},
		{`{"a":1,"b":2}`, `{"<K>":1,"b":2}`, `{"a":1,"<K>":2}`, `{"<K>":1,"<K> 2":2}`},
	} {
		if got := string(value.JSON(mask.Join(parse(t, c[0]), parse(t, c[1]), parse(t, c[2])))); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestCarry(t *testing.T) {
	hide := mask.Carry("Question: mail a@b.c on 41", "Question: mail <EMAIL> on <N>")
	got := string(value.JSON(hide(parse(t, `{"text":"mail a@b.c","n":41,"other":7}`))))
	if want := `{"text":"mail <EMAIL>","n":"<N>","other":7}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// With three letters, most pieces between labels fit in several places.
func TestAJoinShowsNothingThatEitherSideHid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text, a, b, shown string
		for range 1 + random.IntN(12) {
			letter := []string{"x", "é", " "}[random.IntN(3)]
			inA, inB := []string{letter, letter, "<A>"}[random.IntN(3)], []string{letter, letter, "<B>"}[random.IntN(3)]
			if text, a, b = text+letter, a+inA, b+inB; inA == inB {
				shown += letter
			}
		}
		a, b = strings.ReplaceAll(a, "<A><A>", "<A>"), strings.ReplaceAll(b, "<B><B>", "<B>")
		joined := mask.Join(text, a, b).(string)
		for _, letter := range strings.NewReplacer("<A>", "", "<B>", "").Replace(joined) {
			var found bool
			if _, shown, found = strings.Cut(shown, string(letter)); !found {
				t.Fatalf("%q as %q and %q gave %q", text, a, b, joined)
			}
		}
	}
}
