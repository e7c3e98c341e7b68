package app

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestRenewingTheKeyFileLosesNoKey(t *testing.T) {
	// A folder in the place of a draft stops the renewal at that step, as a crash would.
	for _, blocked := range []string{"encryption.key.previous.new", "encryption.key.new"} {
		file := keyFile{&Config{DataDir: t.TempDir()}}
		keys := func() [][]byte {
			held, err := file.Keys()
			if err != nil {
				t.Fatal(err)
			}
			return slices.CompactFunc(held, bytes.Equal)
		}
		if err := file.Renew(); err != nil {
			t.Fatal(err)
		}
		before, obstacle := keys(), filepath.Join(file.cfg.DataDir, blocked)
		if err := os.Mkdir(obstacle, privateFolder); err != nil {
			t.Fatal(err)
		}
		if err := file.Renew(); err == nil || len(before) != 2 || !slices.EqualFunc(keys(), before, bytes.Equal) {
			t.Errorf("a renewal that stopped at %s changed the keys: %v", blocked, err)
		}
		if err := os.Remove(obstacle); err != nil {
			t.Fatal(err)
		}
		if err := file.Renew(); err != nil || !slices.EqualFunc(keys()[1:], before, bytes.Equal) {
			t.Errorf("the renewal after one that stopped at %s lost a key: %v", blocked, err)
		}
	}
}
