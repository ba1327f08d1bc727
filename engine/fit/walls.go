package fit

import (
	"math"

	"toymc/models"
)

// The stiffness of the walls, per event squared: at first, and for a fit that begins within them.
const softest, firm = 10.0, 1000.0

// behindWalls fits with a penalty on negative expectations, which stiffens until they vanish.
func (f *Fitter) behindWalls(ref *Reference, jobs []*Job, stiffness float64) {
	enough := 0.0
	if f.plain().walled && !f.Tight { // stiff walls take a large model many steps, and the last of the way can be extrapolated
		stiffness, enough = firm, 2e-3
	}
	for _, job := range jobs {
		job.ceiling = math.Inf(1)
	}
	for ; len(jobs) > 0; stiffness *= 100 {
		s := f.solver(true)
		s.descend(ref, jobs, stiffness)
		for _, job := range jobs {
			if job.rival == nil && (job.Status != Converged || job.NLL > job.ceiling) {
				s.careful(ref, job, stiffness)
			}
		}
		var again []*Job
		f.inspect(f.guards(), len(jobs), func(i int) *Job { return jobs[i] }, func(i, _ int, walls float64) {
			switch job := jobs[i]; {
			case walls == 0 || job.Status != Converged:
			case job.rival != nil && job.NLL > job.rival.NLL+nearTie:
				job.Status = Stalled
			case walls > models.WallGive/10 && walls*stiffness > enough && stiffness < 1e10:
				job.ceiling, again = job.NLL+2*walls*stiffness+Lower, append(again, job)
			case walls*stiffness > 0.01:
				job.Status, job.NLL = Impossible, math.Inf(1)
			default:
				job.OnBound, job.atWall, job.NLL = true, true, job.NLL+walls*stiffness/2 // what an infinitely stiff wall would add
				if job.Errors != nil {                                                   // of the full Hessian, as on a bound
					s.measure(ref, job, 0)
				}
			}
		})
		jobs = again
	}
}

// give is about how much lower a fit's minimum lies behind firm walls.
func (job *Job) give() float64 {
	if job.atWall {
		return 0.01
	}
	return 0
}
