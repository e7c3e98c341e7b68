package kinds

import (
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	xtransform "golang.org/x/text/transform"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const reasonBadReply = "BAD_REPLY"

// describe names a request without its query or password.
func describe(request *http.Request) string {
	return request.Method + " " + fault.Clip(request.URL.Scheme+"://"+request.URL.Host+request.URL.EscapedPath(), 300)
}

func unreachable(request *http.Request, err error, redact func(string) string) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return fault.Refused("HTTP_UNREACHABLE", "%s failed: %s", describe(request), fault.Clip(redact(withoutURL(err).Error()), 500))
}

// readReply returns the body, the status and the headers.
func readReply(s *engine.Step, request *http.Request, response *http.Response, redact func(string) string) (value.Value, error) {
	data, err := io.ReadAll(egress.Capped(response.Body, s.Limits().ReplyBytes))
	if err != nil {
		return nil, unreachable(request, err, redact)
	}
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	charset, err := htmlindex.Get(parameters["charset"])
	if err != nil {
		charset = encoding.Nop
	}
	data, _, _ = xtransform.Bytes(unicode.BOMOverride(charset.NewDecoder()), data) // What does not decode is replaced.
	text := redact(string(data))
	status := response.StatusCode
	if status >= http.StatusBadRequest && !slices.Contains(s.Node.Spec.GetHttp().GetAcceptStatus(), int32(status)) {
		return nil, fault.Refused("HTTP_ERROR", "%s answered %d %s: %s", describe(request), status, http.StatusText(status), fault.Clip(strings.TrimSpace(text), 500))
	}
	if !utf8.ValidString(text) && !strings.HasPrefix(mediaType, "text/") {
		return nil, fault.Refused(reasonBadReply, "%s answered with %s, which is not text", describe(request), fault.Quote(mediaType))
	}
	var body value.Value = strings.ToValidUTF8(text, "\uFFFD")
	trimmed, declared := strings.TrimSpace(text), mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if trimmed != "" && !s.Node.Spec.GetHttp().GetRaw() && (declared || trimmed[0] == '{' || trimmed[0] == '[') {
		if parsed, err := s.Limits().Values().Parse([]byte(trimmed)); err == nil {
			body = parsed
		} else if declared && status < http.StatusBadRequest {
			return nil, fault.Refused(reasonBadReply, "%s answered with JSON that cannot be read: %v", describe(request), err)
		}
	}
	headers := value.NewObject(len(response.Header))
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		headers.Set(strings.ToLower(name), strings.ToValidUTF8(redact(strings.Join(response.Header[name], ", ")), "\uFFFD"))
	}
	return []value.Value{body, value.Int(status), headers}, nil
}
