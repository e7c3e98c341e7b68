package fuzzing

import "github.com/headrace-dev/headrace/internal/value"

// Rewire changes a document as edits says, and keeps it well-formed, which changed bytes seldom do. Each four bytes
// name a value to replace, and another value, or else text, to put in its place.
func Rewire(document value.Value, edits []byte, text string) {
	odd := []value.Value{text, nil, true, value.Int(-1), value.Number("1e99"), []value.Value{}, value.NewObject(0)}
	var held []value.Value
	var setters []func(value.Value)
	var visit func(value.Value)
	visit = func(v value.Value) {
		switch v := v.(type) {
		case *value.Object:
			for key, item := range v.All() {
				held, setters = append(held, item), append(setters, func(with value.Value) { v.Set(key, with) })
				visit(item)
			}
		case []value.Value:
			for i, item := range v {
				held, setters = append(held, item), append(setters, func(with value.Value) { v[i] = with })
				visit(item)
			}
		}
	}
	visit(document)
	for n := 0; n < 8 && len(edits) >= 4 && len(held) > 0; n, edits = n+1, edits[4:] {
		with := odd[int(edits[3])%len(odd)]
		if edits[2] >= 64 {
			with = held[(int(edits[2])<<8|int(edits[3]))%len(held)]
		}
		copied, _ := value.Parse(value.JSON(with))
		setters[(int(edits[0])<<8|int(edits[1]))%len(setters)](copied)
	}
}
