package sse

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func TestMouldAgreesWithADecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "é", `\n`, `\"`, `\\`, `\ud83d\ude00`, `\ud83d`, `"`, `\`, "\xff", "\n", `","end":"x`, "}"}
	var m Mould
	m.Learn([]byte(`{"delta":{"content":"a"},"end":null,"obfuscation":"xy"}`), `"content":`, "a")
	matched := 0
	for range 5000 {
		var text string
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		event := []byte(`{"delta":{"content":"` + text + `"},"end":` + []string{"null", `"stop"`}[random.IntN(2)] + `,"obfuscation":"Zq9"}`)
		got, ok := m.Match(event)
		if !ok {
			continue
		}
		matched++
		var want struct {
			Delta map[string]string
			End   any
		}
		if err := json.Unmarshal(event, &want); err != nil || want.End != nil || len(want.Delta) != 1 || want.Delta["content"] != got {
			t.Fatalf("%s gave %q (%v)", event, got, err)
		}
	}
	if matched < 1000 {
		t.Errorf("only %d events fitted", matched)
	}
}
