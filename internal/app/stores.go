package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/bus"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func openDatabase(ctx context.Context, cfg *Config) (sqldb.DB, error) {
	if cfg.DatabaseURL != "" {
		db, err := sqldb.OpenPostgres(ctx, cfg.DatabaseURL)
		if err != nil {
			return nil, fmt.Errorf("--database-url: %w", err)
		}
		return db, nil
	}
	path, err := dataPath(cfg, "headrace.db")
	if err != nil {
		return nil, err
	}
	// SQLite would make a file that all may read. Its journal takes the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, privateFile)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	return sqldb.OpenSQLite(ctx, path)
}

// openBlobs keeps blobs where all who share the database can reach them.
func openBlobs(ctx context.Context, cfg *Config, db sqldb.DB) (blob.Store, error) {
	switch {
	case cfg.BlobURL != "":
		store, err := blob.NewS3(ctx, cfg.BlobURL)
		if err != nil {
			return nil, fmt.Errorf("--blob-url: %w", err)
		}
		return store, nil
	case cfg.DatabaseURL != "":
		return blob.NewSQL(ctx, db)
	}
	dir, err := dataPath(cfg, "blobs")
	if err != nil {
		return nil, err
	}
	return blob.NewDisk(dir)
}

func openBus(cfg *Config, log *slog.Logger) (*bus.Bus, error) {
	if cfg.NATSURL == "" {
		return embedBus(cfg)
	}
	options, err := natsOptions(cfg)
	if err != nil {
		return nil, err
	}
	connected, err := bus.Connect(cfg.NATSURL, append(options, reportRefusals(log))...)
	if err != nil {
		return nil, fmt.Errorf("--nats-url: %w", err)
	}
	return connected, nil
}

// embedBus starts NATS in the process. JetStream needs a folder only while it starts, since its streams
// are in memory, so the folder goes at once and a kill leaves nothing behind.
func embedBus(cfg *Config) (*bus.Bus, error) {
	const prefix = ".headrace-nats-"
	dir, err := dataPath(cfg, "")
	if err != nil {
		return nil, err
	}
	// A process that was killed within that moment did leave its folder.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) && time.Since(info.ModTime()) > time.Minute {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // The next start tries again.
		}
	}
	scratch, err := os.MkdirTemp(dir, prefix)
	if err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	defer os.RemoveAll(scratch)
	return bus.Embed(scratch)
}
