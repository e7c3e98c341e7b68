package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// The runs that are backed up are realRuns, doubled in SQL that many times.
const realRuns, doublings = 800, 8

// backups moves runs from SQLite to PostgreSQL and back, and then lets retention delete them from each.
func backups(ctx context.Context, l *lab) error {
	database, err := l.postgres.CreateDatabase(ctx)
	if err != nil {
		return err
	}
	key, first := "HEADRACE_ENCRYPTION_KEY="+strings.Repeat("ab", 32), l.folder()
	source := []string{key, "HEADRACE_DATA_DIR=" + first}
	postgres, sqlite := []string{key, "HEADRACE_DATABASE_URL=" + database}, []string{key, "HEADRACE_DATA_DIR=" + l.folder()}
	if err := l.storeRuns(ctx, source, filepath.Join(first, "headrace.db")); err != nil {
		return err
	}
	there, back := filepath.Join(first, "there"), filepath.Join(first, "back")
	printHeader(fmt.Sprint(realRuns<<doublings, " runs of ten steps"), "Time", "CPU of Headrace", "Peak resident", "Archive")
	for _, step := range []struct {
		name, command, file string
		env                 []string
	}{
		{"Backup of SQLite", "backup", there, source}, {"Restore to PostgreSQL", "restore", there, postgres},
		{"Backup of PostgreSQL", "backup", back, postgres}, {"Restore to SQLite", "restore", back, sqlite},
	} {
		cmd := exec.CommandContext(ctx, l.binary, step.command, step.file)
		cmd.Env = step.env
		began := time.Now()
		peak, err := peakMB(cmd)
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		archive, err := os.Stat(step.file)
		if err != nil {
			return err
		}
		printRow(step.name, fmt.Sprintf("%.1f s", time.Since(began).Seconds()), fmt.Sprintf("%.1f s", (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()),
			fmt.Sprintf("%.0f MB", peak), fmt.Sprintf("%.0f MB", float64(archive.Size())/1e6))
	}
	size, err := databaseSize(ctx, database)
	if err != nil {
		return err
	}
	if err := l.expire(ctx, "Retention on PostgreSQL", postgres); err != nil {
		return err
	}
	defer fmt.Printf("\nIn PostgreSQL each run took %d bytes, indexes included.\n", size/(realRuns<<doublings))
	return l.expire(ctx, "Retention on SQLite", sqlite)
}

func databaseSize(ctx context.Context, url string) (int64, error) {
	db, err := sqldb.OpenPostgres(ctx, url)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return sqldb.One(ctx, db, sqldb.Column[int64], `SELECT pg_database_size(current_database())`)
}

// peakMB runs a command and samples its memory, on Linux.
func peakMB(cmd *exec.Cmd) (peak float64, err error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				return 0, fmt.Errorf("%w: %s", err, stderr.String())
			}
			return peak, nil
		case <-time.After(50 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // It may have just ended.
			kibibytes, _ := figure(string(status), "VmHWM:")
			peak = max(peak, kibibytes*1024/1e6)
		}
	}
}

func (l *lab) storeRuns(ctx context.Context, env []string, file string) error {
	d, err := deploy.Start(ctx, deploy.Config{Binary: l.binary, Dir: l.folder(), Env: env})
	if err != nil {
		return err
	}
	runs, flow := d.Replicas[0].Client(d.AdminKey).Runs, &flowv1.Source{Text: chainOf("chain", 10, `transform: {template: "{{ current_output }}#"}`)}
	err = times(realRuns, func() error {
		_, err := runs.StartRun(ctx, &executorv1.StartRunRequest{Source: flow, InputJson: `"` + strings.Repeat("x", 100) + `"`, Wait: true})
		return err
	})
	if d.Stop(); err != nil {
		return err
	}
	db, err := sqldb.OpenSQLite(ctx, file)
	if err != nil {
		return err
	}
	defer db.Close()
	for i := 0; i < doublings && err == nil; i++ {
		for table, id := range map[string]string{"runs": "id", "journal": "run_id"} {
			if err == nil {
				_, err = db.Exec(ctx, fmt.Sprintf(`CREATE TABLE copied AS SELECT * FROM %[1]s;
					UPDATE copied SET %[2]s = substr(%[2]s, 1, %[3]d) || '_' || substr(%[2]s, %[3]d + 2);
					INSERT INTO %[1]s SELECT * FROM copied; DROP TABLE copied`, table, id, 18+i))
			}
		}
	}
	return err
}

func (l *lab) expire(ctx context.Context, name string, env []string) error {
	d, err := deploy.Start(ctx, deploy.Config{Binary: l.binary, Dir: l.folder(), Env: slices.Concat(env, []string{"HEADRACE_RETENTION=1s"})})
	if err != nil {
		return err
	}
	defer d.Stop()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		page, err := d.Replicas[0].Client(d.AdminKey).Runs.ListRuns(ctx, &executorv1.ListRunsRequest{PageSize: 1})
		if err != nil {
			return err
		}
		if len(page.GetRuns()) == 0 {
			printRow(name, fmt.Sprintf("%.1f s", time.Since(began).Seconds()), "", "", "")
			return nil
		}
	}
}
