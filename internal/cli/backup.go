package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/backup"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all stored data to an archive",
		Long: `Write the database, with its files and large values, to a new FILE, or to
standard output for -. Servers may go on running: the archive shows one moment.

Give the servers' --data-dir, or their --database-url and --blob-url. The
encryption key is not in the archive, and a restore needs it.`,
		Example: `  headrace backup monday.backup`,
	}
	skipMissing := cmd.Flags().Bool("skip-missing", false, "leave out files and large values that the blob store has lost, in place of failing")
	cmd.RunE = c.direct(func(cmd *cobra.Command, args []string) (err error) {
		var summary backup.Summary
		write := func(to io.Writer) (err error) {
			summary, err = app.Backup(cmd.Context(), c.platform, to, *skipMissing)
			return err
		}
		report := c.stdout
		switch {
		case args[0] != "-":
			err = createWhole(args[0], write)
		case c.StdoutTerminal:
			err = misuse("an archive is not for a terminal; name a file, or redirect standard output")
		default:
			report, err = c.stderr, write(c.Stdout)
		}
		if err != nil {
			return err
		}
		c.summarize(report, "Backed up", summary)
		key := "the servers' --encryption-key"
		if c.platform.DatabaseURL == "" && c.platform.EncryptionKey == "" {
			if path, _ := app.KeyFile(c.platform); path != "" {
				key = path
			}
		}
		c.stderr.printf("The archive cannot be restored without the encryption key, which is not in it. Keep %s too, in another place.\n", key)
		return nil
	})
	return cmd
}

// createWhole makes a private file that appears only when it is complete and on disk.
func createWhole(path string, write func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil {
		return misuse("%s exists already; name a new file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if folder, failed := os.Open(filepath.Dir(path)); failed == nil {
		defer folder.Close()
		_ = folder.Sync() // Not every system can flush a folder.
	}
	return err
}

func (c *cli) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Load an archive into an empty deployment",
		Long: `Load an archive from FILE, or from standard input for -, into a data folder or
database on which no server has started. It loads all or nothing, and needs the
encryption key of the deployment that the archive came from.

The stores need not be of the kinds that it came from, so this also moves the
embedded database to PostgreSQL.`,
		Example: `  headrace restore monday.backup --database-url postgres://db/headrace`,
		RunE: c.direct(func(cmd *cobra.Command, args []string) error {
			from := c.Stdin
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return misuse("%v", err)
				}
				defer file.Close()
				from = file
			}
			summary, err := app.Restore(cmd.Context(), c.platform, from, c.logger(slog.LevelWarn))
			if err != nil {
				return err
			}
			c.summarize(c.stdout, "Restored", summary)
			c.stderr.printf("Start the servers with the same encryption key. They will go on with the unfinished runs, so the old servers must have stopped.\n")
			return nil
		}),
	}
}

func (c *cli) summarize(to *output, verb string, s backup.Summary) {
	moment := s.Time.Format(time.RFC3339)
	if c.json {
		to.printf("%s\n", value.JSON(value.NewObject(5).Set("time", moment).Set("rows", value.Int(s.Rows)).Set("blobs", value.Int(s.Blobs)).
			Set("blob_bytes", value.Int(s.BlobBytes)).Set("missing_blobs", value.Int(s.MissingBlobs))))
		return
	}
	to.printf("%s the data of %s. Rows: %d, files and large values: %d (%d bytes).\n", verb, moment, s.Rows, s.Blobs, s.BlobBytes)
	if s.MissingBlobs > 0 {
		to.printf("Left out, since the blob store lacks them: %d.\n", s.MissingBlobs)
	}
}
