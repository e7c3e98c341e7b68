// Command bench measures Headrace beside its peers, with default settings, and prints the tables of docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

type section struct {
	name string
	run  func(context.Context, *lab) error
}

func sections() []section {
	return []section{
		{"chain10", chain10},
		{"calls10", calls10},
		{"agent3", agent3},
		{"tasks", tasks},
		{"gateway", modelGateway},
		{"search", search},
		{"guardrail", guardrail},
		{"sandbox", sandbox},
		{"streams", streams},
		{"waiting", waiting},
		{"tenants", tenants},
		{"overload", overload},
		{"interfaces", interfaces},
		{"features", features},
		{"growth", growth},
		{"documents", documents},
		{"stored", storedRuns},
		{"refusals", refusals},
		{"backup", backups},
		{"start", start},
		{"telemetry", telemetryCost},
		{"soak", soak},
	}
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	l := &lab{}
	only := flag.String("only", "", "the sections to run, separated by commas; all if empty")
	flag.StringVar(&l.rows, "rows", "", "measure only the rows whose names hold one of these texts, separated by |")
	flag.DurationVar(&l.duration, "duration", 2*time.Second, "the length of one measurement")
	flag.IntVar(&l.rounds, "rounds", 3, "how often each measurement is made, in turn with the others; the median counts")
	flag.DurationVar(&l.soak, "soak", 20*time.Minute, "the length of the mixed load")
	flag.StringVar(&l.profiles, "profiles", "", "a folder for CPU profiles of the throughput measurements")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	defer l.close()
	if err := l.open(ctx); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var failures []error
	for _, s := range sections() {
		if ctx.Err() == nil && (*only == "" || slices.Contains(strings.Split(*only, ","), s.name)) {
			fmt.Printf("\n## %s\n\n", s.name)
			if err := s.run(ctx, l); err != nil {
				fmt.Println("\nFailed:", err)
				failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			}
		}
	}
	l.printTargets()
	return errors.Join(failures...)
}

func printHeader(names ...string) {
	printRow(names...)
	fmt.Println(strings.Repeat("|---", len(names)) + "|")
}

func printRow(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
