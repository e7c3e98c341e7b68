package importer

import (
	"fmt"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
)

func TestAValueThatIsNamedVeryOftenIsRefusedBeforeItIsCopied(t *testing.T) {
	long := strings.Repeat("word ", 200_000) // Each export would make 10 GB of it.
	for format, text := range map[string]string{
		"dify": fmt.Sprintf(`{"app": {}, "workflow": {"environment_variables": [{"name": "a", "value_type": "string", "value": %q}], "graph": {
			"nodes": [{"id": "s", "data": {"type": "start"}}, {"id": "h", "data": {"type": "http-request", "url": %q}}],
			"edges": [{"source": "s", "target": "h"}]}}}`, long, strings.Repeat("{{#env.a#}}", 10_000)),
		"langflow": fmt.Sprintf(`{"data": {"edges": [], "nodes": [{"id": "p", "data": {"type": "Prompt", "node": {"template": {
			"a": {"value": %q}, "template": {"value": %q}}}}}]}}`, long, strings.Repeat("{a}", 10_000)),
	} {
		if _, err := Import(&flowv1.Source{Text: text}, limits.Default()); err == nil || !strings.Contains(err.Error(), "repeats its values") {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestAgentsThatShareAgentsAsToolsAreNotCopiedWithoutEnd(t *testing.T) {
	var nodes, edges []string
	for i := range 80 { // Each of a pair has both of the next as its tools, which makes 2^40 ways down.
		nodes = append(nodes, fmt.Sprintf(`{"id": "%d", "data": {"type": "ToolCallingAgent"}}`, i))
		for _, above := range []int{i/2*2 - 2, i/2*2 - 1} {
			edges = append(edges, fmt.Sprintf(`{"source": "%d", "target": "%d",
				"data": {"sourceHandle": {"name": "component_as_tool"}, "targetHandle": {"fieldName": "tools"}}}`, i, above))
		}
	}
	text := fmt.Sprintf(`{"data": {"nodes": [%s], "edges": [%s]}}`, strings.Join(nodes, ","), strings.Join(edges, ","))
	res, err := Import(&flowv1.Source{Text: text}, limits.Default())
	if said := fmt.Sprint(res.GetNodes(), err); !strings.Contains(said, "too many agents within agents") && !strings.Contains(said, "--max-nesting") {
		t.Errorf("got %.500s", said)
	}
}

func TestASecretThatIsPartOfTheMarkLeavesMarksWhole(t *testing.T) {
	d := draft.New("a", "")
	for _, secret := range []string{"hunter2-hunter2", "REMOVED", "SECRET"} {
		d.Secret(secret)
	}
	if got := d.Scrub(d.Scrub("a hunter2-hunter2 b")); got != "a "+draft.Removed+" b" {
		t.Errorf("got %q", got)
	}
}
