package study

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/internal/program"
	"toymc/models"
	"toymc/models/formula"
)

// ratioTies is the tolerance within which two values of -2 ln λ count as equal. It covers the minimiser's.
const ratioTies = 2e-4

// A statistic is a test statistic: a profile likelihood ratio, the ratio of two hypotheses, or a formula of the data.
type statistic struct {
	fitting
	name    string
	h0, h1  hypothesis
	formula *program.Program
}

var ratioSides = map[string]side{"t": bothSides, "q0": excess, "qmu": deficit, "qtilde": deficit}

// statistic returns the study's statistic for testing h0. It must be one of the allowed names, of which the first is the default, or else a formula.
func (p *point) statistic(f fitting, h0, h1 hypothesis, formulas bool, allowed ...string) (s statistic, err error) {
	s = statistic{fitting: f, name: allowed[0], h0: h0, h1: h1}
	given := p.Statistic
	measured := slices.ContainsFunc(p.model.Measurements, func(x models.Measurement) bool { return x.Name == given.Text })
	_, reserved := ratioSides[given.Text]
	switch {
	case !given.Given():
	case slices.Contains(allowed, given.Text) && (!measured || !formulas):
		s.name = given.Text
	case !formulas || given.Kind == formula.Name && !measured && (reserved || given.Text == "ratio"):
		return s, given.Pos.Unknown("statistic for this study", given.Text, allowed)
	default:
		if s.name = given.Text; p.formula == nil {
			p.formula, err = p.model.Statistic(given)
		}
		s.formula = p.formula
		return s, err
	}
	switch which, profiled := ratioSides[s.name]; {
	case s.name == "ratio" && len(h1.index) == 0:
		return s, p.At("statistic").Errorf("the statistic `ratio` compares two hypotheses; give `h1` too")
	case profiled && len(f.held(h0)) < len(h0.index):
		return s, p.At("statistic").Errorf("the statistic %s fits the tested parameters, so they must be free; give them {value, range}", s.name)
	case profiled && which != bothSides && len(h0.index) != 1:
		return s, p.At("statistic").Errorf("the statistic %s is one-sided, so it tests one parameter, not %d; test one, or use t in a likelihood-ratio study", s.name, len(h0.index))
	}
	return s, nil
}

// fits returns the number of fits for each toy.
func (s statistic) fits() float64 {
	if s.formula != nil {
		return 0
	}
	return 2
}

// slack returns the tolerance for ties with a value.
func (s statistic) slack(value float64) float64 {
	switch {
	case math.IsInf(value, 0):
		return 0
	case s.formula != nil:
		return 1e-13 * math.Abs(value)
	}
	return ratioTies
}

// evaluate sets out to a formula's value for each toy.
func (x *experiment) evaluate(b *toys.Batch, formula *program.Program, theta []float64, out []float64) {
	m := b.Machine(formula)
	x.model.Each(m, len(b.Toys), func(i int) ([]float64, *models.Data) { return theta, b.Toys[i].Data }, func(i, lane int) {
		if out[i] = m.Output(0)[lane]; math.IsNaN(out[i]) {
			b.Fail(i, fit.Undefined)
		}
	})
}

// measure sets out to the statistic of each toy. It returns the free fits, if it made any.
func (s statistic) measure(b *toys.Batch, out []float64) []fit.Job {
	switch {
	case s.formula != nil:
		s.evaluate(b, s.formula, s.ref.Start, out)
		return nil
	case s.name == "ratio":
		null, alternative := s.fit(b, s.h0, 0), s.fit(b, s.h1, 0)
		for i := range out {
			if out[i] = 2 * (null[i].NLL - alternative[i].NLL); math.IsNaN(out[i]) || max(null[i].Status, alternative[i].Status) > fit.Impossible {
				b.Fail(i, max(null[i].Status, alternative[i].Status))
			}
		}
		return nil
	}
	free := s.fit(b, hypothesis{}, 0)
	s.against(b, free, s.h0, nil, out)
	judge(b, free)
	return free
}

// against sets out to the profile likelihood ratio for h, given the free fits.
func (s statistic) against(b *toys.Batch, free []fit.Job, h hypothesis, starts [][]float64, out []float64) {
	if s.name == "qtilde" {
		free = s.physical(b, free, h.index[0])
	}
	s.rise(b, free, h, ratioSides[s.name], starts, out)
}

// of returns the statistic of one data set.
func (p *point) of(s statistic, w *toys.Worker, data *models.Data) (float64, error) {
	b, out := p.batch(w, data), []float64{0}
	job := fit.Job{Data: data, X: s.ref.Start}
	if free := s.measure(b, out); free != nil {
		job = free[0]
	}
	job.Status = b.Status[0]
	return out[0], p.explain(job)
}

// column gives an ensemble the statistic as its measurement, with the estimates of the tested parameters beside it.
func (s statistic) column(e *toys.Ensemble) int {
	column := e.Column("statistic")
	var estimates []int
	if _, profiled := ratioSides[s.name]; profiled && s.formula == nil {
		for _, i := range s.h0.index {
			estimates = append(estimates, e.Column(s.model.Parameters[i].Name))
		}
	}
	e.Measure = func(b *toys.Batch) error {
		free := s.measure(b, b.Columns[column])
		for k, c := range estimates {
			for i := range free {
				b.Columns[c][i] = free[i].X[s.h0.index[k]]
			}
		}
		return nil
	}
	return column
}

// label returns the statistic's symbol.
func (s statistic) label() string {
	if symbol, ok := map[string]string{"t": "−2 ln λ", "q0": "q₀", "qmu": "qμ", "qtilde": "q̃μ", "ratio": "2 ln L(h1)/L(h0)"}[s.name]; ok && s.formula == nil {
		return symbol
	}
	return s.name
}
