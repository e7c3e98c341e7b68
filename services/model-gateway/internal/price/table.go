package price

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed builtin.yaml
var builtinText []byte

var builtin = sync.OnceValue(func() Table {
	table, err := Parse(builtinText)
	if err != nil {
		panic(err)
	}
	return table
})

// largestFigure is beyond any price and any context window.
const largestFigure = 1e9

type name struct{ owner, id string }

// Table is an operator's prices, which lie over the built-in ones. It may be nil.
type Table map[name]*Price

// Parse reads a YAML or JSON mapping from NAME/MODEL_ID, or NAME/*, to prices.
func Parse(text []byte) (Table, error) {
	var written map[string]*Price
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&written); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := decoder.Decode(new(map[string]*Price)); !errors.Is(err, io.EOF) {
		return nil, errors.New("the file must hold one mapping, not several documents")
	}
	table := make(Table, len(written))
	for model, p := range written {
		owner, id, _ := strings.Cut(model, "/")
		if owner == "" || id == "" || p == nil {
			return nil, fmt.Errorf("%q: write a price as CONNECTION/MODEL_ID: {input: 0.15, output: 0.6}", model)
		}
		for _, figure := range []float64{p.Input, p.Output, p.CacheRead, p.CacheWrite, p.LongInput, p.LongOutput, p.Image, p.Search,
			float64(p.LongAbove), float64(p.MaxInput), float64(p.MaxOutput)} {
			if !(figure >= 0 && figure <= largestFigure) {
				return nil, fmt.Errorf("%q: %v is not between 0 and %d", model, figure, int(largestFigure))
			}
		}
		table[name{owner, id}] = p
	}
	return table, nil
}

// Find returns the price of a model on a connection of some name and type, or nil.
func (t Table) Find(connection, kind, id string) *Price {
	for _, n := range [...]name{{connection, id}, {connection, "*"}, {kind, id}, {kind, "*"}} {
		if p := t[n]; p != nil {
			return p
		}
	}
	switch kind {
	case "llama":
		kind = "groq"
	case "aws":
		kind = "bedrock"
	}
	return builtin()[name{kind, id}]
}
