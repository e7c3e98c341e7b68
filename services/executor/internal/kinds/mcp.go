package kinds

import (
	"bytes"
	"context"
	"time"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mcpclient"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

// usualTimeout bounds a call to an MCP server or a search service whose node has no timeout.
const usualTimeout = time.Minute

// doInTime is s.Do within the node's timeout, or else the usual one.
func doInTime(s *engine.Step, effect engine.Effect) (value.Value, error) {
	if s.Node.Spec.GetTimeout().AsDuration() > 0 {
		return s.Do("call", effect)
	}
	return s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		timed, cancel := context.WithTimeout(ctx, usualTimeout)
		defer cancel()
		v, err := effect(timed, call)
		if err != nil && timed.Err() != nil && ctx.Err() == nil {
			return nil, fault.Refused("TIMEOUT", "%s got no answer within %s; give it a timeout to wait longer", s.Node, usualTimeout)
		}
		return v, err
	})
}

func (d *Deps) mcp(s *engine.Step) (engine.Result, error) {
	if s.Has("tool") {
		return d.mcpCall(s)
	}
	address, err := s.Text("url")
	if err != nil {
		return engine.Result{}, err
	}
	tools, err := doInTime(s, func(ctx context.Context, _ *engine.Call) (value.Value, error) {
		server, err := d.mcpServer(ctx, s)
		if err != nil {
			return nil, err
		}
		listed, err := d.sessions.List(ctx, server)
		if err != nil {
			return nil, err
		}
		return mcpclient.Only(listed, s.Node.Spec.GetMcp().GetTools())
	})
	return engine.Result{Value: tools, OutputKeys: []string{"tools"}, Keys: value.NewObject(1).Set("url", address)}, err
}

func (d *Deps) mcpCall(s *engine.Step) (engine.Result, error) {
	tool, err := s.Text("tool")
	if err != nil {
		return engine.Result{}, err
	}
	given, err := s.Eval("arguments")
	if err == nil {
		err = s.CheckSize(given)
	}
	if err != nil {
		return engine.Result{}, err
	}
	arguments, isObject := given.(*value.Object)
	if !isObject && given != nil {
		return engine.Result{}, fault.Invalid("BAD_ARGUMENTS", "arguments must be an object, not a value of the type %s", value.TypeName(given))
	}
	recorded, err := doInTime(s, func(ctx context.Context, call *engine.Call) (value.Value, error) {
		server, err := d.mcpServer(ctx, s)
		if err != nil {
			return nil, err
		}
		call.Sent = true
		written, err := d.sessions.Call(ctx, server, tool, arguments, s.Key())
		if err != nil {
			return nil, err
		}
		result, err := mcpclient.Read(tool, written, func(mediaType string, data []byte) (id string, err error) {
			err = outage.Outlast(ctx, func() error { // Left to Do, an outage would repeat the call.
				file, err := d.Files.SaveFile(ctx, "mcp-result", mediaType, bytes.NewReader(data))
				id = file.GetId()
				return err
			})
			return id, err
		})
		if err != nil {
			return nil, err
		}
		return []value.Value{result.Value, result.Text, result.Content}, nil
	})
	if err != nil {
		return engine.Result{}, err
	}
	fields := recorded.([]value.Value)
	return engine.Result{Value: fields[0], Keys: value.NewObject(2).Set("text", fields[1]).Set("content", fields[2])}, nil
}

func (d *Deps) mcpServer(ctx context.Context, s *engine.Step) (server mcpclient.Server, err error) {
	server = mcpclient.Server{Transport: d.Transport, Workspace: auth.From(ctx).Workspace, ReplyBytes: s.Limits().ReplyBytes, Values: s.Limits().Values()}
	_, server.Run = s.Run()
	if pinned := s.Node.Links["connection"]; pinned != nil {
		if server.Via, err = d.Connections.Open(ctx, pinned.ConnectionRef); err != nil {
			return server, err
		}
		if server.Via.Type != "mcp" && server.Via.Type != "http" {
			return server, fault.Refused("CONNECTION_INVALID", "the connection %q has the type %s, but mcp needs mcp or http", server.Via.Name, server.Via.Type)
		}
		if path, err := s.Text("url"); path == "" {
			server.URL = server.Via.BaseURL
			return server, err
		}
	}
	server.URL, err = httpAddress(s, server.Via)
	return server, err
}
