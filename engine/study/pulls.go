package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/internal/program"
	"toymc/models"
	"toymc/sampler"
	"toymc/sampler/tally"
)

const pullsMethods = `Each pseudo-experiment was refitted. The bias is the mean of fit − truth, and the pull is
(fit − truth)/error. Fits that end on a bound are kept; those without an error are left out of the pulls only. The
minimum variance bound is the error on the Asimov data.`

// A quantity is a parameter or a definition whose estimates are followed over the toys.
type quantity struct {
	name, title, unit string
	parameter         int              // or -1
	derived           *program.Program // its value and its gradient
	truth, bound      float64          // bound is the least spread that an unbiased estimate can have
	columns           int              // the first of: value, error, pull, residual, on a bound

	residual, error, pull moments
	onBound               tail
	histograms            []histogram
}

const mostDrawn = 8 // quantities with histograms of their own

func (q *quantity) plan(e *toys.Ensemble, prefix string, scale float64, drawn bool) {
	q.columns = len(e.Columns)
	e.Columns = append(e.Columns, prefix+q.name, prefix+q.name+"_error", prefix+q.name+"_pull", "", "")
	q.residual, q.error, q.pull = momentsOf(e, q.columns+3, 0, scale), momentsOf(e, q.columns+1, scale, scale), momentsOf(e, q.columns+2, 0, 1)
	q.onBound = between(e, q.columns+4, 0, 1, 1)
	for k, of := range []tally.HistogramOf{{Centre: q.truth, Scale: 4 * scale, Bits: 7}, {Centre: scale, Scale: scale / 16, Bits: 7}, {Scale: 4, Bits: 7}} {
		if of.Column = q.columns + k; drawn {
			q.histograms = append(q.histograms, histogramOf(e, of))
		}
	}
}

func (q *quantity) set(columns [][]float64, toy int, value, err, truth float64, onBound bool) {
	c := columns[q.columns:]
	if !(err > 0) {
		err = math.NaN()
	}
	c[0][toy], c[1][toy], c[2][toy], c[3][toy], c[4][toy] = value, err, (value-truth)/err, value-truth, 0
	if onBound {
		c[4][toy] = 1
	}
}

// derive returns a definition's value at each fit, and its error by linear propagation.
func (x *experiment) derive(w *toys.Worker, derived *program.Program, fits []fit.Job, set func(i int, value, err float64)) {
	m, n := w.Machine(derived), x.model.Free
	out := w.Arena.Numbers(1 + n)
	x.model.Each(m, len(fits), func(i int) ([]float64, *models.Data) { return fits[i].X, nil }, func(i, lane int) {
		m.Get(lane, 0, out)
		variance := 0.0
		for k, c := range fits[i].Covariance {
			if slopes := out[1+k/n] * out[1+k%n]; slopes != 0 {
				variance += c * slopes
			}
		}
		set(i, out[0], math.Sqrt(variance))
	})
}

// An estimator is one way to fit the toys.
type estimator struct {
	fitting
	name       string
	quantities []*quantity
	profiled   []int // the parameters whose errors come from the profile likelihood
}

func (p *point) newEstimator(name string, theta []float64) (*estimator, error) {
	x, err := p.experiment, error(nil)
	if name != "likelihood" {
		if x, err = p.variant(name, models.Options{Estimator: name}); err != nil {
			return nil, err
		}
	}
	s := &estimator{name: name}
	if s.fitting, err = p.fittingOf(x, theta); err != nil {
		return nil, err
	}
	for i, x := range p.model.Parameters[:p.model.Free] {
		if len(p.Parameter) == 0 || slices.Contains(p.Parameter, x.Name) {
			s.quantities = append(s.quantities, &quantity{name: x.Name, title: x.Title(), unit: x.Unit, parameter: i, truth: theta[i], bound: s.ref.Error[i]})
			if p.Errors == "profile" {
				s.profiled = append(s.profiled, i)
			}
		}
	}
	if len(s.quantities) == 0 {
		return nil, p.Pos.Errorf("a pulls study needs a free parameter; give one {value, range}")
	}
	for _, name := range p.Derived {
		if p.Errors == "profile" {
			p.warn("The errors of %s are propagated from the Hessian; for its profile errors, make it a parameter.", name)
		}
		q := &quantity{name: name, title: name, parameter: -1}
		if q.derived, err = x.model.Derived(p.At("derived"), name); err != nil {
			return nil, err
		}
		data, _ := x.asimov(p.quick, theta)
		b := p.batch(p.quick, data)
		typical := s.fit(b, hypothesis{}, withCovariance)
		typical[0].X = theta
		x.derive(p.quick, q.derived, typical, func(_ int, value, err float64) { q.truth, q.bound = value, err })
		s.quantities = append(s.quantities, q)
	}
	return s, nil
}

func (s *estimator) measure(b *toys.Batch, ownTruth bool) []fit.Job {
	wanted := withErrors
	if s.quantities[len(s.quantities)-1].derived != nil {
		wanted = withCovariance
	}
	fits := s.fit(b, hypothesis{}, wanted)
	judge(b, fits)
	edges := s.edges(b, fits, s.profiled, 1)
	for k, q := range s.quantities {
		if q.derived != nil {
			s.derive(b.Worker, q.derived, fits, func(i int, value, err float64) { q.set(b.Columns, i, value, err, q.truth, false) })
			continue
		}
		x := &s.model.Parameters[q.parameter]
		for i := range fits {
			value, err, truth := fits[i].X[q.parameter], fits[i].Errors[q.parameter], q.truth
			if ownTruth {
				truth = b.Toys[i].Theta[q.parameter]
			}
			if pair := 2 * (i*len(s.profiled) + k); edges != nil { // the error on the side of the truth
				if err = value - edges[pair].Value; value < truth || err == 0 {
					err = edges[pair+1].Value - value
				}
			}
			q.set(b.Columns, i, value, err, truth, value <= x.Low || value >= x.High)
		}
	}
	return fits
}

func runPulls(p *point) error {
	theta, err := p.drawnAt(hypothesis{})
	if err != nil {
		return err
	}
	names := p.Estimators
	if len(names) == 0 {
		names = []string{"likelihood"}
	}
	e, err := p.ensemble(p.plainDraw("main", hypothesis{}, theta, float64(len(names))*p.pullFits()))
	if err != nil {
		return err
	}
	var estimators []*estimator
	for k, name := range names {
		s, err := p.newEstimator(name, theta)
		if err != nil {
			return err
		}
		if estimators = append(estimators, s); p.Results != "" {
			return p.summariseResults(s, e)
		}
		s.plan(e, []string{"", name + "_"}[min(k, 1)], p.drawn() && k == 0)
	}
	e.Plan.Extreme = estimators[0].quantities[0].columns + 2
	choices := len(e.Columns)
	var winners []histogram
	for _, c := range p.model.Choices {
		winners = append(winners, histogramOf(e, tally.HistogramOf{Column: e.Column(p.model.Parameters[c.Parameter].Name), Scale: 1, Bits: forQuantiles}))
	}
	e.Measure = func(b *toys.Batch) error {
		for k, s := range estimators {
			fits := s.measure(b, p.Generate == nil)
			for c := 0; k == 0 && c < len(winners); c++ {
				for i := range fits {
					b.Columns[choices+c][i] = fits[i].X[p.model.Choices[c].Parameter]
				}
			}
		}
		return nil
	}
	if err := p.run(e); err != nil {
		return err
	}
	p.noteDraw("drawn_at", e)
	p.reportPulls(e, estimators)
	p.reportChoices(winners)
	return nil
}

// pullFits estimates the work for a toy in fits: a large model's Hessian costs several.
func (p *point) pullFits() float64 {
	fits := 1.2 + float64(p.model.Free)/12
	if p.Errors == "profile" {
		fits += 5 * float64(cmp.Or(len(p.Parameter), p.model.Free))
	}
	return fits
}

func (s *estimator) plan(e *toys.Ensemble, prefix string, drawn bool) {
	for k, q := range s.quantities {
		scale := q.bound
		if q.parameter >= 0 {
			scale = s.ref.Spread(q.parameter)
		} else if !(scale > 0) {
			scale = cmp.Or(math.Abs(q.truth), 1)
		}
		q.plan(e, prefix, scale, drawn && (k < mostDrawn || q.name == s.model.Interest))
	}
}

// summariseResults makes the summary of another program's fits, from a table with the columns P and P_error.
func (p *point) summariseResults(s *estimator, e *toys.Ensemble) error {
	if len(p.points) > 1 || len(p.Estimators)+len(p.Derived) > 0 || p.exact() {
		return p.At("results").Errorf("`results` holds the fits of one truth by one method; remove `scan`, `estimators`, `derived` and `toys`")
	}
	in, err := p.file.Files.Locate(p.At("results"), p.Results)
	if err != nil {
		return err
	}
	var names []string
	for _, q := range s.quantities {
		names = append(names, q.name, q.name+"_error")
	}
	table, err := models.ReadColumns(in.Real, "", names)
	if err != nil {
		return p.At("results").Errorf("%w; or list under `parameter` those that it has", err)
	}
	e.Source = &sampler.Source{Generator: p.generator}
	s.plan(e, "", true)
	n := len(table[0])
	rows := &tally.Rows{Failed: make([]bool, n), OnBound: make([]bool, n)}
	for range e.Columns {
		rows.Columns = append(rows.Columns, make([]float64, n))
	}
	for k, q := range s.quantities {
		x := p.model.Parameters[q.parameter]
		for i, value := range table[2*k] {
			q.set(rows.Columns, i, value, table[2*k+1][i], q.truth, value <= x.Low || value >= x.High)
		}
	}
	e.Tally = e.Plan.New(1)
	e.Plan.Add(e.Tally, rows)
	p.note("results", n)
	p.reportPulls(e, []*estimator{s})
	p.answer = fmt.Sprintf("From the %d fits in %s: %s", n, p.Results, p.answer)
	return nil
}
