package fit

import (
	"cmp"
	"math"
	"slices"

	"toymc/models"
)

// sharpest returns the bends that a fluctuation of the counts could turn into a ridge between two minima.
func (p *Problem) sharpest(ref *Reference) []models.Bend {
	const most, least = 6, 0.3
	sharpness := func(b models.Bend) float64 {
		return b.Size * math.Pow(min(ref.Spread(b.Parameter)/b.Width, 1), 2)
	}
	bends := slices.DeleteFunc(slices.Clone(p.bends()), func(b models.Bend) bool { return !(sharpness(b) > least) })
	slices.SortStableFunc(bends, func(a, b models.Bend) int { return cmp.Compare(sharpness(b), sharpness(a)) })
	return bends[:min(len(bends), most)]
}

// mirror tries each fit again from the other side of each bend, and moves it to any lower minimum there.
// A try first holds the parameter there while the others settle, and goes on only if that comes near the fit's NLL.
func (f *Fitter) mirror(ref *Reference, jobs []Job) {
	const rounds = 3
	open := f.mirrored[:0]
	for i := range jobs {
		open = append(open, &jobs[i])
	}
	for round := 0; round < rounds && len(open) > 0; round++ {
		tries := f.variants.Jobs(2 * len(open) * len(ref.bends))
		for _, job := range open {
			for _, b := range ref.bends {
				if job.Status != Converged || slices.Contains(job.Held, b.Parameter) {
					continue
				}
				// The interpolation of a lopsided variation overshoots, which can make a further minimum halfway out.
				offset := (job.X[b.Parameter] - b.Centre) / b.Width
				for k, to := range [...]float64{-max(math.Abs(offset), 0.6), 0.5} {
					if k == 0 || 0.85 < math.Abs(offset) && math.Abs(offset) < 1.3 {
						try := Job{Data: job.Data, X: f.variants.Copy(job.X), Held: append(slices.Clip(job.Held), b.Parameter), rival: job}
						try.X[b.Parameter] = b.Centre + to*math.Copysign(b.Width, offset)
						try.moved = move{b.Parameter, try.X[b.Parameter] - job.X[b.Parameter]}
						tries = append(tries, try)
					}
				}
			}
		}
		f.minimise(ref, tries)
		tries = slices.DeleteFunc(tries, func(try Job) bool { return !(try.NLL < try.rival.NLL+promising) })
		for i := range tries {
			tries[i].Held = tries[i].rival.Held
		}
		f.minimise(ref, tries)
		f.mirrored, open = open, open[:0]
		for _, try := range tries {
			if job := try.rival; try.Status == Converged && try.NLL < job.NLL-Lower {
				job.NLL, job.OnBound = try.NLL, try.OnBound
				if copy(job.X, try.X); !slices.Contains(open, job) {
					open = append(open, job)
				}
			}
		}
	}
}

// A move is how a try differs from its rival at the start.
type move struct {
	parameter int
	by        float64
}

// promising is how far above a minimum the other side of a bend may lie, for a lower one to be near.
const promising = 0.25

// mirrorEnds reports whether a try from the other side of a bend has shown enough, given the decrease that it still expects.
func (job *Job) mirrorEnds(decrease float64) bool {
	switch {
	case job.moved.by == 0:
		return false
	case len(job.Held) > len(job.rival.Held):
		return decrease < promising/20 || job.NLL-3*decrease > job.rival.NLL+promising
	}
	i := job.moved.parameter
	return job.NLL > job.rival.NLL && (job.X[i]-job.rival.X[i])/job.moved.by < 0.3 // it is on its way back
}
