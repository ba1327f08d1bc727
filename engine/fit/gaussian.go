package fit

import (
	"math"
	"slices"
)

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
