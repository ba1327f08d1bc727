// Package fit minimises likelihoods, many at a time.
//
// Up to 64 fits run side by side, one in each vector lane. Small and sparse
// models take exact Newton steps, which are computed on the tape as well; large
// ones take quasi-Newton steps on their Gauss–Newton matrix or on the Hessian of
// the Asimov data. Bounds are true bounds, and all lengths are in units of the
// Asimov errors, so units do not matter. A fit that stalls is repeated by a
// slower, more cautious method.
package fit

import (
	"math"
	"slices"
	"sync"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models"
)

// Status says how a fit ended.
type Status uint8

// The ways for a fit to end.
const (
	Converged  Status = iota // on a bound or not
	Impossible               // the data have no likelihood at any start; NLL is +Inf
	Stalled
	Inaccurate
	Undefined // set by a study, for a statistic without a value
)

func (s Status) String() string {
	return [...]string{"ok", "impossible", "stalled", "inaccurate", "undefined"}[s]
}

// Why explains a status.
func (s Status) Why() string {
	return [...]string{"the fit converged", "the model cannot give these data", "the fit found no minimum",
		"the fit ended where a numerical integral is not accurate", "the statistic is undefined"}[s]
}

// Job is one fit.
type Job struct {
	Data *models.Data
	X    []float64 // all parameters: the start, and afterwards the minimum
	Held []int     // free parameters that stay at their start
	// Errors, if not nil, gets the Hessian error of each free parameter, or NaN where there is none.
	// Covariance, if not nil as well, gets their whole matrix.
	Errors, Covariance []float64

	// Hopeless, if not 0, is an NLL above which the result does not matter, so that a fit that stalls there is left at that.
	Hopeless float64

	NLL     float64
	Status  Status
	OnBound bool // a parameter ended on a bound, or an expectation at zero

	approach approach
	ceiling  float64 // what the NLL behind stiffer walls should stay below
	atWall   bool
	lead     *lead // of a try, see leads.go
	standIn  *Job
	rival    *Job // of a fit from a further start or a lead, which is not worth rescuing: the fit from the first
}

// Problem is a model's compiled likelihood. It may be shared.
type Problem struct {
	Model             *models.Model
	low, high         []float64
	plain, walled     func() *objective
	value             func() *program.Program // the walls, the errors of quadrature and the NLL
	guard             func() *program.Program // the first two alone, which need no events; nil if both are zero
	hasWalls, hasRows bool
	gradient          func() *program.Program
}

// NewProblem returns the problem of fitting a model.
func NewProblem(m *models.Model) *Problem {
	nll, walls, mistakes := m.Likelihood()
	p := &Problem{Model: m, hasWalls: !walls.Is(0)}
	for _, x := range m.Parameters[:m.Free] {
		p.low, p.high = append(p.low, x.Low), append(p.high, x.High)
	}
	p.plain = sync.OnceValue(func() *objective { return p.newObjective(false) })
	p.walled = sync.OnceValue(func() *objective { return p.newObjective(true) })
	p.hasRows = slices.ContainsFunc(m.Channels, func(c *models.Channel) bool { return !c.Template })
	p.gradient = sync.OnceValue(func() *program.Program {
		f, x := p.function(false)
		derived := f.Graph.Size()
		return program.CompileOnce(graph.Gradient(f, x), m.Inputs(), derived)
	})
	p.value = sync.OnceValue(func() *program.Program { return m.Compile(walls, mistakes, nll) })
	if p.hasWalls || !mistakes.Is(0) {
		p.guard = sync.OnceValue(func() *program.Program { return m.Compile(walls, mistakes) })
	}
	return p
}

// Cost estimates the nanoseconds of one fit, given the rows of the data's tables.
func (p *Problem) Cost(rows []float64) float64 {
	o, n := p.plain(), float64(p.Model.Free)
	if o.newton {
		return 3.5 * (40 + 8*n + o.step.Cost(rows))
	}
	if o.inversion != nil && !o.costly {
		return 14 * (40*n + o.inversionCost + o.step.Cost(rows))
	}
	return 14 * (40*n + 0.02*n*n + o.step.Cost(rows))
}

// Fitter fits in one goroutine.
type Fitter struct {
	*Problem
	// Starts is the number of further starting points that each fit tries.
	Starts int
	// Deepest is the highest number of a start that has found a clearly lower minimum than those before it.
	Deepest int
	// Tight asks for convergence to rounding, as is affordable for observed data.
	Tight bool
	// Done, once closed, makes every fit give up.
	Done <-chan struct{}
	// Trace, if set, sees each point that is tried.
	Trace func(x []float64, nll float64)

	solvers                   [2]*solver // without and with the walls
	values, guards, gradients func() *program.Machine
	predictor                 *models.Predictor
	condenser                 models.Condenser
	origins                   []float64
	variants, spare           Arena
	queue, scored, standIns   []*Job
	guarded                   []int
	leads                     []lead
}

// NewFitter returns a fitter.
func (p *Problem) NewFitter() *Fitter {
	return &Fitter{Problem: p, values: machineOf(p.value), guards: machineOf(p.guard), gradients: machineOf(p.gradient)}
}

// machineOf makes a program's machine when it is first needed.
func machineOf(p func() *program.Program) func() *program.Machine {
	return sync.OnceValue(func() *program.Machine { return p().NewMachine() })
}

// Predictor returns a predictor of the model for the fitter's goroutine.
func (f *Fitter) Predictor() *models.Predictor {
	if f.predictor == nil {
		f.predictor = f.Model.NewPredictor()
	}
	return f.predictor
}

func (f *Fitter) stopped() bool {
	select {
	case <-f.Done:
		return true
	default:
		return false
	}
}

func (f *Fitter) solver(walled bool) *solver {
	i, objective := 0, f.plain
	if walled && !f.plain().walled {
		i, objective = 1, f.walled
	}
	if f.solvers[i] == nil {
		f.solvers[i] = newSolver(f, objective())
	}
	return f.solvers[i]
}

// Fit minimises each job. A job's result does not depend on the other jobs.
func (f *Fitter) Fit(ref *Reference, jobs []Job) {
	if f.Starts == 0 && len(f.Model.Choices) == 0 && !ref.hasLeads() {
		f.minimise(ref, jobs)
		return
	}
	for chunk := range slices.Chunk(jobs, min(512, 2048/(1+f.Starts))) {
		f.search(ref, chunk)
	}
}

// minimise finds the minimum that lies downhill of each job's start.
func (f *Fitter) minimise(ref *Reference, jobs []Job) {
	var walled []*Job
	f.queue = f.queue[:0]
	for i := range jobs {
		job := &jobs[i]
		if job.atWall = false; job.rival != nil && job.rival.atWall { // soft walls would let it slide back to its rival
			walled = append(walled, job)
		} else {
			f.queue = append(f.queue, job)
		}
	}
	f.behindWalls(ref, walled, firm)
	troubled := f.softly(ref, f.queue)
	if f.hasWalls {
		f.behindWalls(ref, troubled, softest)
		return
	}
	for _, job := range troubled {
		if job.Status != Inaccurate {
			f.solver(false).careful(ref, job, 0)
		}
	}
}

// softly fits the jobs with no walls or soft ones, and returns those that have stalled or ended behind a wall.
func (f *Fitter) softly(ref *Reference, jobs []*Job) (troubled []*Job) {
	n := f.Model.Free
	f.origins = f.origins[:0]
	for _, job := range jobs {
		f.origins = append(f.origins, job.X[:n]...)
	}
	rest := f.descendByStandIns(ref, jobs)
	f.score(ref, rest)
	f.solver(false).descend(ref, rest, softest)
	judge := func(i int, behindWall bool) {
		job := jobs[i]
		if job.approach = (approach{}); job.rival != nil && behindWall || job.Hopeless != 0 && job.Hopeless < job.NLL && job.Status != Impossible {
			job.Status = Stalled
		} else if job.rival == nil && (behindWall || job.Status != Converged) {
			if troubled = append(troubled, job); f.hasWalls && !f.plain().walled || job.Status == Impossible {
				copy(job.X, f.origins[i*n:][:n])
			}
		}
	}
	f.guarded = f.guarded[:0]
	for i, job := range jobs {
		switch {
		case job.lost():
			job.Status = Stalled
		case f.guard != nil:
			f.guarded = append(f.guarded, i)
		default:
			judge(i, false)
		}
	}
	if len(f.guarded) > 0 {
		f.inspect(f.guards(), len(f.guarded), func(k int) *Job { return jobs[f.guarded[k]] },
			func(k, _ int, walls float64) { judge(f.guarded[k], !(walls <= models.WallGive)) })
	}
	return troubled
}

// inspect runs the guard or the value program at each job's X. It marks the jobs whose quadrature is not accurate there.
func (f *Fitter) inspect(machine *program.Machine, n int, job func(int) *Job, see func(i, lane int, walls float64)) {
	const worstQuadrature = 1e-4
	walls, mistakes := machine.Output(0), machine.Output(1)
	f.Model.Each(machine, n, func(i int) ([]float64, *models.Data) { return job(i).X, job(i).Data }, func(i, lane int) {
		if mistakes[lane] > worstQuadrature && job(i).Status == Converged {
			job(i).Status = Inaccurate
		}
		see(i, lane, walls[lane])
	})
}

// Evaluate sets each job's NLL at its X, without fitting. It is +Inf where the data are impossible.
func (f *Fitter) Evaluate(jobs []Job) {
	f.inspect(f.values(), len(jobs), func(i int) *Job { return &jobs[i] }, func(i, lane int, walls float64) {
		if jobs[i].NLL = f.values().Output(2)[lane] + f.penalty(jobs[i].X); !(jobs[i].NLL < math.Inf(1)) || walls > models.WallGive {
			jobs[i].NLL, jobs[i].Status = math.Inf(1), Impossible
		}
	})
}
