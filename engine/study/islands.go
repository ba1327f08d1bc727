package study

import (
	"cmp"
	"math"
	"slices"

	"toymc/engine/fit"
)

// islands returns all stretches of a parameter in which the profile likelihood of one data set has
// risen by less than so much. Besides the best fit, it follows each dip in a scan of the range, if that is affordable.
func (p *point) islands(f fitting, best *fit.Job, parameter int, rise float64) (limits, fit.Status) {
	const points, nanoseconds = 129, 5e8
	x, b := f.model.Parameters[parameter], p.batch(p.careful, best.Data)
	minima := []fit.Job{*best}
	if reach := 40 * f.ref.Spread(parameter); points*p.fitCost()*float64(len(p.points)) < nanoseconds {
		from, to := x.Low, x.High
		if math.IsInf(to-from, 0) {
			from, to = max(from, min(best.X[parameter], -best.X[parameter])-reach), min(to, math.Abs(best.X[parameter])+reach)
		}
		var scan []fit.Job
		for _, h := range product([]int{parameter}, [][]float64{equalSteps(from, to, points)}) {
			scan = append(scan, f.job(b, best.Data, best.X, h, h.index, 0))
			scan[len(scan)-1].Hopeless = best.NLL + rise + 100
		}
		fitter := thrifty(b.Fitter(f.problem))
		fitter.Fit(f.ref, scan)
		for i, job := range scan {
			if job.Status == fit.Converged && job.NLL <= scan[max(i-1, 0)].NLL && job.NLL < scan[min(i+1, points-1)].NLL+1e-9*float64(i/(points-1)) {
				minima = append(minima, f.job(b, best.Data, job.X, hypothesis{}, nil, withErrors))
			}
		}
		fitter.Starts = 0 // each is to stay in its own dip
		fitter.Fit(f.ref, minima[1:])
	}
	var found [][]float64
	for i, job := range minima {
		left := rise - 2*max(job.NLL-best.NLL, 0)
		known := slices.ContainsFunc(found, func(s []float64) bool { return s[0] <= job.X[parameter] && job.X[parameter] <= s[1] })
		if job.Status == fit.Converged && left > 0 && !known {
			edges := f.edges(b, minima[i:][:1], []int{parameter}, left)
			found = append(found, []float64{edges[0].Value, edges[1].Value})
		}
	}
	slices.SortFunc(found, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
	var all limits
	for _, s := range found {
		if last := len(all) - 1; last > 0 && s[0] <= all[last] {
			all[last] = max(all[last], s[1])
		} else {
			all = append(all, s...)
		}
	}
	return all, b.Status[0]
}

// landmarks returns, in rising order, an estimate and the places where its profile likelihood lies a multiple of so many standard deviations from it.
func (p *point) landmarks(f fitting, best *fit.Job, parameter int, step, reach float64) []float64 {
	places := []float64{best.X[parameter]}
	for z := step; z < reach+step/2; z += step {
		for _, e := range f.edges(p.batch(p.quick, best.Data), []fit.Job{*best}, []int{parameter}, z*z) {
			if !math.IsInf(e.Value, 0) {
				places = append(places, e.Value)
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// stepsAlong returns n values from the first landmark to the last, with equally many between each two.
func stepsAlong(landmarks []float64, n int) []float64 {
	values := equalSteps(0, float64(len(landmarks)-1), n)
	for k, t := range values {
		i := int(t)
		values[k] = landmarks[i] + (t-float64(i))*(landmarks[min(i+1, len(landmarks)-1)]-landmarks[i])
	}
	return values
}
