// Command headrace runs, checks and serves AI agent flows.
package main

import (
	"os"

	"github.com/headrace-dev/headrace/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
