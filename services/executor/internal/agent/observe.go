package agent

import (
	"errors"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// observed is call, within a span.
func (l *Loop) observed(s *engine.Step, tool Tool, arguments *value.Object) (Result, error) {
	ctx, call := s.Telemetry().Tool(s.Context(), tool.Name, arguments)
	result, err := l.call(s.WithContext(ctx), tool, arguments)
	if errors.Is(err, engine.ErrSuspended) {
		call.Suspended()
	} else {
		call.Ended(result.Text, result.Failed, err)
	}
	return result, err
}
