package plan

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzRead(f *testing.F) {
	for _, text := range []string{
		`{"goal": "g", "tasks": [{"id": "a", "description": "A", "capability": "SQL", "depends_on": "b"}, {"id": "b", "title": "B", "dependencies": ["a", 3]}, "bare", {"id": "a", "name": "again"}]}`,
		`{"id": "root", "children": [{"id": "x/y", "title": "X", "subtasks": [{"id": 1, "title": "deep", "goals": [{"id": 2, "title": "deeper", "depends_on": ["z"]}]}]}, {"id": "z", "title": "Z", "depends_on": [2]}]}`,
	} {
		f.Add([]byte(text), []byte{}, uint8(2))
		f.Add([]byte(text), []byte{0, 2, 99, 9}, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text, edits []byte, depth uint8) {
		v, err := value.Limits{Nesting: 50}.Parse(text)
		if err != nil {
			return
		}
		fuzzing.Rewire(v, edits, "a-2")
		fuzzing.Bounded(t, len(value.JSON(v)))
		p, err := Read(v, Rules{Capabilities: []string{"sql"}, Depth: 1 + int(depth)%MostDepth, MostTasks: 20})
		if err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		ids := map[string]bool{"": true}
		for _, task := range p.Tasks {
			if ids[task.ID] || strings.ContainsAny(task.ID, "/~. ") || strings.TrimSpace(task.Description) == "" || task.Capability != "sql" && task.Capability != General {
				t.Fatalf("%s has the task %+v", value.JSON(v), task)
			}
			ids[task.ID] = true
		}
		schedule, done := &Schedule{Tasks: p.Tasks}, 0
		for ready := schedule.Ready(); len(ready) > 0; ready = schedule.Ready() {
			ready[0].Status, done = Succeeded, done+1
		}
		if done != len(p.Tasks) || done > 20 {
			t.Fatalf("%s: %d of %d tasks became ready", value.JSON(v), done, len(p.Tasks))
		}
		// An orchestrator reads what a decomposer wrote.
		if again := read(t, value.Text(p.Graph()), MostDepth); len(again.Repairs) > 0 || len(again.Tasks) != done {
			t.Fatalf("%s needs repair twice: %v", value.JSON(v), again.Repairs)
		}
	})
}
