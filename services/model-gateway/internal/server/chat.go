package server

import (
	"context"
	"errors"

	"google.golang.org/grpc"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

var errNoFinish = errors.New("an adapter ended an answer without a finish")

// Chat implements ModelService.
func (s *Server) Chat(req *modelv1.ChatRequest, stream grpc.ServerStreamingServer[modelv1.ChatChunk]) error {
	return s.chat(stream.Context(), req, req.GetOrigin().GetSingleTry(), stream.Send)
}

func (s *Server) chat(ctx context.Context, req *modelv1.ChatRequest, singleTry bool, send func(*modelv1.ChatChunk) error) error {
	targets, err := s.Router.Resolve(ctx, req.GetModel(), req.GetOrigin())
	if err != nil {
		return err
	}
	a := answering{server: s, req: req, send: send}
	return s.Policy.Do(ctx, targets, singleTry, func(m *route.Model) (bool, error) {
		err := a.try(ctx, m)
		return a.gone || a.shown && !req.GetAllowRestart(), err
	})
}

// answering is one call, through all its tries.
type answering struct {
	server *Server
	req    *modelv1.ChatRequest
	send   func(*modelv1.ChatChunk) error
	// shown says that the caller holds part of an answer, and gone that it takes no more.
	shown, gone bool
}

func (a *answering) pass(chunk *modelv1.ChatChunk) error {
	err := a.send(chunk)
	a.shown, a.gone = !chunk.GetRestart(), err != nil
	return err
}

func (a *answering) try(ctx context.Context, m *route.Model) error {
	if a.shown {
		if err := a.pass(&modelv1.ChatChunk{Content: &modelv1.ChatChunk_Restart{Restart: true}}); err != nil {
			return err
		}
	}
	sent := a.req
	charge, err := a.server.Meter.Begin(ctx, m, a.req.GetOrigin(), func(p *price.Price) (use price.Use, err error) {
		sent, use, err = spend.BoundChat(a.req, p)
		return use, err
	})
	if err != nil {
		return err
	}
	ctx, call := a.server.Telemetry.Model(ctx, telemetry.Chat, m.Endpoint.Connection, m.ID)
	call.Asked(sent)
	last, began, err := a.relay(ctx, m, sent, call)
	if err != nil {
		call.End(nil, err)
		a.server.failed(ctx, m, a.req.GetOrigin(), &charge, err, began)
		return err
	}
	finish := last.GetFinish()
	finish.Model, finish.Usage = m.Name, charge.Done(ctx, finish.GetUsage(), price.Use{})
	call.Answered(finish)
	return a.pass(last)
}

// relay passes on an answer up to its last chunk, which it returns.
func (a *answering) relay(ctx context.Context, m *route.Model, req *modelv1.ChatRequest, call *telemetry.ModelCall) (last *modelv1.ChatChunk, began bool, _ error) {
	for chunk, err := range m.Adapter.Chat(ctx, req) {
		if err != nil || chunk.GetFinish() != nil {
			return chunk, began, err
		}
		if began = true; !a.req.GetWhole() {
			call.Heard()
			if err := a.pass(chunk); err != nil {
				return nil, began, err
			}
		}
	}
	return nil, began, errNoFinish
}
