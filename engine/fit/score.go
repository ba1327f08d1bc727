package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/models"
)

// An approach is what the steps before a job's exact ones have shown: those on the Asimov Hessian, or on a stand-in.
type approach struct {
	first, second, last float64 // the decreases that they expected
	standIn             bool
}

func (a *approach) note(decrease float64) {
	if a.last = decrease; a.first == 0 {
		a.first = decrease
	} else if a.second == 0 {
		a.second = decrease
	}
}

// before returns the decrease that a Newton step would have expected, to leave this one. See solver.converged.
func (a approach) before(decrease float64) float64 {
	if a.second > 0 {
		return a.first * math.Sqrt(decrease/a.second)
	}
	return a.first
}

// score takes the first steps of fits with many events on the Asimov Hessian (Fisher's scoring). Far from the
// minimum one is as good as a Newton step, and needs only the gradient. Where that is much cheaper, it takes several.
func (f *Fitter) score(ref *Reference, jobs []*Job) {
	const manyEvents, farthest, near = 500, 4, 2e-5
	n := f.Model.Free
	f.scored = f.scored[:0]
	for _, job := range jobs {
		if job.approach = (approach{}); job.Data.Events() >= manyEvents && len(job.Held) == 0 && n > 0 && ref.regular && slices.Equal(job.X, ref.Start) {
			f.scored = append(f.scored, job)
		}
	}
	if len(f.scored) == 0 {
		return
	}
	machine := f.gradients()
	factor, numbers := ref.factor, make([]float64, 3*n)
	gradient, step := numbers[:n], numbers[n:2*n]
	factor.scratch = numbers[2*n:]
	for range f.scoringSteps() {
		current := f.scored
		f.scored = f.scored[:0]
		f.Model.Each(machine, len(current), func(i int) ([]float64, *models.Data) { return current[i].X, current[i].Data }, func(i, lane int) {
			job, s := current[i], &current[i].approach
			machine.Get(lane, 0, gradient)
			copy(step, gradient)
			factor.solve(step)
			decrease := floats.Dot(step, gradient) / 2
			for k, d := range step { // a step is taken unchecked, so only if it is short, and well inside the bounds
				if x := job.X[k] - 2*d; !(f.low[k] < x && x < f.high[k] && math.Abs(d) < farthest*ref.Error[k]) || s.first > 0 && decrease > s.last/4 {
					return
				}
			}
			if floats.Sub(job.X[:n], step); decrease*decrease > near*s.last {
				f.scored = append(f.scored, job)
			}
			s.note(decrease)
		})
	}
}

func (p *Problem) scoringSteps() int {
	rows := slices.Repeat([]float64{1e4}, len(p.Model.Channels))
	if p.gradient().Cost(rows) < 0.45*p.plain().step.Cost(rows) {
		return 5
	}
	return 1
}

func (f *Fitter) gradientAt(theta []float64, d *models.Data) []float64 {
	gradient, machine := make([]float64, f.Model.Free), f.gradients()
	f.Model.Load(machine, 0, theta, d)
	machine.Run(1)
	machine.Get(0, 0, gradient)
	return gradient
}
