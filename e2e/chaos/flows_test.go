package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The steps of an order, in their sequence. Those of a plan's options are there only if it has them.
const (
	reserve = "Reserve" // http
	screen  = "Screen"  // guardrail
	find    = "Find"    // retrieve
	draw    = "Draw"    // code
	rest    = "Rest"    // wait
	review  = "Review"  // approval
	charge  = "Charge"  // http
	draft   = "Draft"   // model
	ship    = "Ship"    // http
)

const shelves = 8

// plan says which flow an order runs.
type plan struct{ code, timer, approval bool }

func randomPlan(random *rand.Rand) plan {
	return plan{code: random.IntN(20) == 0, timer: random.IntN(4) == 0, approval: random.IntN(3) == 0}
}

func allPlans() (plans []plan) {
	for bits := range 8 {
		plans = append(plans, plan{bits&1 != 0, bits&2 != 0, bits&4 != 0})
	}
	return plans
}

func (p plan) name() string { return fmt.Sprintf("order-%t-%t-%t", p.code, p.timer, p.approval) }

// flow hands each result on to the next call, so that the outside sees which one the run went on with.
func (p plan) flow(outsideURL string) string {
	var nodes, edges []string
	last := ""
	add := func(name, kind string) {
		nodes = append(nodes, fmt.Sprintf("{name: %s, %s}", name, kind))
		if last == review {
			edges = append(edges, "{from: Review, port: approve, to: "+name+"}", "{from: Review, port: reject, to: "+name+"}")
		} else if last != "" {
			edges = append(edges, "{from: "+last+", to: "+name+"}")
		}
		last = name
	}
	post := func(name, body string) {
		add(name, fmt.Sprintf("http: {url: %q, body: %q}", outsideURL+"/effects/"+name, body))
	}
	add("Start", "start: {}")
	post(reserve, "{input.order}")
	add(screen, `guardrail: {policies: [pii], text: "{Reserve.output} for ana@example.org"}`)
	add(find, `retrieve: {knowledge_base: stock, query: "{input.shelf}", top_k: 1}`)
	body := "{input.order}|{Screen.output}|{Find.output}"
	if p.code {
		add(draw, `code: {source: "import os\ndef main():\n  return 'lot-' + os.urandom(8).hex()"}`)
		body += "|{Draw.output}"
	}
	if p.timer {
		add(rest, "wait: {duration: 1500ms}") // Long enough for the run to leave memory.
	}
	if p.approval {
		add(review, "approval: {}")
		body += "|{Review.note}"
	}
	post(charge, body)
	add(draft, `model: {prompt: "{input.order}|{Charge.output}"}`)
	add("Answer", "output: {}")
	last = draft
	post(ship, "{input.order}|{Draft.output}")
	add("Receipt", "output: {}")
	return fmt.Sprintf("name: %s\nnodes: [%s]\nedges: [%s]\n", p.name(), strings.Join(nodes, ", "), strings.Join(edges, ", "))
}

func shelf(order int) string { return fmt.Sprint("shelf", order%shelves) }

func passage(order int) string { return "The goods lie on " + shelf(order) }
