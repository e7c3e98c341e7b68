package query

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheShelfIsBoundedInSizeAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shelf Shelf
		loaded := ""
		get := func(keys string) {
			for _, key := range keys {
				db, err := shelf.Get(t.Context(), string(key), func() (*Database, error) {
					loaded += string(key)
					return &Database{Dialect: string(key), bytes: shelfBytes / 2}, nil
				})
				if err != nil || db.Dialect != string(key) {
					t.Fatalf("%c gave %v, %v", key, db, err)
				}
			}
		}
		get("abacab")
		time.Sleep(shelfLife - time.Second)
		get("a")
		time.Sleep(2 * time.Second)
		if get("ab"); loaded != "abcbb" {
			t.Errorf("loaded %s", loaded)
		}
	})
}
