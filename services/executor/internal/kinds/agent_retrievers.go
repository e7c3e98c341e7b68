package kinds

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// searchedBytes is how much of a prompt a search under mode: context uses.
const searchedBytes = 4000

var searchParameters = sync.OnceValues(func() (*schema.Schema, error) {
	return schema.Compile(`{"type":"object","properties":{"query":{"type":"string","description":"What to search for."}},"required":["query"]}`)
})

// addRetrievers offers the retrievers of the mode tool, and searches the others for the prompt. It returns the instructions that they need.
func addRetrievers(setUp *engine.Step, loop *agent.Loop, prompt string) (instructions []string, err error) {
	var upFront []*flow.Tool
	for i, retriever := range setUp.Node.Spec.GetAgent().GetRetrievers() {
		tool, err := retrieverTool(setUp, "retrievers."+strconv.Itoa(i)+".", retriever, loop.Tools)
		if err != nil {
			return nil, err
		}
		if retriever.GetMode() == "tool" {
			loop.Tools = append(loop.Tools, nodeTool(tool))
		} else {
			upFront = append(upFront, tool)
		}
	}
	if len(upFront) > 0 {
		err = searchUpFront(setUp.Within("(retrievers)"), loop, upFront, fault.Clip(prompt, searchedBytes))
	}
	if len(upFront) > 0 || slices.ContainsFunc(loop.Tools, func(t agent.Tool) bool { return t.Quotes }) {
		instructions = []string{cite.Instructions}
	}
	return instructions, err
}

// retrieverTool makes a retriever into a tool of the kind retrieve. Its filter is read now, so that a null in it fails the agent in either mode.
func retrieverTool(s *engine.Step, path string, retriever *flowv1.Retriever, others []agent.Tool) (*flow.Tool, error) {
	filter, err := filterOf(s, path+"filter")
	parameters, failed := searchParameters()
	base, _ := flow.SplitRef(retriever.GetKnowledgeBase())
	plain := flow.RetrieverName(retriever)
	name := plain
	for n := 2; slices.ContainsFunc(others, func(t agent.Tool) bool { return t.Name == name }); n++ {
		name = plain + "_" + strconv.Itoa(n)
	}
	definition, holds := s.Node.Links[path+"knowledge_base"], retriever.GetDescription()
	if definition != nil {
		holds = cmp.Or(holds, definition.Document.GetKnowledgeBase().GetDescription())
	}
	return &flow.Tool{
		Name: name, Description: strings.TrimSpace("Searches the knowledge base " + fault.Quote(base) + ", and gives numbered passages. " + holds),
		Parameters: parameters, Subject: "query", RequiresApproval: retriever.GetRequiresApproval(), ExpiresAfter: retriever.GetExpiresAfter().AsDuration(),
		Node: &flow.Node{
			Name: name, Kind: kindRetrieve, Graph: s.Node.Graph, Slot: s.Node.Slot, Ports: []string{flow.PortOut},
			Spec: &flowv1.Node{OnError: "stop", Kind: &flowv1.Node_Retrieve{Retrieve: &flowv1.Retrieve{
				KnowledgeBase: retriever.GetKnowledgeBase(), TopK: retriever.TopK, MinScore: retriever.MinScore, RerankThreshold: retriever.RerankThreshold,
			}}},
			Fields: map[string]expr.Expr{"query": &expr.Ref{Source: expr.CurrentOutput}, "filter": expr.Constant{Value: filter}},
			Links:  map[string]*flow.Unit{"knowledge_base": definition},
		},
	}, cmp.Or(err, failed)
}

// searchUpFront searches side by side, and numbers the passages in the retrievers' order. A failed search fails the
// agent, and the model is told of one that was not approved.
func searchUpFront(s *engine.Step, loop *agent.Loop, tools []*flow.Tool, query string) error {
	results, arguments := make([]agent.Result, len(tools)), value.NewObject(1).Set("query", query)
	err := s.Each(len(tools), len(tools), func(item *engine.Step, i int) (err error) {
		results[i], err = loop.Use(item, nodeTool(tools[i]), arguments)
		return err
	})
	if err != nil {
		return err
	}
	var sources []value.Value
	var parts []string
	for i, result := range results {
		if sources = append(sources, result.Sources...); result.Failed {
			parts = append(parts, tools[i].Name+": "+result.Text)
		}
	}
	if len(parts) < len(tools) {
		parts = append(parts, loop.Cited.Show(sources))
	}
	loop.Context = strings.Join(parts, "\n\n")
	return nil
}
