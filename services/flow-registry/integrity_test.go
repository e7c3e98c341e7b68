package registry_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func testDelete(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("leaf", "x"), calling("middle", "leaf"))
	wantFault(t, r.remove("flow", "leaf"), "DEFINITION_IN_USE", `flow "middle" (revision 1)`)

	must(r.alias("middle", "prod"))(t)
	r.publish(calling("top", "middle@1"), saying("middle", "alone"))
	equal(t, "deleting what nothing uses", r.remove("flow", "top"), nil)
	wantFault(t, r.remove("flow", "leaf"), "DEFINITION_IN_USE", `flow "middle" (revision 1)`)

	equal(t, "numbers go on after a delete", r.publish(calling("top", "middle@1")), "top@2")
	wantFault(t, errOf(r.get("top@1")), "FLOW_NOT_FOUND", "top")
	must(r.SetAlias(r.ctx, &registryv1.SetAliasRequest{Kind: "flow", Name: "middle", Alias: "prod", Remove: true}))(t)
	wantFault(t, r.remove("flow", "leaf"), "DEFINITION_IN_USE", `flow "middle" (revision 1)`)

	r.publish(saying("top", "alone"))
	equal(t, "deleting what only dead revisions use", r.remove("flow", "leaf"), nil)
	wantFault(t, r.remove("flow", "leaf"), "FLOW_NOT_FOUND", "leaf")
	equal(t, "what is left", summary(must(r.ListFlows(r.ctx, &registryv1.ListFlowsRequest{}))(t).GetFlows()...), "middle@2 top@3")
	wantFault(t, errOf(r.alias("middle@1", "prod")), "INVALID_FLOW", `no flow "leaf"`)
	wantFault(t, errOf(r.Rollback(r.ctx, &registryv1.RollbackRequest{Kind: "flow", Name: "middle"})), "INVALID_FLOW", `no flow "leaf"`)

	r.publish(calling("middle", "middle@2"))
	equal(t, "deleting what only uses itself", r.remove("flow", "middle"), nil)
}

func testCycles(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("a", "x"), calling("b", "a"), calling("c", "b"))
	wantFault(t, errOf(r.tryPublish(nil, calling("a", "c"))), "INVALID_FLOW", `"a" -> "c" -> "b" -> "a"`)
	wantFault(t, errOf(r.tryPublish(nil, calling("x", "y"), calling("y", "x"))), "INVALID_FLOW", "circle")

	equal(t, "turning a call round", r.publish(calling("a", "b"), saying("b", "x")), "a@2 b@2")
	wantFault(t, errOf(r.Rollback(r.ctx, &registryv1.RollbackRequest{Kind: "flow", Name: "b"})), "INVALID_FLOW", "circle")

	must(r.alias("a@1", "prod"))(t)
	r.publish(calling("b", "a@prod"))
	wantFault(t, errOf(r.alias("a@2", "prod")), "INVALID_FLOW", "circle")
	equal(t, "what runs", r.pins(named("a")), "a@2 b@3 a@1")
}

func testRacingPublishers(t *testing.T, db sqldb.DB) {
	replicas := []*replica{start(t, db), start(t, db)}
	var got, want [16]string
	var group sync.WaitGroup
	for i := range got {
		want[i] = fmt.Sprint("a@", i+1)
		group.Go(func() {
			var err error
			if got[i], err = replicas[i%2].tryPublish(nil, saying("a", fmt.Sprint("text", i))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i, ref := range got {
		equal(t, ref, must(replicas[0].get(ref))(t).GetSource(), saying("a", fmt.Sprint("text", i)))
	}
	slices.Sort(got[:])
	slices.Sort(want[:])
	equal(t, "revisions", got, want)
}

func testRacingCycle(t *testing.T, db sqldb.DB) {
	one, other := start(t, db), start(t, db)
	for range 20 {
		one.publish(saying("a", "x"), saying("b", "x"))
		var first, second error
		var group sync.WaitGroup
		group.Go(func() { _, first = one.tryPublish(nil, calling("a", "b")) })
		group.Go(func() { _, second = other.tryPublish(nil, calling("b", "a")) })
		group.Wait()
		equal(t, "refusals", fault.Reason(fault.Relay(first))+fault.Reason(fault.Relay(second)), "INVALID_FLOW")
	}
}
