package registry_test

import (
	"strings"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func testRevisions(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	first := "# Grüße\ndescription: \"Says\\0 one\"\n" + saying("Café", "one")
	published := must(r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(first)}))(t).GetDefinitions()[0]
	stored := must(r.get("Cafe\u0301"))(t)
	equal(t, "what publishing returned", published.String(), stored.String())
	equal(t, "source", stored.GetSource(), first)
	equal(t, "description", stored.GetDescription(), "Says one")
	equal(t, "author", stored.GetAuthor(), "cli")

	equal(t, "the same again", r.publish(first), "Café@1=")
	equal(t, "a change", r.publish(file(saying("Café", "two"), saying("b", "one"))), "Café@2 b@1")
	equal(t, "in another order", r.publish(file(saying("b", "one"), saying("Café", "two"))), "b@1= Café@2=")
	equal(t, "the first revision", must(r.get("Café@1"))(t).GetSource(), first)

	wantFault(t, errOf(r.get("Cafe")), "FLOW_NOT_FOUND", `did you mean "Café"?`)
	for _, selector := range []string{"3", "0", "prod", "99999999999999999999"} {
		wantFault(t, errOf(r.get("Café@"+selector)), "FLOW_NOT_FOUND", "its current revision is 2")
	}
}

func testAllOrNothing(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	_, err := r.tryPublish(nil, saying("good", "x"), flowWith("typo", "unheard_of: {}"), calling("lost", "nowhere"))
	wantFault(t, err, "INVALID_FLOW", "1.yaml:4:")
	wantFault(t, err, "INVALID_FLOW", "2.yaml:4:")
	wantFault(t, errOf(r.tryPublish(nil, saying("good", "x"), connectionTo("llm", "https://a.test"))), "INVALID_FLOW", "TOKEN")
	wantFault(t, errOf(r.tryPublish(nil, saying("good", "x")+"# \x00\n")), "INVALID_FLOW", "0.yaml")

	rehearsed := must(r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(saying("good", "x")), ValidateOnly: true}))(t)
	equal(t, "validate_only", summary(rehearsed.GetDefinitions()...), "good@1")
	wantFault(t, errOf(r.get("good")), "FLOW_NOT_FOUND", "good")
}

func testNamesAcrossFiles(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	faults := func(texts ...string) int {
		return len(must(r.Validate(r.ctx, &registryv1.ValidateRequest{Sources: sources(texts...)}))(t).GetFaults())
	}
	equal(t, "faults of a missing child", faults(calling("parent", "child")), 1)
	equal(t, "faults with the child beside it", faults(calling("parent", "child"), saying("child", "x")), 0)
	equal(t, "faults of equal names", faults(saying("a", "x"), saying("a", "y")), 0)
	equal(t, "faults of a connection without its secret", faults(connectionTo("llm", "https://a.test")), 0)
	wantFault(t, errOf(r.tryPublish(nil, saying("a", "x"), saying("a", "y"))), "INVALID_FLOW", "also defined at 0.yaml:1")

	equal(t, "published", r.publish(calling("parent", "child"), saying("child", "x")), "parent@1 child@1")
	equal(t, "faults with the child published", faults(calling("other", "child@1")), 0)
	equal(t, "faults of a cycle in one of two namesakes", faults(calling("child", "parent"), saying("child", "y")), 1)
}

func testEtags(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	publish := func(text, etag string) error {
		return errOf(r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(saying("a", text)), Etags: map[string]string{"flow/a": etag}}))
	}
	wantFault(t, publish("x", "1"), "ETAG_MISMATCH", "does not exist")
	equal(t, "creating", publish("x", ""), nil)
	wantFault(t, publish("y", ""), "ETAG_MISMATCH", "exists already")

	etag := must(r.get("a"))(t).GetEtag()
	r.publish(saying("unrelated", "x"))
	equal(t, "with the present etag", publish("y", etag), nil)
	wantFault(t, publish("z", etag), "ETAG_MISMATCH", "has changed")

	etag = must(r.get("a"))(t).GetEtag()
	equal(t, "etag after an alias", must(r.alias("a@1", "prod"))(t).GetEtag(), must(r.get("a"))(t).GetEtag())
	wantFault(t, errOf(r.SetAlias(r.ctx, &registryv1.SetAliasRequest{Kind: "flow", Name: "a", Alias: "prod", Etag: etag})), "ETAG_MISMATCH", `"a"`)
	wantFault(t, errOf(r.Rollback(r.ctx, &registryv1.RollbackRequest{Kind: "flow", Name: "a", Etag: etag})), "ETAG_MISMATCH", `"a"`)
	wantFault(t, errOf(r.DeleteDefinition(r.ctx, &registryv1.DeleteDefinitionRequest{Kind: "flow", Name: "a", Etag: etag})), "ETAG_MISMATCH", `"a"`)
}

func testAliases(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("a", "one"))
	must(r.alias("a", "prod"))(t)
	r.publish(saying("a", "two"))
	equal(t, "after a publish", summary(must(r.get("a@prod"))(t)), "a@1")
	equal(t, "aliases", strings.Join(must(r.alias("a@prod", "beta"))(t).GetAliases(), " "), "beta prod")
	must(r.alias("a@2", "prod"))(t)
	equal(t, "after a move", summary(must(r.get("a@prod"))(t)), "a@2")
	equal(t, "aliases left behind", strings.Join(must(r.get("a@1"))(t).GetAliases(), " "), "beta")

	r.publish(calling("user", "a@prod"))
	remove := func(alias string) error {
		return errOf(r.SetAlias(r.ctx, &registryv1.SetAliasRequest{Kind: "flow", Name: "a", Alias: alias, Remove: true}))
	}
	wantFault(t, remove("prod"), "DEFINITION_IN_USE", `"a@prod" is used by flow "user"`)
	equal(t, "removing", remove("beta"), nil)
	wantFault(t, remove("beta"), "FLOW_NOT_FOUND", `"beta"`)
}

func testRollbackAndDiff(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	rollback := func(ref string) (*registryv1.Definition, error) {
		return r.Rollback(r.ctx, &registryv1.RollbackRequest{Kind: "flow", Name: ref})
	}
	diff := func(from, to string) string {
		return must(r.Diff(r.ctx, &registryv1.DiffRequest{Kind: "flow", Name: "a", From: from, To: to}))(t).GetDiff()
	}
	r.publish(saying("a", "one"))
	wantFault(t, errOf(rollback("a")), "NO_EARLIER_REVISION", "only one")
	equal(t, "a first revision is all new", strings.Count(diff("", ""), "\n+"), 6)

	r.publish(saying("a", "two"))
	equal(t, "diff", diff("", ""), `--- a@1
+++ a@2
@@ -1,5 +1,5 @@
 name: a
 nodes:
   - {name: In, start: {}}
-  - {name: Step, transform: {template: one}}
+  - {name: Step, transform: {template: two}}
   - {name: Out, output: {}}
`)
	equal(t, "one step back", summary(must(rollback("a"))(t)), "a@3")
	equal(t, "diff of equal sources", diff("1", "3"), "")
	equal(t, "to the same source", summary(must(rollback("a@1"))(t)), "a@3=")
	equal(t, "to a number", must(rollback("a@2"))(t).GetSource(), saying("a", "two"))
}

func testPages(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("é", "x"), saying("a", "x"), saying("Z", "x"))
	r.publish(saying("a", "y"))
	r.publish(saying("a", "z"))

	flows := must(r.ListFlows(r.ctx, &registryv1.ListFlowsRequest{PageSize: 2}))(t)
	equal(t, "first page", summary(flows.GetFlows()...), "Z@1 a@3")
	equal(t, "source in a list", flows.GetFlows()[0].GetSource(), "")
	flows = must(r.ListFlows(r.ctx, &registryv1.ListFlowsRequest{PageSize: 2, PageToken: flows.GetNextPageToken()}))(t)
	equal(t, "last page", summary(flows.GetFlows()...)+flows.GetNextPageToken(), "é@1")

	req := &registryv1.ListRevisionsRequest{Kind: "flow", Name: "a", PageSize: 2}
	revisions := must(r.ListRevisions(r.ctx, req))(t)
	equal(t, "newest revisions", summary(revisions.GetDefinitions()...), "a@3 a@2")
	req.PageToken = revisions.GetNextPageToken()
	equal(t, "oldest revision", summary(must(r.ListRevisions(r.ctx, req))(t).GetDefinitions()...), "a@1")
}

func testBadRequests(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("a", "x"))
	wantFault(t, errOf(r.ListDefinitions(r.ctx, &registryv1.ListDefinitionsRequest{Kind: "flows"})), "INVALID_REQUEST", `did you mean "flow"?`)
	wantFault(t, errOf(r.ListFlows(r.ctx, &registryv1.ListFlowsRequest{PageToken: "!"})), "INVALID_REQUEST", "page_token")
	wantFault(t, errOf(r.ListRevisions(r.ctx, &registryv1.ListRevisionsRequest{Kind: "flow", Name: "b"})), "FLOW_NOT_FOUND", `"b"`)
	wantFault(t, r.remove("flow", "a@1"), "INVALID_REQUEST", "every revision")
	wantFault(t, errOf(r.bundle(named(""))), "INVALID_REQUEST", "flow or source")
	wantFault(t, errOf(r.tryPublish(nil, calling("b", `a@\0`))), "INVALID_FLOW", "0.yaml:4")
	for key, reason := range map[string]string{"a": "INVALID_REQUEST", "flow/\x00": "ETAG_MISMATCH"} {
		wantFault(t, errOf(r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(saying("a", "y")), Etags: map[string]string{key: "1"}})), reason, "etag")
	}
}

func testFlows(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("a", "x"))
	drawn := must(r.DrawFlow(r.ctx, &registryv1.DrawFlowRequest{Name: "a"}))(t).GetMermaid()
	equal(t, "the drawing shows a node", strings.Contains(drawn, "Step"), true)
	equal(t, "drawn from a source", must(r.DrawFlow(r.ctx, &registryv1.DrawFlowRequest{Source: sources(saying("a", "x"))[0]}))(t).GetMermaid(), drawn)
	wantFault(t, errOf(r.DrawFlow(r.ctx, &registryv1.DrawFlowRequest{Source: sources("name: [")[0]})), "INVALID_FLOW", "0.yaml:")
	wantFault(t, errOf(r.DrawFlow(r.ctx, &registryv1.DrawFlowRequest{})), "INVALID_REQUEST", "name or source")
	equal(t, "the catalogue has kinds", len(must(r.GetCatalog(r.ctx, &registryv1.GetCatalogRequest{}))(t).GetKinds()) > 0, true)
}
