package rpc

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	defaultPageSize = 50
	// LargestPage is the most items that one answer lists.
	LargestPage = 1000
)

// Page is the part of a list that a request asks for.
type Page struct {
	Size int
	// After is the key of the last item on the previous page; empty for the first page.
	After string
}

type pagedRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

// PageOf reads a request's page_size and page_token.
func PageOf(req pagedRequest) (Page, error) {
	after, err := base64.RawURLEncoding.DecodeString(req.GetPageToken())
	if err != nil || !utf8.Valid(after) || strings.ContainsRune(string(after), 0) {
		return Page{}, BadToken()
	}
	page := Page{Size: min(int(req.GetPageSize()), LargestPage), After: string(after)}
	if page.Size == 0 {
		page.Size = defaultPageSize
	}
	return page, nil
}

// Number reads After as a number, which is 0 for the first page.
func (p Page) Number() (int, error) {
	if p.After == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(p.After, 10, 31)
	if err != nil {
		return 0, BadToken()
	}
	return int(n), nil
}

// Cut takes up to Size+1 items and returns the page's own, with the token of the next page if there is one.
func Cut[T any](p Page, items []T, key func(T) string) ([]T, string) {
	if len(items) <= p.Size {
		return items, ""
	}
	return items[:p.Size], Token(key(items[p.Size-1]))
}

// Token returns the page_token for the items after key.
func Token(key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(key))
}

// BadToken refuses a page_token.
func BadToken() error {
	return fault.Invalid("INVALID_REQUEST", "page_token: not one that this list gave")
}
