// Package audit turns calls into the events of the audit log, and sends them to the registry.
package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// writeTimeout bounds a write that no caller's deadline does.
const writeTimeout = 5 * time.Second

// Registry keeps the events. Each method returns once they are on disk.
type Registry interface {
	RecordAudit(ctx context.Context, req *registryv1.RecordAuditRequest, opts ...grpc.CallOption) (*emptypb.Empty, error)
	RecordDenials(ctx context.Context, req *registryv1.RecordAuditRequest, opts ...grpc.CallOption) (*emptypb.Empty, error)
}

// Call is one call that was made with a key.
type Call struct {
	Caller auth.Principal
	// Method is gRPC's full name for it.
	Method, Peer string
	// Request is nil if it has not been read.
	Request proto.Message
}

// Recorder writes the events of one process.
type Recorder struct {
	registry Registry
	log      *slog.Logger
	rules    sync.Map // by full method name

	// flushing is held while denials are written, so that Close outlasts that.
	flushing sync.Mutex
	mu       sync.Mutex
	denials  map[string]map[string]*registryv1.AuditEvent // by workspace and id
	timer    *time.Timer
}

// NewRecorder returns a recorder that writes to registry.
func NewRecorder(registry Registry, log *slog.Logger) *Recorder {
	return &Recorder{registry: registry, log: log}
}

// Records reports whether the calls of a method go through Begin.
func (r *Recorder) Records(method string) bool { return r.ruleOf(method).GetResource() != "" }

// Begin stores the event of a call before it is served. If that fails, the call must not be
// served. Otherwise end adds the outcome; should it fail to, the event stays, with the outcome UNKNOWN.
func (r *Recorder) Begin(ctx context.Context, call Call) (end func(reply any, err error), _ error) {
	if trial, ok := call.Request.(interface{ GetValidateOnly() bool }); ok && trial.GetValidateOnly() {
		return func(any, error) {}, nil
	}
	event := r.event(call, codes.Unknown, "")
	event.Id = strings.ToLower(rand.Text())
	if _, err := r.registry.RecordAudit(ctx, &registryv1.RecordAuditRequest{Events: []*registryv1.AuditEvent{event}}); err != nil {
		return nil, fmt.Errorf("write to the audit log: %w: %w", fault.ErrUnavailable, err)
	}
	return func(reply any, err error) {
		event.Outcome = outcome(codes.OK)
		if rule := r.ruleOf(call.Method); err != nil {
			// The chain logs the error, under the reference that the caller gets.
			public := fault.Public(ctx, slog.New(slog.DiscardHandler), err)
			event.Outcome, event.Reason = outcome(public.Code), public.Reason
		} else if message, ok := reply.(proto.Message); ok && rule.GetEach() != "" {
			event.Resources = resourcesIn(rule, message.ProtoReflect())
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
		defer cancel()
		if _, err := r.registry.RecordAudit(ctx, &registryv1.RecordAuditRequest{Events: []*registryv1.AuditEvent{event}}); err != nil {
			r.log.ErrorContext(ctx, "the audit log lacks the outcome of a call", "workspace", event.GetWorkspace(), "event", event.GetId(), "outcome", event.GetOutcome(), "error", err)
		}
	}, nil
}

func (r *Recorder) event(call Call, result codes.Code, reason string) *registryv1.AuditEvent {
	event := &registryv1.AuditEvent{
		CreateTime: timestamppb.Now(), Workspace: call.Caller.Workspace, Actor: call.Caller.Key, Role: call.Caller.Role, Peer: call.Peer,
		Method:  strings.ReplaceAll(call.Method[strings.LastIndexByte(call.Method, '.')+1:], "/", "."),
		Outcome: outcome(result), Reason: reason, Count: 1,
	}
	if rule := r.ruleOf(call.Method); call.Request != nil && rule.GetResource() != "" {
		event.Resources, event.Details = describe(rule, call.Request.ProtoReflect())
	}
	return event
}

func outcome(c codes.Code) string { return code.Code(c).String() } //nolint:gosec // There are 17 codes.

// IsDenial reports whether a handler's error says that the caller lacks a right.
func IsDenial(err error) bool {
	f, ok := errors.AsType[*fault.Error](err)
	return ok && f.Code == codes.PermissionDenied
}
