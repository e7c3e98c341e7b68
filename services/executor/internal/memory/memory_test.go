package memory_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/agentcore"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/services/executor/internal/memory"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const plenty = 16 << 20

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// turn is a question, rounds of a call and its result, and an answer.
func turn(text string, rounds int) []memory.Message {
	messages := []memory.Message{{Role: "user", Text: text}}
	for i := range rounds {
		id := fmt.Sprint(text, i)
		messages = append(messages, memory.Message{Role: "assistant", ToolCalls: []memory.ToolCall{{ID: id, Name: "look", Arguments: "{"}}},
			memory.Message{Role: "tool", ToolResults: []memory.ToolResult{{CallID: id, Text: "no", Failed: true}}})
	}
	return append(messages, memory.Message{Role: "assistant", Text: "re " + text})
}

type fixture struct {
	*testing.T
	memory.Store
}

func (f fixture) key() memory.Key {
	return memory.Key{Workspace: "w", Name: f.Name(), Actor: "ada@example.com", Session: "é '/\x00"}
}

func (f fixture) add(key memory.Key, id string, messages []memory.Message) {
	if err := f.Append(f.Context(), key, id, messages); err != nil {
		f.Error(err)
	}
}

func (f fixture) holds(key memory.Key, window int, turns ...[]memory.Message) {
	f.Helper()
	if got, want := must(memory.Load(f.Context(), f.Store, key, window, plenty)), slices.Concat(turns...); !reflect.DeepEqual(got, want) {
		f.Errorf("got %.500s, want %.500s", memory.Encode(got), memory.Encode(want))
	}
}

var suite = map[string]func(fixture){
	"runs at once neither interleave nor repeat": func(f fixture) {
		var runs sync.WaitGroup
		for i := range 24 {
			runs.Go(func() { f.add(f.key(), fmt.Sprint(i/2), turn(fmt.Sprint(i/2), 1)) })
		}
		runs.Wait()
		got, seen := must(memory.Load(f.Context(), f.Store, f.key(), 1000, plenty)), map[string]bool{}
		for one := range slices.Chunk(got, 4) {
			seen[one[0].Text] = reflect.DeepEqual(one, turn(one[0].Text, 1))
			if !seen[one[0].Text] {
				f.Errorf("a torn turn: %v", one)
			}
		}
		if len(got) != 48 || len(seen) != 12 {
			f.Errorf("%d messages in %d turns", len(got), len(seen))
		}
	},
	"turns keep their order, and are added once": func(f fixture) {
		var turns [][]memory.Message
		for i := range 40 {
			turns = append(turns, turn(fmt.Sprint(i), 0))
			f.add(f.key(), fmt.Sprint(99-i), turns[i])
		}
		f.add(f.key(), "99", turns[0])
		f.holds(f.key(), 1000, turns...)
		f.holds(f.key(), 5, turns[38:]...)
	},
	"any text comes back as it was": func(f fixture) {
		odd, long := turn("'); --\x00\\u0000 <😀>", 60), turn(strings.Repeat("語", 120_000), 0)
		f.add(f.key(), "a", odd)
		f.add(f.key(), "b", long)
		f.holds(f.key(), 1000, odd, long)
	},
	"each part of the key separates, also in clearing": func(f fixture) {
		keys := slices.Repeat([]memory.Key{f.key()}, 5)
		keys[1].Workspace, keys[2].Name, keys[3].Actor, keys[4].Session = "x", "x", "x", "x"
		for i, key := range keys {
			f.holds(key, 10)
			f.add(key, "a", turn(fmt.Sprint(i), 0))
		}
		must(0, f.Clear(f.Context(), keys[0]))
		f.holds(keys[0], 10)
		for i, key := range keys[1:] {
			f.holds(key, 10, turn(fmt.Sprint(i+1), 0))
		}
	},
}

func runSuite(t *testing.T, s memory.Store) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(fixture{t, s}) })
	}
}

func platform(t *testing.T, db sqldb.DB) memory.Store {
	t.Cleanup(func() { _ = db.Close() })
	must(store.Open(t.Context(), db, nil, limits.Default()))
	return memory.Platform(db)
}

// outside opens a user's store through a guard that allows these addresses.
func outside(t *testing.T, kind, address, secret string, allow ...string) memory.Store {
	guard := must(egress.New(allow))
	stores := &memory.Stores{Databases: userdb.New(guard.DialContext, plenty), Transport: guard.Transport(), ReplyBytes: plenty}
	t.Cleanup(stores.Databases.Close)
	return must(stores.Open(&flowv1.AgentMemory{
		Store: strings.Replace(kind, "aws", "agentcore", 1), TableName: "public.Order", MemoryId: agentcore.MemoryID, MemoryStrategyId: agentcore.StrategyID,
		Region: agentcore.Region, MaxResults: new(int32(100)), Namespace: "/strategies/{memoryStrategyId}/actors/{actorId}/",
	}, must(connection.New("mine", &flowv1.Connection{Type: kind, BaseUrl: address}, secret))))
}

func refuses(t *testing.T, s memory.Store, reason string) {
	t.Helper()
	if err := s.Clear(t.Context(), memory.Key{}); fault.Reason(err) != reason || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v (%s), want %s", err, fault.Reason(err), reason)
	}
}

func TestBuffer(t *testing.T) { runSuite(t, memory.Buffer(plenty)) }

func TestSQLite(t *testing.T) {
	runSuite(t, platform(t, must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db")))))
}

func TestPostgres(t *testing.T) {
	server := testenv.Postgres(t)
	t.Run("platform", func(t *testing.T) {
		runSuite(t, platform(t, must(sqldb.OpenPostgres(t.Context(), server.NewDatabase(t)))))
	})
	address := strings.NewReplacer("postgres://", "postgresql+psycopg2://", "?sslmode=disable", "").Replace(server.NewDatabase(t))
	for name, setting := range map[string]string{"PGOPTIONS": "-c default_transaction_read_only=on", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": filepath.Join(t.TempDir(), "none")} {
		t.Setenv(name, setting)
	}
	runSuite(t, outside(t, "postgres", address, "hunter2", "127.0.0.1"))
	refuses(t, outside(t, "postgres", address, ""), egress.ReasonDenied)
	refuses(t, outside(t, "postgres", address+"hunter2", "hunter2", "127.0.0.1"), memory.ReasonFailed)
	server.Stop()
	refuses(t, outside(t, "postgres", address, "", "127.0.0.1"), memory.ReasonUnreachable)
}

func TestValkey(t *testing.T) {
	address := testenv.Valkey(t, "open sesame") + "/2"
	runSuite(t, outside(t, "redis", address, "open sesame", "127.0.0.1"))
	refuses(t, outside(t, "redis", address, "open sesame"), egress.ReasonDenied)
	refuses(t, outside(t, "redis", address, "hunter2", "127.0.0.1"), memory.ReasonFailed)
}

func TestAgentCore(t *testing.T) {
	address := agentcore.NewMemory(t).URL
	f := fixture{t, outside(t, "aws", address, agentcore.Secret, "127.0.0.1")}
	runSuite(t, f.Store)
	refuses(t, outside(t, "aws", address, "AKIAEXAMPLEEXAMPLE00:hunter2", "127.0.0.1"), memory.ReasonFailed)

	f.add(f.key(), "a", turn("I like tea", 1))
	for actor, want := range map[string][]string{"": {"I like tea"}, "stranger": nil} {
		later := f.key()
		later.Session, later.Actor = "later", cmp.Or(actor, later.Actor)
		if got := must(f.Store.(memory.Recaller).Recall(t.Context(), later, strings.Repeat("tea ", 5000))); !slices.Equal(got, want) {
			t.Errorf("actor %q recalls %q", actor, got)
		}
	}
}

func TestAFullBufferForgetsTheOldest(t *testing.T) {
	f, big := fixture{t, memory.Buffer(5000)}, strings.Repeat("x", 1000)
	f.add(memory.Key{}, "idle", turn(big, 0))
	for _, id := range []string{"a", "b", "c"} {
		f.add(f.key(), id, turn(id+big, 0))
	}
	f.holds(memory.Key{}, 10)
	f.holds(f.key(), 10, turn("b"+big, 0), turn("c"+big, 0))
}

func TestAWindowSplitsNoCallFromItsResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		f, window := fixture{t, memory.Buffer(plenty)}, 2+random.IntN(20)
		for i := range 5 {
			f.add(f.key(), fmt.Sprint(i), turn(fmt.Sprint(i), random.IntN(5)))
		}
		got := must(memory.Load(t.Context(), f.Store, f.key(), window, plenty))
		sound := len(got) <= window && got[0].Role == "user" && got[len(got)-1].Text == "re 4"
		for i, m := range got[1:] {
			sound = sound && len(m.ToolResults) == len(got[i].ToolCalls) && (m.ToolResults == nil || m.ToolResults[0].CallID == got[i].ToolCalls[0].ID)
		}
		if !sound {
			t.Fatalf("window %d gave %s", window, memory.Encode(got))
		}
	}
}
