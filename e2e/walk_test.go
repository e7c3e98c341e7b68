package e2e

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
)

// everyMethod returns the methods in Headrace's descriptors, by names such as KeyService.CreateKey.
func everyMethod() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	for file := range protoregistry.GlobalFiles.RangeFiles {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				if method := service.Methods().Get(j); strings.HasPrefix(string(file.Package()), "headrace.") {
					methods[string(service.Name()+"."+method.Name())] = method
				}
			}
		}
	}
	return methods
}

func accessOf(method protoreflect.MethodDescriptor) *apiv1.Access {
	return proto.GetExtension(method.Options(), apiv1.E_Access).(*apiv1.Access)
}

// invoke calls a method of any shape with one request, and returns all its replies as JSON.
func (w *workspace) invoke(conn grpc.ClientConnInterface, method protoreflect.MethodDescriptor, request string) (replies string, _ error) {
	req := dynamicpb.NewMessage(method.Input())
	if err := protojson.Unmarshal([]byte(request), req); err != nil {
		return "", err
	}
	if w.key != "" {
		conn = rpc.WithKey(conn, w.key)
	}
	shape := &grpc.StreamDesc{ClientStreams: method.IsStreamingClient(), ServerStreams: method.IsStreamingServer()}
	stream, err := conn.NewStream(w.ctx, shape, "/"+string(method.Parent().FullName())+"/"+string(method.Name()))
	if err != nil {
		return "", err
	}
	_, _ = stream.SendMsg(req), stream.CloseSend() // Receiving tells what went wrong.
	for {
		reply := dynamicpb.NewMessage(method.Output())
		if err := stream.RecvMsg(reply); errors.Is(err, io.EOF) {
			return replies, nil
		} else if err != nil {
			return replies, err
		}
		if replies += protojson.Format(reply); !shape.ServerStreams {
			return replies, nil
		}
	}
}

// uncovered names the methods without a case, and the cases without a method.
func uncovered(methods map[string]protoreflect.MethodDescriptor, cases map[string]walkCase) (names []string) {
	for name := range methods {
		if _, ok := cases[name]; !ok {
			names = append(names, name)
		}
	}
	for name := range cases {
		if methods[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

func TestEveryRPCHasACase(t *testing.T) {
	cases := walkCases()
	if names := uncovered(everyMethod(), cases); len(names) > 0 {
		t.Errorf("walkCases and the protos differ in %v", names)
	}
	delete(cases, "RunService.GetRun")
	mentions(t, strings.Join(uncovered(everyMethod(), cases), " "), "RunService.GetRun")
}

func TestEveryRPCRefusesStrangers(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t) // The walk rotates the encryption key.
		ours, theirs := newTenant(t, p.workspace(t)), p.workspace(t).via(1)
		operators := withRoles(t, p.defaultWorkspace(t))
		cases := walkCases()
		for name, method := range everyMethod() {
			t.Run(name, func(t *testing.T) {
				c, ok := cases[name]
				if !ok {
					t.Fatal("walkCases lacks this method")
				}
				if strings.HasPrefix(name, "SandboxService.") {
					testenv.Sandbox(t)
				}
				keys := ours.keys
				if c.roles == operatorOnly {
					keys = operators
				}
				ours.t = t
				walk{t: t, walkCase: c, name: name, method: method, ours: ours, keys: keys, theirs: theirs}.all()
			})
		}
	})
}

// walk is the checks of one method.
type walk struct {
	walkCase
	t      *testing.T
	name   string
	method protoreflect.MethodDescriptor
	ours   *tenant
	// keys has one of each role, in the workspace that the case is meant for.
	keys   map[string]*workspace
	theirs *workspace
}

func (w walk) call(as *workspace, request string) (string, error) {
	return as.invoke(as.replica.Conn(), w.method, request)
}

func (w walk) all() {
	if w.roles == servicesOnly {
		w.absent()
		return
	}
	request := w.ours.fill(w.request)
	w.needsAKey(request)
	allowed := []string{"admin"}
	for _, role := range []string{"editor", "approver", "viewer", "caller"} {
		if slices.Contains(strings.Fields(w.roles), role) {
			allowed = append(allowed, role)
		} else {
			refused(w.t, errorOf(w.call(w.keys[role], request)), codes.PermissionDenied, "ROLE_DENIED")
		}
	}
	w.keptApart(request)
	for i, role := range allowed {
		// The admin sends the very request that was refused, which so named real things and destroyed none.
		if i > 0 {
			request = w.ours.fill(w.request)
		}
		reply, err := w.call(w.keys[role], request)
		if err != nil {
			w.t.Fatalf("the owner's %s got %v", role, err)
		}
		mentions(w.t, reply, w.ours.fill(w.shows))
		if w.misses != "" && strings.Contains(reply, w.misses) {
			w.t.Errorf("the owner's %s got %s", role, reply)
		}
	}
	w.audited(allowed)
}

func (w walk) keptApart(request string) {
	reply, err := w.call(w.theirs, request)
	switch {
	case w.roles == operatorOnly:
		refused(w.t, err, codes.PermissionDenied, "ROLE_DENIED", `"default"`)
	case w.refusal != "":
		refused(w.t, err, codes.InvalidArgument, w.refusal, "ours-")
	case w.misses != "":
		mentions(w.t, reply, w.misses)
	case w.shows == "" && !w.namesNothing:
		refused(w.t, err, codes.NotFound)
	case err != nil:
		w.t.Errorf("another workspace got %v", err)
	case w.shows != "" && strings.Contains(reply, w.ours.fill(w.shows)):
		w.t.Errorf("another workspace was shown %s", reply)
	}
}

func (w walk) absent() {
	same(w.t, "roles", len(accessOf(w.method).GetRoles()), 0)
	operator := w.ours.withKey(w.ours.platform.AdminKey)
	for _, conn := range w.ours.listeners {
		same(w.t, "code", status.Code(errorOf(operator.invoke(conn, w.method, "{}"))), codes.Unimplemented)
	}
}

var pathVariable = regexp.MustCompile(`\{[^}]*\}`)

func (w walk) needsAKey(request string) {
	nobody := w.ours.withKey("")
	refused(w.t, errorOf(w.call(nobody, request)), codes.Unauthenticated, "KEY_MISSING")
	refused(w.t, errorOf(w.call(w.ours.withKey("hr_wrong"), request)), codes.Unauthenticated, "KEY_INVALID")
	for _, conn := range w.ours.listeners {
		if err := errorOf(nobody.invoke(conn, w.method, request)); status.Code(err) != codes.Unimplemented {
			refused(w.t, err, codes.Unauthenticated, "KEY_MISSING")
		}
	}
	for _, r := range route.Of(w.method.Parent().(protoreflect.ServiceDescriptor)) {
		switch {
		case r.Method != w.method:
		case r.Path == route.Upload:
			nobody.uploadForm("a.txt", []byte("hi")).expect(w.t, http.StatusUnauthorized, "KEY_MISSING")
		default:
			nobody.rest(r.Verb, pathVariable.ReplaceAllString(r.Path, "x"), "").expect(w.t, http.StatusUnauthorized, "KEY_MISSING")
		}
	}
}

// audited finds exactly one event for each call of a method that is recorded, and none for any other.
func (w walk) audited(callers []string) {
	recorded := proto.GetExtension(w.method.Options(), apiv1.E_Audit).(*apiv1.Audit).GetResource() != ""
	for _, role := range callers {
		actor := "walking-" + role
		page, err := w.keys["admin"].Audit.ListAuditEvents(w.ours.ctx, &registryv1.ListAuditEventsRequest{Method: w.name, Actor: actor, Outcome: "OK"})
		check(w.t, err)
		if events := page.GetAuditEvents(); recorded != (len(events) > 0) || len(events) > 1 || recorded && events[0].GetRole() != role {
			w.t.Errorf("the audit log has %v for the %s", events, role)
		}
	}
}
