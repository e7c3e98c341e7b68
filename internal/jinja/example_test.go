package jinja_test

import (
	"context"
	"fmt"

	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/value"
)

// variables is a Scope over the keys of an object.
type variables struct{ *value.Object }

func (v variables) Lookup(name string) (value.Value, bool) { return v.Get(name) }

func Example() {
	template, err := jinja.Compile(`{% for tag in input.tags %}{{ loop.index }}:{{ tag | upper }} {% endfor %}{{ input.n + 1 }}`)
	if err != nil {
		panic(err)
	}
	input, _ := value.Parse([]byte(`{"tags": ["a", "b"], "n": 9007199254740992}`))
	scope := variables{value.NewObject(1).Set("input", input)}

	fmt.Println(template.Variables())
	fmt.Println(template.Render(context.Background(), scope, jinja.Limits{}))
	// Output:
	// [{input [tags] 1 15} {input [n] 1 78}]
	// 1:A 2:B 9007199254740993 <nil>
}
