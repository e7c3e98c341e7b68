package app

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

const (
	privateFolder = 0o700
	privateFile   = 0o600

	encryptionKeyBytes = 32
)

func dataDir(cfg *Config) (string, error) {
	if cfg.DataDir != "" {
		return cfg.DataDir, nil
	}
	base := userDataDir(cfg.Getenv)
	if !filepath.IsAbs(base) {
		return "", misconfigured("your user has no home folder; set --data-dir (HEADRACE_DATA_DIR)")
	}
	return filepath.Join(base, "headrace"), nil
}

// dataPath returns the absolute path of name in the data folder, and makes the folder if it is missing.
func dataPath(cfg *Config, name string) (string, error) {
	dir, err := dataDir(cfg)
	if err != nil {
		return "", err
	}
	dir, err = filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, privateFolder)
	}
	if err != nil {
		return "", fmt.Errorf("--data-dir: %w", err)
	}
	return filepath.Join(dir, name), nil
}

func userDataDir(getenv func(string) string) string {
	switch xdg := getenv("XDG_DATA_HOME"); {
	case filepath.IsAbs(xdg):
		return xdg
	case runtime.GOOS == "windows":
		return getenv("LocalAppData")
	case runtime.GOOS == "darwin":
		return filepath.Join(getenv("HOME"), "Library", "Application Support")
	}
	return filepath.Join(getenv("HOME"), ".local", "share")
}

// encryptionKey returns the given key, or else the data folder's, which the first caller makes.
func encryptionKey(cfg *Config) ([]byte, error) {
	if cfg.EncryptionKey != "" {
		if key := decodeKey(cfg.EncryptionKey); key != nil {
			return key, nil
		}
		return nil, misconfigured("--encryption-key must be %d bytes in hex or base64; make one with 'openssl rand -hex %[1]d'", encryptionKeyBytes)
	}
	path, err := dataPath(cfg, "encryption.key")
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = makeKeyFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the encryption key: %w", err)
	}
	if key := decodeKey(string(text)); key != nil {
		return key, nil
	}
	return nil, fmt.Errorf("%s holds no key; restore it from a backup, or give the key with --encryption-key", path)
}

func decodeKey(text string) []byte {
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if key, err := decode(strings.TrimSpace(text)); err == nil && len(key) == encryptionKeyBytes {
			return key
		}
	}
	return nil
}

// makeKeyFile returns what path holds once it exists. The file appears whole, and is on disk before anything is encrypted with it.
func makeKeyFile(path string) ([]byte, error) {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if text, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	text := newKeyText()
	return text, replaceFile(path, text)
}
