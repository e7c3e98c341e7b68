// Package tags turns metadata and filters into tokens that are equal exactly when the JSON is.
package tags

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Of returns a tag for each key of an object. The spelling of numbers and the order of keys make no difference.
func Of(metadata *value.Object) []string {
	tags := make([]string, 0, metadata.Len())
	for key, v := range metadata.All() {
		digest := sha256.Sum256(canonical(value.JSON(key), v))
		tags = append(tags, hex.EncodeToString(digest[:16]))
	}
	return tags
}

// Merge returns a document's metadata with a chunk's own laid over it. Each is a stored JSON object, or empty.
func Merge(document, chunk string) *value.Object {
	merged := value.NewObject(0)
	for _, text := range []string{document, chunk} {
		if text == "" {
			continue
		}
		parsed, _ := value.Parse([]byte(text)) // It was checked before it was stored.
		object, _ := parsed.(*value.Object)
		for key, v := range object.All() {
			merged.Set(key, v)
		}
	}
	return merged
}

func canonical(dst []byte, v value.Value) []byte {
	switch v := v.(type) {
	case value.Number:
		dst = append(dst, number(string(v))...)
	case []value.Value:
		dst = append(dst, '[')
		for _, item := range v {
			dst = canonical(dst, item)
		}
	case *value.Object:
		dst = append(dst, '{')
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			item, _ := v.Get(key)
			dst = canonical(value.AppendJSON(dst, key), item)
		}
	default:
		dst = value.AppendJSON(dst, v)
	}
	return append(dst, ';')
}

// number spells a number as its significant digits and a power of ten.
func number(text string) string {
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(text), "e")
	power, err := strconv.ParseInt(exponent, 10, 32)
	if scaled && err != nil {
		return text
	}
	unsigned, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	power += int64(len(whole) - len(digits))
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0"
	}
	if negative {
		digits = "-" + digits
	}
	return digits + "e" + strconv.FormatInt(power, 10)
}
