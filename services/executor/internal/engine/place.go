package engine

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/flow"
)

// Workspace is the run's.
func (s *Step) Workspace() string { return s.run().spec.Workspace }

// Flow is the flow that the node is in, which may be a subflow.
func (s *Step) Flow() *flow.Flow { return s.job.frame.scope.flow }

// Place names the node within its flow: a node of the graph, and then the tools through which that reached this one.
func (s *Step) Place() []string { return append(slices.Clip(s.job.callers), s.Node.Name) }
