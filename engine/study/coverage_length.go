package study

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"toymc/engine/fit"
	"toymc/engine/toys"
)

// planLengths builds a belt around the truth, at the true nuisance parameters, and reads each toy's interval off it.
func (r *coverageStudy) planLengths() error {
	const reach = 8 // standard deviations
	data, err := r.asimov(r.quick, r.fitting.ref.Start)
	if err != nil {
		return err
	}
	b := r.batch(r.quick, data)
	best := r.fitting.fit(b, hypothesis{}, 0)
	if edges := r.fitting.edges(b, best, r.interest, reach*reach); math.IsInf(edges[1].Value-edges[0].Value, 0) {
		return r.At("length").Errorf("the data do not bound %s, so its intervals have no length; give it a finite range", r.model.Parameters[r.interest[0]].Name)
	}
	steps, count := 80, int64(40000)
	if r.exact() {
		steps, count = 1024, r.count()
	} else if r.model.FewCounts() {
		steps = 128
	}
	x := stepsAlong(r.landmarks(r.fitting, &best[0], r.interest[0], 0.25, reach), steps)
	if r.model.FewCounts() { // each outcome's interval ends anywhere within a step
		r.lengthError = (x[steps/2] - x[steps/2-1]) / math.Sqrt(12)
	}
	grid, tests := product(r.interest, [][]float64{x}), r.tests()
	s, err := r.newSurvey(fmt.Sprint("lengths at ", r.describe(r.truth)), grid, count, withDistributions)
	if err != nil {
		return err
	}
	if err := r.runner.Pilot(r.ctx, s.Ensemble); err != nil {
		return err
	}
	// A second belt, narrower by the error of the first, shows what that error does to the lengths.
	var belts [2][]float64
	columns := map[int][2]int{}
	for _, entry := range slices.Concat(s.entries...) {
		c := entry.calibration
		for k := range belts {
			value, err := c.critical()
			// Halfway to the next outcome, or else interpolation would end each interval at its last accepted step.
			cut, own := value+r.slack(c.ordering, value), c.own.distribution()
			if next := sort.SearchFloat64s(own.Least, cut); next < len(own.Least) {
				cut = max(cut, (value+own.Least[next])/2)
			}
			belts[k] = append(belts[k], cut)
			c.size *= 1 + nanAs(err/c.own.distribution().above(value), 0)
		}
		if _, counted := columns[c.method]; !counted {
			columns[c.method] = [2]int{r.countLength(c.method), r.main.Column("")}
			narrower := momentsOf(r.main, columns[c.method][1], 0, r.fitting.ref.Spread(r.interest[0]))
			r.counts[c.method].narrower = &narrower
		}
	}
	low, _ := r.bounds()
	r.steps = append(r.steps, func(b *toys.Batch, free []fit.Job) error {
		values := b.Arena.Numbers(len(belts[0]) * len(free))
		r.order(b, free, tests, grid, func(j, k int) []float64 { return values[(j*len(tests)+k)*len(free):][:len(free)] })
		length := func(toy, method int, critical []float64) (sum float64) {
			if r.methods[method].sides == deficit { // an upper limit reaches down to the end of the range
				sum = x[0] - low
			}
			return sum + acceptedLength(x, func(j int) float64 {
				excess := -inf
				for k, t := range tests {
					if t.method == method {
						excess = max(excess, values[(j*len(tests)+k)*len(free)+toy]-critical[j*len(tests)+k])
					}
				}
				return min(max(excess, -1e100), 1e100)
			})
		}
		for method, pair := range columns {
			for k, column := range pair {
				for i := range free {
					b.Columns[column][i] = length(i, method, belts[k])
				}
			}
		}
		return nil
	})
	return nil
}

// acceptedLength measures where a function on a grid is not positive, interpolating between its points.
func acceptedLength(x []float64, f func(j int) float64) (length float64) {
	a := f(0)
	for j := 1; j < len(x); j++ {
		b := f(j)
		length, a = length+(x[j]-x[j-1])*notPositive(a, b), b
	}
	return length
}

// notPositive returns the share of a straight line from a to b that is not above zero.
func notPositive(a, b float64) float64 {
	switch low, high := min(a, b), max(a, b); {
	case high <= 0:
		return 1
	case low <= 0:
		return low / (low - high)
	}
	return 0
}
