package engine_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
)

// block is a part of a random flow with one way in and one way out, and what the written rules say that it computes.
type block struct {
	in, out string
	eval    func(string) string
}

type generator struct {
	*rand.Rand
	nodes, edges []string
	children     *[]string
	count        *int
}

func digest(text string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))) }
func low(text string) bool      { return text[0] < '8' }

const isLow = `condition: {operator: regex, value: "^[0-7]"}`

func randomFlow(random *rand.Rand) (source string, eval func(string) string) {
	var children []string
	source, eval = (&generator{Rand: random, children: &children, count: new(int)}).flow("main", 3)
	return strings.Join(append([]string{source}, children...), "---\n"), eval
}

func (g *generator) flow(name string, depth int) (string, func(string) string) {
	start, body, out := g.node("start: {}"), g.sequence(depth), g.node("output: {}")
	g.edge(start, "", body.in)
	g.edge(body.out, "", out)
	return fmt.Sprintf("name: %s\nnodes:\n%sedges:\n%s", name, strings.Join(g.nodes, ""), strings.Join(g.edges, "")), body.eval
}

// node adds a node. In its settings, @ stands for its name.
func (g *generator) node(settings string, args ...any) string {
	*g.count++
	name := fmt.Sprint("N", *g.count)
	g.nodes = append(g.nodes, fmt.Sprintf("- {name: %s, %s}\n", name, strings.ReplaceAll(fmt.Sprintf(settings, args...), "@", name)))
	return name
}

func (g *generator) edge(from, port, to string) {
	g.edges = append(g.edges, fmt.Sprintf("- {from: %s, port: %q, to: %s}\n", from, port, to))
}

// call asks the model, which answers with a digest. Every prompt of a run differs, as each holds all that came before.
func (g *generator) call() block {
	mood := []string{"sound", "sound", "flaky", "broken"}[g.IntN(4)]
	name := g.node(`model: {prompt: "%s @ {current_output}"}, max_retries: 2, retry_interval: %s, on_error: default, default_value: "@"`, mood, []string{"0s", "10ms", "5s"}[g.IntN(3)])
	if mood != "broken" {
		return block{name, name, func(x string) string { return digest(mood + " " + name + " " + x) }}
	}
	before := g.node("transform: {}")
	after := g.node(`transform: {template: "{{ %s_response }}{{ 'e' if error }}{{ %s_output }}"}`, name, before)
	g.edge(before, "", name)
	g.edge(name, "", after)
	return block{before, after, func(x string) string { return name + "e" + x }}
}

func (g *generator) sequence(depth int) block {
	first := g.block(depth)
	if g.IntN(2) == 0 {
		return first
	}
	second := g.block(depth)
	g.edge(first.out, "", second.in)
	return block{first.in, second.out, func(x string) string { return second.eval(first.eval(x)) }}
}

func (g *generator) block(depth int) block {
	choice := g.IntN(11)
	if depth == 0 {
		choice = g.IntN(4)
	}
	switch choice {
	case 0, 1:
		return g.call()
	case 2:
		return g.approval()
	case 3:
		name := g.node("wait: {duration: %s}", []string{"30ms", "1h"}[g.IntN(2)])
		return block{name, name, func(x string) string { return x }}
	case 4, 5:
		return g.web(depth - 1)
	case 6:
		return g.cycle(depth - 1)
	case 7, 8:
		return g.loop(depth - 1)
	case 9:
		return g.agent(depth - 1)
	default:
		name, eval := g.child(depth - 1)
		node := g.node("subflow: {flow: %s}", name)
		return block{node, node, eval}
	}
}

// child adds another flow to the file.
func (g *generator) child(depth int) (name string, eval func(string) string) {
	*g.count++
	name = fmt.Sprint("child", *g.count)
	source, eval := (&generator{Rand: g.Rand, children: g.children, count: g.count}).flow(name, depth)
	*g.children = append(*g.children, source)
	return name, eval
}

func (g *generator) approval() block {
	gate, held, join := g.node("approval: {}"), g.node(`transform: {value: "held{current_output}"}`), g.node("merge: {}")
	g.edge(gate, "approve", join)
	g.edge(gate, "reject", held)
	g.edge(held, "", join)
	return block{gate, join, func(x string) string {
		if low(digest(x)) {
			return x
		}
		return "held" + x
	}}
}

// web is an unstructured graph of branches and joins.
func (g *generator) web(depth int) block {
	type link struct {
		from int
		port string
	}
	entry := g.node("transform: {}")
	parts, into := []block{{entry, entry, func(x string) string { return x }}}, [][]link{nil}
	connect := func(from int, to string) link {
		l := link{from, ""}
		if parts[from].eval == nil {
			l.port = []string{"true", "false"}[g.IntN(2)]
		}
		g.edge(parts[from].out, l.port, to)
		return l
	}
	size := 2 + g.IntN(3)
	for i := 1; i <= size+1; i++ {
		var part block
		sources := g.Perm(i)[:1+g.IntN(min(i, 2))]
		switch {
		case i > size:
			name := g.node("merge: {}")
			part, sources = block{name, name, parts[0].eval}, g.Perm(i)
		case g.IntN(3) == 0:
			name := g.node(isLow)
			part = block{name, name, nil}
		default:
			part = g.block(depth)
		}
		var links []link
		for _, from := range sources {
			links = append(links, connect(from, part.in))
		}
		parts, into = append(parts, part), append(into, links)
	}
	return block{entry, parts[size+1].out, func(x string) string {
		values := map[int]string{0: x}
		for i := 1; i < len(parts); i++ {
			var arrived []string
			for _, l := range into[i] {
				if v, ran := values[l.from]; ran && (l.port == "" || l.port == fmt.Sprint(v[0] >= '0' && low(v))) {
					arrived = append(arrived, v)
				}
			}
			if joined := strings.Join(arrived, "\n\n"); arrived != nil && parts[i].eval != nil {
				values[i] = parts[i].eval(joined)
			} else if arrived != nil {
				values[i] = joined
			}
		}
		return values[size+1]
	}}
}

// cycle has a dead end beside its body, and a node that reads a later one as the previous pass left it.
func (g *generator) cycle(depth int) block {
	passes, entry, body := 1+g.IntN(3), g.node("transform: {}"), g.sequence(depth)
	head := g.node(`transform: {value: "{@.loop_count}:{current_output}"}`)
	check := g.node("condition: {key: %s.loop_count, operator: less_than, value: %d}", head, passes)
	mark := g.node(`transform: {value: "{%s.loop_count}{current_output}"}`, check)
	side, exit := g.call(), g.node(`transform: {value: "{%s.loop_count}{current_output}"}`, mark)
	for _, e := range [][3]string{{entry, "", head}, {head, "", mark}, {mark, "", body.in}, {head, "", side.in}, {body.out, "", check}, {check, "true", head}, {check, "false", exit}} {
		g.edge(e[0], e[1], e[2])
	}
	return block{entry, exit, func(x string) string {
		for pass := 1; pass <= passes; pass++ {
			x = body.eval(fmt.Sprintf("%d%d:%s", pass-1, pass, x))
		}
		return fmt.Sprintf("%d%s", passes, x)
	}}
}

func (g *generator) loop(depth int) block {
	count := g.IntN(4)
	list := g.node(`transform: {value: [%s]}`, strings.Repeat(`"{current_output}", `, count))
	each := g.node("loop: {concurrency: %d}", 1+g.IntN(3))
	tag, body := g.node(`transform: {value: "{%s.index}{%[1]s.item}"}`, each), g.sequence(depth)
	before := g.node("transform: {}")
	after := g.node(`transform: {template: "{{ %s_results | join('|') }}.{{ %s_output }}"}`, each, before)
	for _, e := range [][3]string{{before, "", list}, {list, "", each}, {each, "item", tag}, {tag, "", body.in}, {body.out, "", each}, {each, "done", after}} {
		g.edge(e[0], e[1], e[2])
	}
	return block{before, after, func(x string) string {
		results := make([]string, count)
		for i := range results {
			results[i] = body.eval(fmt.Sprintf("%d%s", i, x))
		}
		return strings.Join(results, "|") + "." + x
	}}
}
