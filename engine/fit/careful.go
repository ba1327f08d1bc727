package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/models"
)

// careful fits one job by the Levenberg–Marquardt method on the exact Hessian.
// Where that gets no further it probes around the point, which leads off a saddle
// and shows which parameters sit in a kink, so that the others can go on without them.
func (s *solver) careful(ref *Reference, job *Job, stiffness float64) {
	const rounds, gain = 30, 1e-7
	job.OnBound = false
	if !s.findStart(ref, job, stiffness) {
		job.Status, job.NLL = Impossible, math.Inf(1)
		return
	}
	gradient := make([]float64, s.n)
	job.Status = Stalled
	var kinks []int
	if stiffness == 0 { // a kink is what most often stalls a fit, but a wall would be taken for one
		s.derivatives(job, stiffness, gradient)
		kinks = s.probe(ref, job, stiffness, gradient)
	}
	for round := 0; round < rounds && job.Status != Converged && !s.fitter.stopped(); round++ {
		before := job.NLL
		settled := s.marquardt(ref, job, stiffness, gradient, kinks)
		probed := job.NLL
		kinks = s.probe(ref, job, stiffness, gradient)
		if probed-job.NLL < gain && (settled || round > 0 && before-job.NLL < 10*gain) {
			job.Status = Converged
		}
	}
	if job.Status == Converged && kinks == nil && s.unresolved(ref, job, stiffness, gradient) {
		job.Status = Stalled
	}
	for i, x := range job.X[:s.n] {
		job.OnBound = job.OnBound || !slices.Contains(job.Held, i) && (x <= s.fitter.low[i] || x >= s.fitter.high[i])
		if !(math.Abs(x-ref.Start[i]) < 1e12*ref.Scale[i]) {
			job.Status = Stalled // it ran away
		}
	}
	if job.Errors != nil {
		s.measure(ref, job, stiffness)
	}
}

// unresolved reports whether the likelihood still falls along a valley that is too narrow for double precision to follow.
func (s *solver) unresolved(ref *Reference, job *Job, stiffness float64, gradient []float64) bool {
	s.derivatives(job, stiffness, gradient)
	if s.factor.factorise(s.matrix, ref.curvature, 0, func(i int) bool {
		return slices.Contains(job.Held, i) || s.fitter.pressed(i, job.X[i], gradient[i]) || s.matrix[i*s.n+i] < 1e-6*ref.curvature[i]
	}) || s.factor.worst >= 0 {
		return false
	}
	step := slices.Clone(gradient)
	s.factor.solve(step)
	return floats.Dot(step, gradient) > 1e-5
}

// best moves the job to the lowest of the points if that is lower, and returns all their values.
func (s *solver) best(job *Job, stiffness float64, points [][]float64) []float64 {
	values := make([]float64, len(points))
	for lane := range s.lanes {
		s.machine.Inputs()[s.inputs-1][lane] = stiffness
	}
	s.fitter.Model.Each(s.machine, len(points), func(i int) ([]float64, *models.Data) { return points[i], job.Data },
		func(i, lane int) { values[i] = s.machine.Output(0)[lane] })
	for i, v := range values {
		if v < job.NLL && !math.IsInf(v, 0) {
			job.NLL = v
			if copy(job.X, points[i]); s.fitter.Trace != nil {
				s.fitter.Trace(job.X[:s.n], v)
			}
		}
	}
	return values
}

// along returns the point at a multiple of a direction from the job's X, within the bounds.
func (s *solver) along(job *Job, direction []float64, length float64) []float64 {
	x := slices.Clone(job.X)
	for i, d := range direction {
		if d != 0 {
			x[i] = s.fitter.clip(i, x[i]+length*d)
		}
	}
	return x
}

// findStart looks for a point at which the data are possible, if the job's X is none.
func (s *solver) findStart(ref *Reference, job *Job, stiffness float64) bool {
	job.NLL = math.Inf(1)
	if s.best(job, stiffness, [][]float64{job.X}); job.NLL < math.Inf(1) || len(job.Held) == s.n {
		return job.NLL < math.Inf(1)
	}
	var points [][]float64
	for k := range 128 {
		x := slices.Clone(job.X)
		for i := range s.n {
			if !slices.Contains(job.Held, i) {
				x[i] = []float64{x[i], ref.Start[i], s.fitter.Model.Parameters[i].Value}[k%3]
			}
		}
		if points = append(points, x); k > 2 {
			s.fitter.displace(ref, x, job.Held, k, math.Pow(2, float64(k%7-3)))
		}
	}
	s.best(job, stiffness, points)
	return job.NLL < math.Inf(1)
}

// marquardt reports whether it reached a point where the gradient vanishes.
func (s *solver) marquardt(ref *Reference, job *Job, stiffness float64, gradient []float64, kinks []int) bool {
	step, damping := make([]float64, s.n), 0.0
	for iteration := range 100 {
		job.NLL = s.derivatives(job, stiffness, gradient)
		stuck := func(i int) bool {
			return slices.Contains(job.Held, i) || slices.Contains(kinks, i) || s.fitter.pressed(i, job.X[i], gradient[i]) ||
				!(math.Abs(gradient[i]+s.matrix[i*s.n+i]) < math.Inf(1))
		}
		before := job.NLL
		for damping = damping / 100; job.NLL == before; damping = max(1e-7, 10*damping) {
			if damping > 1e9 || s.fitter.stopped() {
				return false
			}
			if !s.factor.factorise(s.matrix, ref.curvature, damping, stuck) {
				continue
			}
			copy(step, gradient)
			s.factor.solve(step)
			decrease := 0.0
			for _, i := range s.factor.order {
				decrease += gradient[i] * step[i] / 2
			}
			if decrease*(1+damping) < 1e-10+1e-15*math.Abs(job.NLL) {
				return true
			}
			var points [][]float64
			for _, length := range []float64{1, 4, 0.5, 0.2, 0.05} {
				points = append(points, s.along(job, step, -length))
			}
			s.best(job, stiffness, points)
		}
		if before-job.NLL < 1e-9 || stiffness == 0 && iteration > 8 && before-job.NLL < 1e-4 {
			return false
		}
	}
	return false
}

// probe tries steps of several sizes along each parameter, and along the direction of most negative curvature.
// It returns the parameters whose slope promises a gain that no step delivers.
func (s *solver) probe(ref *Reference, job *Job, stiffness float64, gradient []float64) (kinks []int) {
	lengths := []float64{1, -1, 0.1, -0.1, 3e-3, -3e-3, 1e-4, -1e-4}
	before, direction := job.NLL, make([]float64, s.n)
	var points [][]float64
	var probed []int
	for i := range s.n {
		if slices.Contains(job.Held, i) {
			continue
		}
		clear(direction)
		direction[i], probed = ref.Scale[i], append(probed, i)
		for _, length := range lengths {
			points = append(points, s.along(job, direction, length))
		}
	}
	stuck := func(i int) bool { return slices.Contains(job.Held, i) || s.fitter.pressed(i, job.X[i], gradient[i]) }
	if !s.factor.factorise(s.matrix, ref.curvature, 0, stuck) && s.factor.worst >= 0 {
		unit := make([]float64, s.n)
		unit[s.factor.worst] = 1
		s.factor.correlate(unit, direction)
		for _, length := range lengths {
			points = append(points, s.along(job, direction, length))
		}
	}
	values := s.best(job, stiffness, points)
	for k, i := range probed {
		slope := gradient[i] * ref.Scale[i]
		promise := slope * slope / 2
		if lowest := floats.Min(append(values[k*len(lengths):][:len(lengths):len(lengths)], before)); promise > 1e-8 && before-lowest < 1e-3*promise {
			kinks = append(kinks, i)
		}
	}
	return kinks
}
