// Package tree reads YAML and JSON into one kind of tree that remembers where each value was written.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Kind is the type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// File is the text that nodes were read from.
type File struct {
	Name  string
	lines []string
}

// Place is a position in a file. Lines and columns start at 1, and columns count characters.
type Place struct {
	File         *File
	Line, Column int
}

// Problem is a reason why text cannot be read.
type Problem struct {
	Place
	Message string
}

// Node is one value. Aliases share nodes, so nothing may change one.
type Node struct {
	Place
	Kind Kind
	// Faulty marks a null that stands for something which could not be read, and has been reported.
	Faulty bool
	// Text is a scalar as it was typed.
	Text string
	// Items holds a list's items or a map's values, and Keys a map's keys beside them.
	Items, Keys []*Node
}

// Child returns a map's value by key or a list's item by index, or nil.
func (n *Node) Child(name string) *Node {
	if n == nil {
		return nil
	}
	i := -1
	if n.Kind == Map {
		i = n.index(name)
	} else if number, err := strconv.Atoi(name); err == nil {
		i = number
	}
	if i < 0 || i >= len(n.Items) {
		return nil
	}
	return n.Items[i]
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key })
}

// Scalar returns the text of a scalar, and "" for anything else.
func (n *Node) Scalar() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// With returns a copy of n in which the value at path is v. Maps that are missing on the way are made.
func (n *Node) With(path []string, v *Node) *Node {
	if len(path) == 0 {
		return v
	}
	changed := &Node{Place: v.Place, Kind: Map}
	if n != nil && (n.Kind == Map || n.Child(path[0]) != nil) {
		*changed = *n
		changed.Keys, changed.Items = slices.Clone(n.Keys), slices.Clone(n.Items)
	}
	i := changed.index(path[0])
	if changed.Kind == List {
		i, _ = strconv.Atoi(path[0])
	} else if i < 0 {
		i = len(changed.Items)
		changed.Keys = append(changed.Keys, &Node{Place: v.Place, Kind: String, Text: path[0]})
		changed.Items = append(changed.Items, nil)
	}
	changed.Items[i] = changed.Items[i].With(path[1:], v)
	return changed
}

// Value returns n as a JSON value.
func (n *Node) Value() value.Value {
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		if sign, fraction, ok := strings.Cut(n.Text, "."); ok && (sign == "" || sign == "-") {
			return value.Number(sign + "0." + fraction)
		}
		return value.Number(n.Text)
	case String:
		return n.Text
	case List:
		list := make([]value.Value, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		object := value.NewObject(len(n.Items))
		for i, item := range n.Items {
			object.Set(n.Keys[i].Text, item.Value())
		}
		return object
	default:
		return nil
	}
}

// Describe says what n is, for a message.
func (n *Node) Describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a mapping"
	default:
		return fmt.Sprintf("%.80q", n.Text)
	}
}
