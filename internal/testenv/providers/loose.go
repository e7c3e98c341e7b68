package providers

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// loose is decoded JSON in which anything that is missing reads as empty.
type loose struct{ v any }

func decodeLoose(data []byte) loose {
	var l loose
	_ = json.Unmarshal(data, &l.v) // What is not JSON then lacks every required field.
	return l
}

func (l loose) at(path ...string) loose {
	for _, name := range path {
		l = loose{l.fields()[name]}
	}
	return l
}

func (l loose) fields() object {
	fields, _ := l.v.(object)
	return fields
}

func (l loose) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return l.at(name).v != nil })
}

func (l loose) text(path ...string) string {
	text, _ := l.at(path...).v.(string)
	return text
}

func (l loose) number(path ...string) int {
	number, _ := l.at(path...).v.(float64)
	return int(number)
}

func (l loose) list(path ...string) (items []loose) {
	values, _ := l.at(path...).v.([]any)
	for _, v := range values {
		items = append(items, loose{v})
	}
	return items
}

func (l loose) encoded(path ...string) string {
	if l.at(path...).v == nil {
		return ""
	}
	data, _ := json.Marshal(l.at(path...).v)
	return string(data)
}

// walk visits every schema within a schema.
func (l loose) walk(visit func(loose)) {
	if l.fields() == nil {
		return
	}
	visit(l)
	l.at("items").walk(visit)
	for _, choice := range l.list("anyOf") {
		choice.walk(visit)
	}
	for _, section := range []string{"properties", "$defs"} {
		for _, member := range l.at(section).fields() {
			loose{member}.walk(visit)
		}
	}
}

// objections keeps the first reason to refuse a request.
type objections struct{ first string }

func (o *objections) when(found bool, format string, args ...any) {
	if found && o.first == "" {
		o.first = fmt.Sprintf(format, args...)
	}
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// checkPairs requires that the message right after each call answers it, and that no result lacks its call.
func (o *objections) checkPairs(messages []Message) {
	var waiting []string
	for _, m := range append(slices.Clone(messages), Message{}) {
		var answered []string
		for _, result := range m.Results {
			answered = append(answered, result.CallID)
		}
		o.when(!slices.Equal(slices.Sorted(slices.Values(waiting)), slices.Sorted(slices.Values(answered))),
			"the tool calls %v must be followed by their results, not by %v", waiting, answered)
		waiting = nil
		for _, call := range m.Calls {
			waiting = append(waiting, call.ID)
			o.when(!plainName.MatchString(call.Name), "invalid function name %q", call.Name)
		}
	}
}

// addResult puts a result in the last message if that is the tools', or else in a new one.
func (x *exchange) addResult(result Result) {
	if n := len(x.Messages); n == 0 || x.Messages[n-1].Role != "tool" {
		x.Messages = append(x.Messages, Message{Role: "tool"})
	}
	last := &x.Messages[len(x.Messages)-1]
	last.Results = append(last.Results, result)
}

// signatureOf is the seal that a fake of an API puts on reasoning, and expects back.
func signatureOf(api, reasoning string) string { return fmt.Sprintf("%s%x", api, reasoning) }

// callID returns a scripted call's id, or makes one in the API's style.
func (x *exchange) callID(call Call, i int, format string) string {
	if call.ID != "" {
		return call.ID
	}
	return fmt.Sprintf(format, x.turn*100+i)
}

func mediaTypeOf(dataURL string) string {
	mediaType, _, _ := strings.Cut(strings.TrimPrefix(dataURL, "data:"), ";")
	return mediaType
}

func inFamily(model string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) })
}
