//go:build corpus

package detect

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// span is a label or a finding, in code points.
type span struct {
	Type  string  `json:"entity_type"`
	Start int     `json:"start_position"`
	End   int     `json:"end_position"`
	Score float64 `json:"score"`
}

type tally struct{ labels, found, right, exact int }

func (c tally) f1() float64 { return 2 * float64(c.right) / float64(max(1, c.labels+c.found)) }

func (c tally) String() string {
	return fmt.Sprintf("%.3f | %.3f | %.3f | %d", float64(c.right)/float64(max(1, c.found)), float64(c.right)/float64(c.labels), c.f1(), c.exact)
}

// score counts a finding as right if it overlaps a label of its type that no other finding has claimed.
func score(labels, found [][]span, texts []int, kind string, threshold float64) (c tally) {
	for _, i := range texts {
		open := slices.DeleteFunc(slices.Clone(labels[i]), func(l span) bool { return l.Type != kind })
		c.labels += len(open)
		for _, f := range found[i] {
			if f.Type != kind || f.Score < threshold {
				continue
			}
			c.found++
			if n := slices.IndexFunc(open, func(l span) bool { return l.Start < f.End && f.Start < l.End }); n >= 0 {
				if c.right++; open[n].Start == f.Start && open[n].End == f.End {
					c.exact++
				}
				open = slices.Delete(open, n, n+1)
			}
		}
	}
	return c
}

func readCorpus(t *testing.T) (texts []string, labels [][]span) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HEADRACE_CORPUS"), "pii/labelled.json"))
	if err != nil {
		t.Fatal(err)
	}
	var records []struct {
		Text  string `json:"full_text"`
		Spans []span `json:"spans"`
	}
	if err := json.Unmarshal(data, &records); err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		for i := range r.Spans {
			if r.Spans[i].Type == "DOMAIN_NAME" {
				r.Spans[i].Type = URL
			}
		}
		texts, labels = append(texts, r.Text), append(labels, r.Spans)
	}
	return texts, labels
}

func TestCorpusAccuracy(t *testing.T) {
	texts, labels := readCorpus(t)
	var theirs [][]span
	if err := testenv.Presidio(t.Context(), texts, &theirs); err != nil {
		t.Fatal(err)
	}
	d, ours := must(PII(nil)), make([][]span, len(texts))
	parts := map[string][]int{}
	for i, text := range texts {
		for _, f := range d.Find(text) {
			ours[i] = append(ours[i], span{f.Type, utf8.RuneCountInString(text[:f.Start]), utf8.RuneCountInString(text[:f.End]), 1})
		}
		half := []string{"development", "held-out"}[i%2]
		parts[half], parts["whole"] = append(parts[half], i), append(parts["whole"], i)
	}
	margins := map[string]float64{PhoneNumber: 0.1, CreditCard: 0.05}
	for _, part := range []string{"development", "held-out", "whole"} {
		t.Run(part, func(t *testing.T) {
			t.Log("| Type | Labels | Precision | Recall | F1 | Exact | Presidio: precision | Recall | F1 | Exact |")
			for _, kind := range Entities() {
				own, peer := score(labels, ours, parts[part], kind, 0), tally{}
				for threshold := range 21 { // Presidio gets the threshold that suits it best
					if c := score(labels, theirs, parts[part], kind, float64(threshold)/20); c.f1() > peer.f1() {
						peer = c
					}
				}
				t.Logf("| `%s` | %d | %v | %v |", kind, own.labels, own, peer)
				if peer.right == 0 || own.f1() < peer.f1()+margins[kind] {
					t.Errorf("%s: F1 is %.3f and Presidio's %.3f; want a lead of %.2f over a peer that works", kind, own.f1(), peer.f1(), margins[kind])
				}
			}
		})
	}
}

func TestCorpusRaisesNoFalseAlarm(t *testing.T) {
	texts, _ := readCorpus(t)
	d := union{Secrets(), PromptInjection()}
	for i, text := range texts {
		if found := d.Find(text); len(found) > 0 {
			t.Errorf("text %d: %v", i, found)
		}
	}
}
