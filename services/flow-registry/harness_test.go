package registry_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
)

const processKey = "process-key"

var encryptionKey = bytes.Repeat([]byte{7}, 32)

// suite runs on each database. Every case gets an empty one.
var suite = map[string]func(*testing.T, sqldb.DB){
	"revisions":              testRevisions,
	"all or nothing":         testAllOrNothing,
	"names across files":     testNamesAcrossFiles,
	"etags":                  testEtags,
	"aliases":                testAliases,
	"rollback and diff":      testRollbackAndDiff,
	"pages":                  testPages,
	"bad requests":           testBadRequests,
	"flows":                  testFlows,
	"delete":                 testDelete,
	"cycles":                 testCycles,
	"racing publishers":      testRacingPublishers,
	"racing halves of cycle": testRacingCycle,
	"bundles":                testBundles,
	"bundle costs one read":  testBundleCostsOneRead,
	"bundle is one state":    testBundleIsOneState,
	"sent flows":             testSentFlows,
	"secrets":                testSecrets,
	"sent connections":       testSentConnections,
	"nothing stored plain":   testNothingStoredPlain,
	"encryption key":         testEncryptionKey,
	"keys":                   testKeys,
	"sign-in codes":          testSignInCodes,
	"sign-in ends":           testSignInEnds,
	"admin key":              testAdminKey,
	"workspaces":             testWorkspaces,
	"expiry and suspension":  testExpiryAndSuspension,
	"audit log":              testAuditLog,
	"rolling rotation":       testRollingRotation,
	"rotation beside writes": testRotationBesideWrites,
	"interrupted rotation":   testInterruptedRotation,
}

func runSuite(t *testing.T, open func(*testing.T) (sqldb.DB, error)) {
	for name, run := range suite {
		t.Run(name, func(t *testing.T) {
			db := must(open(t))(t)
			t.Cleanup(func() { _ = db.Close() })
			run(t, db)
		})
	}
}

func TestSQLite(t *testing.T) {
	runSuite(t, func(t *testing.T) (sqldb.DB, error) {
		return sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "registry.db"))
	})
}

func TestPostgres(t *testing.T) {
	server := testenv.Postgres(t)
	runSuite(t, func(t *testing.T) (sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), server.NewDatabase(t)) })
}

func open(ctx context.Context, db sqldb.DB, key []byte) (*registry.Service, error) {
	return registry.New(ctx, registry.Config{Limits: limits.Default(), EncryptionKey: key, ProcessKey: processKey},
		registry.Deps{DB: db, Log: slog.New(slog.DiscardHandler)})
}

// replica is one registry, called through the interceptors as an admin of one workspace.
type replica struct {
	registryv1.DefinitionServiceClient
	registryv1.FlowServiceClient
	registryv1.KeyServiceClient
	Workspaces registryv1.WorkspaceServiceClient
	Audit      registryv1.AuditServiceClient
	Encryption registryv1.EncryptionServiceClient
	registryv1.LookupServiceClient

	t       *testing.T
	ctx     context.Context
	service *registry.Service
}

func start(t *testing.T, db sqldb.DB) *replica {
	return connect(t, must(open(t.Context(), db, encryptionKey))(t), auth.DefaultWorkspace, processKey)
}

func connect(t *testing.T, service *registry.Service, workspace, secret string) *replica {
	listen := func(guard rpc.Guard) grpc.ClientConnInterface {
		local := rpc.NewLocal(&rpc.Chain{Guard: guard, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
		local.Register(service.Services()...)
		return local
	}
	lookup := registryv1.NewLookupServiceClient(rpc.AsService(listen(rpc.ByService("cluster", nil)), "executor", "cluster"))
	public := rpc.WithKey(listen(rpc.ByKey(auth.NewKeys(lookup).Authenticate)), secret)
	return &replica{
		registryv1.NewDefinitionServiceClient(public), registryv1.NewFlowServiceClient(public), registryv1.NewKeyServiceClient(public),
		registryv1.NewWorkspaceServiceClient(public), registryv1.NewAuditServiceClient(public), registryv1.NewEncryptionServiceClient(public), lookup,
		t, auth.With(t.Context(), auth.Principal{Workspace: workspace, Role: auth.Caller, Key: "runner"}), service,
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantFault(t *testing.T, err error, reason, mention string) {
	t.Helper()
	if err = fault.Relay(err); fault.Reason(err) != reason || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %s %v; want %s with %q", fault.Reason(err), err, reason, mention)
	}
}

func flowWith(name, node string) string {
	return fmt.Sprintf("name: %s\nnodes:\n  - {name: In, start: {}}\n  - {name: Step, %s}\n  - {name: Out, output: {}}\n", name, node)
}

func saying(name, text string) string { return flowWith(name, "transform: {template: "+text+"}") }
func calling(name, ref string) string { return flowWith(name, `subflow: {flow: "`+ref+`"}`) }
func askingLLM(name string) string    { return flowWith(name, "model: {model: llm/small}") }
func file(documents ...string) string { return strings.Join(documents, "---\n") }

func connectionTo(name, baseURL string) string {
	return fmt.Sprintf("kind: connection\nname: %s\ntype: local\nbase_url: %s\nsecret_env: TOKEN\n", name, baseURL)
}

func token(secret string) map[string]string { return map[string]string{"TOKEN": secret} }

func sources(texts ...string) (all []*flowv1.Source) {
	for i, text := range texts {
		all = append(all, &flowv1.Source{Filename: fmt.Sprintf("%d.yaml", i), Text: text})
	}
	return all
}

// summary gives name@revision for each, with = after an unchanged one.
func summary(definitions ...*registryv1.Definition) string {
	var refs []string
	for _, d := range definitions {
		refs = append(refs, fmt.Sprintf("%s@%d", d.GetName(), d.GetRevision()))
		if d.GetUnchanged() {
			refs[len(refs)-1] += "="
		}
	}
	return strings.Join(refs, " ")
}

func (r *replica) tryPublish(secrets map[string]string, texts ...string) (string, error) {
	reply, err := r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(texts...), Secrets: secrets})
	return summary(reply.GetDefinitions()...), err
}

func (r *replica) publish(texts ...string) string {
	r.t.Helper()
	return must(r.tryPublish(nil, texts...))(r.t)
}

func (r *replica) get(ref string) (*registryv1.Definition, error) {
	return r.GetFlow(r.ctx, &registryv1.GetFlowRequest{Name: ref})
}

func (r *replica) alias(ref, alias string) (*registryv1.Definition, error) {
	return r.SetAlias(r.ctx, &registryv1.SetAliasRequest{Kind: "flow", Name: ref, Alias: alias})
}

func (r *replica) remove(kind, name string) error {
	return errOf(r.DeleteDefinition(r.ctx, &registryv1.DeleteDefinitionRequest{Kind: kind, Name: name}))
}

func (r *replica) bundle(req *registryv1.ResolveBundleRequest) (*flowv1.Bundle, error) {
	reply, err := r.ResolveBundle(r.ctx, req)
	if err != nil {
		return nil, err
	}
	bundle := &flowv1.Bundle{}
	return bundle, proto.Unmarshal(reply.GetBundle(), bundle)
}

func named(ref string) *registryv1.ResolveBundleRequest {
	return &registryv1.ResolveBundleRequest{Flow: ref}
}

func sent(text string, secrets map[string]string) *registryv1.ResolveBundleRequest {
	return &registryv1.ResolveBundleRequest{Source: sources(text)[0], Secrets: secrets}
}

// pins gives name@revision for each document of a bundle.
func (r *replica) pins(req *registryv1.ResolveBundleRequest) string {
	r.t.Helper()
	var refs []string
	for _, pinned := range must(r.bundle(req))(r.t).GetDocuments() {
		refs = append(refs, fmt.Sprintf("%s@%d", pinned.GetDocument().GetName(), pinned.GetRevision()))
	}
	return strings.Join(refs, " ")
}
