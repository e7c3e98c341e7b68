// Command test runs go test, shows the output of what fails, and lists what was skipped.
// With HEADRACE_TEST_ALL=1 a skip is a failure.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

func main() {
	command := exec.Command("go", append([]string{"test", "-json", "-timeout=15m"}, os.Args[1:]...)...)
	command.Stderr = os.Stderr
	stream, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	output, skipped, counts := map[[2]string][]string{}, map[string][]string{}, map[string]int{}
	for decoder := json.NewDecoder(stream); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			log.Fatal(err)
		}
		key := [2]string{e.Package, e.Test}
		switch lines := output[key]; {
		case e.Action == "build-output":
			fmt.Print(e.Output)
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[key] = append(lines, e.Output)
		case e.Action == "fail" && e.Test == "":
			// After a panic or a timeout, the test at fault has no end of its own.
			for unfinished, lines := range output {
				if unfinished[0] == e.Package {
					fmt.Print(strings.Join(lines, ""))
				}
			}
		case e.Action == "fail":
			fmt.Print(strings.Join(lines, ""))
		case e.Action == "pass" && e.Test == "":
			fmt.Printf("ok  %s  %.1fs\n", e.Package, e.Elapsed)
		case e.Action == "skip" && e.Test != "":
			_, reason, _ := strings.Cut(lines[max(len(lines)-2, 0)], ": ")
			skipped[strings.TrimSpace(reason)] = append(skipped[strings.TrimSpace(reason)], e.Test)
		}
		if e.Test != "" && slices.Contains([]string{"pass", "fail", "skip"}, e.Action) {
			counts[e.Action]++
			delete(output, key)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Printf("\nSkipped (%s):\n  %s\n", reason, strings.Join(skipped[reason], "\n  "))
	}
	fmt.Printf("\n%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	if command.Wait() != nil || counts["skip"] > 0 && os.Getenv("HEADRACE_TEST_ALL") == "1" {
		os.Exit(1)
	}
}
