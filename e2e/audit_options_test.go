package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	"github.com/headrace-dev/headrace/internal/route"
)

func TestEveryRPCThatMayChangeSomethingChoosesWhetherItIsAudited(t *testing.T) {
	for name, method := range everyMethod() {
		rule := proto.GetExtension(method.Options(), apiv1.E_Audit).(*apiv1.Audit)
		reads := slices.ContainsFunc(route.Of(method.Parent().(protoreflect.ServiceDescriptor)), func(r route.Route) bool {
			return r.Method == method && r.Verb == http.MethodGet
		})
		if len(accessOf(method).GetRoles()) > 0 && !reads && (rule.GetResource() == "") == (rule.GetExempt() == "") {
			t.Errorf("%s needs the option headrace.api.v1.audit, with either resource or exempt", name)
		}
		named := method.Input()
		if rule.GetEach() != "" {
			named = method.Output().Fields().ByTextName(rule.GetEach()).Message()
		}
		for _, variable := range pathVariable.FindAllString(rule.GetResource(), -1) {
			if !fitToRecord(named, strings.Trim(variable, "{}")) {
				t.Errorf("%s: the resource cannot hold %s", name, variable)
			}
		}
		for _, path := range rule.GetDetails() {
			if !fitToRecord(method.Input(), path) {
				t.Errorf("%s: the details cannot hold %s", name, path)
			}
		}
	}
}

// fitToRecord reports whether path leads to one number, word or time that is no secret.
func fitToRecord(message protoreflect.MessageDescriptor, path string) bool {
	name, rest, nested := strings.Cut(path, ".")
	field := message.Fields().ByTextName(name)
	switch {
	case field == nil || field.Cardinality() == protoreflect.Repeated || field.Options().(*descriptorpb.FieldOptions).GetDebugRedact():
		return false
	case field.Message() == nil:
		return !nested && field.Kind() != protoreflect.BytesKind && !strings.HasSuffix(name, "_json")
	case nested:
		return fitToRecord(field.Message(), rest)
	}
	return field.Message().FullName() == "google.protobuf.Timestamp"
}
