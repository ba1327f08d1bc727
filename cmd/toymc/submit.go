package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"toymc/engine/cluster"
	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/internal/shell"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/folder"
)

var submitCommand = command{name: "submit", arguments: "STUDY.yaml", least: 1, most: 1, summary: "send a study's shards and their merge to Slurm or HTCondor",
	details: `Submitted again, it sends only the shards that lack toys and are not in the queue; a run folder may
stand in place of the file. Slurm's nodes must see the run folder; HTCondor's need not.

  toymc submit study.yaml --to slurm --job-time 30m --partition short --option=--qos=low
  toymc submit study.yaml --to condor --shards 200 --option '+JobFlavour = "workday"'`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var changes studyFlags
		s := &submission{console: c}
		rows := "parquet"
		s.define(flags)
		changes.define(flags, true)
		flags.Var(word{&rows, []string{"parquet", "arrow"}}, "format", "the format of the toys' rows")
		return func(args []string) (err error) {
			if flags.Changed("shards") && s.Shards == 0 || flags.Changed("job-time") && s.JobTime == 0 {
				return badUsage("--shards and --job-time must be above zero")
			}
			if s.file, s.folder, err = openRun(args[0], &changes, s.output.out, rows); err != nil {
				return err
			}
			return s.submit()
		}
	}}

// A submission is one call of `toymc submit`.
type submission struct {
	*console
	cluster.Options
	output outputFlags
	dry    bool
	after  int // the batch whose merge job this is; 0 for a user's call

	file     *spec.File
	folder   *folder.Folder
	runner   *toys.Runner
	previous *cluster.Batch // the batch `after`, or else the latest; nil if there is none
}

func (s *submission) define(flags *pflag.FlagSet) {
	flags.Var(word{&s.To, cluster.Schedulers}, "to", "the scheduler")
	flags.StringVarP(&s.output.out, "out", "o", "", "the run folder `DIR`; by default runs/STUDY")
	flags.IntVar(&s.Shards, "shards", 0, "cut the work into `N` jobs; with --job-time, at most N")
	flags.DurationVar(&s.JobTime, "job-time", 0, "cut it into jobs of about this `TIME`, by a pilot measured here; by default 1h")
	flags.IntVar(&s.CPUs, "cpus", 1, "`N` CPUs for each job")
	flags.IntVar(&s.Retries, "retries", 3, "start a failed job again up to `N` times")
	flags.StringVar(&s.Memory, "memory", "", "the memory of each job, a `SIZE` such as 4G")
	flags.StringVar(&s.Account, "account", "", "the `NAME` of Slurm's account or HTCondor's accounting group")
	flags.StringVar(&s.Partition, "partition", "", "the `NAME` of Slurm's partition")
	flags.DurationVar(&s.Limit, "time", 0, "Slurm's `TIME` limit; by default twice the expected time and 10m")
	flags.StringArrayVar(&s.Extra, "option", nil, "pass `TEXT` on as an argument of sbatch or a line of the submit file; may be repeated")
	flags.BoolVar(&s.dry, "dry-run", false, "show the job files and the commands, and write and send nothing")
	flags.BoolVar(&s.NoReport, "no-report", false, "draw no plots and no page")
	flags.BoolVar(&s.output.quiet, "quiet", false, "show no notes")
	definePlots(flags, &s.Plots)
	flags.IntVar(&s.after, "after", 0, "act as the merge job of submission `N`; the job files use it")
}

func (s *submission) submit() error {
	// Nothing is written until it is clear what is to be sent.
	s.folder.Dry, s.folder.Warn = true, s.warn
	if err := s.settle(); err != nil {
		return err
	}
	s.runner = &toys.Runner{Mode: toys.Prepare, Store: s.folder, Workers: s.output.threads()}
	outcome, err := study.Run(s.ctx, s.file, s.runner)
	switch {
	case errors.Is(err, toys.ErrPending):
		return s.pending()
	case err != nil:
		return err
	case s.after == 0:
		s.note(&s.output, "no toys are missing, so no jobs are sent")
	}
	if s.folder.Dry = s.dry; s.dry {
		return nil
	}
	return s.show(outcome, s.folder, s.runner, &s.output)
}

// settle checks the options. A merge job takes those of its batch.
func (s *submission) settle() error {
	if s.after > 0 {
		if err := s.recall(); err != nil {
			return err
		}
		if s.previous == nil {
			return badUsage("%s has no submission %d", s.folder.Dir, s.after)
		}
		s.Options, s.output.workers = s.previous.Options, count(s.previous.CPUs)
	}
	s.output.noReport, s.output.plots = s.NoReport, s.Plots
	if err := errors.Join(s.Check(), s.CheckFolder(s.folder.Dir)); err != nil {
		return badUsage("%w", err)
	}
	return checkPlots(s.Plots)
}

func (s *submission) recall() error {
	batches, err := cluster.Batches(s.folder.Dir)
	for _, b := range batches {
		if s.after == 0 || b.Number == s.after {
			s.previous = b
		}
	}
	return err
}

// pending deals with a round that lacks toys.
func (s *submission) pending() error {
	if err := errors.Join(s.recall(), s.folder.Repeatable()); err != nil {
		return err
	}
	parts, err := s.folder.Sound(s.runner.Used)
	if err != nil {
		return err
	}
	queued, err := s.queued(s.folder, s.after)
	if err != nil && s.after == 0 { // a merge job may be on a node that cannot ask
		return err
	}
	missing := toys.Missing(parts, s.runner.Plan.Share(sampler.Shard{}))
	b, err := s.batch(missing)
	if err != nil {
		return err
	}
	if b.Cargo = s.cargo(b, parts); s.after > 0 {
		return s.follow(b, missing, queued)
	}
	merging, err := leaveOut(b, queued)
	if err != nil {
		return err
	}
	if merging && len(b.Indices) == 0 {
		s.note(&s.output, "all that is missing is in the queue already; see: toymc status %s", shell.Quote(s.folder.Dir))
		return nil
	}
	return s.send(b)
}

// batch returns the jobs that supply the missing toys.
func (s *submission) batch(missing []toys.Piece) (*cluster.Batch, error) {
	work, err := s.runner.Time(s.ctx)
	if err != nil {
		return nil, err
	}
	plan, b := s.runner.Plan, cluster.New(s.folder.Dir, s.Options)
	b.Round, b.Toys = plan.Round, toys.Part{Pieces: plan.Share(sampler.Shard{})}.Size()
	b.Of = s.Count(b.Toys, work)
	// The same work keeps its cut, though the pilot never measures quite the same twice.
	last, unsaid := s.previous, s.Shards == 0 && s.JobTime == 0
	if last != nil && sameWork(last, b) && (unsaid || last.Shards == s.Shards && last.JobTime == s.JobTime) {
		b.Of, b.Shards, b.JobTime = last.Of, last.Shards, last.JobTime
	} else if last == nil && unsaid {
		b.Of = cmp.Or(s.folder.Record.Shards, b.Of)
	}
	b.Indices, b.Each = plan.Shards(b.Of, missing), work/time.Duration(b.Of)/time.Duration(s.CPUs)
	b.Program, err = os.Executable()
	return b, err
}

func sameWork(a, b *cluster.Batch) bool { return a.Round == b.Round && a.Toys == b.Toys }

// cargo lists the parts that spare each shard work: those of its own share, and the earlier rounds from which the plan follows.
func (s *submission) cargo(b *cluster.Batch, parts []toys.Part) cluster.Cargo {
	cargo := cluster.Cargo{Own: map[int][]string{}}
	if b.To != "condor" {
		return cargo
	}
	for i, shards := range cluster.Holders(s.runner.Plan, b.Of, parts) {
		files := s.folder.PartFiles(parts[i].Name)
		if len(shards) == 0 {
			cargo.Earlier = append(cargo.Earlier, files...)
		}
		for _, shard := range shards {
			cargo.Own[shard] = append(cargo.Own[shard], files...)
		}
	}
	return cargo
}

// A queue is a batch whose jobs have not all ended.
type queue struct {
	batch *cluster.Batch
	cluster.Queue
}

// queued returns the batches of a folder that a scheduler still holds, except one.
func (c *console) queued(f *folder.Folder, except int) (all []queue, err error) {
	batches, err := cluster.Batches(f.Dir)
	for _, b := range batches {
		if b.Number == except {
			continue
		}
		q, err := b.Queue(c.ctx)
		if err != nil {
			return nil, err
		}
		if !q.Empty() {
			all = append(all, queue{b, q})
		}
	}
	return all, err
}

// leaveOut takes the queued shards out of a batch, and reports whether a merge will follow them.
func leaveOut(b *cluster.Batch, queued []queue) (merging bool, err error) {
	for _, q := range queued {
		switch old := q.batch; {
		case old.Round < b.Round && len(q.Shards) == 0: // its merge job is about to send this round
			if !slices.ContainsFunc(queued, func(later queue) bool { return later.batch.Round == b.Round }) {
				b.Indices, merging = nil, true
			}
			continue
		case !sameWork(old, b) || old.Of != b.Of || old.To != b.To:
			return false, badUsage("%s still holds jobs for %d toys of round %d in %d shards; wait for them, or remove them with: %s", old.To, old.Toys, old.Round, old.Of, old.Cancel())
		}
		b.Indices = slices.DeleteFunc(b.Indices, func(i int) bool { _, found := slices.BinarySearch(q.Shards, i); return found })
		b.After, merging = append(b.After, q.IDs...), merging || q.Merge
	}
	return merging, nil
}

// follow is the merge job of a study that still lacks toys.
func (s *submission) follow(b *cluster.Batch, missing []toys.Piece, queued []queue) error {
	switch brief := b.Each*time.Duration(b.Of) < min(cmp.Or(s.JobTime, time.Hour), time.Minute); {
	case slices.ContainsFunc(queued, func(q queue) bool { return q.Merge && len(q.Shards) > 0 }):
		s.note(&s.output, "other shards are still in the queue, and their merge follows them")
		return nil
	case len(missing) > 0 && b.Round <= s.previous.Round:
		// Sending them again could go on for ever, and so could retrying this job.
		s.folder.Dir, _ = filepath.Abs(s.folder.Dir)
		return badUsage("the shards %s of %d lack toys after all retries; see %s, and send them again by repeating `toymc submit`",
			cluster.Ranges(b.Indices), b.Of, s.folder.Path(s.previous.Home(), "logs"))
	case len(missing) > 0 && !brief:
		err := s.send(b)
		if err == nil || len(b.Jobs) > 0 {
			return err
		}
		s.warn(fmt.Sprintf("round %d is computed here, as it could not be sent: %v", b.Round, err))
	}
	s.folder.Dry = false
	return s.run(s.file, s.folder, &toys.Runner{Mode: toys.Merge}, &s.output)
}

func (s *submission) send(b *cluster.Batch) error {
	what := fmt.Sprintf("%d of %d shards, of about %s each, and a merge", len(b.Indices), b.Of, roughly(b.Each))
	s.folder.Dry = s.dry
	s.folder.SetShards(b.Of)
	if err := s.folder.Plan(s.runner.Plan); err != nil {
		return err
	}
	if b.Cargo.Inputs = s.folder.InputFiles(); s.dry {
		s.note(&s.output, "would send %s", what)
		return b.Show(s.ctx, s.stdout)
	}
	if err := b.Send(s.ctx); err != nil && len(b.Jobs) > 0 {
		return fmt.Errorf("%w\nsome jobs were accepted; the same command sends the rest", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(s.stdout, "sent %s to %s as %s\n", what, b.To, b.Name)
	s.note(&s.output, "follow them with: toymc status %s\nremove them with: %s", shell.Quote(s.folder.Dir), b.Cancel())
	return nil
}
