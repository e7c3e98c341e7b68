package kinds

import (
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/taskview"
)

func taskVisualization(s *engine.Step) (engine.Result, error) {
	subject, err := s.Eval("task_graph")
	if err != nil {
		return engine.Result{}, err
	}
	plan, err := taskview.Read(subject)
	if err != nil {
		return engine.Result{}, fault.Invalid("INVALID_INPUT", "task_graph: %v", err)
	}
	draw := plan.Markdown
	if s.Node.Spec.GetTaskVisualization().GetOutputFormat() == "mermaid" {
		draw = plan.Mermaid
	}
	text := draw()
	return engine.Result{Value: text}, s.CheckSize(text)
}
