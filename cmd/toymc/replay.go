package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"toymc/engine/result"
	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/folder"
	"toymc/sinks/text"
)

var replayCommand = command{name: "replay", arguments: "DIR --toy N", least: 1, most: 1, summary: "draw one toy again, and show its data and its fit steps",
	details: `The toy and its row are those of the run, to the last digit.

  toymc replay runs/study --toy 4711 --ensemble 'main s=2.5'`,
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var toy count
		flags.Var(&toy, "toy", "its index, from the column toy")
		name := flags.String("ensemble", "", "its ensemble `E`, or the start of that name; needed if there are several")
		asJSON := flags.Bool("json", false, "print JSON, with all of the data")
		return func(args []string) error {
			if !flags.Changed("toy") {
				return badUsage("name the toy with --toy N")
			}
			runner, err := c.inspect(args[0])
			if err != nil {
				return err
			}
			e, err := findEnsemble(runner.Ensembles, *name)
			if err != nil {
				return err
			}
			if int64(toy) >= e.Toys {
				return badUsage("ensemble %q has the toys 0 to %d, not %d", e.Name, e.Toys-1, toy)
			}
			return c.replay(runner, e, int64(toy), *asJSON)
		}
	}}

// inspect plans the study of a run folder again, as far as its toys are there.
func (c *console) inspect(dir string) (*toys.Runner, error) {
	f, err := folder.Open(dir)
	if err != nil {
		return nil, err
	}
	file, err := f.Study()
	if err != nil {
		return nil, err
	}
	runner := &toys.Runner{Mode: toys.Inspect, Store: f, Workers: new(outputFlags).threads()}
	if _, err := study.Run(c.ctx, file, runner); err != nil && !errors.Is(err, toys.ErrPending) {
		return nil, err
	}
	return runner, errors.Join(f.Verify(), refuseBlind(file, runner.Ensembles))
}

// refuseBlind stops the showing of toys that are drawn at a fit to blind data.
func refuseBlind(file *spec.File, ensembles []*toys.Ensemble) error {
	if len(ensembles) > 0 && ensembles[0].Source.Fitted.Blind() && ensembles[0].Profiled {
		return file.Pos.Errorf("these toys are drawn at the fit to the data, and would reveal a blind parameter; use `nuisances: nominal`")
	}
	return nil
}

func findEnsemble(ensembles []*toys.Ensemble, name string) (*toys.Ensemble, error) {
	var names []string
	var matches []*toys.Ensemble
	for _, e := range ensembles {
		if e.Name == name {
			return e, nil
		}
		if names = append(names, e.Name); strings.HasPrefix(e.Name, name) {
			matches = append(matches, e)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return nil, badUsage("name one ensemble with --ensemble; there are %d: %q", len(names), names[:min(len(names), 12)])
}

func (c *console) replay(runner *toys.Runner, e *toys.Ensemble, toy int64, asJSON bool) error {
	const mostSteps, mostParameters = 200, 8
	m := e.Source.Fitted
	shown := min(m.Free, mostParameters)
	steps := result.Table{Title: "The points that its fits tried, in order", Header: append([]string{"NLL"}, m.Names()[:shown]...)}
	w := &toys.Worker{Starts: runner.Starts, Trace: func(x []float64, nll float64) {
		if row := []string{fmt.Sprintf("%.6f", nll)}; len(steps.Rows) < mostSteps && len(x) == m.Free {
			for _, v := range x[:shown] {
				row = append(row, fmt.Sprintf("%.7g", v))
			}
			steps.Rows = append(steps.Rows, row)
		}
	}}
	rows, err := runner.Rows(c.ctx, w, e, sampler.Span{From: toy, To: toy + 1})
	if err != nil {
		return err
	}
	drawn, err := w.Draw(e, sampler.NewKey(runner.Seed, e.Name), toy, 1)
	if err != nil {
		return err
	}
	row := result.Of("status", rows.Status[0].String(), "weight", append(slices.Clone(drawn[0].Weights), 1)[0])
	for k, name := range e.Columns {
		if name != "" {
			row = row.With(name, rows.Columns[k][0])
		}
	}
	at := result.Object{}
	for i, name := range e.Source.Model.Names() {
		at = at.With(name, drawn[0].Theta[i])
	}
	data := dataOf(m, drawn[0].Data)
	if asJSON {
		return c.printJSON(result.Of("ensemble", e.Name, "toy", toy, "drawn_at", at, "data", data, "row", row))
	}
	return text.PrintAll(c.stdout, result.Page{Title: fmt.Sprintf("Toy %d of %q", toy, e.Name), Answer: "Its status: " + rows.Status[0].Why() + ".",
		Tables: []result.Table{listing("Drawn at", at), listing("Its data", data), steps, listing("Its row", row)}})
}

func dataOf(m *models.Model, d *models.Data) (data result.Object) {
	for _, c := range m.Channels {
		if c.Bins > 0 {
			data = data.With(c.Name, d.Counts(c))
			continue
		}
		for k, o := range c.Observables {
			events := d.Tables[c.Index]
			data = data.With(c.Name+"."+o.Name, events.Columns[k][:events.N])
		}
	}
	for i, x := range m.Measurements {
		if !x.InBin {
			data = data.With(x.Name, d.Values[i])
		}
	}
	return data
}

func listing(title string, fields result.Object) result.Table {
	const most = 12
	t := result.Table{Title: title, Header: []string{"name", "value"}}
	for _, f := range fields {
		value := fmt.Sprint(f.Value)
		if list, ok := f.Value.([]float64); ok && len(list) > most {
			value = fmt.Sprintf("%.5g and %d more", list[:most], len(list)-most)
		}
		t.Rows = append(t.Rows, []string{f.Key, value})
	}
	return t
}
