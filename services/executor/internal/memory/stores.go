package memory

import (
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Stores is all that a flow can choose from.
type Stores struct {
	Platform, Buffer Store
}

// Open returns the store that settings name. The connection is nil if they name none.
func (s *Stores) Open(settings *flowv1.AgentMemory, _ *connection.Connection) (Store, error) {
	switch settings.GetStore() {
	case "default":
		return s.Platform, nil
	case "buffer":
		return s.Buffer, nil
	default:
		return nil, fault.Refused("NOT_SUPPORTED", "this release has no store %s", settings.GetStore())
	}
}
