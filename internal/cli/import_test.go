package cli

import (
	"os"
	"path/filepath"
	"testing"
)

const langflowExport = `{"name": "Echo", "data": {"nodes": [
  {"id": "a", "data": {"type": "ChatInput", "node": {"template": {}}}},
  {"id": "b", "data": {"type": "ChatOutput", "node": {"template": {}}}}],
 "edges": [{"source": "a", "target": "b", "targetHandle": "{œfieldNameœ: œinput_valueœ}"}]}}`

func TestImport(t *testing.T) {
	sh, export, file := newShell(t), writeFile(t, "echo.json", langflowExport), filepath.Join(t.TempDir(), "echo.yaml")
	printed := sh.run(0, "import", export)
	contains(t, printed.stderr, "Imported echo from langflow: 2 exact")
	same(t, sh.run(0, "import", export, "-o", file).stdout, "")
	written, _ := os.ReadFile(file)
	same(t, string(written), printed.stdout)
	same(t, sh.run(0, "run", file, "hi").stdout, "hi\n")
	contains(t, sh.run(0, "import", export, "--json").stdout, `"format":"langflow"`, `"fidelity":"exact"`)
	contains(t, sh.run(exitInvalid, "import", file).stderr, "a Headrace file")
	contains(t, sh.run(exitInvalid, "import", export, "-o", export).stderr, "the export itself")
}
