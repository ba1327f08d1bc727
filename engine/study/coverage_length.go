package study

import (
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
)

// planLengths builds a belt around the truth, at the true nuisance parameters, and reads each toy's interval off it.
func (r *coverageStudy) planLengths() error {
	data, err := r.asimov(r.quick, r.fitting.ref.Start)
	if err != nil {
		return err
	}
	b := r.batch(r.quick, data)
	edges := r.fitting.edges(b, r.fitting.fit(b, hypothesis{}, 0), r.interest, 64)
	if math.IsInf(edges[1].Value-edges[0].Value, 0) {
		return r.At("length").Errorf("the data do not bound %s, so its intervals have no length; give it a finite range", r.model.Parameters[r.interest[0]].Name)
	}
	x, count := equalSteps(edges[0].Value, edges[1].Value, 64), int64(40000)
	if r.exact() {
		x, count = equalSteps(edges[0].Value, edges[1].Value, 512), r.count()
	}
	grid, tests := product(r.interest, [][]float64{x}), r.tests()
	s, err := r.newSurvey(fmt.Sprint("lengths at ", r.describe(r.truth)), grid, count, withDistributions)
	if err != nil {
		return err
	}
	if err := r.runner.Pilot(r.ctx, s.Ensemble); err != nil {
		return err
	}
	critical, columns := make([]float64, 0, len(grid)*len(tests)), map[int]int{}
	for _, entry := range slices.Concat(s.entries...) {
		value, _ := entry.critical()
		if critical = append(critical, value+r.slack(entry.ordering, value)); columns[entry.method] == 0 {
			columns[entry.method] = r.countLength(entry.method)
		}
	}
	r.steps = append(r.steps, func(b *toys.Batch, free []fit.Job) error {
		values := b.Arena.Numbers(len(critical) * len(free))
		r.order(b, free, tests, grid, func(j, k int) []float64 { return values[(j*len(tests)+k)*len(free):][:len(free)] })
		for method, column := range columns {
			low, _ := r.bounds()
			for i := range free {
				b.Columns[column][i] = acceptedLength(x, func(j int) float64 {
					excess := -inf
					for k, t := range tests {
						if t.method == method {
							excess = max(excess, values[(j*len(tests)+k)*len(free)+i]-critical[j*len(tests)+k])
						}
					}
					return min(max(excess, -1e100), 1e100)
				})
				if r.methods[method].sides == deficit { // an upper limit reaches down to the end of the range
					b.Columns[column][i] += x[0] - low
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
		if low, high := min(a, b), max(a, b); high <= 0 {
			length += x[j] - x[j-1]
		} else if low <= 0 {
			length += (x[j] - x[j-1]) * low / (low - high)
		}
		a = b
	}
	return length
}
