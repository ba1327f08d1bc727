package fit

import (
	"math"
	"slices"

	"toymc/internal/program"
	"toymc/models"
)

// Crossing looks for the point at which a function first rises through zero,
// going from From, where it is Below, towards Limit. It steps out until it has a
// bracket, and closes that by the Illinois method. The caller evaluates At and calls Tell until Done.
type Crossing struct {
	At, Limit     float64
	Tolerance     float64 // on the function
	Done, AtLimit bool

	inside, outside float64
	below, above    float64
	bracketed       bool
	side, calls     int
}

// NewCrossing starts a search with a guess of the step that it needs.
func NewCrossing(from, below, step, limit, tolerance float64) Crossing {
	c := Crossing{Limit: limit, Tolerance: tolerance, inside: from, below: below, Done: from == limit, AtLimit: from == limit}
	c.stepOut(math.Abs(step))
	return c
}

func (c *Crossing) stepOut(step float64) {
	if c.At = c.inside + math.Copysign(step, c.Limit-c.inside); step >= math.Abs(c.Limit-c.inside) {
		c.At = c.Limit
	}
}

// Tell takes the function's value at At. NaN counts as beyond the crossing.
func (c *Crossing) Tell(value float64) {
	const most = 60
	c.calls++
	switch {
	case math.Abs(value) < c.Tolerance:
		c.Done = true
		return
	case value < 0 && !c.bracketed:
		if c.At == c.Limit || c.calls == most/2 {
			c.At, c.Done, c.AtLimit = c.Limit, true, true
			return
		}
		last, ahead := math.Abs(c.At-c.inside), 4.0
		if value > c.below {
			ahead = min(ahead, 1.05*value/(c.below-value))
		}
		c.inside, c.below = c.At, value
		c.stepOut(last * ahead)
		return
	case value < 0:
		if c.inside, c.below = c.At, value; c.side < 0 {
			c.above /= 2
		}
		c.side = -1
	default:
		if c.outside, c.above, c.bracketed = c.At, value, true; c.side > 0 {
			c.below /= 2
		}
		c.side = 1
	}
	share := c.below / (c.below - c.above)
	if !(share > 0) {
		share = 0.5
	}
	c.At = c.inside + share*(c.outside-c.inside)
	c.Done = c.calls == most || c.At == c.inside || c.At == c.outside
}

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
	var owners []int
	for k := range conditional {
		c, job := &conditional[k], &free[of(k)]
		if c.NLL < job.NLL-Lower/4 && c.Status == Converged {
			again, owners = append(again, Job{Data: job.Data, X: arena.Copy(c.X), Held: job.Held}), append(owners, of(k))
			if job.Errors != nil {
				again[len(again)-1].Errors = arena.Copy(job.Errors)
			}
		}
	}
	if again == nil {
		return
	}
	f.Fit(ref, again)
	for k, i := range owners {
		if job := &free[i]; again[k].NLL < job.NLL {
			job.NLL, job.Status, job.OnBound = again[k].NLL, again[k].Status, again[k].OnBound
			copy(job.X, again[k].X)
			copy(job.Errors, again[k].Errors)
		}
	}
}

// Slopes sets slopes[i] to the derivative of job i's NLL by a parameter, at its X.
func (f *Fitter) Slopes(jobs []Job, parameter int, slopes []float64) {
	if f.slopes == nil {
		f.slopes = map[int]*program.Machine{}
	}
	if f.slopes[parameter] == nil {
		f.slopes[parameter] = f.slope[parameter]().NewMachine()
	}
	m := f.slopes[parameter]
	f.Model.Each(m, len(jobs), func(i int) ([]float64, *models.Data) { return jobs[i].X, jobs[i].Data },
		func(i, lane int) { slopes[i] = m.Output(0)[lane] })
}

// Gaussian is the normal approximation of a likelihood about a fit, in the parameters that were free.
type Gaussian struct {
	factor ldl
	// LogWidth is the logarithm of the product of the widths along its axes.
	LogWidth float64
}

// Gaussian returns the approximation at a job's X. A parameter that is pressed
// against a bound, or has little curvature, gets the width that its slope or its scale suggests.
func (f *Fitter) Gaussian(ref *Reference, job *Job) *Gaussian {
	s, g, n := f.solver(false), &Gaussian{}, f.Model.Free
	gradient := make([]float64, n)
	s.derivatives(job, 0, gradient)
	for i, slope := range gradient {
		if width := f.high[i] - f.low[i]; !slices.Contains(job.Held, i) {
			s.matrix[i*n+i] += slope*slope/2 + 4/(width*width)
		}
	}
	for damping := 0.0; !g.factor.factorise(s.matrix, ref.curvature, damping, func(i int) bool { return slices.Contains(job.Held, i) }) && damping < 10; {
		damping = max(1e-2, 10*damping)
	}
	for _, pivot := range g.factor.pivots {
		g.LogWidth -= math.Log(pivot) / 2
	}
	return g
}

// Shift turns independent unit numbers, one for each parameter that was free, into a shift of all free parameters.
func (g *Gaussian) Shift(unit, shift []float64) { g.factor.correlate(unit, shift) }
