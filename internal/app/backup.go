package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"

	"github.com/headrace-dev/headrace/internal/backup"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
)

// Backup writes an archive of the deployment, which may be running. It needs no encryption key.
func Backup(ctx context.Context, cfg Config, to io.Writer, skipMissing bool) (summary backup.Summary, err error) {
	if cfg.DatabaseURL == "" {
		if path, err := existingDataPath(&cfg, "headrace.db"); err != nil {
			return summary, err
		} else if path == "" {
			return summary, misconfigured("the data folder has no database; give the server's --data-dir or --database-url")
		}
	}
	err = withStores(ctx, &cfg, func(d backup.Deployment) (err error) {
		summary, err = d.Backup(ctx, to, skipMissing)
		return err
	})
	return summary, err
}

// Restore loads an archive into an empty deployment, if the encryption key is the archive's.
func Restore(ctx context.Context, cfg Config, from io.Reader, log *slog.Logger) (summary backup.Summary, err error) {
	if cfg.EncryptionKey == "" {
		// A server would make a new key here, which is of no use to the archive.
		if path, err := KeyFile(cfg); err != nil {
			return summary, err
		} else if path == "" {
			return summary, misconfigured("an archive needs the encryption key of the deployment that it came from: set HEADRACE_ENCRYPTION_KEY, or copy encryption.key into the data folder")
		}
	}
	err = withStores(ctx, &cfg, func(d backup.Deployment) (err error) {
		summary, err = d.Restore(ctx, from, func(ctx context.Context, owner string, db sqldb.DB) error {
			switch owner {
			case registry.Schemas()[0].Owner:
				// The registry judges the key as it does at any start.
				p := &process{cfg: ServerConfig{Config: cfg}, db: db, log: log}
				if _, err := p.buildRegistry(ctx); err != nil {
					return errors.Join(fmt.Errorf("open the archive's registry: %w", err), p.close())
				}
				return p.close()
			case executor.Schemas()[0].Owner:
				return executor.Restored(ctx, db)
			}
			return nil
		})
		return err
	})
	return summary, err
}

// KeyFile returns the path of the data folder's encryption key, or "" if it has none.
func KeyFile(cfg Config) (string, error) { return existingDataPath(&cfg, "encryption.key") }

func existingDataPath(cfg *Config, name string) (string, error) {
	path, err := dataPath(cfg, name)
	if err == nil {
		_, err = os.Stat(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return path, err
}

func withStores(ctx context.Context, cfg *Config, do func(backup.Deployment) error) error {
	if err := cfg.check(); err != nil {
		return err
	}
	db, err := openDatabase(ctx, cfg)
	if err != nil {
		return err
	}
	blobs := func(ctx context.Context, db sqldb.DB) (blob.Store, error) { return openBlobs(ctx, cfg, db) }
	return errors.Join(do(backup.Deployment{DB: db, Schemas: schemas(), Blobs: blobs}), db.Close())
}
