package fit

import (
	"cmp"
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/internal/vec"
)

// The Gauss–Newton matrix of a model of counts is D + JᵀWJ. The diagonal D holds the constraints, J has a row for each
// bin, and W their weights. With few bins it is inverted in their space: x = D⁻¹(v - Jᵀ(W⁻¹ + JD⁻¹Jᵀ)⁻¹JD⁻¹v).
// The program of the gradient gives D⁻¹, W⁻¹ and J, and a second one gives x.

// gaussNewton says which outputs of an objective those are: from `first` on D⁻¹, then W⁻¹, then the entries of J.
type gaussNewton struct {
	first, bins int
	entries     []entry
}

type entry struct{ bin, parameter int }

// mostProducts limits the work on the matrix in one step.
const mostProducts = 300_000

func (m *gaussNewton) products() int {
	products, rows := m.bins*m.bins*m.bins/6, map[int]int{}
	for _, e := range m.entries {
		rows[e.parameter]++
		products += rows[e.parameter]
	}
	return products
}

// A squareTerm is a part of the objective whose Hessian is nearly weight·∇inner·∇innerᵀ.
type squareTerm struct{ inner, weight node }

// squareTerms appends those of scale·f. It reports false if f has a part of another form.
func squareTerms(f, scale node, terms *[]squareTerm) bool {
	a, b := f.Args[0], f.Args[1]
	switch {
	case f.Class != graph.PerStep:
	case f.Op == graph.Add:
		return squareTerms(a, scale, terms) && squareTerms(b, scale, terms)
	case f.Op == graph.Deviance:
		// An empty bin has no curvature, but one like 1/ν makes a step stop short of where ν would be negative.
		*terms = append(*terms, squareTerm{a, scale.Mul(b.Select(b.Div(a.Square()), a.Above(0).Mul(a.AtLeast(0.01).Recip().Scale(0.5))))})
	case f.Op != graph.Mul:
		return false
	case a == b && a.Op == graph.Min: // a wall
		*terms = append(*terms, squareTerm{a.Args[0], scale.Scale(2).Mul(a.Below(0))})
	case a == b:
		*terms = append(*terms, squareTerm{a, scale.Scale(2)})
	case a.Class != graph.PerStep:
		return squareTerms(b, scale.Mul(a), terms)
	case b.Class != graph.PerStep:
		return squareTerms(a, scale.Mul(b), terms)
	default:
		return false
	}
	return true
}

// fewSquares returns the terms of f, one for each inner function, or nil if it has too many bins or another form.
func (p *Problem) fewSquares(f node) (squares []squareTerm) {
	var terms []squareTerm
	if !squareTerms(f, f.Graph.Const(1), &terms) {
		return nil
	}
	places := map[node]int{} // a bin and its wall share a row
	for _, t := range terms {
		if k, known := places[t.inner]; known {
			squares[k].weight = squares[k].weight.Add(t.weight)
		} else {
			places[t.inner], squares = len(squares), append(squares, t)
		}
	}
	if bins := float64(max(len(squares)-p.Model.Free, p.Model.TemplateBins())); bins*bins*bins/6 > mostProducts {
		return nil
	}
	return squares
}

// withGaussNewton returns f, its gradient and the parts of its Gauss–Newton matrix.
func (p *Problem) withGaussNewton(f node, x []node, squares []squareTerm) ([]node, *gaussNewton) {
	g, n, first, roots := f.Graph, len(x), p.Model.Inputs(), []node{f}
	for _, t := range squares {
		roots = append(roots, t.inner)
	}
	rows := graph.Jacobian(roots, x)
	gradient, matrix := graph.Dense(rows[0], x), &gaussNewton{first: 1 + n}
	diagonal := make([]node, n)
	for i, slope := range gradient {
		// A parameter that is heading for a bound gets the curvature that would just take it there (Coleman and Li, SIAM J. Optim. 6 (1996) 418).
		room := slope.Above(0).Select(x[i].Plus(-p.low[i]), x[i].From(p.high[i]))
		diagonal[i] = g.Input(first+n+i, graph.PerStep).Scale(1e-4).Add(slope.Abs().Scale(0.9).Div(room.Plus(1e-300)))
	}
	var inverseWeights, entries []node
	for k, row := range rows[1:] {
		if weight := squares[k].weight; len(row) == 1 {
			diagonal[row[0].Variable] = diagonal[row[0].Variable].Add(weight.Mul(row[0].Square()))
		} else {
			for _, slope := range row {
				matrix.entries, entries = append(matrix.entries, entry{matrix.bins, slope.Variable}), append(entries, slope.Node)
			}
			matrix.bins, inverseWeights = matrix.bins+1, append(inverseWeights, weight.AtLeast(1e-100).Recip())
		}
	}
	for i, d := range diagonal {
		diagonal[i] = p.moves(x[i], gradient[i], g.Input(first+i, graph.PerStep)).Select(d.Recip(), g.Const(0))
	}
	return slices.Concat([]node{f}, gradient, diagonal, inverseWeights, entries), matrix
}

// invert compiles a sequel to the step that multiplies its own inputs by the inverse matrix.
func (o *objective) invert(m *gaussNewton) *program.Program {
	g, n := graph.New(), o.n
	read := func(output int) node { return g.Input(o.step.Slot(m.first+output), graph.PerStep) }
	columns := make([][]graph.Partial, n)
	for k, e := range m.entries {
		columns[e.parameter] = append(columns[e.parameter], graph.Partial{Variable: e.bin, Node: read(n + m.bins + k)})
	}
	rows, y, zero := make([][]node, m.bins), make([]node, m.bins), g.Const(0)
	for b := range rows {
		rows[b], y[b] = make([]node, m.bins), zero
		rows[b][b] = read(n + b)
	}
	x := make([]node, n)
	for i, column := range columns {
		inverse := read(i)
		x[i] = g.Input(o.step.Kept()+i, graph.PerStep).Mul(inverse)
		for k, slope := range column {
			b := slope.Variable
			y[b] = y[b].Add(slope.Mul(x[i]))
			for _, other := range column[k:] {
				rows[b][other.Variable] = cmp.Or(rows[b][other.Variable], zero).Add(slope.Mul(inverse).Mul(other.Node))
			}
		}
	}
	eliminate(rows, y, math.MaxInt, func(_ int, pivot node) node { return pivot.Recip() }, zero)
	for i, column := range columns {
		x[i] = g.Input(o.step.Kept()+i, graph.PerStep)
		for _, slope := range column {
			x[i] = x[i].Sub(slope.Mul(y[slope.Variable]))
		}
		x[i] = x[i].Mul(read(i))
	}
	return program.Compile(x, o.step.Kept()+n, g.Size())
}

// byGaussNewton multiplies each lane's step by the inverse of its Gauss–Newton matrix.
func (q *quasiNewton) byGaussNewton(lanes uint64) {
	for i := range vec.EachLane(lanes) {
		q.inverter.Set(i, q.step.Kept(), q.lanes[i].step)
	}
	q.inverter.Run(lanes)
	for i := range vec.EachLane(lanes) {
		q.inverter.Get(i, 0, q.lanes[i].step)
	}
}
