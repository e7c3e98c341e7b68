package api

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

// cursor is a watcher's place in a run. It is written as EVENT, with .STREAM-OFFSET for each stream that is open.
type cursor struct {
	// event is the number of the last journal event that has been dealt with.
	event int64
	// sent holds, for each open stream of text, how many bytes of it have been sent.
	sent map[int64]uint32
}

func parseCursor(id string) (cursor, error) {
	c := cursor{sent: map[int64]uint32{}}
	if id == "" {
		return c, nil
	}
	parts := strings.Split(id, ".")
	event, err := strconv.ParseUint(parts[0], 10, 63)
	for _, part := range parts[1:] {
		name, count, _ := strings.Cut(part, "-")
		stream, badStream := strconv.ParseUint(name, 10, 63)
		offset, badOffset := strconv.ParseUint(count, 10, 32)
		if c.sent[int64(stream)] = uint32(offset); badStream != nil || badOffset != nil {
			return c, badCursor(id)
		}
	}
	if c.event = int64(event); err != nil {
		return c, badCursor(id)
	}
	return c, nil
}

func badCursor(id string) error {
	return fault.Invalid("INVALID_REQUEST", "%s is not the id of an event of this run", fault.Quote(id))
}

func (c *cursor) String() string {
	id := strconv.AppendInt(nil, c.event, 10)
	for _, stream := range slices.Sorted(maps.Keys(c.sent)) {
		id = strconv.AppendInt(append(id, '.'), stream, 10)
		id = strconv.AppendUint(append(id, '-'), uint64(c.sent[stream]), 10)
	}
	return string(id)
}
