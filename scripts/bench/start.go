package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv"
)

func start(ctx context.Context, l *lab) error {
	var first, again, ready []float64
	for range 2*l.rounds + 1 {
		data := l.folder()
		for _, into := range []*[]float64{&first, &again} {
			command := exec.CommandContext(ctx, l.binary, "run", filepath.Join(testenv.Root(), "examples/hello.yaml"), "Ada")
			command.Env = []string{"HEADRACE_DATA_DIR=" + data}
			began := time.Now()
			if printed, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, printed)
			}
			*into = append(*into, time.Since(began).Seconds())
		}
		began := time.Now()
		p, err := l.deploy(ctx, onSQLite, chainOf("empty", 0, ""))
		if err != nil {
			return err
		}
		ready = append(ready, time.Since(began).Seconds())
		p.stop()
	}
	printHeader("Start", "Median")
	printRow("`headrace run`, new data folder", milliseconds(median(first)))
	printRow("`headrace run` again", milliseconds(median(again)))
	printRow("`headrace serve`, new data folder, until a flow is published", milliseconds(median(ready)))
	l.atMost("`headrace run` of a small flow", max(median(first), median(again))*1e3, 300, " ms")
	l.atMost("`headrace serve` until ready", median(ready)*1e3, 1000, " ms")
	return nil
}
