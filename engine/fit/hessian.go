package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/internal/vec"
)

// readHessian fills the solver's matrix from a lane of the Newton program.
func (s *solver) readHessian(lane int) {
	s.matrix = append(s.matrix[:0], make([]float64, s.n*s.n)...)
	for k, e := range s.entries {
		h := s.machine.Output(3 + 2*s.n + k)[lane]
		s.matrix[e[0]*s.n+e[1]], s.matrix[e[1]*s.n+e[0]] = h, h
	}
}

// hessianByProducts fills the solver's matrix from the Hessian's products with the vectors of its colouring, one in each lane.
func (s *solver) hessianByProducts(job *Job, stiffness float64) {
	curves, c := s.curves(), s.colouring()
	s.matrix = append(s.matrix[:0], make([]float64, s.n*s.n)...)
	inputs, width, product := curves.Inputs(), min(job.Data.Lanes(), c.colours), make([]float64, s.n)
	for lane := range width {
		s.fitter.Model.Load(curves, lane, job.X, job.Data)
		inputs[s.inputs-1][lane] = stiffness
	}
	for first := 0; first < c.colours; first += width {
		lanes := min(width, c.colours-first)
		for k, colour := range c.colour {
			if inputs[s.inputs+k] = (vec.Slot{}); first <= colour && colour < first+lanes {
				inputs[s.inputs+k][colour-first] = 1
			}
		}
		curves.Run(1<<lanes - 1)
		for lane := range lanes {
			curves.Get(lane, 0, product)
			c.fill(s.matrix, first+lane, product)
		}
	}
}

// derivatives returns the objective at the job's X, and fills the gradient and the solver's matrix.
func (s *solver) derivatives(job *Job, stiffness float64, gradient []float64) float64 {
	s.fitter.Model.Load(s.machine, 0, job.X, job.Data)
	s.machine.Inputs()[s.inputs-1][0] = stiffness
	s.machine.Run(1)
	if s.machine.Get(0, 1, gradient); s.newton {
		s.readHessian(0)
	} else {
		s.hessianByProducts(job, stiffness)
	}
	return s.machine.Output(0)[0]
}

// secants replaces the solver's matrix, in the parameters that move a cusp, by the change of the gradient over
// an error to each side. The likelihood has a corner at every event there, and its curvature is all in the corners.
func (s *solver) secants(job *Job, scale []float64) {
	f := s.fitter
	for _, i := range f.Model.Cusps {
		row, step := make([]float64, s.n), scale[i]
		for range 30 {
			above, below := slices.Clone(job.X), slices.Clone(job.X)
			above[i], below[i] = f.clip(i, job.X[i]+step), f.clip(i, job.X[i]-step)
			floats.SubTo(row, f.gradientAt(above, job.Data), f.gradientAt(below, job.Data))
			floats.Scale(1/(above[i]-below[i]), row)
			next := min(max(1/math.Sqrt(row[i]), step/100), 4*step)
			if math.IsNaN(next) { // too far out, or no event was passed
				next = step / 3
			}
			if math.Abs(next/step-1) < 0.2 {
				break
			}
			step = next
		}
		for k, h := range row {
			s.matrix[i*s.n+k], s.matrix[k*s.n+i] = h, h
		}
	}
}

// measure gives the job its errors from the Hessian at its X.
func (s *solver) measure(ref *Reference, job *Job, stiffness float64) {
	s.derivatives(job, stiffness, make([]float64, s.n))
	s.secants(job, ref.Scale)
	s.errors(ref, job)
}

// errors inverts the solver's matrix into the job's errors. It takes the full
// Hessian, on a bound too; only if that is not positive definite are the
// parameters on a bound, and those that nothing depends on there, left out.
// Parameters that are determined only in a combination get no error, and the others keep theirs.
func (s *solver) errors(ref *Reference, job *Job) {
	held := func(i int) bool { return slices.Contains(job.Held, i) }
	definite := s.factor.factorise(s.matrix, ref.curvature, 0, held)
	if !definite {
		definite = s.factor.factorise(s.matrix, ref.curvature, 0, func(i int) bool {
			return held(i) || job.X[i] <= s.fitter.low[i] || job.X[i] >= s.fitter.high[i] || math.Abs(s.matrix[i*s.n+i]) <= flat*ref.curvature[i]
		})
	}
	for i := range job.Errors {
		job.Errors[i] = math.NaN()
	}
	for i := range job.Covariance {
		job.Covariance[i] = math.NaN()
	}
	if !definite && s.factor.worst >= 0 {
		return
	}
	for k, i := range s.factor.order {
		if job.Errors[i] = math.Sqrt(s.factor.variance(k)); job.Covariance != nil && !math.IsNaN(job.Errors[i]) {
			row := job.Covariance[i*s.n:][:s.n]
			clear(row)
			row[i] = 1
			s.factor.solve(row)
		}
	}
}
