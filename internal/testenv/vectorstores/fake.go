// Package vectorstores has strict fakes of Qdrant, Pinecone and Milvus, on loopback.
//
// Each refuses what its service is documented to refuse, hides a write for as long as its
// service may, and fails on any part of the API that it does not model. Searches are exact.
package vectorstores

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
)

// Key is the secret that every fake requires. Their refusals repeat a wrong one, as a careless proxy might.
const Key = "vector-store-key-7f3a"

// record is a stored vector. Every field is a list, of one if it was written as a string.
type record struct {
	id     string
	vector []float32
	fields map[string][]string
	// raw is the record in the service's own form.
	raw any
}

type match struct {
	record
	score float32
}

// condition holds for a record that has any of the values in a field.
type condition struct {
	field  string
	values []string
}

func (r record) meets(conditions []condition) bool {
	for _, c := range conditions {
		if !slices.ContainsFunc(r.fields[c.field], func(v string) bool { return slices.Contains(c.values, v) }) {
			return false
		}
	}
	return true
}

// nearest returns the records that meet the conditions, by falling cosine similarity.
func nearest(records map[string]record, query []float32, conditions []condition, limit int) []match {
	var matches []match
	for _, r := range records {
		if r.meets(conditions) {
			matches = append(matches, match{r, cosine(query, r.vector)})
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	return matches[:min(limit, len(matches))]
}

func cosine(a, b []float32) float32 {
	var dot, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		dot, aa, bb = dot+x*y, aa+x*x, bb+y*y
	}
	if aa == 0 || bb == 0 {
		return 0
	}
	return float32(dot / math.Sqrt(aa*bb))
}

// texts reads a JSON string or list of strings.
func texts(v any) (list []string, ok bool) {
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, false
		}
		list = append(list, text)
	}
	return list, true
}

// decode reads a JSON request of at most limit bytes, with no member that into lacks.
func decode(r *http.Request, limit int64, into any) error {
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
		return fmt.Errorf("want a POST of application/json, got a %s of %q", r.Method, r.Header.Get("Content-Type"))
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if err != nil {
		return err
	}
	if int64(len(body)) > limit {
		return fmt.Errorf("the request is larger than %d bytes", limit)
	}
	return json.Unmarshal(body, into, json.RejectUnknownMembers(true))
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}

type object = map[string]any
