package study

import (
	"math"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

// calibrated holds the toys with which methods calibrate themselves at the truth.
//
// With profiled nuisance parameters, each counted toy would draw toys of its own at
// its conditional fit. Here the conditional fits of a pilot are reduced to a few
// anchors, one reweighted ensemble calibrates them all, and each toy uses the nearest.
// For CLs it also uses the nearest of the anchors without a signal.
// Only histograms of both sets are kept, so they are run side by side and meet at the end.
type calibrated struct {
	*toys.Ensemble
	study        *coverageStudy
	calibrations [][]calibration // by test and anchor
	counted      [][]counted     // by test
	next         []anchorPair    // each anchor's neighbour
}

type anchorPair struct{ own, null int }

// counted holds the toys that are nearest to a pair of anchors. A two-sided ordering has the sign of the estimate's error.
type counted struct {
	histogram
	anchorPair
}

func (r *coverageStudy) profiles() bool {
	return r.calibration() == "profiled" && r.model.Free > len(r.interest)
}

func (r *coverageStudy) planCalibrated(d draw) error {
	if r.Length {
		if err := r.planLengths(); err != nil {
			return err
		}
	}
	anchors := []anchor{{d.hypotheses[0], r.at(noSignal).on(d.hypotheses[0])}}
	if r.profiles() {
		d.toys = 256
		all, err := r.conditionalFits(d)
		if err != nil {
			return err
		}
		if chosen := r.chooseAnchors(all); chosen != nil {
			anchors = chosen
		}
		if r.exact() || r.model.FewCounts() {
			if done, err := r.planSummed(anchors); done || err != nil {
				return err
			}
		}
	}
	tests := r.tests()
	c := &calibrated{study: r, calibrations: make([][]calibration, len(tests)), counted: make([][]counted, len(tests))}
	bits := 8
	if r.exact() { // a bin for each outcome
		bits = 24
	}
	binning, err := r.binning(tests, d, bits)
	if err != nil {
		return err
	}
	count := r.count()
	if len(anchors) > 1 || needsNull(tests) && !r.exact() {
		count *= 2
	}
	if c.Ensemble, err = r.calibrationEnsemble("calibration", anchors, count); err != nil {
		return err
	}
	first, nearest := len(r.main.Columns), len(r.main.Columns)+len(tests)
	for _, name := range c.Columns {
		r.main.Column(name)
	}
	r.main.Column("anchor")
	nulls := 1
	if needsNull(tests) {
		nulls = len(anchors)
	}
	owns, nullFits := split(anchors)
	for a := range anchors {
		c.next = append(c.next, anchorPair{r.nearest(owns, owns[a], 0), r.nearest(nullFits, nullFits[a], 0)})
		for k, t := range tests {
			of := binning[k]
			c.calibrations[k] = append(c.calibrations[k], calibrate(c.Ensemble, t, of, k, a, len(anchors)+a))
			pairs, width := 1, nulls
			if t.cls {
				pairs, width = nulls, 1
			}
			for z := range pairs {
				of.Column, of.Only = first+k, &tally.ShareOf{Column: nearest, Low: float64(a*nulls + z), High: float64(a*nulls + z + width - 1)}
				c.counted[k] = append(c.counted[k], counted{histogramOf(r.main, of), anchorPair{a, z}})
			}
		}
	}
	r.calibrated, r.steps = c, append(r.steps, func(b *toys.Batch, free []fit.Job) error {
		r.order(b, free, tests, []hypothesis{r.truth}, func(_, k int) []float64 { return b.Columns[first+k] })
		for k, t := range tests {
			for i := 0; i < len(free) && t.name == "t"; i++ {
				b.Columns[first+k][i] = math.Copysign(b.Columns[first+k][i], free[i].X[r.interest[0]]-r.truth.value[0])
			}
		}
		if clear(b.Columns[nearest]); len(anchors) > 1 {
			for i, job := range r.fitting.fit(b, r.truth, 0) {
				b.Columns[nearest][i] = float64(nulls * r.nearest(owns, job.X, -1))
			}
		}
		if nulls > 1 {
			for i, job := range r.fitting.fit(b, r.at(noSignal), 0) {
				b.Columns[nearest][i] += float64(r.nearest(nullFits, job.X, -1))
			}
		}
		return nil
	})
	return nil
}

// calibrationEnsemble has the anchors as its hypotheses, then for CLs those without a signal, and a column for each test.
func (r *coverageStudy) calibrationEnsemble(role string, anchors []anchor, count int64) (*toys.Ensemble, error) {
	tests := r.tests()
	d := draw{role: role, declared: r.truth, priors: r.calibration() == "prior", fits: 1 + float64(len(tests)), toys: count, own: true}
	for _, a := range anchors {
		d.hypotheses = append(d.hypotheses, a.own)
	}
	for k := 0; k < len(anchors) && needsNull(tests); k++ {
		d.hypotheses = append(d.hypotheses, anchors[k].null)
	}
	e, err := r.ensemble(d)
	if err != nil {
		return nil, err
	}
	for k, t := range tests {
		name := r.methods[t.method].name + "_statistic"
		if k > 0 && tests[k-1].method == t.method {
			name = ""
		}
		e.Column(name)
	}
	e.Measure = func(b *toys.Batch) error {
		judge(b, r.order(b, nil, tests, []hypothesis{r.truth}, func(_, k int) []float64 { return b.Columns[k] }))
		return nil
	}
	return e, nil
}

// coverage joins the counted toys with the calibration.
func (c *calibrated) coverage(method int) (coverage, below, above result.Estimate) {
	r := c.study
	var low, high, calibrationError, anchorError float64
	kept, _ := r.main.Tally.Kept[0].Totals()
	for k, calibrations := range c.calibrations {
		if calibrations[0].method != method {
			continue
		}
		own, null := make([]distribution, len(calibrations)), make([]distribution, len(calibrations))
		for a, t := range calibrations {
			if own[a] = t.own.distribution(); t.cls {
				null[a] = t.null.distribution()
			}
		}
		if own[0].Total() == 0 {
			return result.Undefined("the calibration has no toys"), result.Undefined(""), result.Undefined("")
		}
		for _, pair := range c.counted[k] {
			counted := pair.distribution()
			m := r.misses(calibrations[0].test, counted, own[pair.own], null[pair.null])
			low, high, calibrationError = low+m.low, high+m.high, calibrationError+m.doubtful/kept
			// A toy lies at most halfway to the next anchor, which might have judged it differently.
			other := r.misses(calibrations[0].test, counted, own[c.next[pair.own].own], null[c.next[pair.null].null])
			anchorError = math.Hypot(anchorError, (other.low+other.high-m.low-m.high)/2/kept)
		}
	}
	calibrationError = math.Hypot(calibrationError, anchorError)
	of := func(sum, part float64) result.Estimate {
		x := share(r.main, 0, max(sum, 0), max(sum, 0))
		x.Error = math.Hypot(x.Error, part*calibrationError)
		return x
	}
	if lost := c.Tally.Failed; float64(lost) > max(calibrationError*float64(c.Tally.Toys), 1) {
		r.distrust("%d of %d toys of %q failed, and could move the calibration by more than its error", lost, c.Tally.Toys, c.Name)
	}
	return of(kept-low-high, 1), of(low, nanAs(low/(low+high), 0)), of(high, nanAs(high/(low+high), 0))
}

// missed sums the weights of toys whose interval lies below or above the truth,
// and of those that one standard error of the calibration would judge differently.
type missed struct{ low, high, doubtful float64 }

// misses tests each value by itself, since the CLs of discrete data need not fall as the ordering grows.
func (r *coverageStudy) misses(t test, counted, own, null distribution) (m missed) {
	margin := func(x float64) (value, err float64) {
		if t.name == "t" {
			x = math.Abs(x)
		}
		x -= r.slack(t.ordering, x)
		p, size := own.tail(x), t.size*(1+1e-12)
		if t.cls {
			size *= null.above(x)
		}
		return p.Value - size, p.Error
	}
	for i, least := range counted.Least {
		from, _ := counted.AtLeast(least)
		beyond, _ := counted.AtLeast(math.Nextafter(counted.Most[i], inf))
		a, err := margin(least)
		b, _ := margin(counted.Most[i])
		lost := (from - beyond) * notPositive(a, b)
		if m.doubtful += (from - beyond) * doubt(a, b, err); t.sign > 0 || t.name == "t" && least > 0 {
			m.high += lost
		} else {
			m.low += lost
		}
	}
	return m
}

// doubt returns how much of a bin changes its verdict for one standard error of the calibration.
// The margins of its values run from a to b: this is the mean of φ(margin/err) over them.
func doubt(a, b, err float64) float64 {
	if !(err > 0) {
		return 0
	}
	if a, b = a/err, b/err; math.Abs(a-b) < 1e-3 {
		return math.Exp(-a*a/2) / math.Sqrt(2*math.Pi)
	}
	return (normalTail(a) - normalTail(b)) / (b - a)
}
