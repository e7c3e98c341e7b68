package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// fill asks for the data of a form, which is a JSON Schema, and returns it as JSON: an object
// property by property, and anything else in one piece. The server checks the result.
func (a *asker) fill(ctx context.Context, form string) (string, error) {
	if form == "" {
		return "", nil
	}
	schema, err := value.Parse([]byte(form))
	if err != nil {
		return "", err
	}
	properties := keyword[*value.Object](schema, "properties")
	if properties.Len() == 0 {
		data, _, err := a.field(ctx, "data", schema, true)
		return string(value.JSON(data)), err
	}
	data := value.NewObject(properties.Len())
	for name, property := range properties.All() {
		required := slices.Contains(keyword[[]value.Value](schema, "required"), value.Value(name))
		filled, given, err := a.field(ctx, name, property, required)
		if err != nil {
			return "", err
		}
		if given {
			data.Set(name, filled)
		}
	}
	return string(value.JSON(data)), nil
}

// field asks for one value until it gets one of the right type, or none where that will do.
func (a *asker) field(ctx context.Context, name string, schema value.Value, required bool) (filled value.Value, given bool, err error) {
	fallback, hasDefault := value.Lookup(schema, []string{"default"})
	hints := []string{expected(schema)}
	if hasDefault {
		hints = append(hints, "default "+value.Text(fallback))
	} else if !required {
		hints = append(hints, "optional")
	}
	if description := keyword[string](schema, "description"); description != "" {
		a.out.printf("  %s\n", description)
	}
	for {
		typed, err := a.line(ctx, "  "+name+" ("+strings.Join(hints, "; ")+"): ")
		if err != nil {
			return nil, false, err
		}
		if typed == "" && (hasDefault || !required) {
			return fallback, hasDefault, nil
		}
		if filled, ok := interpret(typed, schema); ok && typed != "" {
			return filled, true, nil
		}
	}
}

func expected(schema value.Value) string {
	var choices []string
	for _, choice := range keyword[[]value.Value](schema, "enum") {
		choices = append(choices, value.Text(choice))
	}
	if len(choices) > 0 {
		return strings.Join(choices, ", ")
	}
	switch kind := keyword[string](schema, "type"); kind {
	case "string":
		return "text"
	case "boolean":
		return "yes or no"
	case "integer", "number":
		return kind
	case "array", "object":
		return "a JSON " + kind
	}
	return "text or JSON"
}

// interpret reads what was typed as the type that schema asks for.
func interpret(typed string, schema value.Value) (value.Value, bool) {
	if choices := keyword[[]value.Value](schema, "enum"); len(choices) > 0 {
		i := slices.IndexFunc(choices, func(choice value.Value) bool { return value.Text(choice) == typed })
		return choices[max(i, 0)], i >= 0
	}
	parsed, err := value.Parse([]byte(typed))
	switch keyword[string](schema, "type") {
	case "string":
		return typed, true
	case "boolean":
		i := slices.Index([]string{"y", "yes", "true", "n", "no", "false"}, strings.ToLower(typed))
		return i < 3, i >= 0
	case "integer", "number":
		_, isNumber := parsed.(value.Number)
		return parsed, err == nil && isNumber
	case "array", "object":
		return parsed, err == nil
	}
	if err != nil {
		return typed, true
	}
	return parsed, true
}

// keyword returns a schema's keyword, or the zero T if that is absent or of another type.
func keyword[T any](schema value.Value, name string) T {
	found, _ := value.Lookup(schema, []string{name})
	typed, _ := found.(T)
	return typed
}
