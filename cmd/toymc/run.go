package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/internal/shell"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/folder"
	"toymc/sinks/report"
	"toymc/sinks/text"
)

var runCommand = command{name: "run", arguments: "STUDY.yaml", least: 1, most: 1, summary: "run a study, print its result and write its run folder",
	details: `Run again, it resumes; with more --toys it computes only the new ones. A run folder in place of
the file goes on with the study that the folder holds. The result does not depend on --workers or
on how the work is cut into shards.

  toymc run study.yaml --toys 1e6 --set model.parameters.b=4.4
  toymc run study.yaml --shard 3/8 -o shared/run && toymc merge shared/run`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var s studyFlags
		var o outputFlags
		var shard shardFlag
		rows := "parquet"
		s.define(flags, true)
		o.define(flags, "the run folder `DIR`; by default runs/STUDY")
		flags.Var(&shard, "shard", "do only share I of N, counted from 0, and leave the result to merge")
		flags.Var(word{&rows, []string{"parquet", "arrow"}}, "format", "the format of the toys' rows")
		return func(args []string) error {
			file, f, err := openRun(args[0], &s, o.out, rows)
			if err != nil {
				return err
			}
			if shard.Count > 0 {
				f.SetShards(shard.Count)
			}
			return c.run(file, f, &toys.Runner{Shard: sampler.Shard(shard)}, &o)
		}
	}}

// openRun returns the study in a file or a run folder, and the folder that its toys go to.
func openRun(path string, s *studyFlags, out, rows string) (*spec.File, *folder.Folder, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		f, err := folder.Open(path)
		if err != nil {
			return nil, nil, err
		}
		file, err := f.Study(s.overrides()...)
		f.Dir = cmp.Or(out, f.Dir)
		return file, f, err
	}
	file, err := s.load(path)
	if err != nil {
		return nil, nil, err
	}
	name := filepath.Join("runs", strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return file, folder.New(cmp.Or(out, name), file, folder.Options{Overrides: s.overrides(), Rows: rows, Program: version, Spare: out == ""}), nil
}

var fitCommand = command{name: "fit", arguments: "MODEL", least: 1, most: 1, summary: "fit the observed data of a study file, a workspace or a datacard",
	details: `It prints each parameter with its Hessian error and its profile interval. With --out it also
writes a run folder with plots.

  toymc fit workspace.json
  toymc fit card.txt --set model.mass=125 -o runs/card`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var s studyFlags
		var o outputFlags
		s.define(flags, false)
		o.define(flags, "also write the run folder `DIR`")
		return func(args []string) error {
			file, f, err := openRun(args[0], &s, o.out, "parquet")
			if err == nil && (file.Study == nil || file.Study.Kind != "fit") {
				s.set = append(s.set, "study={kind: fit}")
				file, f, err = openRun(args[0], &s, o.out, "parquet")
			}
			if err != nil {
				return err
			}
			if o.out == "" {
				f = nil
			}
			return c.run(file, f, &toys.Runner{}, &o)
		}
	}}

// run does a study and shows its result. The folder may be nil.
func (c *console) run(file *spec.File, f *folder.Folder, runner *toys.Runner, o *outputFlags) error {
	if err := checkPlots(o.plots); err != nil {
		return err
	}
	meter := newMeter(c, f, runner.Shard, o.quiet)
	if runner.Workers, runner.Progress, runner.Warn = o.threads(), meter, c.warn; f != nil {
		runner.Store, f.Warn = f, c.warn
	}
	if c.confine != nil {
		c.confine(runner.Workers)
	}
	outcome, err := study.Run(c.ctx, file, runner)
	if err == nil && f != nil {
		err = f.Claim()
	}
	if errors.Is(err, toys.ErrPending) {
		err = nil
	}
	if meter.end(err); err != nil {
		return err
	}
	if runner.Shard.Count > 0 {
		c.note(o, "shard %s is done; when all are, run: toymc merge %s", runner.Shard, shell.Quote(f.Dir))
		return nil
	}
	return c.show(outcome, f, runner, o)
}

func (c *console) note(o *outputFlags, format string, args ...any) {
	if !o.quiet {
		fmt.Fprintf(c.stderr, format+"\n", args...)
	}
}

func (c *console) show(outcome *study.Outcome, f *folder.Folder, runner *toys.Runner, o *outputFlags) error {
	summary, err := outcome.Summary.JSON()
	if err != nil {
		return err
	}
	if outcome.Page.Version = version; f != nil {
		if err = f.Finish(summary, outcome.Page); err == nil && runner.Lacking == 0 {
			err = f.Prune(runner.Used)
		}
	}
	// The result is shown even if the folder could not take it.
	if o.json {
		_, _ = c.stdout.Write(summary)
	} else {
		err = errors.Join(err, text.Print(c.stdout, outcome.Page))
	}
	for _, warning := range outcome.Page.Warnings {
		c.warn(warning)
	}
	switch {
	case err != nil || f == nil:
	case o.noReport:
		c.note(o, "wrote %s", f.Path("summary.json"))
	default:
		if err = report.Write(f.Dir, outcome.Page, o.plots); err == nil {
			c.note(o, "wrote %s and %s", f.Path("summary.json"), f.Path("report.html"))
		}
	}
	if err == nil && len(outcome.Untrusted) > 0 {
		return errUntrusted
	}
	return err
}
