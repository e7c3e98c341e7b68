package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

const (
	longestName = 64
	digestSize  = 9
)

// IDRule reports whether an API takes a call id. Every rule must take nine letters and digits.
type IDRule func(id string) bool

// PlainIDs takes ids of letters, digits, _ and -, up to a length.
func PlainIDs(longest int) IDRule {
	return func(id string) bool { return id != "" && len(id) <= longest && plain(id) }
}

// Names turns one request's tool names and call ids into ones that a provider takes, and the names back.
// The same history always gives the same result, which keeps providers' caches warm.
type Names struct {
	rule      IDRule
	originals map[string]string
	latest    map[string]string
	taken     map[string]bool
}

// NewNames returns the names for a request.
func NewNames(req *modelv1.ChatRequest, rule IDRule) *Names {
	n := &Names{rule: rule}
	for _, tool := range req.GetTools() {
		n.Tool(tool.GetName())
	}
	return n
}

// Tool returns a name that every provider takes: up to 64 letters, digits, _ and -, of which the first is a letter or _.
func (n *Names) Tool(name string) string {
	if name != "" && len(name) <= longestName && plain(name) && name[0] > '9' {
		return name
	}
	safe := "_" + strings.Map(func(r rune) rune {
		if plainRune(r) {
			return r
		}
		return '_'
	}, name)
	safe = safe[:min(len(safe), longestName-digestSize-1)] + "_" + digest(name)
	if n.originals == nil {
		n.originals = map[string]string{}
	}
	n.originals[safe] = name
	return safe
}

// Original undoes Tool. A name that the model made up stays as it is.
func (n *Names) Original(name string) string {
	if n != nil && n.originals[name] != "" {
		return n.originals[name]
	}
	return name
}

// Call returns the id to send for a call. It must see the history's calls in order, once each:
// some servers use an id again in a later turn, and others refuse that.
func (n *Names) Call(id string) string {
	if n.taken == nil {
		n.taken, n.latest = map[string]bool{}, map[string]string{}
	}
	sent := id
	for i := len(n.taken); n.taken[sent] || !n.rule(sent); i++ {
		sent = digest(id + strconv.Itoa(i))
	}
	n.taken[sent], n.latest[id] = true, sent
	return sent
}

// Result returns the id to send for the result of the latest call with this id.
func (n *Names) Result(id string) string { return n.latest[id] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:digestSize])[:digestSize]
}

func plain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !plainRune(r) })
}

func plainRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}
