package registry_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
)

var newKey = bytes.Repeat([]byte{9}, 32)

func startWith(t *testing.T, db sqldb.DB, cfg registry.Config) *replica {
	cfg.Limits, cfg.ProcessKey = limits.Default(), processKey
	service := must(registry.New(t.Context(), cfg, registry.Deps{DB: db, Log: slog.New(slog.DiscardHandler)}))(t)
	return connect(t, service, auth.DefaultWorkspace, processKey)
}

func startRotating(t *testing.T, db sqldb.DB) *replica {
	return startWith(t, db, registry.Config{EncryptionKey: newKey, PreviousEncryptionKeys: [][]byte{encryptionKey}})
}

func (r *replica) rotate() (*registryv1.EncryptionStatus, error) {
	return r.Encryption.RotateEncryptionKey(r.ctx, &registryv1.RotateEncryptionKeyRequest{})
}

func (r *replica) rotated() bool {
	return must(r.Encryption.GetEncryptionStatus(r.ctx, &registryv1.GetEncryptionStatusRequest{}))(r.t).GetComplete()
}

func needsAnotherKey(t *testing.T, db sqldb.DB, key []byte) {
	t.Helper()
	if _, err := open(t.Context(), db, key); err == nil || !strings.Contains(err.Error(), "--previous-encryption-keys") {
		t.Errorf("a start with too few keys gave %v", err)
	}
}

func testRollingRotation(t *testing.T, db sqldb.DB) {
	old := start(t, db)
	stopOld := must(old.service.Join(t.Context()))(t)
	must(old.tryPublish(token("first"), connectionTo("llm", "https://a.test")))(t)
	must(old.tryPublish(token("second"), connectionTo("llm", "https://b.test")))(t)
	request := sent(file(askingLLM("chat"), connectionTo("llm", "https://c.test")), token("sent"))
	hidden := old.connectionRef(request)
	needsAnotherKey(t, db, newKey)

	// While both run, each reads what the other writes, and neither rotates.
	next := startRotating(t, db)
	stopNext := must(next.service.Join(t.Context()))(t)
	must(next.tryPublish(token("third"), connectionTo("more", "https://a.test")))(t)
	equal(t, "the old replica reads", must(old.open("more"))(t), "https://a.test third")
	for _, r := range []*replica{old, next} {
		wantFault(t, errOf(r.rotate()), "REPLICAS_DISAGREE", "--encryption-key")
		equal(t, "complete", r.rotated(), false)
	}

	equal(t, "stopping", stopOld(), nil)
	equal(t, "encrypted anew", must(next.rotate())(t).GetReencrypted(), 4)
	equal(t, "complete", next.rotated(), true)
	equal(t, "a second time", must(next.rotate())(t).GetReencrypted(), 0)
	equal(t, "stopping", stopNext(), nil)
	needsAnotherKey(t, db, encryptionKey)
	equal(t, "a late replica with the old key is refused", errOf(old.service.Join(t.Context())) != nil, true)

	last := startWith(t, db, registry.Config{EncryptionKey: newKey})
	for ref, want := range map[string]string{"llm@1": "https://a.test first", "llm": "https://b.test second", hidden: "https://c.test sent"} {
		equal(t, ref, must(last.open(ref))(t), want)
	}
	equal(t, "the reference of a sent connection", last.connectionRef(request), hidden)
}

func testRotationBesideWrites(t *testing.T, db sqldb.DB) {
	const stored, writers, each = 120, 3, 5
	var documents []string
	for i := range stored {
		documents = append(documents, connectionTo(fmt.Sprint("c", i), "https://a.test"))
	}
	must(start(t, db).tryPublish(token("s"), file(documents...)))(t)
	r := startRotating(t, db)
	var group sync.WaitGroup
	for w := range writers {
		writer := startRotating(t, db)
		group.Go(func() {
			for i := range each {
				equal(t, "publishing", errOf(writer.tryPublish(token("s"), connectionTo(fmt.Sprint("c", stored+w*each+i), "https://a.test"))), nil)
			}
		})
	}
	equal(t, "rotating", errOf(r.rotate()), nil)
	group.Wait()
	last := startWith(t, db, registry.Config{EncryptionKey: newKey})
	for i := range stored + writers*each {
		equal(t, "secret", must(last.open(fmt.Sprint("c", i)))(t), "https://a.test s")
	}
}

// memoryFile is a key file that several replicas share.
type memoryFile struct{ keys [][]byte }

func (f *memoryFile) Keys() ([][]byte, error) { return f.keys, nil }

func (f *memoryFile) Renew() error {
	f.keys = append([][]byte{bytes.Repeat([]byte{byte(len(f.keys))}, 32)}, f.keys...)
	return nil
}

func testInterruptedRotation(t *testing.T, db sqldb.DB) {
	keys := &memoryFile{[][]byte{encryptionKey}}
	r, other := startWith(t, db, registry.Config{KeyFile: keys}), startWith(t, db, registry.Config{KeyFile: keys})
	must(r.tryPublish(token("s"), connectionTo("good", "https://a.test"), connectionTo("spoilt", "https://a.test")))(t)
	must(db.Exec(r.ctx, "UPDATE registry_secrets SET sealed = $1 WHERE name = 'spoilt'", []byte("noise")))(t)
	wantFault(t, errOf(r.rotate()), "SECRET_UNREADABLE", "spoilt")
	equal(t, "complete", r.rotated(), false)
	equal(t, "halfway", must(other.open("good"))(t), "https://a.test s")
	needsAnotherKey(t, db, keys.keys[0])

	equal(t, "deleting", r.remove("connection", "spoilt"), nil)
	equal(t, "complete", must(r.rotate())(t).GetComplete(), true)
	equal(t, "keys after one rotation in two calls", len(keys.keys), 2)
	equal(t, "a replica that has not read the new key", must(other.open("good"))(t), "https://a.test s")
}
