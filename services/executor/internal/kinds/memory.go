package kinds

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/memory"
)

// searchedMessages is how far back a search looks.
const searchedMessages = 10_000

func (d *Deps) memory(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetMemory()
	h, err := d.historyOf(s, spec.GetSettings(), "", cmp.Or(spec.GetNode(), onlyAgentWithMemory(s.Flow())), nil)
	if err != nil {
		return engine.Result{}, err
	}
	var messages []memory.Message
	switch spec.GetOperation() {
	case "read":
		messages, err = h.load(s)
	case "search":
		messages, err = h.search(s)
	case "append":
		if messages, err = writtenTurn(s, spec); err == nil {
			err = h.save(s, messages)
		}
	default:
		_, err = h.use(s, "clear-memory", func(ctx context.Context, store memory.Store) ([]memory.Message, error) {
			return nil, store.Clear(ctx, h.key)
		})
	}
	list, unreadable := value.Parse(memory.Encode(messages))
	result := engine.Result{Value: list, OutputKeys: []string{"messages"}}
	if spec.GetOperation() == "append" || spec.GetOperation() == "clear" {
		result = s.Pass("")
		result.Keys = value.NewObject(1).Set("messages", list)
	}
	return result, cmp.Or(err, unreadable)
}

// onlyAgentWithMemory returns "" unless the flow has exactly one whose memory has no name.
func onlyAgentWithMemory(f *flow.Flow) (name string) {
	for _, n := range f.Nodes {
		if settings := n.Spec.GetAgent().GetMemory(); settings != nil && settings.GetName() == "" {
			if name != "" {
				return ""
			}
			name = n.Name
		}
	}
	return name
}

func writtenTurn(s *engine.Step, spec *flowv1.Memory) (turn []memory.Message, err error) {
	add := func(role, field string) {
		text, failed := s.Text(field)
		if err = cmp.Or(err, failed); text != "" {
			turn = append(turn, memory.Message{Role: role, Text: text})
		}
	}
	for i, message := range spec.GetMessages() {
		add(message.GetRole(), "messages."+strconv.Itoa(i)+".text")
	}
	if len(spec.GetMessages()) == 0 {
		add(spec.GetRole(), "text")
	}
	return turn, err
}

// search returns a store's long-term records on the query, and then the messages that have most of its words, newest first.
func (h history) search(s *engine.Step) ([]memory.Message, error) {
	query, err := s.Text("text")
	if err != nil {
		return nil, err
	}
	return h.use(s, "search-memory", func(ctx context.Context, store memory.Store) ([]memory.Message, error) {
		found, err := h.recall(ctx, store, query)
		if err != nil {
			return nil, err
		}
		messages, err := memory.Load(ctx, store, h.key, searchedMessages, s.Limits().ValueBytes)
		wanted, byScore := map[string]bool{}, map[int][]memory.Message{}
		for _, word := range agent.WordsOf(query) {
			wanted[word] = true
		}
		for _, message := range slices.Backward(messages) {
			shared := map[string]bool{}
			for _, word := range agent.WordsOf(message.Text) {
				if wanted[word] {
					shared[word] = true
				}
			}
			byScore[len(shared)] = append(byScore[len(shared)], message)
		}
		for score := len(wanted); score > 0; score-- {
			found = append(found, byScore[score]...)
		}
		return found[:min(len(found), int(h.settings.GetMaxResults()))], err
	})
}
