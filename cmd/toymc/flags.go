package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"toymc/models/spec"
	"toymc/sampler"
)

// count is a flag for a whole number that may be written as 1e6.
type count int64

func (n *count) String() string { return strconv.FormatInt(int64(*n), 10) }
func (n *count) Type() string   { return "N" }

func (n *count) Set(text string) error {
	value, err := spec.ParseCount("it", text)
	*n = count(value)
	return err
}

// word is a flag that takes one of some words.
type word struct {
	value   *string
	allowed []string
}

func (w word) String() string { return *w.value }
func (w word) Type() string   { return strings.Join(w.allowed, "|") }

func (w word) Set(text string) error {
	if *w.value = text; !slices.Contains(w.allowed, text) {
		return spec.Pos{}.Unknown("value", text, w.allowed)
	}
	return nil
}

type shardFlag sampler.Shard

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) String() string {
	if s.Count == 0 {
		return ""
	}
	return sampler.Shard(*s).String()
}

func (s *shardFlag) Set(text string) error {
	const most = 1_000_000
	index, total, _ := strings.Cut(text, "/")
	i, errIndex := strconv.Atoi(index)
	n, errTotal := strconv.Atoi(total)
	if errors.Join(errIndex, errTotal) != nil || i < 0 || i >= n || n > most {
		return fmt.Errorf("write I/N, with I from 0 to N-1 and N up to %d", most)
	}
	*s = shardFlag{Index: i, Count: n}
	return nil
}

// studyFlags change the study in a file.
type studyFlags struct {
	toys, seed string
	set        []string
}

func (s *studyFlags) define(flags *pflag.FlagSet, withToys bool) {
	if withToys {
		flags.StringVar(&s.toys, "toys", "", "`N` toys in each ensemble, such as 1e6, or exact")
		flags.StringVar(&s.seed, "seed", "", "the seed `N` of the random streams")
	}
	flags.StringArrayVar(&s.set, "set", nil, "change a value of the file by its `PATH=VALUE`, as in model.parameters.b=4.4; may be repeated")
}

func (s *studyFlags) overrides() []string {
	all := slices.Clone(s.set)
	if s.toys != "" {
		all = append(all, "study.toys="+s.toys)
	}
	if s.seed != "" {
		all = append(all, "study.seed="+s.seed)
	}
	return all
}

func (s *studyFlags) load(path string) (*spec.File, error) {
	return spec.Load(&spec.Files{}, path, s.overrides()...)
}

// outputFlags say how a result is computed and shown.
type outputFlags struct {
	out                   string
	workers               count
	json, noReport, quiet bool
	plots                 []string
}

func (o *outputFlags) define(flags *pflag.FlagSet, out string) {
	flags.StringVarP(&o.out, "out", "o", "", out)
	flags.Var(&o.workers, "workers", "the cores to use; by default the CPUs of the machine or of the batch job")
	flags.BoolVar(&o.json, "json", false, "print summary.json in place of the tables")
	flags.BoolVar(&o.noReport, "no-report", false, "draw no plots and no page")
	flags.BoolVar(&o.quiet, "quiet", false, "show no progress and no notes")
	definePlots(flags, &o.plots)
}

func definePlots(flags *pflag.FlagSet, formats *[]string) {
	flags.StringSliceVar(formats, "plots", nil, "also write the plots as `pdf,png`")
}

func checkPlots(formats []string) error {
	for _, format := range formats {
		if allowed := []string{"svg", "pdf", "png"}; !slices.Contains(allowed, format) {
			return spec.Pos{}.Unknown("format for --plots", format, allowed)
		}
	}
	return nil
}

// threads returns the number of workers. Slurm may show a job the whole machine; HTCondor sets GOMAXPROCS itself.
func (o *outputFlags) threads() int {
	const most = 4096
	if o.workers > 0 {
		return int(min(o.workers, most))
	}
	for _, name := range []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"} {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil && n > 0 {
			return n
		}
	}
	return runtime.GOMAXPROCS(0)
}
