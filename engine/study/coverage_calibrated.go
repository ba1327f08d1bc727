package study

import (
	"math"
	"slices"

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
// Only histograms of both sets are kept, so they are run side by side and meet at the end.
type calibrated struct {
	*toys.Ensemble
	study        *coverageStudy
	calibrations [][]calibration // by anchor and test
	counted      [][]histogram   // likewise; a two-sided ordering has the sign of the estimate's error
}

// An anchor is a conditional fit at the truth and, for CLs, the same toy's fit without a signal.
type anchor struct{ own, null []float64 }

const mostAnchors = 16

func (r *coverageStudy) profiles() bool {
	return r.calibration() == "profiled" && r.model.Free > len(r.interest)
}

func (r *coverageStudy) planCalibrated(d draw) error {
	if r.Length {
		if err := r.planLengths(); err != nil {
			return err
		}
	}
	if r.profiles() && r.exact() {
		return r.planExact(d)
	}
	anchors := []anchor{{d.hypotheses[0], r.at(noSignal).on(d.hypotheses[0])}}
	if r.profiles() {
		d.toys = 256
		all, _, err := r.conditionalFits(d)
		if err != nil {
			return err
		}
		anchors = r.spreadOut(all, anchors[0])
	}
	tests, c := r.tests(), &calibrated{study: r}
	binning, err := r.binning(tests, d, 8)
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
	for a := range anchors {
		c.calibrations, c.counted = append(c.calibrations, nil), append(c.counted, nil)
		for k, t := range tests {
			of := binning[k]
			c.calibrations[a] = append(c.calibrations[a], calibrate(c.Ensemble, t, of, k, a, len(anchors)+a))
			of.Column, of.Only = first+k, &tally.ShareOf{Column: nearest, Low: float64(a), High: float64(a)}
			c.counted[a] = append(c.counted[a], histogramOf(r.main, of))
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
				b.Columns[nearest][i] = float64(r.nearest(anchors, job.X))
			}
		}
		return nil
	})
	return nil
}

// calibrationEnsemble has the anchors as its hypotheses, then for CLs their twins without a signal, and a column for each test.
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

// conditionalFits returns the anchor of each toy of a pilot, and its rows: the orderings, then the estimate.
func (r *coverageStudy) conditionalFits(d draw) ([]anchor, *toys.Rows, error) {
	d.role = "anchors"
	e, err := r.ensemble(d)
	if err != nil {
		return nil, nil, err
	}
	tests := r.tests()
	e.Columns = make([]string, len(tests)+1)
	var anchors []anchor
	e.Measure = func(b *toys.Batch) error { // one worker runs a sample, in order
		free := r.order(b, r.freeFits(b), tests, []hypothesis{r.truth}, func(_, k int) []float64 { return b.Columns[k] })
		own := r.fitting.fit(b, r.truth, 0)
		null := own
		if needsNull(tests) {
			null = r.fitting.fit(b, r.at(noSignal), 0)
		}
		for i := range own {
			b.Columns[len(tests)][i] = free[i].X[r.interest[0]]
			if anchors = append(anchors, anchor{}); own[i].Status == fit.Converged && null[i].Status <= fit.Impossible {
				anchors[len(anchors)-1] = anchor{slices.Clone(own[i].X), slices.Clone(null[i].X)}
			}
		}
		return nil
	}
	rows, err := r.sample(e)
	return anchors, rows, err
}

func (r *coverageStudy) distance(a, b []float64) (sum float64) {
	for i, scale := range r.fitting.ref.Scale {
		sum += (a[i] - b[i]) * (a[i] - b[i]) / (scale * scale)
	}
	return sum
}

func (r *coverageStudy) nearest(anchors []anchor, x []float64) (best int) {
	least := inf
	for k, a := range anchors {
		if d := r.distance(a.own, x); d < least {
			best, least = k, d
		}
	}
	return best
}

// spreadOut picks anchors greedily: each is the one that most shortens the fits' distances to their nearest anchor.
func (r *coverageStudy) spreadOut(all []anchor, fallback anchor) (chosen []anchor) {
	all = slices.DeleteFunc(all, func(a anchor) bool { return a.own == nil })
	distances, nearest := make([]float64, 0, len(all)*len(all)), slices.Repeat([]float64{1e100}, len(all))
	for _, a := range all {
		for _, b := range all {
			distances = append(distances, r.distance(a.own, b.own))
		}
	}
	for least := inf; len(chosen) < min(mostAnchors, len(all)); {
		best := -1
		for k := range all {
			sum := 0.0
			for i, d := range distances[k*len(all):][:len(all)] {
				sum += min(d, nearest[i])
			}
			if sum < least-1e-6 {
				best, least = k, sum
			}
		}
		if best < 0 {
			break
		}
		for i, d := range distances[best*len(all):][:len(all)] {
			nearest[i] = min(d, nearest[i])
		}
		chosen = append(chosen, all[best])
	}
	if chosen == nil {
		return []anchor{fallback}
	}
	return chosen
}

// coverage joins the counted toys with the calibration.
func (c *calibrated) coverage(method int) (coverage, below, above result.Estimate) {
	r := c.study
	var low, high, calibrationError float64
	kept, _ := r.main.Tally.Kept[0].Totals()
	for a, calibrations := range c.calibrations {
		for k, t := range calibrations {
			if t.method != method {
				continue
			}
			counted := c.counted[a][k].distribution()
			critical, err := t.critical()
			if counted.Total() == 0 {
				continue
			} else if math.IsNaN(critical) {
				return result.Undefined("the calibration has no toys"), result.Undefined(""), result.Undefined("")
			}
			cut := math.Nextafter(critical+r.slack(t.ordering, critical), inf)
			beyond, _ := counted.AtLeast(cut)
			if calibrationError += err * counted.Total() / kept; t.sign > 0 || t.name == "t" {
				high += beyond
			} else {
				low += beyond
			}
			if within, _ := counted.AtLeast(-cut); t.name == "t" {
				low += counted.Total() - within
			}
		}
	}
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
