package cite_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/value"
)

// Several answers share some passages, each under its own numbers. Once they are joined, every claim must still cite its own.
func TestACitationFollowsItsPassage(t *testing.T) {
	random, claim := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`(doc\d) \[(\d+)\]`)
	for range 2000 {
		var sources []value.Value
		var answers []string
		for range 1 + random.IntN(4) {
			var passages []value.Value
			var claims []string
			for i, document := range random.Perm(5)[:1+random.IntN(4)] {
				id := fmt.Sprint("doc", document)
				passages = append(passages, value.NewObject(2).Set("document_id", id).Set("text", "About "+id))
				if i == 0 || random.IntN(2) == 0 {
					claims = append(claims, fmt.Sprintf("%s [%d].", id, i+1))
				}
			}
			answer := strings.Join(claims, " ")
			sources, answers = append(sources, cite.Sources(answer, passages)...), append(answers, answer)
		}
		var numbering cite.Numbering
		joined := numbering.Adopt(sources, strings.Join(answers, "\n\n"))
		for _, found := range claim.FindAllStringSubmatch(joined, -1) {
			if n, _ := strconv.Atoi(found[2]); n > len(numbering.List) || value.Field(numbering.List[n-1], "document_id") != found[1] {
				t.Fatalf("%q became %q, with the sources %s", answers, joined, value.JSON(numbering.List))
			}
		}
	}
}

func TestEqualAnswersKeepTheirOwnPassages(t *testing.T) {
	var sources []value.Value
	for _, id := range []string{"refunds", "returns"} {
		sources = append(sources, cite.Sources("Yes [1].", []value.Value{value.NewObject(1).Set("document_id", id)})...)
	}
	if got := new(cite.Numbering).Adopt(sources, "Yes [1].\n\nYes [1]."); got != "Yes [1].\n\nYes [2]." {
		t.Errorf("got %q", got)
	}
}
