// Command toymc draws and refits pseudo-experiments. Run `toymc help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"toymc/models/spec"
)

// version is set by the Makefile.
var version = "devel"

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitBadInput
	exitUntrusted
)

var errUntrusted = errors.New("the result cannot be trusted, for the reason in the first warning; `toymc replay` shows a toy whose fit failed")

// A console is where a command reads its context and writes its output.
type console struct {
	ctx            context.Context
	stdout, stderr io.Writer
	// confine, if not nil, keeps the process to so many cores.
	confine func(cores int)
}

func (c *console) warn(text string) { fmt.Fprintln(c.stderr, "warning:", text) }

func main() {
	// The heap is small, so the collector would otherwise run every few megabytes.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	os.Exit(execute(&console{ctx, os.Stdout, os.Stderr, confine}, os.Args[1:]))
}

// confine makes the writers of files and the collector share the workers' cores, since a batch slot has no others.
func confine(cores int) {
	if cores < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cores)
	}
}

func execute(c *console, args []string) int {
	err := dispatch(c, args)
	var bad *spec.Error
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(c.stderr, "interrupted; finished toys are kept, and the same command goes on from there")
		return exitFailed
	}
	switch fmt.Fprintln(c.stderr, err); {
	case errors.Is(err, errUntrusted):
		return exitUntrusted
	case errors.As(err, &bad):
		return exitBadInput
	}
	return exitFailed
}

func badUsage(format string, args ...any) error { return spec.Pos{}.Errorf(format, args...) }

// A command declares its flags, and returns what to do once they are parsed.
type command struct {
	name, arguments, summary, details string
	least, most                       int // arguments; most is -1 for any number
	define                            func(c *console, flags *pflag.FlagSet) func(args []string) error
}

func commands() []command {
	return []command{runCommand, fitCommand, checkCommand, exampleCommand, generateCommand, replayCommand,
		submitCommand, statusCommand, mergeCommand, reportCommand, schemaCommand, completionCommand()}
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func dispatch(c *console, args []string) error {
	switch {
	case len(args) == 0:
		overview(c.stderr)
		return badUsage("name a command")
	case args[0] == "--version" || args[0] == "version":
		fmt.Fprintln(c.stdout, "toymc", version)
		return nil
	case slices.Contains([]string{"help", "--help", "-h"}, args[0]) && len(args) == 1:
		overview(c.stdout)
		return nil
	case args[0] == "help":
		args = []string{args[1], "--help"}
	}
	i := slices.Index(commandNames(), args[0])
	if i < 0 {
		return spec.Pos{}.Unknown("command", args[0], commandNames())
	}
	cmd, flags := commands()[i], pflag.NewFlagSet(args[0], pflag.ContinueOnError)
	flags.SortFlags, flags.Usage = false, func() {}
	run := cmd.define(c, flags)
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(c.stdout, "toymc %s %s: %s\n\n%s\n\n%s", cmd.name, cmd.arguments, cmd.summary, cmd.details, flags.FlagUsagesWrapped(100))
		return nil
	case err != nil:
		return badUsage("%w; see `toymc help %s`", err, cmd.name)
	case flags.NArg() < cmd.least || cmd.most >= 0 && flags.NArg() > cmd.most:
		return badUsage("write: toymc %s %s; see `toymc help %s`", cmd.name, cmd.arguments, cmd.name)
	}
	return run(flags.Args())
}

func overview(w io.Writer) {
	fmt.Fprint(w, `toymc draws pseudo-experiments from the model in a YAML file, refits them, and reports
pulls, coverage, limits and p-values. To start:

  toymc example poisson-coverage > study.yaml
  toymc run study.yaml

Commands:
`)
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-27s%s\n", c.name+" "+c.arguments, c.summary)
	}
	fmt.Fprint(w, `
"toymc help COMMAND" gives its flags. The exit status is 0 when done, 1 on failure, 2 for bad
usage or input, and 3 if the result cannot be trusted, as when too many fits failed.
`)
}
