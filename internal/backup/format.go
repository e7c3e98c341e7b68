// Package backup copies a deployment's tables and blobs to an archive and back, between any two of its stores.
//
// An archive is the line "headrace-backup 1" and then an S2 stream, whose blocks carry checksums. That holds:
//
//	the manifest, as JSON
//	for each table of the manifest, its rows, each after a 1, and then a 0
//	the blobs, each after a 1: its key and then pieces, of which the last is empty; and then a 0
//	the SHA-256 of all that
//
// Text and bytes follow their length, and each value of a row follows a byte that gives its type.
package backup

import (
	"fmt"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	magic = "headrace-backup "
	// format rises only when an older release could not read the layout. Every release reads all earlier ones.
	format = 1

	// blobColumn is the name of each column, in any table, that holds the keys of blobs.
	blobColumn = "blob_key"
	pieceBytes = 256 << 10
	// largestValue is what both databases allow in one column.
	largestValue = 1 << 30
)

const (
	end byte = iota
	more
)

// The types of values.
const (
	typeNull byte = iota
	typeFalse
	typeTrue
	typeInteger
	typeFloat
	typeText
	typeBytes
)

type manifest struct {
	Time    time.Time `json:"time"`
	Schemas []part    `json:"schemas"`
}

// part is one owner's tables, as its first migrations made them.
type part struct {
	Owner   string        `json:"owner"`
	Version int           `json:"version"`
	Tables  []sqldb.Table `json:"tables"`
}

// Summary says what an archive holds.
type Summary struct {
	// Time is the moment that it shows.
	Time                   time.Time
	Rows, Blobs, BlobBytes int64
	// MissingBlobs counts those that a backup was allowed to leave out.
	MissingBlobs int64
}

func tooNew(holder, owner string, version, known int) error {
	return fmt.Errorf("%s has the %s tables at version %d, and this release knows only %d; use a later release of Headrace", holder, owner, version, known)
}
