package suggest_test

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/suggest"
)

func TestClosest(t *testing.T) {
	long := strings.Repeat("a", 200)
	candidates := []string{"Search", "prompt", "system_prompt", "to", "mode", "model", "要約する", long}
	for typed, want := range map[string]string{
		"Serach": "Search", "SEARCH": "Search", "promt": "prompt", "prommpt": "prompt", "systemPrompt": "system_prompt",
		"ot": "to", "models": "model", "modex": "mode", "要約すr": "要約する",
		"": "", "of": "", "timeout": "", "prt": "", long + "b": "",
	} {
		if got := suggest.Closest(typed, candidates); got != want {
			t.Errorf("%q suggests %q, want %q", typed, got, want)
		}
	}
}

func TestHints(t *testing.T) {
	modes := []string{"concat", "json"}
	for _, c := range [][2]string{
		{suggest.Hint("jsno", modes), `; did you mean "json"?`},
		{suggest.Hint("yaml", modes), ""},
		{suggest.HintOrList("jsno", modes), `; did you mean "json"?`},
		{suggest.HintOrList("yaml", modes), "; choose from concat, json"},
		{suggest.HintOrList("yaml", nil), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
