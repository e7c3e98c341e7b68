package registry_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

func testBundles(t *testing.T, db sqldb.DB) {
	writer, reader := start(t, db), start(t, db)
	writer.publish(calling("parent", "child"), saying("child", "one"))
	first := must(reader.ResolveBundle(reader.ctx, named("parent")))(t)
	equal(t, "digest", first.GetDigest(), fmt.Sprintf("%x", sha256.Sum256(first.GetBundle())))

	writer.publish(saying("unrelated", "x"))
	req := named("parent")
	req.KnownDigest = first.GetDigest()
	for _, r := range []*replica{reader, writer} {
		again := must(r.ResolveBundle(r.ctx, req))(t)
		equal(t, "a known bundle", again.GetDigest()+string(again.GetBundle()), first.GetDigest())
	}

	writer.publish(saying("child", "two"))
	equal(t, "after another replica's publish", reader.pins(req), "parent@1 child@2")
	wantFault(t, errOf(reader.bundle(named("praent"))), "FLOW_NOT_FOUND", `did you mean "parent"?`)
	equal(t, "deleting", writer.remove("flow", "parent"), nil)
	wantFault(t, errOf(reader.bundle(req)), "FLOW_NOT_FOUND", "parent")

	for i := range 200 {
		reader.pins(sent(saying("crowd", fmt.Sprint("text", i)), nil))
	}
	equal(t, "a bundle that others have crowded out", reader.pins(sent(saying("crowd", "text0"), nil)), "crowd@0")
}

// watched calls a function before each read outside a transaction.
type watched struct {
	sqldb.DB

	before func(query string)
}

func (w *watched) Each(ctx context.Context, visit func(sqldb.Row) error, query string, args ...any) error {
	if w.before != nil {
		w.before(query)
	}
	return w.DB.Each(ctx, visit, query, args...)
}

func testBundleCostsOneRead(t *testing.T, db sqldb.DB) {
	spy := &watched{DB: db}
	r := start(t, spy)
	r.publish(calling("parent", "child"), saying("child", "x"))
	resolve := func() {
		r.pins(named("parent"))
		r.pins(sent(calling("draft", "child"), nil))
	}
	resolve()
	reads := 0
	spy.before = func(string) { reads++ }
	resolve()
	equal(t, "reads for two calls", reads, 2)
}

// Both flows change together before each read of one, so only a locked workspace yields a pair that belongs together.
func testBundleIsOneState(t *testing.T, db sqldb.DB) {
	spy := &watched{DB: db}
	writer, reader := start(t, db), start(t, spy)
	revision := 0
	spy.before = func(query string) {
		if strings.Contains(query, "r.source") {
			revision++
			note := fmt.Sprintf("# %d\n", revision)
			if _, err := writer.tryPublish(nil, note+calling("parent", "child"), note+saying("child", "x")); err != nil {
				t.Error(err)
			}
		}
	}
	got := reader.pins(named("parent"))
	equal(t, "bundle", got, fmt.Sprintf("parent@%d child@%[1]d", revision))
}

func testSentFlows(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	r.publish(saying("child", "published"), calling("middle", "child"))
	equal(t, "from the registry", r.pins(sent(calling("draft", "child"), nil)), "draft@0 child@1")
	equal(t, "from the same file", r.pins(sent(file(calling("draft", "child"), saying("child", "own")), nil)), "draft@0 child@0")
	equal(t, "through a published flow", r.pins(sent(file(calling("draft", "middle"), saying("child", "own")), nil)), "draft@0 middle@1 child@1")
	wantFault(t, errOf(r.get("draft")), "FLOW_NOT_FOUND", "draft")

	wantFault(t, errOf(r.bundle(sent(connectionTo("llm", "https://a.test"), nil))), "INVALID_FLOW", "holds no flow")
	_, err := r.bundle(sent("colour: red\n"+calling("draft", "nowhere"), nil))
	wantFault(t, err, "INVALID_FLOW", "colour")
	wantFault(t, err, "INVALID_FLOW", "nowhere")
}
