package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"toymc/engine/result"
	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/columnar"
	"toymc/sinks/pseudodata"
)

var generateCommand = command{name: "generate", arguments: "STUDY.yaml", least: 1, most: 1, summary: "write the pseudo-data themselves, for fitting elsewhere",
	details: `They are the toys that run would fit. toys.parquet has a row for each toy, with its measurements and
the values that it was drawn at. Each channel has a file with a row for each event or bin.

  toymc generate study.yaml --toys 100 --format csv -o pseudo`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var s studyFlags
		format := "parquet"
		s.define(flags, true)
		out := flags.StringP("out", "o", "", "the new folder `DIR`; by default runs/STUDY-data")
		flags.Var(word{&format, columnar.Formats}, "format", "the format of the files")
		return func(args []string) error {
			file, err := s.load(args[0])
			if err == nil && file.Study == nil || err != nil && s.toys+s.seed != "" { // a model alone has no kind
				if plain, failure := spec.Load(&spec.Files{}, args[0], append([]string{"study.kind=fit"}, s.overrides()...)...); failure == nil {
					file, err = plain, nil
				}
			}
			if err != nil {
				return err
			}
			ensembles, err := c.ensemblesOf(file)
			if err != nil {
				return err
			}
			dir := cmp.Or(*out, filepath.Join("runs", strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))+"-data"))
			return c.generate(dir, format, uint64(file.Study.Seed), ensembles)
		}
	}}

// ensemblesOf returns the ensembles of a study's first round or, if it draws none, toys at the declared values.
func (c *console) ensemblesOf(file *spec.File) ([]*toys.Ensemble, error) {
	const byDefault = 100
	if !slices.Contains([]string{"fit", "systematics"}, file.Study.Kind) {
		runner := &toys.Runner{Mode: toys.Inspect, Workers: new(outputFlags).threads()}
		if _, err := study.Run(c.ctx, file, runner); err != nil && !errors.Is(err, toys.ErrPending) {
			return nil, err
		} else if len(runner.Ensembles) > 0 {
			return runner.Ensembles, refuseBlind(file, runner.Ensembles)
		}
	}
	e, err := study.Plain(c.ctx, file, int64(cmp.Or(file.Study.Toys, byDefault)))
	return []*toys.Ensemble{e}, err
}

func (c *console) generate(dir, format string, seed uint64, ensembles []*toys.Ensemble) error {
	out, err := pseudodata.Create(dir, format, ensembles[0].Source.Generator)
	if err != nil {
		return err
	}
	w, total := &toys.Worker{}, int64(0)
	for _, e := range ensembles {
		key := sampler.NewKey(seed, e.Name)
		for toy := int64(0); toy < e.Toys && err == nil; toy++ {
			var drawn []sampler.Toy
			if drawn, err = w.Draw(e, key, toy, 1); err == nil {
				err = errors.Join(c.ctx.Err(), out.Write(e, toy, drawn[0]))
			}
		}
		total += e.Toys
	}
	if err := errors.Join(err, out.Close(err == nil)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.stdout, "wrote %s to %s\n", result.Count(total, "toy"), dir)
	return err
}
