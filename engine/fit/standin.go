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
	const faithful, useful, share = 1e-5, 1e-3, 0.25
	m := f.Model
	events := make([]float64, len(asimov.Tables))
	for i, t := range asimov.Tables {
		if events[i] = float64(t.N); t.Weights != nil {
			events[i] = floats.Sum(t.Weights)
		}
	}
	var exact []float64
	var chosen []int
	for fineness := 1; ; fineness *= 2 {
		cells, rows := make([]int, len(m.Channels)), append([]float64(nil), events...)
		for i, c := range m.Channels {
			if c.Template {
				continue
			}
			// A shape's corners, as of a Crystal Ball, need cells in nearly this proportion.
			n := fineness * 32 * int(math.Ceil(math.Pow(events[c.Index], 0.7)/110))
			if continuous, _ := c.Axes(); len(continuous) == 2 {
				n = int(2 * math.Sqrt(float64(n)))
			}
			if 2*c.CondensedRows(n) < events[c.Index] {
				cells[i], rows[c.Index] = n, c.CondensedRows(n)
			}
		}
		if step := f.plain().step; !(step.Cost(rows) < share*step.Cost(events)) {
			return chosen
		}
		if exact == nil {
			exact = f.gradientAt(theta, asimov)
		}
		f.condenser.Reset()
		difference := f.gradientAt(theta, f.condenser.Condense(m, asimov, cells))
		floats.Sub(difference, exact)
		shift := append([]float64(nil), difference...)
		ref.factor.solve(shift)
		if mismatch := floats.Dot(shift, difference) / 2; mismatch < faithful {
			return cells
		} else if mismatch < useful {
			chosen = cells
		}
	}
}

// descendByStandIns fits the jobs that stand-ins lead to their minimum, and returns the others, at their starts.
// A fit from a further start ends with its stand-in, unless that has found a minimum that may be lower.
func (f *Fitter) descendByStandIns(ref *Reference, jobs []*Job) (rest []*Job) {
	if ref.cells == nil || len(jobs) == 0 {
		return jobs
	}
	f.fitStandIns(ref, jobs)
	led := f.standIns[:0]
	for _, job := range jobs {
		s := job.standIn
		switch job.Status, job.NLL = Stalled, math.Inf(1); {
		case s.rival != nil && (s.Status != Converged || s.NLL > s.rival.NLL+misled || s.rejoins(ref)):
		case s.Status != Converged:
			rest = append(rest, job)
		default:
			job.approach, job.approach.standIn = s.approach, true
			swap(job.X, s.X)
			led = append(led, job)
		}
	}
	f.solver(false).descend(ref, led, softest)
	for _, job := range led {
		if job.Status != Converged && !job.rejoins(ref) {
			swap(job.X, job.standIn.X)
			job.standIn.Status, rest = Stalled, append(rest, job)
		} else {
			copy(job.standIn.X, job.X)
		}
	}
	return rest
}

// fitStandIns gives each job its fitted stand-in. Those of first starts last until the next first starts.
func (f *Fitter) fitStandIns(ref *Reference, jobs []*Job) {
	if jobs[0].rival == nil {
		f.condenser.Reset()
		f.spare.Reset()
	}
	standIns, trace := f.spare.Jobs(len(jobs)), f.Trace
	f.standIns = f.standIns[:0]
	for i, job := range jobs {
		s := Job{X: f.spare.Copy(job.X), Held: job.Held}
		switch {
		case job.rival != nil:
			if s.Data = job.rival.standIn.Data; job.rival.standIn.Status == Converged {
				s.rival = job.rival.standIn
			}
		case i > 0 && job.Data == jobs[i-1].Data:
			s.Data = standIns[i-1].Data
		default:
			s.Data = f.condenser.Condense(f.Model, job.Data, ref.cells)
		}
		standIns = append(standIns, s)
		job.standIn, f.standIns = &standIns[i], append(f.standIns, &standIns[i])
	}
	f.Trace = nil
	f.solver(false).descend(ref, f.standIns, softest)
	f.Trace = trace
}

func swap(a, b []float64) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}
