package kinds

import (
	"cmp"
	"encoding/base64"
	"strings"

	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func (d *Deps) agent(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetAgent()
	s, sh, err := d.shielded(s)
	if err != nil {
		return engine.Result{}, err
	}
	loop, err := d.agentLoop(s, spec, sh)
	if err != nil {
		return engine.Result{}, err
	}
	save, err := d.remember(s, spec.GetMemory(), loop)
	if err != nil {
		return engine.Result{}, err
	}
	text, err := loop.Run(s)
	if err != nil {
		return engine.Result{}, err
	}
	result := engine.Result{Value: text, OutputKeys: []string{"response"}, Keys: value.NewObject(6)}
	if s.Node.Schema != nil {
		if text, result.Value, err = structuredAnswer(s, loop, text); err != nil {
			return engine.Result{}, err
		}
	}
	if text, result.Value, err = sh.screenAnswer(s, loop, text, result.Value); err != nil {
		return engine.Result{}, err
	}
	if s.Node.Schema != nil {
		result.Keys, result.OutputKeys = result.Keys.Set("response", text), nil
	}
	calls := make([]value.Value, len(loop.Calls))
	for i, call := range loop.Calls {
		calls[i] = value.NewObject(4).Set("name", call.Name).Set("arguments", call.Arguments).Set("result", call.Text).Set("failed", call.Failed)
	}
	result.Keys.Set("iterations", value.Int(loop.Rounds)).Set("tool_calls", calls).Set("usage", usageValue(loop.Usage)).
		Set("sources", append([]value.Value{}, loop.Cited.List...)).Set(keySQLResults, sqlResults(loop.Calls))
	result.Sources = cite.Sources(text, loop.Cited.List)
	if sh != nil && sh.hide != nil {
		result.Sources, result.SourcesReplaced = append(result.Sources, cite.Rewrite(s.Sources(), sh.hide)...), true
	}
	addAnswerFields(s, result.Keys, result.Value)
	return result, save()
}

// agentLoop sets up the conversation: the skills that the prompt calls for, the tools that are then on offer, and the messages.
func (d *Deps) agentLoop(s *engine.Step, spec *flowv1.Agent, sh *shield) (*agent.Loop, error) {
	setUp := s.Within(engine.SetUp)
	s.Locals = value.NewObject(2).Set("tools", "").Set("agent_scratchpad", "")
	prompt, err := s.Text("prompt")
	if err != nil {
		return nil, err
	}
	bare, err := s.Text("system_prompt")
	if err != nil {
		return nil, err
	}
	instructions, hidden, err := d.chooseSkills(setUp, spec, prompt)
	if err != nil {
		return nil, err
	}
	loop := &agent.Loop{MaxRounds: int(spec.GetMaxIterations()), MaxResult: int(spec.GetMaxResultLength()), XML: spec.GetToolProtocol() == "xml"}
	if loop.Tools, err = d.toolsOf(setUp, hidden); err != nil {
		return nil, err
	}
	loop.Act, loop.Screen = d.asIdentity, sh.screen
	citing, err := addRetrievers(setUp, loop, prompt)
	if err != nil {
		return nil, err
	}
	instructions = append(instructions, citing...)
	listed := agent.Describe(loop.Tools)
	s.Locals.Set("tools", listed)
	if loop.XML {
		instructions = append(instructions, agent.XMLInstructions)
		if system, _ := s.Text("system_prompt"); system == bare && listed != "" {
			instructions = append(instructions, "Tools:\n"+listed)
		}
	}
	q, err := modelQuestion(s, spec.GetChat(), instructions...)
	if err != nil {
		return nil, err
	}
	// Many providers cannot call tools while they are bound to a schema, so only the prompt and a repair have it.
	if len(loop.Tools) > 0 || loop.XML {
		q.request.OutputSchemaJson = ""
	}
	messages := q.request.GetMessages()
	q.request.Messages, q.streams = messages[:q.filesAt], true
	loop.Request, loop.Prompt, loop.Ask = q.request, messages[q.filesAt], d.asker(q)
	return loop, nil
}

// asker returns how a loop asks a model, with the files and settings of q.
func (d *Deps) asker(q question) func(*engine.Step, agent.Question) (agent.Reply, error) {
	return func(s *engine.Step, asked agent.Question) (agent.Reply, error) {
		q := q
		q.name, q.request, q.filesAt, q.mayBeTooLong = asked.Name, asked.Request, asked.PromptAt, asked.MayTrim
		q.read = func(said answer) (value.Value, error) {
			encoded, err := proto.Marshal(said.message)
			if asked.Check != nil {
				err = cmp.Or(err, asked.Check(said.message))
			}
			return base64.StdEncoding.EncodeToString(encoded), err
		}
		said, err := d.ask(s, q)
		reply := agent.Reply{Message: &modelv1.Message{}, Usage: said.usage, TooLong: said.finish == finishTooLong}
		encoded, undecodable := base64.StdEncoding.DecodeString(value.Text(said.read))
		return reply, cmp.Or(err, undecodable, proto.Unmarshal(encoded, reply.Message))
	}
}

// structuredAnswer returns the value in a loop's answer, after one repair request if it needs that.
func structuredAnswer(s *engine.Step, loop *agent.Loop, text string) (string, value.Value, error) {
	v, miss := structured(s, text)
	if miss == nil {
		return text, v, nil
	}
	text, err := loop.Correct(s, repairRequest(miss), s.Node.Schema.JSON, func(text string) error {
		_, err := structured(s, text)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	v, err = structured(s, text)
	return strings.TrimSpace(text), v, err
}
