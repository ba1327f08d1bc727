package fit

import (
	"math"
	"math/bits"

	"toymc/internal/program"
	"toymc/internal/vec"
)

// A solver minimises one objective for the jobs in its lanes.
type solver struct {
	*objective
	fitter   *Fitter
	machine  *program.Machine
	lanes    [vec.Lanes]lane
	quasi    *quasiNewton
	curves   func() *program.Machine
	matrix   []float64
	factor   ldl
	patience int
	stopped  bool
}

// A lane is the state of one fit. The job's X is the best point so far.
type lane struct {
	job               *Job
	trial, step, free []float64
	decrease, before  float64 // expected of the whole step, now and at the point before; before is 0 after a damped step
	least             float64 // relative pivot
	length, radius    float64 // the share of the step being tried, and how far one without a curvature may go
	evaluations       int
	retreated         bool
}

func newSolver(f *Fitter, o *objective) *solver {
	s := &solver{objective: o, fitter: f, machine: o.step.NewMachine(), curves: machineOf(o.curve)}
	numbers := make([]float64, 3*o.n*vec.Lanes)
	for i := range s.lanes {
		own := numbers[3*o.n*i:]
		s.lanes[i] = lane{trial: own[:o.n], step: own[o.n : 2*o.n], free: own[2*o.n : 3*o.n]}
	}
	if !o.newton {
		s.quasi = newQuasiNewton(s)
	}
	return s
}

// descend fits the jobs by damped steps that are projected onto the bounds.
func (s *solver) descend(ref *Reference, jobs []*Job, stiffness float64) {
	if s.newton {
		s.run(ref, jobs, stiffness, 60)
	} else {
		s.quasi.descend(ref, jobs, stiffness)
	}
}

// run gives each job up to so many evaluations. A lane takes the next job as soon as it is done.
func (s *solver) run(ref *Reference, jobs []*Job, stiffness float64, patience int) {
	if s.patience = patience; len(jobs) == 0 {
		return
	}
	width := min(jobs[0].Data.Lanes(), len(jobs))
	for i := range width {
		s.machine.Inputs()[s.inputs-1][i] = stiffness
		s.machine.Set(i, s.inputs+s.n, ref.curvature)
	}
	values := s.machine.Output(0)
	var busy uint64
	for len(jobs) > 0 || busy != 0 {
		for idle := ^busy & (1<<width - 1); idle != 0 && len(jobs) > 0; idle &= idle - 1 {
			s.start(bits.TrailingZeros64(idle), jobs[0])
			busy, jobs = busy|idle&-idle, jobs[1:]
		}
		s.machine.Run(busy)
		s.stopped = s.fitter.stopped()
		var accepted uint64
		for rest := busy; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			if s.accept(&s.lanes[i], values[i]) {
				accepted |= 1 << i
			} else if !s.retreat(i, values[i]) {
				busy &^= 1 << i
			}
		}
		s.directions(ref, accepted)
		for ; accepted != 0; accepted &= accepted - 1 {
			if i := bits.TrailingZeros64(accepted); !s.advance(ref, i, stiffness) {
				busy &^= 1 << i
			}
		}
	}
}

func (s *solver) start(i int, job *Job) {
	l := &s.lanes[i]
	l.job, l.evaluations, l.decrease, l.radius, l.length = job, 0, 0, 4, 0
	job.NLL, job.Status, job.OnBound = math.Inf(1), Impossible, false
	for k := range l.free {
		l.free[k] = 1
	}
	for _, k := range job.Held {
		l.free[k] = 0
	}
	for k, free := range l.free {
		if free != 0 {
			job.X[k] = s.fitter.clip(k, job.X[k])
		}
	}
	copy(l.trial, job.X)
	s.fitter.Model.Load(s.machine, i, job.X, job.Data)
	s.machine.Set(i, s.inputs, l.free)
}

// accept moves to the trial point if it is no worse, within rounding.
func (s *solver) accept(l *lane, value float64) bool {
	if l.evaluations++; s.fitter.Trace != nil {
		s.fitter.Trace(l.trial, value)
	}
	if !(value <= l.job.NLL+1e-10+1e-14*math.Abs(value)) || math.IsInf(value, 0) {
		return false
	}
	l.job.NLL, l.job.Status, l.before = value, Stalled, 0
	if l.length == 1 && l.least > flat {
		l.before = l.decrease
	}
	copy(l.job.X, l.trial)
	return true
}

func (s *solver) directions(ref *Reference, lanes uint64) {
	if !s.newton {
		s.quasi.directions(ref, lanes)
		return
	}
	decrease, least := s.machine.Output(1+2*s.n), s.machine.Output(2+2*s.n)
	for ; lanes != 0; lanes &= lanes - 1 {
		i := bits.TrailingZeros64(lanes)
		s.machine.Get(i, 1+s.n, s.lanes[i].step)
		s.lanes[i].decrease, s.lanes[i].least = decrease[i], least[i]
	}
}

func (s *solver) exhausted(l *lane) bool {
	return l.evaluations > s.patience || s.stopped
}

// converged judges the step that is left, which finish will take unseen.
//
// Newton's method squares the distance at each step, so the ratio of the last two
// expected decreases shows how much the Hessian changes over that last step, and so
// how wrong the final value and the errors can be: by about 1e-5 and 0.2% at most.
func (s *solver) converged(l *lane, stiffness float64) bool {
	switch {
	case s.fitter.Tight:
		return l.decrease < 1e-10+1e-15*math.Abs(l.job.NLL)
	case !s.newton || stiffness > softest:
		return l.decrease < 2e-6
	case l.decrease < 1e-7:
		return true
	case l.job.Errors != nil && l.decrease > 2e-3*l.before:
		return false
	}
	return l.decrease < 1e-5 || l.decrease < 2e-3 && l.decrease*l.decrease < 3e-6*l.before && l.least > flat && s.room(l) >= 1
}

// room returns the share of the step at which a parameter first meets a bound.
func (s *solver) room(l *lane) float64 {
	room := math.Inf(1)
	for k, d := range l.step {
		if x := l.job.X[k]; x+d < s.fitter.low[k] || x+d > s.fitter.high[k] {
			if to := s.fitter.clip(k, x+d); to != x {
				room = min(room, (to-x)/d)
			} else if room > 1 {
				room = 1 - 1e-9 // it is there already
			}
		}
	}
	return room
}

// advance sets the next trial point from a newly accepted one, and reports whether the fit goes on.
func (s *solver) advance(ref *Reference, i int, stiffness float64) bool {
	l := &s.lanes[i]
	if l.evaluations == 1 {
		l.before = l.job.approach.before(l.decrease)
	}
	l.job.approach.note(l.decrease)
	switch {
	case !(l.decrease >= 0) || math.IsInf(l.decrease, 0), l.job.approach.standIn && l.decrease > misled:
		return false
	case s.converged(l, stiffness):
		if l.least > -1e-5 { // otherwise it is a saddle
			s.finish(ref, i, stiffness)
		}
		return false
	case s.exhausted(l) || l.job.rejoins(ref) || l.job.leadEnds(l.decrease):
		return false
	}
	if l.length, l.retreated = 1, false; l.least <= flat {
		farthest := 0.0
		for k, d := range l.step {
			farthest = max(farthest, math.Abs(d)/ref.Scale[k])
		}
		l.length, l.radius = min(1, l.radius/farthest), 4*l.radius
	}
	s.try(i)
	return true
}

func (s *solver) try(i int) {
	l := &s.lanes[i]
	for k, d := range l.step {
		if l.trial[k] = l.job.X[k]; d != 0 {
			l.trial[k] = s.fitter.clip(k, l.job.X[k]+l.length*d)
		}
	}
	s.machine.Set(i, 0, l.trial)
}

// retreat shortens a step that went uphill, or out of the model, and reports whether the fit goes on.
func (s *solver) retreat(i int, value float64) bool {
	l := &s.lanes[i]
	if l.job.Status == Impossible || s.exhausted(l) {
		return false
	}
	// The minimum of the parabola through the two values and the slope.
	share := l.length * l.decrease / (value - l.job.NLL + 2*l.length*l.decrease)
	if !(share > 0) {
		share = 0.4
	}
	room := s.room(l) * (1 + 1e-12)
	if l.retreated || room > 0.99*l.length {
		l.length = min(l.length, room) * min(max(share, 0.1), 0.5)
	} else {
		l.length = room // cutting the step off at the bounds may be what spoilt it
	}
	l.retreated, l.radius = true, max(l.radius/8, 0.5)
	s.try(i)
	return true
}

func (s *solver) finish(ref *Reference, i int, stiffness float64) {
	l := &s.lanes[i]
	job := l.job
	if job.Status = Converged; l.least > flat && stiffness <= softest { // an unseen step may run into a stiff wall
		l.length, job.NLL = 1, job.NLL-l.decrease
		s.try(i)
		copy(job.X, l.trial)
	}
	for k, free := range l.free {
		job.OnBound = job.OnBound || free != 0 && (job.X[k] <= s.fitter.low[k] || job.X[k] >= s.fitter.high[k])
	}
	if job.Errors == nil {
		return
	}
	if s.newton {
		s.readHessian(i)
	} else {
		s.hessianByProducts(job, stiffness)
	}
	s.secants(job, ref.Scale)
	s.errors(ref, job)
}
