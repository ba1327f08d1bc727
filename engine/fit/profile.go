package fit

import (
	"math"
	"slices"
)

// Edge asks where the profile likelihood of a fit has risen by so much, on one side of a parameter.
type Edge struct {
	Fit       *Job
	Parameter int
	Side      int     // -1 or 1
	Rise      float64 // in -2 ln L

	Value  float64
	Cut    bool // the range ends first
	Failed bool
	Better []float64 // a point below the fit's minimum, if one turned up
}

// Edges finds all the edges at once. It works on the square root of the rise, which is nearly linear.
func (f *Fitter) Edges(ref *Reference, edges []Edge, arena *Arena) {
	crossings, starts := make([]Crossing, len(edges)), make([][]float64, len(edges))
	for i, e := range edges {
		limit, step := f.high[e.Parameter], ref.Spread(e.Parameter)
		if e.Side < 0 {
			limit = f.low[e.Parameter]
		}
		if e.Fit.Errors != nil && e.Fit.Errors[e.Parameter] < 10*step {
			step = e.Fit.Errors[e.Parameter]
		}
		crossings[i], starts[i] = NewCrossing(e.Fit.X[e.Parameter], -math.Sqrt(e.Rise), step*math.Sqrt(e.Rise), limit, 2e-4), arena.Copy(e.Fit.X)
	}
	for {
		jobs := arena.Jobs(len(edges))
		var open []int
		for i, e := range edges {
			if c := &crossings[i]; c.Done {
				edges[i].Value, edges[i].Cut = c.At, c.AtLimit
				continue
			}
			job := Job{Data: e.Fit.Data, X: arena.Copy(starts[i]), Held: append(slices.Clip(e.Fit.Held), e.Parameter)}
			f.Follow(e.Fit, job.X, e.Parameter, crossings[i].At)
			jobs, open = append(jobs, job), append(open, i)
		}
		if len(jobs) == 0 {
			return
		}
		f.Fit(ref, jobs)
		for k, i := range open {
			e, rise := &edges[i], 2*(jobs[k].NLL-edges[i].Fit.NLL)
			e.Failed = jobs[k].Status > Impossible
			if crossings[i].Tell(math.Sqrt(max(rise, 0)) - math.Sqrt(e.Rise)); rise < 2*e.Rise {
				copy(starts[i], jobs[k].X)
			}
			if rise < -2*Lower {
				e.Better = slices.Clone(jobs[k].X)
			}
		}
	}
}

// Follow sets a parameter of x. If the fit has its covariance, the others follow along the valley of the likelihood.
func (f *Fitter) Follow(fit *Job, x []float64, parameter int, value float64) {
	n := f.Model.Free
	if fit.Covariance != nil && parameter < n && fit.Errors[parameter] > 0 {
		row := fit.Covariance[parameter*n:][:n]
		if shift := (value - x[parameter]) / row[parameter]; math.Abs(shift)*fit.Errors[parameter] < 3 {
			for i, c := range row {
				x[i] += c * shift
			}
		}
	}
	x[parameter] = value
}

// Restart repeats each free fit that ended above its conditional fit, from there.
// free[of(k)] belongs to conditional[k].
func (f *Fitter) Restart(ref *Reference, free, conditional []Job, of func(k int) int, arena *Arena) {
	var again []Job
	var from []int
	for k := range conditional {
		c, job := &conditional[k], &free[of(k)]
		if c.NLL < job.NLL-Lower/4 && c.Status == Converged {
			again, from = append(again, Job{Data: job.Data, X: arena.Copy(c.X), Held: job.Held}), append(from, k)
			if job.Errors != nil {
				again[len(again)-1].Errors = arena.Copy(job.Errors)
			}
		}
	}
	if again == nil {
		return
	}
	f.Fit(ref, again)
	for k := range again {
		c := &conditional[from[k]]
		if f.hasWalls && c.NLL < again[k].NLL-Lower { // soft walls have let it slide back into the higher minimum
			copy(again[k].X, c.X)
			f.behindWalls(ref, []*Job{&again[k]}, firm)
		}
		if job := &free[of(from[k])]; again[k].NLL < job.NLL {
			job.NLL, job.Status, job.OnBound = again[k].NLL, again[k].Status, again[k].OnBound
			copy(job.X, again[k].X)
			copy(job.Errors, again[k].Errors)
		}
	}
}
