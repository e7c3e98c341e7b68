// Package cli is the headrace command. Every command but serve is a client of
// the gRPC API, which it finds at --server or runs inside its own process.
package cli

//go:generate go test -run ^TestReferenceIsCurrent$ . -update

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/headrace-dev/headrace/internal/app"
)

// Process is what a command sees of the world.
type Process struct {
	// Args leaves out the program's name.
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// These say which of the streams are terminals.
	StdinTerminal, StdoutTerminal, StderrTerminal bool
}

// Main runs the command of this process and returns its exit code.
// The first SIGINT or SIGTERM ends the command in good order, and a second ends the process.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	// A reader that leaves early, such as head, must not kill a process that is driving a run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	app.TuneGC(os.Getenv)
	terminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	return Run(ctx, Process{
		Args: os.Args[1:], Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		StdinTerminal: terminal(os.Stdin), StdoutTerminal: terminal(os.Stdout), StderrTerminal: terminal(os.Stderr),
	})
}

// Run runs one command and returns its exit code. The end of ctx acts as Ctrl-C does.
func Run(ctx context.Context, process Process) int {
	c := newCLI(process)
	root := c.root()
	root.SetArgs(append([]string{}, process.Args...)) // Given nil, cobra would read os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !c.understood {
		err = misuse("%v\nSee '%s --help'.", err, cmd.CommandPath())
	}
	if closing := c.disconnect(); err == nil {
		err = closing
	}
	if err == nil {
		err = c.stdout.err
	}
	return c.report(ctx, err)
}

// cli is the state of one command.
type cli struct {
	Process
	settings
	stdout, stderr *output
	// understood is set once the arguments, flags and variables have been accepted.
	understood bool
	stdinTaken bool
	// lines is standard input for all that read it by the line.
	lines      *bufio.Reader
	disconnect func() error
}

func newCLI(process Process) *cli {
	return &cli{
		Process:  process,
		lines:    bufio.NewReader(process.Stdin),
		settings: settings{platform: app.DefaultConfig()},
		stdout:   &output{to: process.Stdout, tame: process.StdoutTerminal},
		// Messages end up on a terminal sooner or later, by way of a log if not directly.
		stderr:     &output{to: process.Stderr, tame: true},
		disconnect: func() error { return nil },
	}
}

func (c *cli) root() *cobra.Command {
	root := group("headrace", "Run, check and serve AI agent flows",
		c.runCommand(), c.chatCommand(), c.validateCommand(), c.importCommand(), c.applyCommand(), c.serveCommand(),
		c.initCommand(), c.testCommand(),
		c.migrateCommand(), c.backupCommand(), c.restoreCommand(), c.sessionsCommand(),
		c.runsCommand(), c.approvalsCommand(), c.triggersCommand(), c.flowsCommand(), c.filesCommand(), c.kbCommand(), c.guardrailsCommand(),
		c.modelsCommand(), c.connectionsCommand(), c.budgetsCommand(),
		c.keysCommand(), c.workspacesCommand(), c.auditCommand(), c.encryptionCommand(), c.whoamiCommand(), c.consoleCommand(), c.certsCommand(), c.doctorCommand(), c.schemaCommand(), c.versionCommand(),
	)
	root.Long = `Headrace runs AI agent flows.

Without --server, a command runs the whole platform inside itself, on the data
folder. Several such commands may run at once. Every flag has a variable:
--data-dir is HEADRACE_DATA_DIR.`
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	c.declareGlobalFlags(root.PersistentFlags())
	c.declarePlatformFlags(root.PersistentFlags())
	root.SetUsageFunc(usage)
	c.declareCompletions(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := c.settle(cmd.Flags())
		c.understood = err == nil
		return err
	}
	return root
}
