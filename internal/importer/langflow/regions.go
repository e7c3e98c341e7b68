package langflow

import (
	"maps"
	"slices"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// region is a loop's body or a cycle. No edge may enter one but by its head, so the head waits for all that its members need.
// The nil region is the flow itself.
type region struct {
	// loop is nil for a cycle.
	loop    *component
	members []*component
	parent  *region
	head    *outlet
	opening bool
}

// findRegions gives each step its innermost region, and marks the wires that close cycles.
func findRegions(steps []*component) {
	consumers := map[*component][]*component{}
	readers := map[*wire][]*component{}
	for _, c := range steps {
		for _, w := range c.feeds() {
			if !w.returns {
				consumers[w.from], readers[w] = append(consumers[w.from], c), append(readers[w], c)
			}
		}
	}
	downstream := func(c *component, outputs ...string) map[*component]bool {
		var first []*component
		for _, w := range c.out {
			if len(outputs) == 0 || slices.Contains(outputs, w.output) {
				first = append(first, readers[w]...)
			}
		}
		return reach(first, func(c *component) []*component { return consumers[c] })
	}
	among := func(set map[*component]bool) []*component {
		return slices.DeleteFunc(slices.Clone(steps), func(c *component) bool { return !set[c] })
	}
	below := map[*component]map[*component]bool{}
	for _, c := range steps {
		below[c] = downstream(c)
	}
	var regions []*region
	inCycle := map[*component]bool{}
	for _, c := range steps {
		if !below[c][c] || inCycle[c] {
			continue
		}
		members := maps.Clone(below[c])
		maps.DeleteFunc(members, func(other *component, _ bool) bool { return !below[other][c] })
		maps.Copy(inCycle, members)
		if r := (&region{members: among(members)}); r.cut(downstream, consumers) {
			regions = append(regions, r)
		}
	}
	for _, c := range steps {
		if c.isLoop() && !inCycle[c] {
			regions = append(regions, &region{loop: c, members: among(downstream(c, "item"))})
		}
	}
	nest(regions)
}

// nest puts each region into the smallest that holds it.
func nest(regions []*region) {
	slices.Reverse(regions) // A body goes before a cycle of the same size.
	slices.SortStableFunc(regions, func(a, b *region) int { return len(b.members) - len(a.members) })
	for _, r := range regions {
		if r.loop != nil {
			r.parent = r.loop.region
		} else {
			r.parent = r.members[0].region
		}
		for _, c := range r.members {
			if c.region != r.parent {
				c.problem = "It lies in two loops, neither of which is inside the other."
			} else {
				c.region = r
			}
		}
	}
}

// cut marks the wires that close a cycle, and reports whether the cycle is one that a flow can have: an If-Else ends it,
// and nothing leaves it by another way.
func (r *region) cut(downstream func(*component, ...string) map[*component]bool, consumers map[*component][]*component) bool {
	var router *component
	var after map[*component]bool
	for _, c := range r.members {
		for _, port := range []string{"true_result", "false_result"} {
			if beyond := downstream(c, port); c.isRouter() && len(beyond) > 0 && !beyond[c] {
				router, after = c, beyond
			}
		}
	}
	sound := router != nil && !slices.ContainsFunc(r.members, func(c *component) bool {
		return c.isLoop() || c.isRouter() && !c.routes() || slices.ContainsFunc(consumers[c], func(next *component) bool { return !after[next] && !slices.Contains(r.members, next) })
	})
	if !sound {
		for _, c := range r.members {
			c.problem = "It lies in a cycle that no If-Else ends, or that has another way out."
			for _, w := range c.feeds() {
				w.back = w.back || slices.Contains(r.members, w.from)
			}
		}
		return false
	}
	// The cycle begins where values enter it, or else right after its If-Else.
	first := router
	if i := slices.IndexFunc(consumers[router], func(c *component) bool { return slices.Contains(r.members, c) }); i >= 0 {
		first = consumers[router][i]
	}
	if !first.fedFromOutside(r) {
		if i := slices.IndexFunc(r.members, func(c *component) bool { return c != router && c.fedFromOutside(r) }); i >= 0 {
			first = r.members[i]
		}
	}
	r.markBack(first, consumers, map[*component]bool{}, map[*component]bool{})
	return true
}

func (c *component) fedFromOutside(r *region) bool {
	return slices.ContainsFunc(c.feeds(), func(w *wire) bool { return !slices.Contains(r.members, w.from) })
}

func (r *region) markBack(c *component, consumers map[*component][]*component, seen, path map[*component]bool) {
	seen[c], path[c] = true, true
	for _, next := range consumers[c] {
		if path[next] {
			for _, w := range next.feeds() {
				if w.from == c && !w.back {
					w.back, w.again = true, c.builder.flow.NodeName(c.title+" again")
				}
			}
		} else if !seen[next] && slices.Contains(r.members, next) {
			r.markBack(next, consumers, seen, path)
		}
	}
	path[c] = false
}

// imports lists the wires that enter the region.
func (r *region) imports() (wires []*wire) {
	for _, c := range r.members {
		for _, w := range c.feeds() {
			if w.from != r.loop && !slices.Contains(r.members, w.from) {
				wires = append(wires, w)
			}
		}
	}
	return wires
}

// body is the region of a Loop.
func (c *component) body() *region {
	for _, member := range c.builder.steps {
		for r := member.region; r != nil; r = r.parent {
			if r.loop == c {
				return r
			}
		}
	}
	return &region{loop: c, parent: c.region}
}

// open adds the region's head, if that is not there yet. The member is the one that needs it.
func (r *region) open(member *component) {
	if r == nil || r.head != nil || r.opening {
		return
	}
	r.opening = true
	r.parent.open(member)
	if r.loop != nil {
		r.loop.build()
		return
	}
	head := &component{builder: member.builder, region: r.parent, title: "Repeat", entry: member.entry, gives: map[string]operand{}}
	head.after = member.await(r.imports())
	r.head = head.add("transform", nil).at
	r.head.region = r
}

// entrance is what every node of the region waits for.
func (r *region) entrance(b *builder) *outlet {
	for ; r != nil; r = r.parent {
		if r.head != nil {
			return r.head
		}
	}
	return b.root
}

// hides reports whether at lies outside the region, so that the head has waited for it.
func (r *region) hides(at *outlet) bool {
	for inner := at.region; inner != nil; inner = inner.parent {
		if inner == r {
			return false
		}
	}
	return r != nil
}

// closeWires adds the edges that lead from a component back to the head of its cycle or loop.
func (c *component) closeWires() {
	for _, w := range c.out {
		o := c.output(w.output)
		switch {
		case w.back && w.again != "" && c.region != nil && c.region.head != nil && o.at != nil:
			c.after = []*outlet{o.at}
			c.builder.flow.Connect(c.place(w.again, "transform", draft.Fields("value", o.text)).node, "", c.region.head.node)
		case w.returns && w.to.builder == c.builder && o.at != nil:
			body := w.to.body()
			if o.at.region != body && (o.at.region == nil || o.at.region.parent != body || o.at.region.loop != nil) || body.head == nil {
				w.to.entry.Differs("%s is wired back to it from outside its body, which has no effect.", c.title)
				continue
			}
			result := &component{builder: c.builder, region: body, title: w.to.title, entry: w.to.entry, gives: map[string]operand{}, after: []*outlet{o.at}}
			var row any = o.text
			if o.shape == message {
				row = draft.Fields("text", o.text)
			}
			c.builder.flow.Connect(result.value("result", record, row).at.node, "", body.head.node)
		}
	}
}
