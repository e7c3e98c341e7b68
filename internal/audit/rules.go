package audit

import (
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/timestamppb"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Callers choose the names in an event, so these bound its size.
const (
	longestValue  = 256
	mostResources = 1000
)

// ruleOf returns a method's audit option, which may be nil.
func (r *Recorder) ruleOf(method string) *apiv1.Audit {
	if known, ok := r.rules.Load(method); ok {
		return known.(*apiv1.Audit)
	}
	var rule *apiv1.Audit
	if desc, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", "."))); err == nil {
		rule = proto.GetExtension(desc.Options(), apiv1.E_Audit).(*apiv1.Audit)
	}
	r.rules.Store(method, rule)
	return rule
}

// describe reads from a request the fields that the rule names, and no others.
func describe(rule *apiv1.Audit, req protoreflect.Message) (resources []string, details map[string]string) {
	details = map[string]string{}
	for _, path := range rule.GetDetails() {
		if text := field(req, path); text != "" {
			details[path] = text
		}
	}
	if rule.GetEach() != "" {
		collection, _, _ := strings.Cut(rule.GetResource(), "/")
		return []string{collection}, details
	}
	return []string{fill(rule.GetResource(), req)}, details
}

func resourcesIn(rule *apiv1.Audit, reply protoreflect.Message) (resources []string) {
	items := reply.Get(reply.Descriptor().Fields().ByTextName(rule.GetEach())).List()
	for i := range min(items.Len(), mostResources) {
		resources = append(resources, fill(rule.GetResource(), items.Get(i).Message()))
	}
	return resources
}

func fill(template string, from protoreflect.Message) string {
	filled := os.Expand(strings.ReplaceAll(template, "{", "${"), func(path string) string { return url.PathEscape(field(from, path)) })
	return strings.TrimSuffix(filled, "/")
}

// field returns a scalar or a time as text, or "" if it is not set.
func field(message protoreflect.Message, path string) string {
	name, rest, nested := strings.Cut(path, ".")
	desc := message.Descriptor().Fields().ByTextName(name)
	if desc == nil || !message.Has(desc) {
		return ""
	}
	value := message.Get(desc)
	if nested {
		return field(value.Message(), rest)
	}
	if desc.Message() != nil {
		moment, _ := value.Message().Interface().(*timestamppb.Timestamp)
		return moment.AsTime().Format(time.RFC3339)
	}
	return fault.Clip(value.String(), longestValue)
}
