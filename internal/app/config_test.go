package app

import (
	"bytes"
	"encoding/base64"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestSetupsThatCannotWorkAreRefused(t *testing.T) {
	nobody := testenv.FreeAddr(t)
	database, nats := "postgres://"+nobody+"/x", "nats://"+nobody
	for want, change := range map[string]func(*ServerConfig){
		`did you mean "executor"?`: func(c *ServerConfig) { c.Targets = []string{"executer"} },
		"--target needs":           func(c *ServerConfig) { c.Targets = nil },
		"needs --database-url":     func(c *ServerConfig) { c.Targets = []string{"flow-registry"} },
		"needs --nats-url":         func(c *ServerConfig) { c.Targets, c.DatabaseURL = []string{"executor"}, database },
		"need --cluster-secret":    func(c *ServerConfig) { c.Targets = []string{"gateway"} },
		"the same in each":         func(c *ServerConfig) { c.InternalAddr = "127.0.0.1:0" },
		"--cluster-secret must":    func(c *ServerConfig) { c.ClusterSecret = "hunter2\n" },
		"needs --registry-addr": func(c *ServerConfig) {
			c.DatabaseURL = "postgres://127.0.0.1/none"
			c.Targets, c.ClusterSecret = []string{"model-gateway"}, "s"
		},
		"needs --model-gateway-addr": func(c *ServerConfig) {
			c.Targets, c.ClusterSecret, c.DatabaseURL, c.NATSURL = []string{"executor", "flow-registry"}, "s", database, nats
		},
		"--database-url must":   func(c *ServerConfig) { c.DatabaseURL = "mysql://u:hunter2@db/x" },
		"--nats-url must":       func(c *ServerConfig) { c.NATSURL = "nats://u:hunter2%@nats" },
		"--blob-url must":       func(c *ServerConfig) { c.BlobURL = "/blobs" },
		"--encryption-key must": func(c *ServerConfig) { c.EncryptionKey = "hunter2" },
		"--egress-allow":        func(c *ServerConfig) { c.EgressAllow = []string{"10.0.0.0/99"} },
		"CONNECTION/MODEL":      func(c *ServerConfig) { c.Model = "openai/" },
		"--lease":               func(c *ServerConfig) { c.Executor.Lease = 0 },
		"--http-addr must":      func(c *ServerConfig) { c.HTTPAddr = "8080" },
		"--data-dir":            func(c *ServerConfig) { c.DataDir = "" },
	} {
		t.Run(want, func(t *testing.T) {
			cfg := testConfig(t)
			change(&cfg)
			err := Serve(t.Context(), cfg, slog.New(slog.DiscardHandler), func(Ready) { t.Fatal("it started") })
			if fault.Reason(err) != "INVALID_CONFIG" || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEncryptionKeyIsMadeOnce(t *testing.T) {
	cfg := &Config{DataDir: filepath.Join(t.TempDir(), "new")}
	keys := make([][]byte, 8)
	var starts sync.WaitGroup
	for i := range keys {
		starts.Go(func() {
			var err error
			if keys[i], err = encryptionKey(cfg); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()

	path := filepath.Join(cfg.DataDir, "encryption.key")
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, given := range []string{string(stored), base64.StdEncoding.EncodeToString(keys[0])} {
		key, _ := encryptionKey(&Config{EncryptionKey: given})
		keys = append(keys, key)
	}
	for i, key := range keys {
		if len(key) != encryptionKeyBytes || !bytes.Equal(key, keys[0]) {
			t.Errorf("key %d is %x, and the first %x", i, key, keys[0])
		}
	}

	if err := os.Truncate(path, 10); err != nil {
		t.Fatal(err)
	}
	if _, err := encryptionKey(cfg); err == nil {
		t.Error("a damaged key file was replaced or accepted")
	}
}
