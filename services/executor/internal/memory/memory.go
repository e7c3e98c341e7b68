// Package memory keeps conversations: one interface, the stores behind it, and the window that is loaded from them.
package memory

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Key names one history.
type Key struct {
	Workspace string
	// Name tells apart the memories of a workspace.
	Name           string
	Actor, Session string
}

// digest is the key in a form that every store accepts, whatever its parts hold.
func (k Key) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", k.Workspace, k.Name, k.Actor, k.Session))
	return hex.EncodeToString(sum[:])
}

// Store holds histories. A history is a list of turns, and a turn is messages that were added together.
type Store interface {
	// Append adds a turn whole or not at all. It does nothing if the history has a turn with this id.
	Append(ctx context.Context, key Key, id string, turn []Message) error
	// Latest visits at most limit turns, newest first, until visit returns false.
	Latest(ctx context.Context, key Key, limit int, visit func(turn []Message) bool) error
	// Clear removes all turns.
	Clear(ctx context.Context, key Key) error
}

// Recaller is a store that also draws lasting facts from an actor's conversations.
type Recaller interface {
	// Recall returns the facts that bear on a query, best first.
	Recall(ctx context.Context, key Key, query string) ([]string, error)
}

// Load returns the latest messages, oldest first: no more than window, and only from turns that fit in maxBytes together.
func Load(ctx context.Context, store Store, key Key, window, maxBytes int) ([]Message, error) {
	var turns [][]Message
	err := store.Latest(ctx, key, window, func(turn []Message) bool {
		kept := shorten(turn, window)
		if maxBytes -= len(Encode(kept)); maxBytes < 0 {
			return false
		}
		turns, window = append(turns, kept), window-len(turn)
		return window > 0
	})
	slices.Reverse(turns)
	return slices.Concat(turns...), err
}

// shorten fits a turn into room by leaving out its earlier tool rounds, so that a long turn still gives its question and answer.
func shorten(turn []Message, room int) []Message {
	if len(turn) <= room {
		return turn
	}
	var question []Message
	if turn[0].Role == "user" && turn[1].Role != "user" && len(turn[1].ToolCalls) > 0 {
		question, room = turn[:1], room-1
	}
	rest := turn[len(turn)-room:]
	for len(rest) > 0 && (len(rest[0].ToolResults) > 0 || question == nil && rest[0].Role != "user") {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return nil
	}
	return slices.Concat(question, rest)
}
