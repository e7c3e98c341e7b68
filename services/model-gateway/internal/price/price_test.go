package price

import (
	"math/rand/v2"
	"testing"
)

func TestCost(t *testing.T) {
	p := &Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75, LongAbove: 200_000, LongInput: 6, LongOutput: 22.5, Image: 0.04}
	for use, dollars := range map[Use]float64{
		{Input: 1000, Output: 100}:                       0.0045,
		{Input: 3000, CacheRead: 1000, CacheWrite: 1000}: 0.00705,
		{Input: 300_000, CacheRead: 100_000, Output: 10}: 1.260225,
		{Images: 3}: 0.12,
	} {
		if got := p.Cost(use); got != FromDollars(dollars) {
			t.Errorf("%+v costs %v, want %v", use, got.Dollars(), dollars)
		}
	}
}

func TestNoCallCostsMoreThanItsBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for model, p := range builtin() {
		if p.Free() {
			t.Errorf("%v is free", model)
		}
		for range 50 {
			bound := Use{Input: 1 + random.Int64N(400_000), Output: 1 + random.Int64N(9000)}
			use := Use{Input: random.Int64N(bound.Input), Output: random.Int64N(bound.Output)}
			use.CacheWrite = random.Int64N(use.Input + 1)
			if use.CacheRead = random.Int64N(use.Input - use.CacheWrite + 1); p.Cost(use) > p.Greatest(bound) {
				t.Fatalf("%v: %+v costs more than %+v", model, use, bound)
			}
		}
	}
}

func TestOperatorsPricesWin(t *testing.T) {
	table, err := Parse([]byte("\uFEFFazure/gpt-4o: {input: 9}\r\nlocal/*: {}\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if table.Find("azure", "openai", "gpt-4o").Input != 9 || table.Find("other", "openai", "gpt-4o").Input != 2.5 ||
		!table.Find("mine", "local", "any").Free() || table.Find("openai", "openai", "unheard-of") != nil {
		t.Error("a price was found in the wrong place")
	}
	for _, bad := range []string{"gpt: {input: 1}", "a/b: {inptu: 1}", "a/b: {input: -1}", "a/b: {input: .nan}", "a/b:", "[1]", "a/b: {}\n---\nc/d: {}"} {
		if _, err := Parse([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
