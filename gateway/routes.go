package gateway

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// routes knows what grpc-gateway's mux does not tell: which parameters and HTTP methods a path takes.
type routes []knownRoute

type knownRoute struct {
	route.Route
	pattern *regexp.Regexp
}

func publicRoutes() routes {
	var known routes
	for file := range protoregistry.GlobalFiles.RangeFiles {
		if !strings.HasPrefix(string(file.Package()), "headrace.") {
			continue
		}
		for i := range file.Services().Len() {
			for _, r := range route.Of(file.Services().Get(i)) {
				known = append(known, knownRoute{r, r.Pattern()})
			}
		}
	}
	return known
}

// checkQuery refuses the query parameters that the matched route would ignore.
func (known routes) checkQuery(r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return wire.Invalid("the query is malformed: %v", err)
	}
	matched := known.matched(r)
	names := namesOf(matched.InQuery)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case slices.Contains(namesOf(matched.InBody), name):
			return wire.Invalid("unknown query parameter %q; this call takes it in the JSON body", name)
		case !slices.Contains(names, name):
			return wire.Invalid("unknown query parameter %s%s", fault.Quote(name), suggest.HintOrList(name, names))
		case !utf8.ValidString(strings.Join(query[name], " ")):
			return wire.Invalid("the query parameter %q is not valid UTF-8", name)
		}
	}
	return nil
}

// patternOf returns the path of the route that the mux chose, such as /v1/runs/{id}.
func patternOf(r *http.Request) string {
	pattern, _ := runtime.HTTPPattern(r.Context())
	return strings.ReplaceAll(pattern.String(), "=*}", "}")
}

func (known routes) matched(r *http.Request) route.Route {
	path := patternOf(r)
	for _, candidate := range known {
		if candidate.Verb == r.Method && candidate.Path == path {
			return candidate.Route
		}
	}
	return route.Route{}
}

func namesOf(fields []protoreflect.FieldDescriptor) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(field.Name())
	}
	return names
}

// methods lists the HTTP methods that a path takes. One that ends like :cancel counts only for such routes.
func (known routes) methods(path string) []string {
	var allowed []string
	for _, candidate := range known {
		if hasAction(candidate.Path) == hasAction(path) && candidate.pattern.MatchString(path) {
			allowed = append(allowed, candidate.Verb)
		}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

func hasAction(path string) bool {
	return strings.LastIndexByte(path, ':') > strings.LastIndexByte(path, '/')
}

// refuseMethod answers r, and reports true, if its path takes only other methods.
func (known routes) refuseMethod(w http.ResponseWriter, r *http.Request) bool {
	allowed := known.methods(r.URL.EscapedPath())
	if len(allowed) == 0 || slices.Contains(allowed, r.Method) {
		return false
	}
	wrongMethod(w, r, allowed...)
	return true
}

func (g *gateway) routingFailed(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, _ int) {
	if !g.routes.refuseMethod(w, r) {
		noRoute(w, r)
	}
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	writeStatus(w, fault.New(codes.NotFound, "ROUTE_NOT_FOUND", "no route %s; the gateway lists them in %s",
		fault.Quote(r.URL.Path), openAPIPath).GRPCStatus())
}

func wrongMethod(w http.ResponseWriter, r *http.Request, allowed ...string) {
	writeStatus(w, wire.WrongMethod(w, r, allowed...).GRPCStatus())
}
