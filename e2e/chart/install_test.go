package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/app"
)

func TestInstallUpgradeAndUninstall(t *testing.T) {
	t.Parallel()
	for name, profile := range map[string]string{"production": production, "evaluation": evaluation} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t, "restricted")
			migrations := 0
			migrate := func(job object) bool {
				migrations++
				n.admits(job)
				for _, secret := range job.template(t).Spec.secrets() {
					n.secret(secret) // A hook runs before the release's own objects exist.
				}
				return true
			}
			check(t, n.apply("install", migrate, profile))
			n.hasEveryService(profile)
			for _, workload := range slices.Concat(n.list("deployments"), n.list("statefulsets")) {
				if workload.component() == "code-sandbox" {
					n.admitsButForBubblewrap(workload)
				} else {
					n.admits(workload)
				}
			}

			secrets := n.secrets()
			check(t, n.apply("upgrade", migrate, profile, "--set=services.executor.settings.max-runs=2000000"))
			for name, data := range secrets {
				if !maps.Equal(n.secret(name), data) {
					t.Errorf("the upgrade changed %s", name)
				}
			}
			for _, d := range n.list("deployments") {
				if replaced := d.Metadata.Generation > 1; replaced != (d.component() == "executor") {
					t.Errorf("%s is at generation %d after a change to the executor", d.component(), d.Metadata.Generation)
				}
			}
			contains(t, "the executor", string(n.get("deployments", "headrace-executor").Spec), `"--max-runs=2000000"`)

			if out, err := helm(t, "uninstall", release, "--namespace="+n.name).CombinedOutput(); err != nil {
				t.Fatalf("helm uninstall: %v\n%s", err, out)
			}
			kept := n.secrets()
			want := map[string][]string{production: {"headrace-encryption-key"}, evaluation: {"headrace-encryption-key", "headrace-evaluation"}}[profile]
			if got := slices.Sorted(maps.Keys(kept)); !slices.Equal(got, want) {
				t.Errorf("the uninstall left the Secrets %v, want %v", got, want)
			}
			check(t, n.apply("install", migrate, profile))
			for _, name := range want {
				if !maps.Equal(n.secret(name), secrets[name]) {
					t.Errorf("a second install changed %s", name)
				}
			}
			if migrations != 3 {
				t.Errorf("%d migrations for two installs and an upgrade", migrations)
			}
		})
	}
}

func TestAFailedMigrationChangesNoPod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t, "restricted")
	check(t, n.apply("install", func(object) bool { return true }, production))
	err := n.apply("upgrade", func(object) bool { return false }, production, "--set=image.tag=next")
	contains(t, "the upgrade's error", fmt.Sprint(err), "pre-upgrade")
	for _, d := range n.list("deployments") {
		if d.Metadata.Generation != 1 {
			t.Errorf("%s was changed", d.component())
		}
	}
	check(t, n.apply("upgrade", func(object) bool { return true }, production, "--set=image.tag=next"))
	contains(t, "the gateway", string(n.get("deployments", "headrace-gateway").Spec), "headrace:next")
}

func TestAGeneratedKeyIsNotLostToANewOne(t *testing.T) {
	t.Parallel()
	n := newNamespace(t, "restricted")
	succeed := func(object) bool { return true }
	check(t, n.apply("install", succeed, production))
	old, next := n.secret("headrace-encryption-key")["encryption-key"], strings.Repeat("ab", 32)
	contains(t, "the upgrade's error", fmt.Sprint(n.apply("upgrade", succeed, production, "--set=encryptionKey.value="+next)), "previousEncryptionKeys")
	check(t, n.apply("upgrade", succeed, production, "--set-string=encryptionKey.value="+next+",previousEncryptionKeys.value="+old))
	if n.secret("headrace-encryption-key")["encryption-key"] != next || n.get("deployments", "headrace-flow-registry").Metadata.Generation != 2 {
		t.Error("the registry did not get the new key")
	}
}

func (n namespace) hasEveryService(profile string) {
	n.t.Helper()
	resources := []string{"deployments", "services", "serviceaccounts", "poddisruptionbudgets", "networkpolicies"}
	if profile == production {
		resources = append(resources, "horizontalpodautoscalers")
		contains(n.t, "the executors' autoscaler", string(n.get("horizontalpodautoscalers", "headrace-executor").Spec), `"External"`, "headrace_runs_due")
		contains(n.t, "the gRPC ingress", string(n.get("ingresses", "headrace-grpc").Spec), `"name":"headrace","port":{"name":"grpc"}`)
		decode[map[string]any](n.t, []byte(n.get("configmaps", "headrace-dashboard").Data["headrace.json"]))
	} else if stores := n.list("statefulsets"); len(stores) != 4 {
		n.t.Errorf("the evaluation profile has %d stores", len(stores))
	}
	for _, target := range app.Targets() {
		for _, resource := range resources {
			n.get(resource, "headrace-"+target)
		}
		contains(n.t, "the Service of "+target, string(n.get("services", "headrace-"+target).Spec), `"clusterIP":"None"`)
	}
}

// secrets leaves out Helm's records of the release.
func (n namespace) secrets() map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, secret := range n.list("secrets") {
		if name := secret.Metadata.Name; !strings.HasPrefix(name, "sh.helm.") {
			all[name] = n.secret(name)
		}
	}
	return all
}

// tryPod asks for the pod that a controller would make from a workload, less these fields of its security context.
func (n namespace) tryPod(workload object, without ...string) (admitted bool, reply string) {
	n.t.Helper()
	type spec struct{ Template struct{ Spec map[string]any } }
	pod := decode[spec](n.t, workload.Spec).Template.Spec
	first := pod["containers"].([]any)[0].(map[string]any)
	for _, field := range without {
		delete(first["securityContext"].(map[string]any), field)
	}
	if len(decode[struct{ VolumeClaimTemplates []json.RawMessage }](n.t, workload.Spec).VolumeClaimTemplates) > 0 {
		pod["volumes"] = append(pod["volumes"].([]any), map[string]any{"name": "data", "persistentVolumeClaim": map[string]string{"claimName": "data"}})
	}
	ok, said := n.send(http.MethodPost, n.path("pods")+"?dryRun=All", fmt.Sprintf(`{"metadata": {"name": "trial"}, "spec": %s}`, encode(n.t, pod)))
	return ok, string(said)
}

func (n namespace) admits(workload object, without ...string) {
	n.t.Helper()
	if ok, reply := n.tryPod(workload, without...); !ok {
		n.t.Errorf("a pod of %s is refused: %s", workload.Metadata.Name, reply)
	}
	if !workload.template(n.t).Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem {
		n.t.Errorf("%s may write to its image", workload.Metadata.Name)
	}
}

func (n namespace) admitsButForBubblewrap(sandbox object) {
	n.t.Helper()
	_, refusal := n.tryPod(sandbox)
	contains(n.t, "the sandbox's refusal", refusal, "violates PodSecurity", "procMount", "seccompProfile", "AppArmor")
	contains(n.t, "the sandbox", string(sandbox.Spec), `"hostUsers":false`, "--sandbox-required=true")
	n.admits(sandbox, "procMount", "seccompProfile", "appArmorProfile")
}
