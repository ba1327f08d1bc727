package fit

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/internal/program"
	"toymc/internal/vec"
)

// quasiNewton is L-BFGS (Nocedal and Wright, Numerical Optimization, 7.2), which
// starts from a good guess at the Hessian and so need only learn the rest: from the toy's
// own Gauss–Newton matrix where the bins are few, and otherwise from the Hessian of the Asimov data.
type quasiNewton struct {
	*solver
	memories [vec.Lanes]memory
	slots    []vec.Slot
	inverter *program.Machine // of the Gauss–Newton matrix
	own      bool             // it is in use

	ref         *Reference
	corrections map[string][][]float64 // by the set of parameters that cannot move
	key         []byte
}

// The pairs that are kept. A Gauss–Newton matrix is new at every step, and older pairs only spoil it.
const asimovHistory, gaussNewtonHistory = 12, 2

type memory struct {
	x, gradient []float64 // at the last point
	fresh       []float64 // the gradient at this one
	stuck, was  []int     // the parameters that cannot move, now and at the last point
	pairs       []pair    // oldest first
	spare       []pair
}

// A pair is a step, and the change of the gradient over it.
type pair struct {
	s, y       []float64
	rho, alpha float64
}

func newQuasiNewton(s *solver) *quasiNewton {
	return &quasiNewton{solver: s, slots: make([]vec.Slot, s.n), corrections: map[string][][]float64{}}
}

// descend fits the jobs. Where a Gauss–Newton matrix costs several gradients, it is only for the fits that the Asimov Hessian does not soon finish.
func (q *quasiNewton) descend(ref *Reference, jobs []*Job, stiffness float64) {
	if q.costly && len(jobs) > 0 && jobs[0].lead == nil && stiffness <= softest {
		q.own = false
		q.run(ref, jobs, stiffness, 8)
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(job *Job) bool { return job.Status != Stalled })
	}
	if q.own = q.inversion != nil; q.own && q.inverter == nil && len(jobs) > 0 {
		q.inverter = q.machine.Sequel(q.inversion())
	}
	q.run(ref, jobs, stiffness, 250)
}

func (q *quasiNewton) directions(ref *Reference, lanes uint64) {
	if lanes == 0 {
		return
	}
	history := asimovHistory
	if q.own {
		history = gaussNewtonHistory
	}
	for i := range vec.EachLane(lanes) {
		l, m := &q.lanes[i], &q.memories[i]
		q.remember(i, history)
		copy(l.step, m.gradient)
		for k := len(m.pairs) - 1; k >= 0; k-- {
			p := &m.pairs[k]
			p.alpha = p.rho * floats.Dot(p.s, l.step)
			floats.AddScaled(l.step, -p.alpha, p.y)
		}
	}
	if q.own {
		q.byGaussNewton(lanes)
	} else {
		q.byAsimov(ref, lanes)
	}
	for i := range vec.EachLane(lanes) {
		l, m := &q.lanes[i], &q.memories[i]
		for _, p := range m.pairs {
			floats.AddScaled(l.step, p.alpha-p.rho*floats.Dot(p.y, l.step), p.s)
		}
		for _, k := range m.stuck {
			l.step[k] = 0
		}
		l.decrease, l.least = math.Abs(floats.Dot(m.gradient, l.step))/2, 1
		floats.Scale(-1, l.step)
	}
}

// byAsimov multiplies each lane's step by the inverse Hessian of the Asimov data.
func (q *quasiNewton) byAsimov(ref *Reference, lanes uint64) {
	for i := range vec.EachLane(lanes) {
		for k, v := range q.lanes[i].step {
			q.slots[k][i] = v
		}
	}
	tape, scalars := ref.inverse()
	tape.RunLanes(q.slots, scalars, lanes)
	for i := range vec.EachLane(lanes) {
		step, stuck := q.lanes[i].step, q.memories[i].stuck
		for k := range step {
			step[k] = q.slots[k][i]
		}
		for k, column := range q.correction(ref, stuck) {
			floats.AddScaled(step, -step[stuck[k]], column)
		}
	}
}

// remember takes in the gradient at a lane's new point.
func (q *quasiNewton) remember(i, history int) {
	l, m := &q.lanes[i], &q.memories[i]
	if m.x == nil {
		m.x, m.gradient, m.fresh = make([]float64, q.n), make([]float64, q.n), make([]float64, q.n)
	}
	q.machine.Get(i, 1, m.fresh)
	m.was, m.stuck = m.stuck, m.was[:0]
	for k, x := range l.trial {
		if l.free[k] == 0 || q.fitter.pressed(k, x, m.fresh[k]) {
			m.stuck, m.fresh[k] = append(m.stuck, k), 0
		}
	}
	if l.evaluations == 1 || !slices.Equal(m.stuck, m.was) {
		m.spare, m.pairs = append(m.spare, m.pairs...), m.pairs[:0]
	} else {
		m.add(l.trial, history)
	}
	copy(m.x, l.trial)
	m.gradient, m.fresh = m.fresh, m.gradient
}

func (m *memory) add(x []float64, history int) {
	if len(m.pairs) == history {
		m.spare = append(m.spare, m.pairs[0])
		m.pairs = slices.Delete(m.pairs, 0, 1)
	}
	if len(m.spare) == 0 {
		m.spare = append(m.spare, pair{s: make([]float64, len(x)), y: make([]float64, len(x))})
	}
	p := m.spare[len(m.spare)-1]
	floats.SubTo(p.s, x, m.x)
	floats.SubTo(p.y, m.fresh, m.gradient)
	// Where the slope grew steeper, pretend that it eased a little: the next step is then a long one.
	slope, bend := floats.Dot(p.s, m.gradient), floats.Dot(p.s, p.y)
	if slope >= 0 {
		return
	}
	if least := -0.1 * slope; bend < least {
		floats.AddScaled(p.y, (least-bend)/slope, m.gradient)
		bend = least
	}
	p.rho = 1 / bend
	m.pairs, m.spare = append(m.pairs, p), m.spare[:len(m.spare)-1]
}

// correction returns a vector for each parameter that cannot move. Subtracting them
// in turn makes a solution with the whole Asimov Hessian into one with those parameters fixed.
func (q *quasiNewton) correction(ref *Reference, stuck []int) [][]float64 {
	if len(stuck) == 0 {
		return nil
	}
	if q.ref != ref || len(q.corrections)*q.n > 1<<20 {
		q.ref = ref
		clear(q.corrections)
	}
	q.key = q.key[:0]
	for _, k := range stuck {
		q.key = binary.AppendUvarint(q.key, uint64(k))
	}
	columns, ok := q.corrections[string(q.key)]
	if ok {
		return columns
	}
	factor := ref.factor
	factor.scratch = make([]float64, q.n)
	for _, k := range stuck {
		column := make([]float64, q.n)
		column[k] = 1
		factor.solve(column)
		for j, earlier := range columns {
			floats.AddScaled(column, -column[stuck[j]], earlier)
		}
		floats.Scale(1/column[k], column)
		columns = append(columns, column)
	}
	q.corrections[string(q.key)] = columns
	return columns
}
