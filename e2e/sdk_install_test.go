package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// sdk is an installed client: the commands of its driver, which plays the tests' scenes, and of its example.
type sdk struct {
	name            string
	driver, example []string
}

// Each script makes a user's project in its working folder. ROOT is the checkout, and PACKAGES what `make packages` wrote.
const (
	// The copy of the module has none of the server's code, so the build proves that none is needed.
	installGo = `mkdir -p module/clients app && cp -R "$ROOT"/go.mod "$ROOT"/gen module && cp -R "$ROOT"/clients/go module/clients
cd app && cp -R "$ROOT"/go.sum "$ROOT"/clients/go/example "$ROOT"/e2e/testdata/clients/driver .
export GOWORK=off CGO_ENABLED=0
go mod init example.com/app
go mod edit -require github.com/headrace-dev/headrace@v0.0.0 -replace github.com/headrace-dev/headrace=../module
go build -mod=mod -ldflags=-w -o .. ./driver ./example`

	installPython = `"$PYTHON" -m venv --without-pip venv
"$PYTHON" -m pip --python venv/bin/python install --quiet --no-compile "$PACKAGES"/*.whl
cp "$ROOT"/clients/python/examples/*.py "$ROOT"/e2e/testdata/clients/driver.py .`

	installTypeScript = `echo '{"type": "module"}' >package.json
npm install --silent --prefer-offline --ignore-scripts --no-audit --no-fund "$PACKAGES"/*.tgz
cp "$ROOT"/clients/typescript/examples/stream.ts "$ROOT"/clients/typescript/test/driver.ts .`
)

// installedSDKs builds the packages, and installs them outside the checkout.
var installedSDKs = sync.OnceValues(func() ([]sdk, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	defer cancel()
	at := func(parts ...string) string { return filepath.Join(suite.dir, "sdk", filepath.Join(parts...)) }
	python, node, err := testenv.FindClientTools()
	if err != nil {
		return nil, err
	}
	run := func(dir, script string) error {
		if err := os.MkdirAll(at(dir), 0o700); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir = at(dir)
		cmd.Env = append(os.Environ(), "ROOT="+testenv.Root(), "PACKAGES="+at("packages"), "PYTHON="+python, "PATH="+filepath.Dir(node)+":"+os.Getenv("PATH"))
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("install in %s: %w\n%s", dir, err, out)
		}
		return nil
	}
	var group errgroup.Group
	group.Go(func() error { return run("go", installGo) })
	group.Go(func() error {
		if err := run("packages", `make -C "$ROOT" packages PACKAGES="$PACKAGES"`); err != nil {
			return err
		}
		group.Go(func() error { return run("python", installPython) })
		return run("typescript", installTypeScript)
	})
	py := func(script string, args ...string) []string {
		return append([]string{at("python", "venv/bin/python"), "-u", "-X", "utf8", at("python", script)}, args...)
	}
	return []sdk{
		{"go", []string{at("go", "driver")}, []string{at("go", "example")}},
		{"python", py("driver.py", "sync"), py("stream.py")},
		{"asyncio", py("driver.py", "asyncio"), py("stream_async.py")},
		{"typescript", []string{node, at("typescript", "driver.ts")}, []string{node, at("typescript", "stream.ts")}},
	}, group.Wait()
})

// eachSDK runs test for every client, beside the other tests.
func eachSDK(t *testing.T, test func(*testing.T, sdk)) {
	t.Parallel()
	testenv.ClientTools(t)
	sdks, err := installedSDKs()
	check(t, err)
	for _, client := range sdks {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

func (s shell) command(command []string, args ...string) outcome {
	s.t.Helper()
	return s.exec(command[0], slices.Concat(command[1:], args)...)
}
