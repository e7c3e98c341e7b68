package app

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gofrs/flock"
)

// previousSuffix names the file beside the key's that holds the earlier keys, one to a line.
const previousSuffix = ".previous"

// keyFile is the encryption keys in the data folder.
type keyFile struct{ cfg *Config }

// Keys reads the key before the earlier ones, which Renew writes in the other order, so that none is missed.
func (f keyFile) Keys() ([][]byte, error) {
	key, err := encryptionKey(f.cfg)
	if err != nil {
		return nil, err
	}
	path, err := dataPath(f.cfg, "encryption.key"+previousSuffix)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	previous, ok := decodeKeys(string(text))
	if !ok {
		return nil, fmt.Errorf("%s holds a line that is no key; restore it from a backup", path)
	}
	return append([][]byte{key}, previous...), nil
}

// Renew puts the key among the earlier ones, and only then replaces it. A crash at any point loses no key.
func (f keyFile) Renew() error {
	// Making a first key takes the lock too, so it comes before.
	if _, err := encryptionKey(f.cfg); err != nil {
		return err
	}
	path, err := dataPath(f.cfg, "encryption.key")
	if err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := f.Keys()
	if err != nil {
		return err
	}
	var lines []string
	for _, key := range keys {
		lines = append(lines, hex.EncodeToString(key)+"\n")
	}
	if err := replaceFile(path+previousSuffix, []byte(strings.Join(slices.Compact(lines), ""))); err != nil {
		return err
	}
	return replaceFile(path, newKeyText())
}

// decodeKeys reads keys with commas or white space between.
func decodeKeys(text string) (keys [][]byte, ok bool) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\uFEFF' || unicode.IsSpace(r) }) {
		key := decodeKey(word)
		if key == nil {
			return nil, false
		}
		keys = append(keys, key)
	}
	return keys, true
}

func newKeyText() []byte {
	key := make([]byte, encryptionKeyBytes)
	_, _ = rand.Read(key) // It never fails.
	return append(hex.AppendEncode(nil, key), '\n')
}

// replaceFile makes text appear whole at path, and returns when it is on disk. The caller holds the key file's lock.
func replaceFile(path string, text []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, privateFile)
	if err != nil {
		return err
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		defer dir.Close()
		_ = dir.Sync() // Not every system can flush a folder.
	}
	return nil
}
