package chart

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	_ "github.com/headrace-dev/headrace/internal/cli" // So that a change to the binary voids go test's cached result.
	"github.com/headrace-dev/headrace/internal/testenv"
)

const (
	release    = "headrace"
	production = "--values=testdata/production.yaml"
	evaluation = "--values=../../charts/headrace/values-evaluation.yaml"
)

var suite struct {
	dir     string
	cluster *testenv.KubernetesServer
}

var startCluster = sync.OnceValue(func() (err error) {
	suite.cluster, err = testenv.StartKubernetes(context.Background(), filepath.Join(suite.dir, "kubernetes"))
	return err
})

func TestMain(m *testing.M) {
	var err error
	if suite.dir, err = os.MkdirTemp("", "headrace-chart-"); err == nil {
		err = os.Chmod(suite.dir, 0o755) // Root runs the pods' commands as the pods' user.
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(suite.dir)
	m.Run()
	if suite.cluster != nil {
		suite.cluster.Stop()
	}
}

// chartDir reads the chart's files, so that a change to one voids go test's cached result.
func chartDir(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(testenv.Root(), "charts", "headrace")
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
	return dir
}

// helm knows no cluster but the tests' own.
func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "helm"), args...)
	cmd.Env = []string{"HOME=" + suite.dir, "KUBECONFIG=" + filepath.Join(suite.dir, "kubernetes", "kubeconfig")}
	return cmd
}

// namespace is a test's part of the API server.
type namespace struct {
	t    *testing.T
	name string
}

// newNamespace makes one that enforces a Pod Security level.
func newNamespace(t *testing.T, level string) namespace {
	t.Helper()
	testenv.Program(t, "kube-apiserver")
	check(t, startCluster())
	n := namespace{t: t}
	n.name = decode[object](t, n.must(http.MethodPost, "/api/v1/namespaces",
		`{"metadata": {"generateName": "test-", "labels": {"pod-security.kubernetes.io/enforce": "`+level+`"}}}`)).Metadata.Name
	n.must(http.MethodPost, n.path("serviceaccounts"), `{"metadata": {"name": "default"}}`) // A controller would make it.
	return n
}

func (n namespace) path(resource string) string {
	group := map[string]string{
		"deployments": "apps/v1", "statefulsets": "apps/v1", "jobs": "batch/v1", "horizontalpodautoscalers": "autoscaling/v2",
		"poddisruptionbudgets": "policy/v1", "networkpolicies": "networking.k8s.io/v1", "ingresses": "networking.k8s.io/v1",
	}[resource]
	if group == "" {
		return "/api/v1/namespaces/" + n.name + "/" + resource
	}
	return "/apis/" + group + "/namespaces/" + n.name + "/" + resource
}

func (n namespace) send(method, path, body string) (ok bool, reply []byte) {
	n.t.Helper()
	req, err := http.NewRequestWithContext(n.t.Context(), method, suite.cluster.URL+path, bytes.NewBufferString(body))
	check(n.t, err)
	req.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	resp, err := suite.cluster.Do(req)
	check(n.t, err)
	defer resp.Body.Close()
	reply, err = io.ReadAll(resp.Body)
	check(n.t, err)
	return resp.StatusCode < http.StatusMultipleChoices, reply
}

func (n namespace) must(method, path, body string) []byte {
	n.t.Helper()
	ok, reply := n.send(method, path, body)
	if !ok {
		n.t.Fatalf("%s %s: %s", method, path, reply)
	}
	return reply
}

func (n namespace) list(resource string) []object {
	n.t.Helper()
	return decode[struct{ Items []object }](n.t, n.must(http.MethodGet, n.path(resource), "")).Items
}

func (n namespace) get(resource, name string) object {
	n.t.Helper()
	return decode[object](n.t, n.must(http.MethodGet, n.path(resource)+"/"+name, ""))
}

func (n namespace) secret(name string) map[string]string {
	n.t.Helper()
	data := n.get("secrets", name).Data
	for key, text := range data {
		plain, err := base64.StdEncoding.DecodeString(text)
		check(n.t, err)
		data[key] = string(plain)
	}
	return data
}

func (n namespace) addSecret(name string, data map[string]string) {
	n.t.Helper()
	n.must(http.MethodPost, n.path("secrets"), fmt.Sprintf(`{"metadata": {"name": %q}, "stringData": %s}`, name, encode(n.t, data)))
}

// apply is helm install or helm upgrade. In the job controller's place, it gives each job to run, and records whether that succeeded.
func (n namespace) apply(verb string, run func(job object) bool, args ...string) error {
	n.t.Helper()
	cmd := helm(n.t, slices.Concat([]string{verb, release, chartDir(n.t), "--namespace=" + n.name, "--timeout=2m"}, args)...)
	ended := make(chan error, 1)
	go func() {
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("helm %s: %w\n%s", verb, err, out)
		}
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			n.finishJobs(run)
			return err
		case <-time.After(100 * time.Millisecond):
			n.finishJobs(run)
		}
	}
}

func (n namespace) finishJobs(run func(object) bool) {
	n.t.Helper()
	for _, job := range n.list("jobs") {
		if len(job.Status.Conditions) > 0 {
			continue
		}
		status := `"failed": 1, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}]`
		now := time.Now().UTC().Format(time.RFC3339)
		if run(job) {
			status = `"succeeded": 1, "completionTime": "` + now + `",
				"conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]`
		}
		n.must(http.MethodPatch, n.path("jobs")+"/"+job.Metadata.Name+"/status", `{"status": {"startTime": "`+now+`", `+status+`}}`)
	}
}
