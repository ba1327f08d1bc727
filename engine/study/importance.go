package study

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/models"
)

// A tilt is a way to move the parameters from the null's values until a statistic typically has a given value.
type tilt struct {
	fitting
	origin    []float64 // the null's values
	parameter int
	direction float64
	step      float64
	// valley lets the nuisance parameters follow, so that the data still prefer the null's values for them when
	// the parameter is held. That is how a large likelihood ratio most often comes about.
	valley bool
	slope  []float64
}

// until returns the values at which gap, a function of the Asimov data, rises through zero, or as far as the
// model goes. It is nil if they are so near the null that its own toys reach there.
func (p *point) until(t *tilt, gap func(*models.Data, []float64) float64) []float64 {
	held := hypothesis{}.with(t.parameter, t.origin[t.parameter])
	if t.slope == nil {
		t.slope = make([]float64, len(t.origin))
	}
	var best []float64
	at := func(length float64) float64 {
		theta := slices.Clone(t.origin)
		for pass := 0; ; pass++ {
			for i, slope := range t.slope[:t.model.Free] {
				theta[i] = min(max(t.origin[i]+length*slope, t.model.Parameters[i].Low), t.model.Parameters[i].High)
			}
			if theta[t.parameter] = t.origin[t.parameter] + length*t.direction; !t.valley || length == 0 || pass == 1 {
				break
			}
			if _, conditional, err := p.separation(t.fitting, theta, held); err == nil {
				for i := range t.model.Free {
					t.slope[i] += (t.origin[i] - conditional[i]) / length
				}
			}
		}
		data, err := t.asimov(p.quick, theta)
		if err != nil {
			return math.NaN()
		}
		value := gap(data, theta)
		if value < 0.2 {
			best = theta
		}
		return value
	}
	c := fit.NewCrossing(0, at(0), t.step, inf, 0.1)
	for calls := 0; !c.Done && calls < 14; calls++ {
		c.Tell(at(c.At))
	}
	if best == nil || math.IsInf(best[t.parameter], 0) {
		return nil
	}
	if distance, _, _ := p.separation(t.fitting, best, everything(t.origin)); !(distance > 2) {
		return nil
	}
	t.step = math.Abs(best[t.parameter] - t.origin[t.parameter])
	return best
}

// everything returns the hypothesis that sets all parameters.
func everything(theta []float64) hypothesis {
	h := hypothesis{value: theta}
	for i := range theta {
		h.index = append(h.index, i)
	}
	return h
}

// tilts returns values whose toys land about each of the thresholds of a statistic.
func (p *point) tilts(s statistic, origin []float64, thresholds []float64) (hypotheses [][]float64) {
	_, profiled := ratioSides[s.name]
	profiled = profiled && s.formula == nil
	value := func(data *models.Data) float64 {
		q, err := p.of(s, p.quick, data)
		if err != nil {
			return math.NaN()
		}
		return q
	}
	for _, i := range s.h0.index {
		directions, step := []float64{1, -1}, 0.1*max(math.Abs(origin[i]), 1e-3)
		if i < p.model.Free {
			step = 2 * s.ref.Spread(i)
		}
		if k := slices.Index(s.h1.index, i); k >= 0 && s.h1.value[k] != origin[i] {
			step = math.Abs(s.h1.value[k]-origin[i]) / 2
		}
		if profiled && ratioSides[s.name] != bothSides {
			directions = []float64{float64(ratioSides[s.name])}
		}
		for _, threshold := range thresholds {
			unit := 0.0 // of a formula: a fifth of the way from the null
			gap := func(data *models.Data, _ []float64) float64 {
				if profiled {
					return math.Sqrt(value(data)) - math.Sqrt(threshold)
				}
				if unit == 0 {
					unit = math.Abs(threshold-value(data)) / 5
				}
				return (value(data) - threshold) / unit
			}
			for _, direction := range directions {
				hypotheses = append(hypotheses, p.towards(tilt{fitting: s.fitting, origin: origin, parameter: i, direction: direction, step: step}, value, gap)...)
			}
		}
	}
	return hypotheses
}

// towards returns the ends of a tilt at which the statistic has risen: with the other parameters left alone, and along their valley.
func (p *point) towards(t tilt, value func(*models.Data) float64, gap func(*models.Data, []float64) float64) (hypotheses [][]float64) {
	for _, valley := range slices.Compact([]bool{false, t.parameter < p.model.Free && p.model.Free > 1}) {
		t := t
		t.valley = valley
		if theta := p.until(&t, gap); theta != nil && p.rises(t.fitting, theta, t.origin, value) {
			hypotheses = append(hypotheses, theta)
		}
	}
	return hypotheses
}

// rises reports whether the statistic is typically larger at theta than at the origin.
func (p *point) rises(f fitting, theta, origin []float64, value func(*models.Data) float64) bool {
	there, err := f.asimov(p.quick, theta)
	here, _ := f.asimov(p.quick, origin)
	return err == nil && value(there) > value(here)
}

// deficits returns values whose toys fall as far short of the background as the observed data do, if its own toys
// rarely would. CLs is then the ratio of two small tails. The signal is negative there, whatever its range.
func (c *construction) deficits(t test, null []float64) [][]float64 {
	if c.lacking != nil || c.seen() == nil || c.Kind == "coverage" {
		return c.lacking
	}
	i, step := c.interest[0], c.fitting.ref.Spread(c.interest[0])
	tested := []hypothesis{c.at(min(noSignal+step, c.model.Parameters[i].High))}
	value := func(data *models.Data) float64 {
		out := []float64{0}
		c.order(c.batch(c.quick, data), nil, []test{t}, tested, func(_, _ int) []float64 { return out })
		return out[0]
	}
	c.lacking = [][]float64{}
	typical, err := c.asimov(c.quick, null)
	if err != nil {
		return nil
	}
	observed := value(c.seen())
	if unit := (observed - value(typical)) / 10; unit > 0 {
		gap := func(data *models.Data, _ []float64) float64 { return (value(data) - observed) / unit }
		c.lacking = append(c.lacking, c.towards(tilt{fitting: c.fitting, origin: null, parameter: i, direction: -1, step: step}, value, gap)...)
	}
	return c.lacking
}

// mix adds tilted hypotheses to a draw. The null keeps a quarter of the toys, so no weight exceeds 4, or 8 with priors.
func (d draw) mix(tilted [][]float64, shares []float64) draw {
	if len(tilted) == 0 {
		return d
	}
	if shares == nil {
		shares = slices.Repeat([]float64{1}, len(tilted))
	}
	// A prior's own tail may make up any part of the excess. A search has too many hypotheses to add to them.
	if d.wide = d.priors; d.wide && len(tilted) <= 8 {
		for k, theta := range tilted {
			for _, part := range []float64{0.25, 0.5, 0.75} {
				between := slices.Clone(theta)
				for i, null := range d.hypotheses[0] {
					between[i] = null + part*(theta[i]-null)
				}
				tilted, shares = append(tilted, between), append(shares, shares[k])
			}
		}
	}
	total := 0.0
	for _, s := range shares {
		total += s
	}
	d.role += " mixture"
	d.hypotheses, d.shares = append(d.hypotheses, tilted...), append([]float64{total / 3}, shares...)
	return d
}
