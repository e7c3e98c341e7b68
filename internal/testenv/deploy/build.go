package deploy

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// Build compiles the headrace binary into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	return BuildPackage(ctx, dir, "./cmd/headrace")
}

// BuildPackage is [Build] for any program of the repository, such as "./examples/client".
func BuildPackage(ctx context.Context, dir, pkg string) (string, error) {
	program, err := filepath.Abs(filepath.Join(dir, path.Base(pkg)))
	if err != nil {
		return "", err
	}
	// Without debugging tables it links sooner, and profiles still have names.
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", program, pkg)
	cmd.Dir = testenv.Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	return program, nil
}
