package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"toymc/engine/cluster"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/internal/shell"
	"toymc/sinks/folder"
	"toymc/sinks/report"
)

var mergeCommand = command{name: "merge", arguments: "DIR...", least: 1, most: -1, summary: "join shards into the result of a single run",
	details: `The shards may share one folder or have one each. A toy that was computed twice counts once. If
toys are missing, it lists the commands that supply them. If the study asks for a further round to
reach its precision, merge computes that itself.

  toymc merge shared/run
  toymc merge shard-* -o runs/all`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var o outputFlags
		o.define(flags, "the folder `DIR` for the result; by default the first")
		partial := flags.Bool("partial", false, "give a result from the toys that are there, marked as partial")
		return func(args []string) error {
			f, err := folder.Gather(cmp.Or(o.out, args[0]), args, c.warn)
			if err != nil {
				return err
			}
			file, err := f.Study()
			if err != nil {
				return err
			}
			runner := &toys.Runner{Mode: toys.Merge}
			if *partial {
				runner.Mode = toys.Partial
			}
			var missing *toys.MissingError
			if err = c.run(file, f, runner, &o); errors.As(err, &missing) {
				return fmt.Errorf("%w\n%s", err, remedy(f, missing))
			}
			return err
		}
	}}

func remedy(f *folder.Folder, missing *toys.MissingError) string {
	const most = 8
	lines := []string{"Complete the run here with:", "  toymc run " + shell.Quote(f.Dir)}
	if count := f.Record.Shards; count > 0 {
		shards := missing.Plan.Shards(count, missing.Pieces)
		lines = append(lines, fmt.Sprintf("or run the shards %s of %d, and merge again:", cluster.Ranges(shards), count))
		for _, i := range shards[:min(len(shards), most)] {
			lines = append(lines, fmt.Sprintf("  toymc run %s --shard %d/%d", shell.Quote(f.Dir), i, count))
		}
	}
	return strings.Join(append(lines, "`toymc merge --partial` gives a result from the toys that are there."), "\n")
}

var statusCommand = command{name: "status", arguments: "DIR", least: 1, most: 1, summary: "show how far a run is",
	details: `It judges by the toys that are stored, and by what running shards last reported. A shard that has
been silent for a minute counts as failed, unless the scheduler that it was submitted to still holds it.`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		asJSON := flags.Bool("json", false, "print JSON")
		return func(args []string) error {
			f, err := folder.Open(args[0])
			if err != nil {
				return err
			}
			f.Warn = c.warn
			s, err := f.Status()
			if err != nil {
				return err
			}
			queued, err := c.queued(f, 0)
			if err != nil {
				c.warn(err.Error())
			}
			for _, q := range queued {
				if q.batch.Round == s.Round && q.batch.Of == f.Record.Shards {
					s.Queue(q.Shards)
				}
			}
			if *asJSON {
				return c.printJSON(s)
			}
			c.printStatus(f, s)
			return nil
		}
	}}

func (c *console) printStatus(f *folder.Folder, s *folder.Status) {
	fmt.Fprintf(c.stdout, "%d of %d toys stored in round %d; %d failed fits\n", s.Stored, s.Toys, s.Round, s.Failures)
	for i, shards := range [][]int{s.Done, s.Running, s.Queued, s.Failed, s.Missing} {
		fmt.Fprintln(c.stdout, strings.TrimSpace(fmt.Sprintf("%-8s%6d shards  %s", []string{"done", "running", "queued", "failed", "missing"}[i], len(shards), cluster.Ranges(shards))))
	}
	for _, i := range s.Failed[:min(len(s.Failed), 5)] {
		fmt.Fprintf(c.stdout, "shard %d: %s\n", i, s.Errors[i])
	}
	switch {
	case s.Merged:
		fmt.Fprintln(c.stdout, "the result is in", f.Path("summary.json"))
	case s.Stored == s.Toys:
		fmt.Fprintln(c.stdout, "all toys are there; run: toymc merge", shell.Quote(f.Dir))
	case s.SecondsLeft > 0:
		fmt.Fprintf(c.stdout, "about %s left at the present pace\n", roughly(time.Duration(s.SecondsLeft*float64(time.Second))))
	}
}

func roughly(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "days"}, {time.Hour, "hours"}, {time.Minute, "minutes"}} {
		if d >= 2*unit.size {
			return result.Number(float64((d+unit.size/2)/unit.size)) + " " + unit.name
		}
	}
	return strconv.FormatFloat(max(d.Seconds(), 0.1), 'f', 1, 64) + " s"
}

var reportCommand = command{name: "report", arguments: "DIR", least: 1, most: 1, summary: "draw the plots and the page again, without new toys",
	details: `It writes report.html, plots/ and tables/ (CSV and LaTeX) from the stored result.

  toymc report runs/study --plots pdf,png`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var formats []string
		definePlots(flags, &formats)
		return func(args []string) error {
			f, err := folder.Open(args[0])
			if err := errors.Join(err, checkPlots(formats)); err != nil {
				return err
			}
			page, err := f.Page()
			if err != nil {
				return err
			}
			if err := report.Write(f.Dir, page, formats); err != nil {
				return err
			}
			fmt.Fprintln(c.stdout, f.Path("report.html"))
			return nil
		}
	}}
