package plan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func read(t *testing.T, text string, depth int) *Plan {
	t.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := Read(v, Rules{Capabilities: []string{"sql"}, Depth: depth, MostTasks: MostTasks})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPlansAreRepaired(t *testing.T) {
	const tree = `[{"id":"g","children":[{"id":"a","title":"A"},{"id":"b","title":"B"}]},{"id":"h","depends_on":["g"],"children":[{"id":"c","title":"C"}]}]`
	for _, c := range []struct {
		plan, want     string
		depth, repairs int
	}{
		{`[{"id":"a","title":"A","capability":"SQL","complexity":"High","depends_on":["x"]}]`, "a sql high []", 1, 1},
		{`[{"id":"a/b","title":"A"},{"id":"a/b","title":"B","capability":"art"},7]`, "a_b general medium []; a_b-2 general medium []", 1, 3},
		{`[{"id":1,"title":"A","depends_on":2},{"id":2,"title":"B","depends_on":[1,2]}]`, "1 general medium [2]; 2 general medium []", 1, 2},
		{tree, "a general medium []; b general medium []; c general medium [a b]", 2, 0},
		{tree, "g general medium []; h general medium [g]", 1, 2},
	} {
		p := read(t, c.plan, c.depth)
		var got []string
		for _, task := range p.Tasks {
			got = append(got, fmt.Sprintf("%s %s %s %v", task.ID, task.Capability, task.Complexity, task.DependsOn))
		}
		if strings.Join(got, "; ") != c.want || len(p.Repairs) != c.repairs {
			t.Errorf("%s: got %q after %q, want %q after %d repairs", c.plan, got, p.Repairs, c.want, c.repairs)
		}
	}
}

func TestEveryPlanCanFinishAndNeedsRepairOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var level func(depth int) string
	level = func(depth int) string {
		var items []string
		for range 1 + random.IntN(3) {
			children := "[]"
			if depth < 4 && random.IntN(2) == 0 {
				children = level(depth + 1)
			}
			items = append(items, fmt.Sprintf(`{"id":%d,"title":"x","depends_on":[%d,%d],"children":%s}`, random.IntN(12), random.IntN(12), random.IntN(12), children))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	for range 300 {
		written := level(1)
		p := read(t, written, 1+random.IntN(MostDepth))
		for _, v := range []value.Value{p.Graph(), p.Root.Tree()} {
			if again := read(t, value.Text(v), MostDepth); len(again.Repairs) > 0 || value.Text(again.Graph()) != value.Text(p.Graph()) {
				t.Fatalf("%s changed when it was read again: %v", written, again.Repairs)
			}
		}
		schedule, done := &Schedule{Tasks: p.Tasks}, 0
		for ready := schedule.Ready(); len(ready) > 0; ready = schedule.Ready() {
			ready[0].Status, done = Succeeded, done+1
		}
		if done != len(p.Tasks) {
			t.Fatalf("%s: only %d of %d tasks became ready", written, done, len(p.Tasks))
		}
	}
}
