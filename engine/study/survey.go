package study

import (
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
)

// A survey tests a grid of hypotheses with one ensemble. Its toys are drawn from a mixture of them all and
// reweighted to each, so that neighbours share their toys, and the toys without a signal fill the far tails of those with one.
type survey struct {
	*toys.Ensemble
	*construction
	grid    []hypothesis
	entries [][]entry   // by hypothesis and test
	belt    []beltEntry // by hypothesis, if asked for
}

type entry struct {
	calibration
	observed           float64
	beyond, nullBeyond tail
	both               moments // Σ of the two weights' product over that tail
}

// What a survey keeps beyond the p-values of the observed data.
const (
	onlyPValues = iota
	withDistributions
	withBelt
)

func (c *construction) newSurvey(role string, grid []hypothesis, count int64, keep int) (*survey, error) {
	tests := c.tests()
	d, err := c.surveyDraw(role, grid, needsNull(tests))
	if err != nil {
		return nil, err
	}
	if k := slices.IndexFunc(tests, func(t test) bool { return t.cls }); k >= 0 {
		for _, theta := range c.deficits(tests[k], d.hypotheses[len(grid)]) {
			d.hypotheses, d.shares = append(d.hypotheses, theta), append(d.shares, d.shares[len(grid)])
		}
	}
	d.toys, d.fits = count, 0
	for _, t := range tests {
		if d.fits = max(d.fits, 0.1*float64(len(grid))); t.sign == 0 {
			d.fits += float64(len(grid))
		}
	}
	s := &survey{construction: c, grid: grid}
	if s.Ensemble, err = c.ensemble(d); err != nil {
		return nil, err
	}
	bits := 7
	if c.Kind == "coverage" { // lengths are read off the bins' edges
		bits = 11
	}
	binning, err := c.binning(tests, d, bits)
	if err != nil {
		return nil, err
	}
	observed, err := c.observedOrderings(tests, grid)
	if err != nil {
		return nil, err
	}
	e := s.Ensemble
	estimate, drawnAt, own, first := e.Column(c.model.Parameters[c.interest[0]].Name), e.Column("drawn_at"), e.Column("statistic"), len(e.Columns)
	e.Plan.Extreme = own
	var products []func(*toys.Batch)
	for j := range grid {
		s.entries = append(s.entries, nil)
		for k, t := range tests {
			x, column := entry{calibration: calibration{test: t}, observed: observed[j*len(tests)+k]}, e.Column("")
			if keep != onlyPValues || t.cls {
				x.calibration = calibrate(e, t, binning[k], column, j, len(grid))
			}
			if x.beyond = between(e, column, j, x.observed-c.slack(t.ordering, x.observed), inf); t.cls {
				x.nullBeyond = between(e, column, len(grid), x.observed-c.slack(t.ordering, x.observed), inf)
			}
			s.entries[j] = append(s.entries[j], x)
		}
	}
	for j := range grid {
		for k, x := range s.entries[j] {
			if !x.cls {
				continue
			}
			column, tail := e.Column(""), e.Plan.Shares[x.beyond.index]
			s.entries[j][k].both = momentsOf(e, column, 0, 1)
			e.Plan.Moments[len(e.Plan.Moments)-1].Weight = len(grid)
			products = append(products, func(b *toys.Batch) {
				for i, toy := range b.Toys {
					if b.Columns[column][i] = math.NaN(); b.Columns[tail.Column][i] >= tail.Low {
						b.Columns[column][i] = toy.Weights[j]
					}
				}
			})
		}
	}
	e.Measure = func(b *toys.Batch) error {
		free := c.order(b, nil, tests, grid, func(j, k int) []float64 { return b.Columns[first+j*len(tests)+k] })
		for _, fill := range products {
			fill(b)
		}
		judge(b, free)
		for i, toy := range b.Toys {
			b.Columns[estimate][i], b.Columns[drawnAt][i] = math.NaN(), d.hypotheses[toy.Hypothesis][c.interest[0]]
			if b.Columns[own][i] = b.Columns[first+toy.Hypothesis%len(grid)*len(tests)][i]; free != nil {
				b.Columns[estimate][i] = free[i].X[c.interest[0]]
			}
		}
		return nil
	}
	if keep == withBelt {
		s.keepBelt(tests, estimate, first)
	}
	return s, nil
}

func (c *construction) surveyDraw(role string, grid []hypothesis, withNull bool) (draw, error) {
	d := draw{role: role + " " + c.describe(grid[0]), priors: c.calibration() == "prior", own: c.Kind == "coverage"}
	if len(grid) > 1 {
		d.role = fmt.Sprintf("%s of %d from %.9g to %.9g", role, len(grid), grid[0].value, grid[len(grid)-1].value)
	}
	if d.shares = slices.Repeat([]float64{1}, len(grid)); withNull {
		grid, d.shares = append(slices.Clip(grid), c.at(noSignal)), append(d.shares, max(float64(len(grid))/2, 1))
	}
	for _, h := range grid {
		theta, err := c.drawnAt(h)
		if err != nil {
			return d, err
		}
		d.hypotheses = append(d.hypotheses, theta)
	}
	return d, nil
}

// observedOrderings returns the observed value of each test at each hypothesis, the tests varying fastest; NaN if the data are unseen.
func (c *construction) observedOrderings(tests []test, grid []hypothesis) ([]float64, error) {
	values := slices.Repeat([]float64{math.NaN()}, len(tests)*len(grid))
	if c.seen() == nil || c.Kind == "coverage" {
		return values, nil
	}
	b := c.batch(c.careful, c.seen())
	judge(b, c.order(b, nil, tests, grid, func(j, k int) []float64 { return values[j*len(tests)+k:][:1] }))
	return values, c.explain(fit.Job{Data: c.seen(), X: c.theta, Status: b.Status[0]})
}

// pValue returns the probability that a method compares with one minus its level, at hypothesis j.
func (s *survey) pValue(j, method int) (least result.Estimate) {
	least.Value = inf
	for _, x := range s.entries[j] {
		if x.method != method {
			continue
		}
		p := x.beyond.share()
		if x.cls {
			p = x.observedCLs()
		}
		scale := (1 - s.methods[method].level) / x.size
		if p.Value, p.Error = min(p.Value*scale, 1), p.Error*scale; !(p.Value >= least.Value) {
			for i := range p.Range {
				p.Range[i] *= scale
			}
			least = p
		}
	}
	return least
}

// observedCLs returns the ratio of the two tails. They hold the same toys, so much of their errors cancels.
func (x entry) observedCLs() result.Estimate {
	null := x.nullBeyond.share()
	cls := clsOf(x.beyond.share(), null)
	if 0 < cls.Error && null.Value < 0.5 { // above that, share takes the other side
		own, ownSquares := x.beyond.Tally.Shares[x.beyond.index].Totals()
		sum, squares := x.beyond.Tally.Shares[x.nullBeyond.index].Totals()
		r, both := own/sum, x.both.Tally.Moments[x.both.index].Powers[0].Value()
		cls.Error = max(math.Sqrt(max(ownSquares-2*r*both+r*r*squares, 0))/sum, cls.Error/20)
	}
	return cls
}

// reaches reports whether some toys are as unlike the signal as the data are. Without them, CLs would be 0/0.
func (s *survey) reaches(method int) bool {
	const fewest = 10
	return slices.ContainsFunc(s.entries[len(s.grid)-1], func(x entry) bool {
		return x.method == method && (!x.cls || x.beyond.count() >= fewest || s.exact() && x.nullBeyond.share().Value > 0)
	})
}

func clsOf(signal, null result.Estimate) result.Estimate {
	if signal.Value == 0 {
		return signal // see survey.reaches
	}
	cls := quotient(signal, null)
	if cls.Value, cls.EffectiveToys = min(cls.Value, 1), signal.EffectiveToys; signal.Range != nil {
		cls.Range = []float64{signal.Range[0] / null.Range[1], signal.Range[1] / null.Range[0]}
	}
	return cls
}

// expected returns CLs at hypothesis j for the five quantiles of the toys without a signal. They cannot cross.
func (s *survey) expected(j, method int) (band []result.Estimate) {
	x := s.entries[j][slices.IndexFunc(s.entries[j], func(x entry) bool { return x.method == method })]
	own, null := x.own.distribution(), x.null.distribution()
	at := func(value float64) result.Estimate {
		value -= s.slack(x.ordering, value)
		return clsOf(own.tail(value), null.tail(value))
	}
	for k, sigmas := range bandSigmas {
		q := null.quantile(1 - normalTail(sigmas))
		sum, squares := own.AtLeast(q.Value - s.slack(x.ordering, q.Value))
		cls := at(q.Value)
		// The denominator is the quantile's level by construction; its error moves the quantile instead.
		if cls.Error = 0; !s.exact() && sum > 0 {
			cls.Error = math.Hypot(cls.Value*math.Sqrt(squares)/sum, (at(q.Value-q.Error).Value-at(q.Value+q.Error).Value)/2)
		}
		if k > 0 {
			cls.Value = max(cls.Value, band[k-1].Value)
		}
		band = append(band, cls)
	}
	return band
}
