package chart

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/internal/testenv/vectorstores"
)

func TestRenderedProcessesRunAFlow(t *testing.T) {
	t.Parallel()
	testenv.Sandbox(t)
	main, code := newNamespace(t, "restricted"), newNamespace(t, "privileged")
	binary, err := deploy.Build(t.Context(), suite.dir)
	check(t, err)
	check(t, os.Chmod(binary, 0o755))
	model := providers.Start(t, "openai", providers.Reply{Text: "At four.", InputTokens: 1_000_000})
	main.addSecret("providers", model.Env())
	client := publicCertificate(main)

	k := newNode(t, binary, main, code)
	check(t, main.apply("install", func(job object) bool {
		out, err := k.command(job, 0).Run(t)
		t.Logf("the migration printed:\n%s", out)
		return err == nil
	}, "--values="+outsideStores(main), "--set=sandbox.namespace="+code.name))
	sandbox := code.get("deployments", "headrace-code-sandbox")
	code.admits(sandbox)
	for _, target := range app.Targets() {
		if target == "code-sandbox" {
			k.start(sandbox, 0)
		} else {
			k.start(main.get("deployments", "headrace-"+target), 0)
		}
	}

	gateway := api{t, client, "https://" + k.resolve(main.name, "headrace", "8080"), main.secret("headrace-admin-key")["admin-key"]}
	flow, err := os.ReadFile("testdata/everything.yaml")
	check(t, err)
	gateway.call(http.MethodPost, "/v1/definitions:publish", map[string]any{"sources": []any{map[string]string{"text": string(flow)}}})
	reply := gateway.call(http.MethodPost, "/v1/flows/everything/runs", map[string]any{"input": "Tea is at four, says ada@example.org", "wait": true})
	run := decode[struct {
		Output struct{ Answer, File string }
		Usage  struct{ Cost float64 }
	}](t, reply)
	if run.Output.Answer != "At four." || int(run.Usage.Cost) != 7 {
		t.Fatalf("want the model's answer at the price in the ConfigMap, got %s", reply)
	}
	const shouted = "TEA IS AT FOUR, SAYS <EMAIL_ADDRESS>"
	requests := model.Requests()
	contains(t, "the prompt", string(encode(t, requests[len(requests)-1])), "TEA IS AT FOUR", "EMAIL_ADDRESS")
	contains(t, "the file in S3", string(gateway.call(http.MethodGet, "/v1/files/"+run.Output.File, nil)), shouted)
	contains(t, "the knowledge base", string(gateway.call(http.MethodGet, "/v1/knowledgeBases/handbook", nil)), "(server)")

	metrics := "http://" + k.resolve(main.name, "headrace-executor", "9464") + "/metrics"
	contains(t, "what the autoscaler reads", string(api{t: t, client: http.DefaultClient}.call(http.MethodGet, metrics, nil)), "\nheadrace_runs_due ")
	wantsACertificate(t, k.resolve(main.name, "headrace-flow-registry", "9091"), main.secret("headrace-flow-registry-tls")["ca.crt"])

	// The gateway knows the first sandbox alone, which must pass the call to the address that the second advertises.
	k.start(sandbox, 1)
	conn, err := rpc.Dial(k.address(sandbox, 1) + ":9090")
	check(t, err)
	defer conn.Close()
	session, err := sandboxv1.NewSandboxServiceClient(rpc.WithKey(conn, gateway.key)).StartSession(t.Context(), &sandboxv1.StartSessionRequest{})
	check(t, err)
	reply = gateway.call(http.MethodPost, "/v1/sandbox/sessions/"+session.GetSessionId()+":execute", map[string]string{"source": "print('ab' * 2)"})
	contains(t, "the session's answer", string(reply), "abab")
}

// outsideStores starts them, and returns the path of an operator's values. Some credentials are given, and some are in Secrets.
func outsideStores(n namespace) string {
	t := n.t
	s3 := testenv.S3(t)
	n.addSecret("database", map[string]string{"url": testenv.Postgres(t).NewDatabase(t)})
	n.addSecret("bucket", map[string]string{"AWS_ACCESS_KEY_ID": s3.AccessKey, "AWS_SECRET_ACCESS_KEY": s3.SecretKey})
	path := filepath.Join(t.TempDir(), "values.yaml")
	check(t, os.WriteFile(path, []byte(`
postgresql: {url: {existingSecret: database}}
nats: {url: {value: "`+testenv.NATS(t).URL+`"}}
s3:
  url: "s3://`+s3.Bucket+`/runs?region=`+s3.Region+`&endpoint=`+s3.Endpoint+`"
  accessKeyId: {existingSecret: bucket}
  secretAccessKey: {existingSecret: bucket}
qdrant: {url: "`+vectorstores.Qdrant(t).URL+`", apiKey: {value: "`+vectorstores.Key+`"}}
previousEncryptionKeys: {value: "0000000000000000000000000000000000000000000000000000000000000000"}
publicTLS: {existingSecret: public}
models:
  default: openai/gpt-4o-mini
  existingSecret: providers
  prices: "openai/gpt-4o-mini: {input: 7, output: 0}"
settings: {retention: 720h, max-file-bytes: 10000000, egress-allow: [127.0.0.1, 127.0.0.2]}
services:
  executor: {env: [{name: AWS_EC2_METADATA_DISABLED, value: "true"}]}
`), 0o600))
	return path
}

// publicCertificate puts one in the Secret "public", and returns a client that trusts it.
func publicCertificate(n namespace) *http.Client {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(n.t, err)
	n.addSecret("public", map[string]string{
		"tls.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})),
		"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	config := &tls.Config{RootCAs: roots, ServerName: donor.Certificate().DNSNames[0]}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: 2 * time.Minute}
}

func wantsACertificate(t *testing.T, registry, ca string) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: "flow-registry.headrace.internal", NextProtos: []string{"h2"}}}
	conn, err := dialer.DialContext(t.Context(), "tcp", registry)
	check(t, err)
	defer conn.Close()
	if _, err = conn.Read(make([]byte, 1)); err == nil {
		t.Fatal("the registry speaks to a client without a certificate")
	}
	contains(t, "the registry's refusal", err.Error(), "certificate required")
}

type api struct {
	t         *testing.T
	client    *http.Client
	base, key string
}

// call fails the test unless the request succeeds.
func (a api) call(method, path string, body any) []byte {
	a.t.Helper()
	var sent []byte
	if body != nil {
		sent = encode(a.t, body)
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.base+path, bytes.NewReader(sent))
	check(a.t, err)
	req.Header.Set("Authorization", "Bearer "+a.key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := a.client.Do(req)
	check(a.t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= http.StatusMultipleChoices {
		a.t.Fatalf("%s %s: %s, %v: %s", method, path, resp.Status, err, reply)
	}
	return reply
}
