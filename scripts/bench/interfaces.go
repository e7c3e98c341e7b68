package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/value"
)

// leastSample is how long a quick thing is repeated for one measurement.
const leastSample = 50 * time.Millisecond

type shape struct {
	title string
	workload
	// bulky says that the work is mostly to move bytes, so that doing only that is a floor.
	bulky bool
	// before, if it has a name, is run once through each interface first.
	before workload
}

// interfaces times one caller's run of each shape through each interface, beside gRPC.
func interfaces(ctx context.Context, l *lab) error {
	model := newChatMock()
	defer model.Close()
	const agent = "agent: {model: mock/chat, memory: {name: talk, session_id: one}}"
	answer := strconv.Quote(mockAnswer)
	turn := workload{name: "turn", flow: chainOf("turn", 1, agent), input: question(200), want: answer}
	turns := loopOf("turns", 200, 1, agent, answer)
	turn.flow += "---\n" + turns.flow + "---\n" + mockConnection(model.URL)
	shapes := []shape{
		{title: "chain10", workload: chain10Workload()},
		{title: "1,000 nodes in a chain", workload: longChain(1000)},
		{title: "1,000 nodes side by side", workload: wideFan(1000)},
		{title: "1 MB of text, ten steps", workload: largeText(), bulky: true},
		{title: "1 MB of JSON, ten steps", workload: largeJSON(), bulky: true},
		{title: "A loop of 10,000 items", workload: loopOf("loop", 10_000, 1, exclaim, `"item #!"`)},
		{title: "An agent with memory, after 200 turns or more", workload: turn, before: turns},
	}
	for _, as := range []layout{onSQLite, split} {
		if err := l.interfacesOn(ctx, as, shapes); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

func (l *lab) interfacesOn(ctx context.Context, as layout, shapes []shape) error {
	flows := joinEach(len(shapes), "---\n", func(i int) string { return shapes[i].flow })
	p, err := l.deploy(ctx, as, flows)
	if err != nil {
		return err
	}
	defer p.stop()
	ways := l.ways()
	if as == onSQLite {
		embedded := []string{"HEADRACE_DATA_DIR=" + l.folder(), "HEADRACE_EGRESS_ALLOW=127.0.0.1"}
		if err := l.command(ctx, embedded, flows, "", "apply", "-"); err != nil {
			return err
		}
		ways = append(ways, way{"CLI, embedded", func(ctx context.Context, _ *platform, w workload) func() error { return l.byCommand(ctx, embedded, w) }})
	}
	header := []string{string(as), "The bytes alone"}
	for _, way := range ways {
		header = append(header, way.name)
	}
	printHeader(header...)
	for _, s := range shapes {
		if l.wants(string(as) + ": " + s.title) {
			if err := l.interfacesRow(ctx, p, s, ways); err != nil {
				return fmt.Errorf("%s: %w", s.title, err)
			}
		}
	}
	return nil
}

// interfacesRow gives gRPC's ratio to the bytes alone, and the others' to gRPC.
func (l *lab) interfacesRow(ctx context.Context, p *platform, s shape, ways []way) error {
	var runs []func() error
	for _, way := range ways {
		if s.before.name != "" {
			if err := way.prepare(ctx, p, s.before)(); err != nil {
				return err
			}
		}
		runs = append(runs, way.prepare(ctx, p, s.workload))
	}
	if s.bulky {
		runs = append(runs, l.bytesAlone(s.input))
	}
	seconds, err := l.inTurn(runs...)
	if err != nil {
		return err
	}
	cells := []string{s.title, "", duration(seconds[0])}
	if s.bulky {
		cells[1], cells[2] = duration(seconds[len(ways)]), beside(seconds[0], seconds[len(ways)])
	}
	for _, taken := range seconds[1:len(ways)] {
		cells = append(cells, beside(taken, seconds[0]))
	}
	printRow(cells...)
	return nil
}

// bytesAlone parses an input, and then encodes it and flushes it to a file, once for itself and once for each of ten steps.
func (l *lab) bytesAlone(input string) func() error {
	path := filepath.Join(l.folder(), "values")
	return func() error {
		v, err := value.Parse([]byte(input))
		if err != nil {
			return err
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		var json []byte
		for i := 0; i <= 10 && err == nil; i++ {
			json = value.AppendJSON(json[:0], v)
			_, err = file.Write(json)
		}
		return errors.Join(err, file.Sync(), file.Close())
	}
}

// inTurn returns the median seconds of each thing, after a round that warms up.
func (l *lab) inTurn(things ...func() error) ([]float64, error) {
	samples := make([][]float64, len(things))
	for range l.rounds + 1 {
		for i, thing := range things {
			count := 0
			seconds, err := stopwatch(func() (err error) {
				for began := time.Now(); err == nil && time.Since(began) < leastSample; count++ {
					err = thing()
				}
				return err
			})
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], seconds/float64(count))
		}
	}
	medians := make([]float64, len(things))
	for i := range samples {
		medians[i] = median(samples[i][1:])
	}
	return medians, nil
}

func stopwatch(work func() error) (seconds float64, err error) {
	began := time.Now()
	err = work()
	return time.Since(began).Seconds(), err
}

// duration has three digits.
func duration(seconds float64) string {
	return strings.NewReplacer("µs", " µs", "ms", " ms", "ns", " ns", "s", " s").Replace(roundTo3(time.Duration(seconds * 1e9)).String())
}

func roundTo3(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

func beside(seconds, floor float64) string {
	return fmt.Sprintf("%s, %.1fx", duration(seconds), seconds/floor)
}
