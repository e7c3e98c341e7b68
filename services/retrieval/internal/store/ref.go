package store

import (
	"crypto/rand"
	"fmt"
	"strconv"
)

// Version names one writing of one document, and is never used again. It is a random UUID without its last 8 digits.
type Version string

const versionLength = 28

// NewVersion returns a version that nothing has.
func NewVersion() Version {
	var b [12]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return Version(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// Ref names one chunk.
type Ref struct {
	Version  Version
	Position int32
}

// PointID is the UUID of the chunk's vector.
func (r Ref) PointID() string { return fmt.Sprintf("%s%08x", r.Version, r.Position) }

// RefOf is the reverse of PointID. Any other id gives a Ref that names nothing.
func RefOf(pointID string) Ref {
	if len(pointID) > versionLength {
		if position, err := strconv.ParseInt(pointID[versionLength:], 16, 32); err == nil {
			return Ref{Version(pointID[:versionLength]), int32(position)}
		}
	}
	return Ref{}
}
