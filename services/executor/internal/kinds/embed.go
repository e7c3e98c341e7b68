package kinds

import (
	"context"
	"strconv"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func (d *Deps) embed(s *engine.Step) (engine.Result, error) {
	subject, err := s.Eval("text")
	if err != nil {
		return engine.Result{}, err
	}
	items, isList := subject.([]value.Value)
	if !isList {
		items = []value.Value{subject}
	}
	spec := s.Node.Spec.GetEmbed()
	request := &modelv1.EmbedRequest{Model: spec.GetModel(), Query: spec.GetQuery(), Dimensions: spec.Dimensions, Origin: originOf(s)}
	for i, item := range items {
		if request.Texts = append(request.Texts, value.Text(item)); strings.TrimSpace(request.GetTexts()[i]) == "" {
			return engine.Result{}, fault.Invalid("INVALID_INPUT", "text: text %d of %d is empty, and has no vector", i+1, len(items))
		}
	}
	recorded := value.Value([]value.Value{[]value.Value{}, usageValue(nil)})
	if len(items) > 0 {
		recorded, err = s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
			call.Sent = true
			reply, err := d.Models.Embed(ctx, request)
			if err != nil {
				return nil, fault.Relay(err)
			}
			call.Usage = reply.GetUsage()
			return []value.Value{vectorsValue(reply.GetVectors()), usageValue(reply.GetUsage())}, nil
		})
	}
	if err != nil {
		return engine.Result{}, err
	}
	fields := recorded.([]value.Value)
	result := engine.Result{Value: fields[0], Keys: value.NewObject(2).Set("vectors", fields[0]).Set("usage", fields[1])}
	if !isList {
		result.Value = fields[0].([]value.Value)[0]
	}
	return result, nil
}

func vectorsValue(vectors []*modelv1.Vector) []value.Value {
	list := make([]value.Value, len(vectors))
	for i, vector := range vectors {
		numbers := make([]value.Value, len(vector.GetValues()))
		for j, x := range vector.GetValues() {
			numbers[j] = value.Number(strconv.FormatFloat(float64(x), 'g', -1, 32))
		}
		list[i] = numbers
	}
	return list
}
