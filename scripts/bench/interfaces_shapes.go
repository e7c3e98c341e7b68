package main

import (
	"fmt"
	"strconv"
	"strings"
)

const loopFlow = `name: %s
input_schema: {type: array}
nodes:
- {name: Start, start: {}}
- {name: Each, loop: {concurrency: %d}}
- {name: Work, %s}
- {name: Done, output: {}}
edges: [{from: Start, to: Each}, {from: Each, port: item, to: Work}, {from: Work, to: Each}, {from: Each, port: done, to: Done}]
`

const exclaim = `transform: {template: "{{ current_output }}!"}`

// joinEach joins what part gives for each number below count.
func joinEach(count int, separator string, part func(i int) string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

// listOf returns a JSON list in which # stands for each item's index.
func listOf(count int, item string) string {
	return "[" + joinEach(count, ",", func(i int) string { return strings.ReplaceAll(item, "#", strconv.Itoa(i)) }) + "]"
}

// loopOf is a loop over texts, whose one node gives result for each.
func loopOf(name string, items, concurrency int, node, result string) workload {
	return workload{name: name, flow: fmt.Sprintf(loopFlow, name, concurrency, node), input: listOf(items, `"item #"`), want: listOf(items, result)}
}

// longChain has nodes of three kinds, which read the input, the node before them and one that lies far back.
func longChain(nodes int) workload {
	name, want := fmt.Sprint("chain", nodes), ""
	steps := joinEach(nodes-2, "", func(i int) string {
		node := fmt.Sprintf(`transform: {template: "{{ input | upper }} %d{%% if Step_%d_output is none %%} lost{%% endif %%}"}`, i, i/2)
		switch {
		case i == 0:
			node, want = `transform: {value: "{input}"}`, "ada"
		case i%3 == 0:
			want = fmt.Sprint("ADA ", i)
		case i%3 == 1:
			node, want = fmt.Sprintf(`transform: {value: "{Step %d.output}, {input}"}`, i-1), want+", ada"
		default:
			node = fmt.Sprintf(`condition: {key: Step %d.output, operator: contains, value: "{input}"}`, i-1)
		}
		return fmt.Sprintf("- {name: Step %d, %s}\n", i, node)
	})
	flow := "name: " + name + "\nnodes:\n- {name: Start, start: {}}\n" + steps + "- {name: Done, output: {}}\n"
	return workload{name: name, flow: flow, input: `"ada"`, want: strconv.Quote(want)}
}

// wideFan has all its nodes side by side, and a merge whose template reads each of them.
func wideFan(nodes int) workload {
	name, width := fmt.Sprint("fan", nodes), nodes-3
	each := func(format string) string {
		return joinEach(width, "", func(i int) string { return strings.ReplaceAll(format, "#", strconv.Itoa(i)) })
	}
	flow := "name: " + name + "\nnodes:\n- {name: Start, start: {}}\n" + each("- {name: B#, transform: {value: '{Start.output} #'}}\n") +
		"- {name: All, merge: {mode: template, template: '" + each("{{ B#_output }};") + "'}}\n- {name: Done, output: {}}\n" +
		"edges:\n" + each("- {from: Start, to: B#}\n- {from: B#, to: All}\n") + "- {from: All, to: Done}\n"
	return workload{name: name, flow: flow, input: `"ada"`, want: `"` + each("ada #;") + `"`}
}

const megabyte = 1_000_000

// largeText goes through ten steps, each of which makes a new value of the whole.
func largeText() workload {
	var text strings.Builder
	for i := 0; text.Len() < megabyte; i++ {
		fmt.Fprintf(&text, "Line %d: Zoë said \"the order of %d crates is late\", and rang off.\n", i, i*i%977)
	}
	flow := chainOf("text", 10, `transform: {template: "{{ current_output }}#"}`)
	return workload{name: "text", flow: flow, input: strconv.Quote(text.String()), want: strconv.Quote(text.String() + "0123456789")}
}

// largeJSON is as largeText, for an object that each step builds anew around the same orders.
func largeJSON() workload {
	const order = `{"customer":{"id":#,"name":"Customer #","vip":false},"lines":[{"price":19.90,"sku":"A-#"},{"price":5,"sku":"B-#"}],"note":null}`
	orders := listOf(megabyte/(len(order)+12), order)
	flow := "input_schema: {type: object, required: [orders]}\n" + chainOf("json", 10, `transform: {value: {orders: "{current_output.orders}", step: #}}`)
	return workload{name: "json", flow: flow, input: `{"orders":` + orders + `}`, want: `{"orders":` + orders + `,"step":9}`}
}
