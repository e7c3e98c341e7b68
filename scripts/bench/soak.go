package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

const (
	soakQuarters = 4
	// samplesEach is the number of samples in a quarter, of which the median counts.
	samplesEach = 15
	// flat is how much the last quarter may exceed the second. The first fills caches and pools.
	flat = 1.1
)

type gauge struct {
	name, unit string
	read       func(*deploy.Process) (float64, error)
	samples    []float64
}

func (g *gauge) quarter(i int) float64 { return median(g.samples[i*samplesEach : (i+1)*samplesEach]) }

// soak puts both deployments under a steady mix of everything at once, and watches what their processes hold.
func soak(ctx context.Context, l *lab) error {
	layouts := []layout{onSQLite, split}
	gauges, done := make([][]*gauge, len(layouts)), make([]atomic.Int64, len(layouts))
	both, ctx := errgroup.WithContext(ctx)
	for i, as := range layouts {
		gauges[i] = []*gauge{
			{name: "resident", unit: " MB", read: func(of *deploy.Process) (float64, error) { return statusMB(of, "VmRSS") }},
			{name: "live heap", unit: " MB", read: func(of *deploy.Process) (float64, error) { return liveHeapMB(ctx, of) }},
			{name: "goroutines", read: func(of *deploy.Process) (float64, error) { return goroutinesOf(ctx, of) }},
			{name: "open files", read: openFilesOf},
		}
		m, err := l.newMix(ctx, as)
		if err != nil {
			return err
		}
		defer m.stop()
		both.Go(func() error { return l.soakOn(ctx, m, gauges[i], &done[i]) })
	}
	if err := both.Wait(); err != nil {
		return err
	}
	printHeader(fmt.Sprint(l.soak, ", all processes together"), "First quarter", "Second", "Third", "Fourth", "Against the second")
	for i, as := range layouts {
		for _, g := range gauges[i] {
			name, growth := fmt.Sprintf("%s: %s", as, g.name), g.quarter(3)/g.quarter(1)
			cell := func(quarter int) string { return significant(g.quarter(quarter)) + g.unit }
			printRow(name, cell(0), cell(1), cell(2), cell(3), fmt.Sprintf("%.2f", growth))
			l.atMost("Mixed load, last quarter against the second, "+name, growth, flat, "x")
		}
	}
	fmt.Printf("\n%d and %d jobs, each with a checked result.\n", done[0].Load(), done[1].Load())
	return nil
}

func (l *lab) soakOn(ctx context.Context, m *mix, gauges []*gauge, done *atomic.Int64) error {
	group, ctx := errgroup.WithContext(ctx)
	sampled := make(chan struct{})
	for _, j := range m.jobs() {
		group.Go(func() error {
			for turn, pace := 0, time.Tick(j.every); ; turn++ {
				if err := j.do(ctx, turn); err != nil {
					return fmt.Errorf("%s, turn %d: %w", j.name, turn, err)
				}
				done.Add(1)
				select {
				case <-pace:
				case <-sampled:
					return nil
				}
			}
		})
	}
	group.Go(func() error {
		defer close(sampled)
		pace := time.Tick(l.soak / (soakQuarters * samplesEach))
		for i := range soakQuarters * samplesEach {
			select {
			case <-pace:
			case <-ctx.Done():
				return nil
			}
			for _, g := range gauges {
				sum, err := m.total(g.read)
				if err != nil {
					return err
				}
				g.samples = append(g.samples, sum)
			}
			if (i+1)%samplesEach == 0 {
				l.heapProfiles(ctx, m.platform, fmt.Sprint("soak-", (i+1)/samplesEach))
			}
		}
		return nil
	})
	return group.Wait()
}
