package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
)

// sandbox times a trivial script through the API, and under a bare bwrap that starts for it.
func sandbox(ctx context.Context, l *lab) error {
	p, err := l.deploy(ctx, onSQLite, "{name: idle, nodes: [{name: Start, start: {}}, {name: Out, output: {}}]}")
	if err != nil {
		return err
	}
	defer p.stop()
	client := sandboxv1.NewSandboxServiceClient(rpc.WithKey(p.Conn(), p.key))
	var programs []string // bwrap, Python and Node.js
	for _, variable := range testenv.SandboxEnv() {
		_, path, _ := strings.Cut(variable, "=")
		programs = append(programs, path)
	}
	printHeader("Language", "Warm, ms", "Cold bwrap, ms", "Ratio", "Sustained, per second")
	for _, row := range [][]string{{"python", programs[1], "-c", "print(1)"}, {"javascript", programs[2], "-e", "console.log(1)"}} {
		execute := func() error {
			r, err := client.Execute(ctx, &sandboxv1.ExecuteRequest{Language: row[0], Source: row[3]})
			if err == nil && r.GetResult() != "1\n" {
				err = fmt.Errorf("wrong result: %v", r)
			}
			return err
		}
		var warm, cold []float64
		for range 21 {
			began := time.Now()
			if err := execute(); err != nil {
				return err
			}
			warm = append(warm, time.Since(began).Seconds()*1000)
			time.Sleep(200 * time.Millisecond) // The pool fills.
			began = time.Now()
			if err := exec.CommandContext(ctx, programs[0], "--unshare-all", "--ro-bind", "/", "/", row[1], row[2], row[3]).Run(); err != nil {
				return err
			}
			cold = append(cold, time.Since(began).Seconds()*1000)
		}
		var callers errgroup.Group
		var done atomic.Int64
		began := time.Now()
		for range 4 {
			callers.Go(func() (err error) {
				for ; err == nil && time.Since(began) < l.duration; done.Add(1) {
					err = execute()
				}
				return err
			})
		}
		if err := callers.Wait(); err != nil {
			return err
		}
		printRow(row[0], fmt.Sprintf("%.1f", median(warm)), fmt.Sprintf("%.1f", median(cold)), fmt.Sprintf("%.2f", median(warm)/median(cold)),
			fmt.Sprintf("%.0f", float64(done.Load())/time.Since(began).Seconds()))
		l.atMost("Sandbox: "+row[0]+" against a cold start", median(warm)/median(cold), 0.25, "x")
	}
	return nil
}
