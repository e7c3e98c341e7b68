package langflow

import (
	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// outlet is a port of a node that has been added.
type outlet struct {
	node, port string
	region     *region
	// above holds the nodes that have run whenever this one has.
	above map[string]bool
	// branches holds the branches of If-Else components that must have been taken.
	branches map[branch]bool
}

type branch struct {
	router *component
	taken  bool
}

// builder makes one flow from the steps of one part.
type builder struct {
	flow  *draft.Flow
	steps []*component
	// root is what a node waits for if it needs nothing else.
	root *outlet
	// history is the session's messages before this run, if any step reads them, and window their most.
	history *operand
	window  int
	// outputs and tools count those that have been added.
	outputs, tools int
}

func (p *project) build(flow *draft.Flow, steps []*component) {
	start := flow.Add(nil, flow.NodeName("Start"), "start", nil)
	b := &builder{flow: flow, steps: steps, root: &outlet{node: start.Name}}
	for _, c := range steps {
		c.builder = b
	}
	findRegions(steps)
	for _, c := range steps {
		if c.isInput() {
			c.build()
		}
	}
	b.openHistory()
	for _, c := range steps {
		c.build()
	}
	for _, c := range steps {
		c.closeWires()
	}
	if b.outputs == 0 {
		b.addOutput()
	}
}

// addOutput ends a flow that has no output component with what its last components give.
func (b *builder) addOutput() {
	done := b.flow.Add(nil, b.flow.NodeName("Done"), "output", nil)
	ended := false
	for _, c := range b.steps {
		if at := c.output("done").at; at != nil && at.region == nil && (len(c.out) == 0 || c.isLoop()) {
			b.flow.Connect(at.node, at.port, done.Name)
			ended = true
		}
	}
	if !ended {
		b.flow.Connect(b.root.node, "", done.Name)
	}
}

// build translates a step, after all that it needs.
func (c *component) build() {
	if c.built || c.building {
		return
	}
	c.building, c.used = true, true
	c.region.open(c)
	c.after = c.await(c.feeds())
	if c.isLoop() {
		c.after = append(c.after, c.await(c.body().imports())...)
	}
	switch translate := translator(c); {
	case c.problem != "":
		c.unsupported("%s", c.problem)
	case translate == nil:
		c.unsupported("%s", unknown(c))
	default:
		translate(c)
	}
	c.building, c.built = false, true
}

// await builds the sources of some wires, and returns where their values are ready.
func (c *component) await(wires []*wire) (ready []*outlet) {
	for _, w := range wires {
		if w.back || w.returns {
			continue
		}
		if w.from.build(); !w.from.built {
			c.problem = "It needs " + w.from.title + ", which in turn waits for it."
		} else if at := w.from.output(w.output).at; at != nil {
			ready = append(ready, at)
		}
	}
	return ready
}
