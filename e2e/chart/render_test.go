package chart

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// rendering is the objects of helm template, by "KIND/NAME".
type rendering map[string]object

func tryRender(t *testing.T, args ...string) ([]byte, error) {
	t.Helper()
	return helm(t, slices.Concat([]string{"template", release, chartDir(t), "--namespace=main"}, args)...).CombinedOutput()
}

func render(t *testing.T, args ...string) rendering {
	t.Helper()
	out, err := tryRender(t, args...)
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, out)
	}
	objects := rendering{}
	for documents := yaml.NewDecoder(bytes.NewReader(out)); ; {
		var document any
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return objects
		} else if check(t, err); document != nil {
			o := decode[object](t, encode(t, document))
			objects[o.Kind+"/"+o.Metadata.Name] = o
		}
	}
}

func (r rendering) ofKind(kinds ...string) (found []object) {
	for _, o := range r {
		if slices.Contains(kinds, o.Kind) {
			found = append(found, o)
		}
	}
	return found
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replicas=3":                                  "replicas",
		"services.executors.replicas=3":               "executors",
		"services.executor.replicas=many":             "/services/executor/replicas",
		"defaults.resources.limits.memory=1GB":        "/defaults/resources/limits/memory",
		"defaults.envFrom[0].secretRef.name=cloud":    "envFrom",
		"defaults.maxUnavailable=0":                   "/defaults/maxUnavailable",
		"settings.database-url=postgres://db":         "/settings/database-url",
		"postgresql.url.value=mysql://db":             "/postgresql/url/value",
		"postgresql.url.existingSecret=both":          "/postgresql/url",
		"encryptionKey.value=short":                   "/encryptionKey/value",
		"dueRuns.scaler=cpu":                          "/dueRuns/scaler",
		"nats.url.value=":                             "set nats.url.value or nats.url.existingSecret",
		"postgresql.url.value=":                       "set postgresql.url.value or postgresql.url.existingSecret",
		"s3.accessKeyId.value=":                       "set both s3.accessKeyId",
		"evaluation.enabled=true":                     "brings its own stores",
		"sandbox.userNamespace=false":                 "sandbox.runtimeClassName",
		"dueRuns.scaler=keda":                         "dueRuns.prometheusURL",
		"internalTLS.source=existing":                 "tlsSecret",
		"publicTLS.issuerRef.name=public":             "publicTLS.dnsNames",
		"services.gateway.autoscaling.minReplicas=11": "minReplicas of gateway",
	} {
		out, err := tryRender(t, production, "--set="+values)
		if err == nil {
			t.Errorf("%s is accepted", values)
		} else {
			contains(t, "the refusal of "+values, string(out), want)
		}
	}
}

func TestEachPodGetsOnlyItsSecrets(t *testing.T) {
	t.Parallel()
	objects := render(t, production, "--set=nats.creds.existingSecret=nats-user,postgresql.ca.existingSecret=db-ca,publicTLS.existingSecret=public")
	for workload, want := range map[string]string{
		"Deployment/headrace-flow-registry": "db-ca admin-key database-url encryption-key flow-registry-tls previous-encryption-keys",
		"Deployment/headrace-model-gateway": "db-ca database-url model-gateway-tls providers",
		"Deployment/headrace-retrieval":     "db-ca database-url qdrant-api-key retrieval-tls",
		"Deployment/headrace-guardrail":     "guardrail-tls",
		"Deployment/headrace-code-sandbox":  "code-sandbox-tls sandbox-session-key",
		"Deployment/headrace-executor":      "db-ca database-url executor-tls nats-url s3-access-key-id s3-secret-access-key nats-user",
		"Deployment/headrace-gateway":       "gateway-tls public",
		"Job/headrace-migrate":              "db-ca migrate",
	} {
		if got := strings.ReplaceAll(strings.Join(objects[workload].template(t).Spec.secrets(), " "), "headrace-", ""); got != want {
			t.Errorf("%s reads %q, want %q", workload, got, want)
		}
	}
}

// Tools that render without a cluster, and so cannot keep a generated Secret, depend on this.
func TestWithExistingSecretsTheChartMakesNone(t *testing.T) {
	t.Parallel()
	args := []string{"--set=internalTLS.source=certManager"}
	for _, path := range []string{"postgresql.url", "nats.url", "encryptionKey", "adminKey", "sandbox.sessionKey"} {
		args = append(args, "--set="+path+".existingSecret=mine")
	}
	objects := render(t, args...)
	if secrets := objects.ofKind("Secret"); len(secrets) > 0 {
		t.Errorf("the chart made %s", secrets[0].Metadata.Name)
	}
	for _, d := range objects.ofKind("Deployment") {
		secret := d.Metadata.Name + "-tls"
		contains(t, "a certificate", string(objects["Certificate/"+d.Metadata.Name].Spec), `["`+d.component()+`.headrace.internal"]`, "client auth", "server auth", secret)
		contains(t, "a pod", string(d.Spec), secret)
	}
}

func TestOptions(t *testing.T) {
	t.Parallel()
	objects := render(t, production, "--set=dueRuns.scaler=keda,dueRuns.prometheusURL=http://prometheus:9090",
		"--set=monitoring.serviceMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.alerts.labels.release=watch",
		"--set=sandbox.userNamespace=false,sandbox.runtimeClassName=kata,sandbox.namespace=code",
		"--set=services.gateway.resources.limits.memory=1.5Gi,shutdown.drainSeconds=120")
	if _, both := objects["HorizontalPodAutoscaler/headrace-executor"]; both {
		t.Error("two autoscalers share the executors")
	}
	contains(t, "KEDA's object", string(objects["ScaledObject/headrace-executor"].Spec), "max(headrace_runs_due{", `"threshold":"50"`)
	contains(t, "the monitor", string(objects["ServiceMonitor/headrace"].Spec), `["main","code"]`, `"port":"metrics"`)
	contains(t, "the alerts", string(objects["PrometheusRule/headrace"].Spec), `"groups":[`, "headrace_")
	sandbox := string(objects["Deployment/headrace-code-sandbox"].Spec)
	contains(t, "the sandbox", sandbox, `"runtimeClassName":"kata"`)
	if strings.Contains(sandbox, "hostUsers") || strings.Contains(sandbox, "procMount") {
		t.Errorf("the sandbox still has a user namespace: %s", sandbox)
	}
	contains(t, "the gateway", string(objects["Deployment/headrace-gateway"].Spec),
		`"1382MiB"`, "--drain-timeout=120s", `"sleep":{"seconds":5}`, `"terminationGracePeriodSeconds":140`)
}
