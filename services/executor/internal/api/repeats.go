package api

import (
	"bytes"
	"context"
	"crypto/sha256"

	"google.golang.org/protobuf/proto"
)

// runRequest asks for a new run or a fork.
type runRequest interface {
	proto.Message
	GetRequestId() string
	GetWait() bool
}

// Repeats implements rpc.Repeater. Another request under the same request_id is none: it costs as much to read as a new one.
func (s *Server) Repeats(ctx context.Context, req any) bool {
	request, ok := req.(runRequest)
	if !ok || request.GetRequestId() == "" {
		return false
	}
	earlier, err := s.Store.RunOfRequest(ctx, workspace(ctx), request.GetRequestId())
	if err == nil {
		earlier, err = s.Store.Spec(ctx, earlier.Workspace, earlier.ID)
	}
	return err == nil && bytes.Equal(earlier.Spec.GetRequestDigest(), digestOf(request))
}

// digestOf is nil without a request_id. It leaves out wait, the secrets, and input, for which input_json stands.
func digestOf(req runRequest) []byte {
	if req.GetRequestId() == "" {
		return nil
	}
	kept := req.ProtoReflect().New()
	for field, v := range req.ProtoReflect().Range {
		if name := field.Name(); name != "wait" && name != "secrets" && name != "input" {
			kept.Set(field, v)
		}
	}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(kept.Interface()) // It has been read from the same form.
	digest := sha256.Sum256(encoded)
	return digest[:16]
}
