package backup_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func TestEveryValueSurvivesBothWays(t *testing.T) {
	eachKind(t, func(t *testing.T, empty func() stores) {
		first, second, third := embedded(t).filled(), empty(), embedded(t)
		must(second.DB.Exec(t.Context(), `CREATE TABLE of_another_program AS SELECT 1 AS n`))
		second.check(second.restore(first.archive()))
		third.check(third.restore(second.archive()))
		if want := first.content(); second.content() != want || third.content() != want {
			t.Errorf("got %.200q and %.200q, want %.200q", second.content(), third.content(), want)
		}
		second.refuses(first.archive(), "not empty: items")
	})
}

func TestAnArchiveOfAnEarlierReleaseIsMigrated(t *testing.T) {
	eachKind(t, func(t *testing.T, empty func() stores) {
		old := empty().filled()
		old.Schemas = release(2) // The later release takes the backup, before it migrates.
		for _, migrated := range []bool{false, true} {
			later := empty()
			if later.Schemas = release(2); migrated {
				later.check(later.Schemas[0].Migrate(t.Context(), later.DB))
			}
			later.check(later.restore(old.archive()))
			if note := must(sqldb.One(t.Context(), later.DB, sqldb.Column[string], `SELECT note FROM items WHERE name = '007'`)); note != "of 007" || later.content() != old.content() {
				t.Errorf("the note is %q, or the content differs", note)
			}
			embedded(t).refuses(later.archive(), "at version 2, and this release knows only 1")
		}
	})
}

func TestABadArchiveLeavesNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, empty func() stores) {
		archive, target, random := embedded(t).filled().archive(), empty(), rand.New(rand.NewPCG(1, 2))
		target.refuses(nil, "not an archive")
		target.refuses(bytes.Replace(archive, []byte("backup 1"), []byte("backup 2"), 1), "format 2")
		target.refuses(append(bytes.Clone(archive), 0), "damaged")
		for _, at := range []int{20, 300, len(archive) - 1, 20 + random.IntN(len(archive)-20), 20 + random.IntN(len(archive)-20)} {
			flipped := bytes.Clone(archive)
			flipped[at] ^= 1
			target.refuses(flipped, "damaged")
			target.refuses(archive[:at], "cut short")
		}
		wrongKey := errors.New("wrong key")
		if _, err := target.Restore(t.Context(), bytes.NewReader(archive), func(context.Context, string, sqldb.DB) error { return wrongKey }); !errors.Is(err, wrongKey) {
			t.Errorf("got %v", err)
		}
		if versions := must(sqldb.Versions(t.Context(), target.DB)); len(versions) > 0 {
			t.Errorf("tables remain: %v", versions)
		}
		if _, err := target.store().Get(t.Context(), "w/empty"); !errors.Is(err, blob.ErrNotFound) {
			t.Errorf("a blob remains: %v", err)
		}
		target.check(target.restore(archive))
	})
}

func TestAFailedRestoreSparesBlobsThatWereThere(t *testing.T) {
	source, target := embedded(t).filled(), embedded(t)
	target.Blobs = source.Blobs
	archive, want := source.archive(), source.content()
	target.refuses(archive[:len(archive)-1], "cut short")
	if source.content() != want {
		t.Error("the source's blobs have changed")
	}
	source.check(source.store().Delete(t.Context(), "w/large"))
	if _, err := source.Backup(t.Context(), io.Discard, false); err == nil || !strings.Contains(err.Error(), "lacks w/large") {
		t.Errorf("a lost blob gave %v", err)
	}
	if summary := must(source.Backup(t.Context(), io.Discard, true)); summary.Blobs != 1 || summary.MissingBlobs != 1 {
		t.Errorf("got %+v", summary)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnArchiveShowsOneMoment(t *testing.T) {
	eachKind(t, func(t *testing.T, empty func() stores) {
		source, target := empty().filled(), embedded(t)
		want := source.content()
		var archive bytes.Buffer
		must(source.Backup(t.Context(), writerFunc(func(p []byte) (int, error) {
			must(source.DB.Exec(t.Context(), `DELETE FROM items`))
			return archive.Write(p)
		}), false))
		if target.check(target.restore(archive.Bytes())); target.content() != want {
			t.Error("the archive has changes that were made during the backup")
		}
	})
}
