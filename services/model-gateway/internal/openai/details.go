package openai

import (
	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// detailCost is what an entry counts against the cap on replies, beyond its strings.
const detailCost = 64

// details are OpenRouter's reasoning_details, which it wants back whole though it streams them in pieces.
type details []*detail

type detail struct {
	fields object
	// words is the field whose pieces add up, or "" if the entry comes whole.
	words  string
	joined []byte
}

// add takes pieces, and returns by how many bytes the details grew.
func (d *details) add(pieces []object) (grown int) {
	for _, piece := range pieces {
		words := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[text(piece["type"])]
		if len(*d) == 0 || !(*d)[len(*d)-1].continues(piece, words) {
			*d, grown = append(*d, &detail{fields: object{}, words: words}), grown+detailCost
		}
		last := (*d)[len(*d)-1]
		for name, v := range piece {
			if name == words {
				last.joined, grown = append(last.joined, text(v)...), grown+len(text(v))
			} else if old := last.fields[name]; old == nil || old == "" {
				last.fields[name], grown = v, grown+len(text(v))
			}
		}
	}
	return grown
}

func (d *detail) continues(piece object, words string) bool {
	was, _ := d.fields["index"].(float64)
	is, _ := piece["index"].(float64)
	return words != "" && words == d.words && was == is
}

func (d details) encode() []byte {
	entries := make([]object, len(d))
	for i, entry := range d {
		if entries[i] = entry.fields; entry.words != "" {
			entries[i][entry.words] = string(entry.joined)
		}
	}
	encoded, _ := json.Marshal(entries, provider.Lenient, json.Deterministic(true)) // They were decoded from JSON.
	return encoded
}
