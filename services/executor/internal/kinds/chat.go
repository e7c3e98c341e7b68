package kinds

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// question is one request to a model.
type question struct {
	// name is that of the call within its step; "call" if empty.
	name    string
	request *modelv1.ChatRequest
	// files are attached to the message at filesAt.
	files          []string
	filesAt        int
	streams        bool
	allowTruncated bool
	// mayBeTooLong records a request that is too long for the model as an answer with finishTooLong, not as a failure.
	mayBeTooLong bool
	// read, if set, draws a value from the answer. Its error fails the call, so that a retry asks again.
	read func(said answer) (value.Value, error)
}

const finishTooLong = "too_long"

type answer struct {
	text, finish string
	usage        *modelv1.Usage
	read         value.Value
	// message is not recorded, so only read sees it.
	message *modelv1.Message
}

func chatRequest(s *engine.Step, model string, messages ...*modelv1.Message) *modelv1.ChatRequest {
	return &modelv1.ChatRequest{Model: model, Messages: messages, Origin: originOf(s)}
}

// originOf says what a call to the node's model is made for. A node that retries, or must not, keeps the gateway from doing so.
func originOf(s *engine.Step) *modelv1.Origin { return originFor(s, "model") }

// originFor is originOf for the model that another field names.
func originFor(s *engine.Step, field string) *modelv1.Origin { return originTo(s, s.Node.Links[field]) }

// originTo is originOf for the model or connection that is linked, which may be nil.
func originTo(s *engine.Step, linked *flow.Unit) *modelv1.Origin {
	origin := &modelv1.Origin{SingleTry: s.Node.Spec.GetMaxRetries() > 0 || s.AtMostOnce()}
	origin.Flow, origin.RunId = s.Run()
	if linked == nil {
		return origin
	}
	origin.ConnectionRef = linked.ConnectionRef
	for i, model := range linked.Document.GetModel().GetModels() {
		pinned := &modelv1.PinnedModel{Model: model}
		if connection := linked.Links["models."+strconv.Itoa(i)]; connection != nil {
			pinned.ConnectionRef = connection.ConnectionRef
		}
		origin.Models = append(origin.Models, pinned)
	}
	return origin
}

// ask makes a recorded call to a model. If the model answered, the answer is returned even beside an error.
func (d *Deps) ask(s *engine.Step, q question) (answer, error) {
	s = s.Asking(func() any { return q.request })
	do := s.Do
	if q.streams {
		do = s.DoStreaming
	}
	if q.name == "" {
		q.name = "call"
	}
	recorded, err := do(q.name, func(ctx context.Context, call *engine.Call) (value.Value, error) {
		request, err := d.withFiles(ctx, q, s.Limits().RequestBytes)
		if err != nil {
			return nil, err
		}
		said, err := d.chat(ctx, request, call)
		switch {
		case q.mayBeTooLong && fault.Reason(err) == "CONTEXT_TOO_LONG":
			said.finish, call.Void, err = finishTooLong, true, nil
		case err != nil:
			return nil, err
		case said.finish == "length" && !q.allowTruncated:
			err = fault.Refused("TRUNCATED", "the answer was cut off at the token limit; raise max_tokens, or set allow_truncated on a model node")
		case q.read != nil:
			said.read, err = q.read(said)
		}
		return []value.Value{said.text, said.finish, usageValue(said.usage), said.read}, err
	})
	fields, ok := recorded.([]value.Value)
	if !ok {
		return answer{}, err
	}
	return answer{text: value.Text(fields[0]), finish: value.Text(fields[1]), usage: usageOf(fields[2]), read: fields[3]}, err
}

func (d *Deps) withFiles(ctx context.Context, q question, room int) (*modelv1.ChatRequest, error) {
	if len(q.files) == 0 {
		return q.request, nil
	}
	files, err := d.attachments(ctx, q.files, room)
	request := proto.CloneOf(q.request)
	holder := request.GetMessages()[q.filesAt]
	for _, file := range files {
		holder.Parts = append(holder.Parts, &modelv1.Part{Content: &modelv1.Part_Attachment{Attachment: file}})
	}
	return request, err
}

// attachments reads files, which may have room bytes together.
func (d *Deps) attachments(ctx context.Context, ids []string, room int) (files []*modelv1.Attachment, _ error) {
	for _, id := range ids {
		file, err := d.Files.Attachment(ctx, id, room)
		if err != nil {
			return nil, err
		}
		files, room = append(files, file), room-len(file.GetData())
	}
	return files, nil
}

func (d *Deps) chat(ctx context.Context, request *modelv1.ChatRequest, call *engine.Call) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request.Whole, request.AllowRestart = !call.Streams(), call.Streams()
	chunks, err := d.Models.Chat(ctx, request)
	call.Sent = err == nil
	var text strings.Builder
	for err == nil {
		var chunk *modelv1.ChatChunk
		chunk, err = chunks.Recv()
		text.WriteString(chunk.GetText())
		call.Write(chunk.GetText())
		if chunk.GetRestart() {
			text.Reset()
			err = call.Restart(ctx)
		}
		if finish := chunk.GetFinish(); finish != nil {
			if request.GetWhole() {
				for _, part := range finish.GetMessage().GetParts() {
					text.WriteString(part.GetText())
				}
			}
			call.Usage, call.Void = finish.GetUsage(), finish.GetReason() == "tool_calls"
			return answer{text: text.String(), finish: finish.GetReason(), usage: finish.GetUsage(), message: finish.GetMessage()}, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the model gateway ended an answer without a finish")
	}
	return answer{}, fault.Relay(err)
}

func usageValue(u *modelv1.Usage) value.Value {
	return value.NewObject(3).Set("input_tokens", value.Int(int64(u.GetInputTokens()))).
		Set("output_tokens", value.Int(int64(u.GetOutputTokens()))).Set("total_tokens", value.Int(int64(u.GetTotalTokens())))
}

func usageOf(v value.Value) *modelv1.Usage {
	count := func(name string) uint32 {
		field, _ := value.Lookup(v, []string{name})
		number, _ := field.(value.Number)
		n, _ := number.Int64()
		return uint32(n)
	}
	return &modelv1.Usage{InputTokens: count("input_tokens"), OutputTokens: count("output_tokens"), TotalTokens: count("total_tokens")}
}
