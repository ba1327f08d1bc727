package study

import (
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

// An ordering ranks data sets: the larger its value, the more they speak against the tested one.
type ordering struct {
	name string  // a profile likelihood ratio, or one of the two below
	sign float64 // of those two
}

const (
	byFormula  = "formula"
	byEstimate = "estimate"
)

// A test accepts a value if the probability of its ordering, at the observed value or beyond, is above its size.
// For CLs that probability is divided by the same without a signal.
type test struct {
	ordering
	size   float64
	cls    bool
	method int
}

func (c *construction) byStatistic(sign float64) ordering {
	if c.limit.formula != nil {
		return ordering{byFormula, sign}
	}
	return ordering{byEstimate, sign}
}

func (c *construction) forLimits() ordering {
	if c.limit.formula != nil {
		return ordering{byFormula, -1}
	}
	return ordering{name: c.limit.name}
}

// tests returns those of all calibrated methods.
func (c *construction) tests() (all []test) {
	for k, m := range c.methods {
		if m.tests == nil {
			continue
		}
		for _, t := range m.tests(c, m) {
			t.method = k
			all = append(all, t)
		}
	}
	return all
}

func needsNull(tests []test) bool {
	return slices.ContainsFunc(tests, func(t test) bool { return t.cls })
}

// slack returns the tolerance for ties with a value of an ordering.
func (c *construction) slack(o ordering, value float64) float64 {
	switch o.name {
	case byEstimate:
		return 1e-4 * c.fitting.ref.Spread(c.interest[0])
	case byFormula:
		return c.limit.slack(value)
	}
	return statistic{}.slack(value)
}

// order sets out[j][k] to each toy's value of test k's ordering at hypothesis j. It returns the free fits, unless none were needed.
func (c *construction) order(b *toys.Batch, free []fit.Job, tests []test, grid []hypothesis, out func(j, k int) []float64) []fit.Job {
	if free == nil && slices.ContainsFunc(tests, func(t test) bool { return t.name != byFormula }) {
		free = c.freeFits(b)
	}
	for k, t := range tests {
		starts := make([][]float64, len(free))
		for i := range free {
			starts[i] = free[i].X
		}
		for j, h := range grid {
			switch values := out(j, k); {
			case t.sign != 0 && j > 0:
				copy(values, out(0, k))
			case t.name == byFormula:
				c.evaluate(b, c.limit.formula, c.theta, values)
				for i := range values {
					values[i] *= t.sign
				}
			case t.name == byEstimate:
				for i := range free {
					values[i] = t.sign * free[i].X[c.interest[0]]
				}
			default:
				statistic{fitting: c.fitting, name: t.name}.against(b, free, h, starts, values)
			}
		}
	}
	return free
}

// binning returns the histogram for each test's ordering.
func (c *construction) binning(tests []test, d draw, bits int) (of []tally.HistogramOf, err error) {
	for _, t := range tests {
		h := tally.HistogramOf{Scale: 1, Bits: bits}
		switch t.name {
		case byEstimate:
			h.Centre, h.Scale = d.hypotheses[0][c.interest[0]], c.fitting.ref.Spread(c.interest[0])
		case byFormula:
			if h.Centre, h.Scale, err = c.typical(d, func(b *toys.Batch, out []float64) { c.limit.measure(b, out) }); err != nil {
				return nil, err
			}
		}
		h.Centre *= t.sign
		of = append(of, h)
	}
	return of, nil
}

// A calibration is the distribution of one ordering under one hypothesis and, for CLs, without a signal.
type calibration struct {
	test
	own, null histogram
}

func calibrate(e *toys.Ensemble, t test, of tally.HistogramOf, column, own, null int) calibration {
	of.Column, of.Weight = column, own
	out := calibration{test: t, own: histogramOf(e, of)}
	if of.Weight = null; t.cls {
		out.null = histogramOf(e, of)
	}
	return out
}

// critical returns the largest value of the ordering that the test accepts, and the error on the probability beyond it.
func (c calibration) critical() (value, err float64) {
	own := c.own.distribution()
	if value = own.Critical(1 - c.size); c.cls {
		null := c.null.distribution()
		last := slices.IndexFunc(own.Most, func(x float64) bool { return !(own.above(x) > c.size*null.above(x)) })
		if value = inf; last >= 0 {
			value = own.Most[max(last-1, 0)]
		}
	}
	return value, own.tail(value).Error
}
