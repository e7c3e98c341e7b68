package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

const module = "github.com/headrace-dev/headrace/"

// serviceOf returns the service that a path within the module belongs to, or "".
func serviceOf(path string) string {
	switch parts := strings.Split(path, "/"); {
	case parts[0] == "gateway":
		return "gateway"
	case parts[0] == "services" && len(parts) > 1:
		return parts[1]
	}
	return ""
}

// Shared packages may not import a service either, or two services could meet through one.
func TestOnlyTheWiringImportsAService(t *testing.T) {
	t.Parallel()
	root, wired := testenv.Root(), map[string]bool{}
	for _, top := range []string{"cmd", "examples", "gateway", "gen", "internal", "services"} {
		check(t, fs.WalkDir(os.DirFS(root), top, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
				switch service := serviceOf(imported); {
				case imported == "C":
					t.Errorf("%s uses cgo", path)
				case !ours || service == "" || service == serviceOf(path):
				case strings.HasPrefix(path, "internal/app/"):
					wired[service] = true
				default:
					t.Errorf("%s imports %s; call it through its generated client", path, imported)
				}
			}
			return nil
		}))
	}
	services, err := os.ReadDir(filepath.Join(root, "services"))
	check(t, err)
	for _, service := range services {
		same(t, "internal/app wires "+service.Name(), wired[service.Name()], true)
	}
}

// The standard library has pure Go in place of its own cgo. A dependency may have only a stub.
func TestNoDependencyUsesCgo(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(testContext(t), "go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}", "./cmd/headrace")
	cmd.Dir, cmd.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=1")
	out, err := cmd.Output()
	check(t, err)
	same(t, "packages with cgo", strings.TrimSpace(string(out)), "")
}
