package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"toymc/models"
)

// Many events are fitted twice: first a condensed stand-in, whose steps cost
// little, and then the events themselves from its minimum. There one exact step
// mostly ends the fit. The stand-in gives only the start, never the result.

// misled is the expected decrease at which a stand-in's minimum is no longer trusted as a start.
const misled = 0.1

// chooseCells returns the cells for each channel that make a stand-in of the Asimov
// data as good as they are, or nil if it would not be much cheaper than the events.
func (f *Fitter) chooseCells(ref *Reference, theta []float64, asimov *models.Data) []int {
	const faithful, share = 1e-5, 0.25
	m := f.Model
	events := make([]float64, len(asimov.Tables))
	for i, t := range asimov.Tables {
		if events[i] = float64(t.N); t.Weights != nil {
			events[i] = floats.Sum(t.Weights)
		}
	}
	var exact []float64
	for fineness := 1; ; fineness *= 2 {
		cells, rows := make([]int, len(m.Channels)), append([]float64(nil), events...)
		for i, c := range m.Channels {
			if !c.Condensable() {
				continue
			}
			// A shape's corners, as of a Crystal Ball, need cells in nearly this proportion.
			if n := fineness * 32 * int(math.Ceil(math.Pow(events[c.Index], 0.7)/110)); 4*float64(n) < events[c.Index] {
				cells[i], rows[c.Index] = n, float64(2*n)
			}
		}
		if step := f.plain().step; !(step.Cost(rows) < share*step.Cost(events)) {
			return nil
		}
		if exact == nil {
			exact = f.gradientAt(theta, asimov)
		}
		f.condenser.Reset()
		difference := f.gradientAt(theta, f.condenser.Condense(m, asimov, cells))
		floats.Sub(difference, exact)
		shift := append([]float64(nil), difference...)
		if ref.factor.solve(shift); floats.Dot(shift, difference)/2 < faithful {
			return cells
		}
	}
}

// descendByStandIns fits the jobs that stand-ins lead to their minimum, and returns the others, at their starts.
func (f *Fitter) descendByStandIns(ref *Reference, jobs []*Job) (rest []*Job) {
	if ref.cells == nil {
		return jobs
	}
	f.condenser.Reset()
	f.spare.Reset()
	standIns, queue := f.spare.Jobs(len(jobs)), f.standIns[:0]
	for i, job := range jobs {
		standIn := Job{X: f.spare.Copy(job.X), Held: job.Held}
		if i > 0 && job.Data == jobs[i-1].Data {
			standIn.Data = standIns[i-1].Data
		} else {
			standIn.Data = f.condenser.Condense(f.Model, job.Data, ref.cells)
		}
		standIns = append(standIns, standIn)
		queue = append(queue, &standIns[i])
	}
	trace := f.Trace
	f.Trace, f.standIns = nil, queue
	f.solver(false).descend(ref, queue, softest)
	f.Trace, queue = trace, queue[:0]
	for i, job := range jobs {
		if job.Status = Stalled; standIns[i].Status == Converged {
			job.approach, job.approach.standIn = standIns[i].approach, true
			swap(job.X, standIns[i].X)
			queue = append(queue, job)
		}
	}
	f.solver(false).descend(ref, queue, softest)
	for i, job := range jobs {
		if job.Status == Converged {
			continue
		}
		if rest = append(rest, job); standIns[i].Status == Converged {
			swap(job.X, standIns[i].X)
		}
	}
	return rest
}

func swap(a, b []float64) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}
