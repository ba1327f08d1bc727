package program

import (
	"slices"

	"toymc/internal/graph"
	"toymc/internal/vec"
)

// An emitter turns nodes into instructions for the accumulator machine.
//
// Every result is stored provisionally, in a slot of its own. finish drops the
// stores that nothing reads and packs the rest into as few slots as it can.
type emitter struct {
	instrs           []vec.Instr
	cuts             []int
	acc              *graph.Node
	states           []state                               // by ID
	given            func(*graph.Node) (vec.Operand, bool) // the nodes that are not computed here
	scalars          *pool
	nodes, temporary int
}

type state struct {
	at, home    vec.Operand // where the node can be read, and where it must be stored
	uses, depth int32
}

func (e *emitter) of(n *graph.Node) *state { return &e.states[n.ID] }

// provisional is the place of a result until finish gives it a slot.
const provisional vec.Place = '?'

// pool numbers the scalars that tapes read.
type pool struct {
	nodes []*graph.Node
	index map[*graph.Node]int
}

func (p *pool) operand(n *graph.Node) vec.Operand {
	if p.index == nil {
		p.index = map[*graph.Node]int{}
	}
	i, ok := p.index[n]
	if !ok {
		i = len(p.nodes)
		p.index[n], p.nodes = i, append(p.nodes, n)
	}
	return vec.Operand{Place: vec.InScalar, Index: i}
}

// constants returns the pool's values, with zero for those that are not constant.
func (p *pool) constants() []float64 {
	values := make([]float64, len(p.nodes))
	for i, n := range p.nodes {
		values[i] = n.Value
	}
	return values
}

func slot(i int) vec.Operand { return vec.Operand{Place: vec.InSlot, Index: i} }

func newEmitter(roots []*graph.Node, scalars *pool, given func(*graph.Node) (vec.Operand, bool)) *emitter {
	e := &emitter{scalars: scalars, given: given, states: make([]state, roots[0].Graph.Size())}
	for _, r := range roots {
		e.survey(r)
	}
	e.instrs = make([]vec.Instr, 0, 2*e.nodes+len(roots))
	return e
}

func (e *emitter) survey(n *graph.Node) int32 {
	if n == nil {
		return 0
	}
	if e.of(n).uses++; e.of(n).uses > 1 {
		return e.of(n).depth
	}
	if n.Op == graph.Const {
		e.of(n).at = e.scalars.operand(n)
		return 0
	}
	if o, ok := e.given(n); ok {
		e.of(n).at = o
		return 0
	}
	depth := 1 + max(e.survey(n.Args[0]), e.survey(n.Args[1]), e.survey(n.Args[2]))
	e.of(n).depth, e.nodes = depth, e.nodes+1
	return depth
}

func (e *emitter) emit(op vec.Op, operands ...*graph.Node) {
	in := vec.Instr{Op: op}
	if len(operands) > 0 {
		in.A = e.of(operands[0]).at
	}
	if len(operands) > 1 {
		in.B = e.of(operands[1]).at
	}
	e.instrs = append(e.instrs, in)
}

// ready reports whether n can be an operand as it is.
func (e *emitter) ready(n *graph.Node) bool {
	place := e.of(n).at.Place
	return place != vec.Nowhere && place != vec.InColumn
}

// load brings n into the accumulator.
func (e *emitter) load(n *graph.Node) {
	if e.need(n); e.acc != n {
		e.emit(vec.Load, n)
		e.acc = n
	}
}

// need computes the nodes that are not ready: the deepest first, so that few results wait.
func (e *emitter) need(nodes ...*graph.Node) {
	var few [3]*graph.Node
	nodes = append(few[:0], nodes...)
	slices.SortStableFunc(nodes, func(a, b *graph.Node) int { return int(e.of(b).depth - e.of(a).depth) })
	for _, n := range nodes {
		if !e.ready(n) {
			e.compute(n)
			e.keep(n)
		}
	}
}

func (e *emitter) keep(n *graph.Node) {
	home := e.of(n).home
	if home.Place != vec.Nowhere {
		e.instrs = append(e.instrs, vec.Instr{Op: vec.Store, A: home})
	}
	if home.Place != vec.InSlot {
		home = vec.Operand{Place: provisional, Index: e.temporary}
		e.temporary++
		e.instrs = append(e.instrs, vec.Instr{Op: vec.Store, A: home})
	}
	e.of(n).at, e.acc = home, n
}

// first readies the nodes, and returns the index of the one that it leaves in the accumulator.
func (e *emitter) first(nodes ...*graph.Node) int {
	e.need(nodes...)
	i := slices.Index(nodes, e.acc)
	if i < 0 {
		i = max(0, slices.IndexFunc(nodes, func(n *graph.Node) bool { return e.of(n).at.Place != vec.InScalar }))
		e.load(nodes[i])
	}
	return i
}

var unary = map[graph.Op]vec.Op{graph.Sqrt: vec.Sqrt, graph.Abs: vec.Abs, graph.Round: vec.Round, graph.Exp: vec.Exp, graph.Log: vec.Log}

// twoSided holds the kernel for the first argument in the accumulator, and for the second.
var twoSided = map[graph.Op][2]vec.Op{
	graph.Add: {vec.Add, vec.Add}, graph.Sub: {vec.Sub, vec.SubFrom}, graph.Mul: {vec.Mul, vec.Mul},
	graph.Min: {vec.Min, vec.Min}, graph.Max: {vec.Max, vec.Max},
	graph.Less: {vec.Less, vec.Greater}, graph.Equal: {vec.Equal, vec.Equal},
}

func (e *emitter) compute(n *graph.Node) {
	a, b := n.Args[0], n.Args[1]
	switch {
	case e.of(n).at.Place == vec.InColumn:
		e.emit(vec.Load, n)
	case n.Op == graph.Select:
		e.need(b, n.Args[2])
		e.load(a)
		e.emit(vec.Select, b, n.Args[2])
	case n.Op == graph.Recip:
		e.load(a)
		e.instrs = append(e.instrs, vec.Instr{Op: vec.DivInto, A: e.scalars.operand(n.Graph.Const(1))})
	case b == nil:
		e.load(a)
		e.emit(unary[n.Op])
	case n.Op == graph.Mul && a == b:
		e.load(a)
		e.emit(vec.Square)
	case n.Op == graph.Add && e.fusable(b):
		e.fused(b, a, vec.MulAdd, vec.AddMul)
	case n.Op == graph.Add && e.fusable(a):
		e.fused(a, b, vec.MulAdd, vec.AddMul)
	case n.Op == graph.Sub && e.fusable(b):
		e.fused(b, a, vec.NegMulAdd, vec.SubMul)
	default:
		i := e.first(a, b)
		e.emit(twoSided[n.Op][i], n.Args[1-i])
	}
}

// fusable reports whether n is a product that need not exist by itself: it is used once, or is as cheap to repeat as to read.
func (e *emitter) fusable(n *graph.Node) bool {
	return n.Op == graph.Mul && e.of(n).at.Place == vec.Nowhere && e.of(n).home.Place == vec.Nowhere &&
		(e.of(n).uses == 1 || e.of(n.Args[0]).at.Place == vec.InScalar && e.of(n.Args[1]).uses > 1)
}

func (e *emitter) fused(product, addend *graph.Node, ontoFactor, ontoAddend vec.Op) {
	if i := e.first(product.Args[0], product.Args[1], addend); i == 2 {
		e.emit(ontoAddend, product.Args[0], product.Args[1])
	} else {
		e.emit(ontoFactor, product.Args[1-i], addend)
	}
}

// deliver makes sure that n has been stored in its home.
func (e *emitter) deliver(n *graph.Node) {
	if e.need(n); e.of(n).at.Place == vec.InScalar {
		e.load(n)
		e.instrs = append(e.instrs, vec.Instr{Op: vec.Store, A: e.of(n).home})
	}
}

// cut ends a tape. Results stay in their slots for the next one.
func (e *emitter) cut() { e.cuts, e.acc = append(e.cuts, len(e.instrs)), nil }

// finish gives provisional results the slots from `used` on. It returns the tapes, the number of slots, and their cost.
func (e *emitter) finish(used int) (tapes []*vec.Tape, slots int, cost float64) {
	lastRead := make([]int, e.temporary)
	for i, in := range e.instrs {
		for _, o := range [...]vec.Operand{in.A, in.B} {
			if o.Place == provisional && in.Op != vec.Store {
				lastRead[o.Index] = i
			}
		}
	}
	slotOf := make([]int, e.temporary)
	var free []int
	from := 0
	for _, to := range e.cuts {
		tape := e.instrs[from:from] // it only shrinks
		for i := from; i < to; i++ {
			in := e.instrs[i]
			if in.Op == vec.Store && in.A.Place == provisional {
				if lastRead[in.A.Index] == 0 {
					continue
				}
				if len(free) == 0 {
					free, used = append(free, used), used+1
				}
				slotOf[in.A.Index], free = free[len(free)-1], free[:len(free)-1]
			}
			for _, o := range [...]*vec.Operand{&in.A, &in.B} {
				if o.Place != provisional {
					continue
				}
				if lastRead[o.Index] == i {
					free, lastRead[o.Index] = append(free, slotOf[o.Index]), -1
				}
				*o = slot(slotOf[o.Index])
			}
			tape, cost = append(tape, in), cost+nanoseconds(in.Op)
		}
		tapes, from = append(tapes, vec.Link(tape)), to
	}
	return tapes, used, cost
}

// nanoseconds is a kernel's typical time under AVX-512. Plans rest on these figures and not on a clock, so that they repeat.
func nanoseconds(op vec.Op) float64 {
	switch op {
	case vec.Exp, vec.Log:
		return 50
	case vec.DivInto, vec.Sqrt, vec.LogTotal:
		return 18
	}
	return 4
}
