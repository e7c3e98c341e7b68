package kinds

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// embeddedBytes is how much of a prompt is compared with the skills. Embedding models refuse long texts.
const embeddedBytes = 1500

// chooseSkills returns the instructions of the skills that a prompt turns on, and the tools that only the others enable.
func (d *Deps) chooseSkills(s *engine.Step, spec *flowv1.Agent, prompt string) (instructions []string, hidden map[string]bool, err error) {
	if len(spec.GetSkills()) == 0 {
		return nil, nil, nil
	}
	words := agent.WordsOf(prompt)
	described := func(i int) bool { return words.Resembles(spec.GetSkills()[i].GetDescription()) }
	if spec.GetSkillModel() != "" && strings.TrimSpace(prompt) != "" {
		recorded, err := d.nearSkills(s, spec, prompt)
		if err != nil {
			return nil, nil, err
		}
		near, _ := recorded.([]value.Value)
		described = func(i int) bool { return slices.Contains(near, value.Value(spec.GetSkills()[i].GetName())) }
	}
	hidden = map[string]bool{}
	for i, skill := range spec.GetSkills() {
		on := slices.ContainsFunc(skill.GetKeywords(), words.Has) || described(i)
		for _, tool := range skill.GetEnablesTools() {
			stillHidden, seen := hidden[tool]
			hidden[tool] = !on && (stillHidden || !seen)
		}
		if on {
			fragment, err := s.Text("skills." + strconv.Itoa(i) + ".prompt_fragment")
			if err != nil {
				return nil, nil, err
			}
			instructions = append(instructions, fragment)
		}
	}
	return instructions, hidden, nil
}

// nearSkills lists the skills whose descriptions are near enough to the prompt. It names them, since a fork may have others.
func (d *Deps) nearSkills(s *engine.Step, spec *flowv1.Agent, prompt string) (value.Value, error) {
	return s.Do("skills", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		request := &modelv1.EmbedRequest{Model: spec.GetSkillModel(), Texts: []string{fault.Clip(prompt, embeddedBytes)}, Origin: originFor(s, "skill_model")}
		for _, skill := range spec.GetSkills() {
			request.Texts = append(request.Texts, skill.GetDescription())
		}
		reply, err := d.Models.Embed(ctx, request)
		if err != nil {
			return nil, fault.Relay(err)
		}
		call.Usage = reply.GetUsage()
		var near []value.Value
		for i, vector := range reply.GetVectors()[1:] {
			if cosine(reply.GetVectors()[0].GetValues(), vector.GetValues()) >= spec.GetSkillThreshold() {
				near = append(near, spec.GetSkills()[i].GetName())
			}
		}
		return near, nil
	})
}

func cosine(a, b []float32) float64 {
	var dot, aa, bb float64
	for i := range min(len(a), len(b)) {
		dot, aa, bb = dot+float64(a[i]*b[i]), aa+float64(a[i]*a[i]), bb+float64(b[i]*b[i])
	}
	return dot / math.Sqrt(aa*bb)
}
