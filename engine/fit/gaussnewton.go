package fit

import (
	"cmp"
	"math"

	"toymc/internal/graph"
	"toymc/internal/program"
)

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

// gaussNewton compiles the solution of (D + JᵀWJ)·x = v, where the diagonal D holds the
// constraints and J has a row for each bin. It is for models with far fewer bins than
// parameters, and solves in the space of the bins: x = D⁻¹(v - Jᵀ(W⁻¹ + JD⁻¹Jᵀ)⁻¹JD⁻¹v).
// Its further inputs are v, and what to add to D. It is nil for other models.
func (p *Problem) gaussNewton(walled bool) *program.Program {
	const mostProducts = 200_000
	f, x := p.function(walled)
	g, n, first := f.Graph, len(x), p.Model.Inputs()
	var terms []squareTerm
	if !squareTerms(f, g.Const(1), &terms) {
		return nil
	}
	var inners []node
	weights := map[node]node{} // a bin and its wall share a row
	for _, t := range terms {
		if weights[t.inner] == nil {
			inners, weights[t.inner] = append(inners, t.inner), g.Const(0)
		}
		weights[t.inner] = weights[t.inner].Add(t.weight)
	}
	d, columns, entries := graph.NewDifferentiator(inners...), make([][]node, n), make([]int, len(inners))
	for i := range x {
		columns[i] = d.By(x[i])
		for k, slope := range columns[i] {
			if !slope.Is(0) {
				entries[k]++
			}
		}
		if g.Size() > 4*mostProducts {
			return nil
		}
	}
	var bins []int
	for k, count := range entries {
		if count > 1 {
			bins = append(bins, k)
		}
	}
	if len(bins)*len(bins)*len(bins)/6 > mostProducts {
		return nil
	}
	rows, y, zero := make([][]node, len(bins)), make([]node, len(bins)), g.Const(0)
	for b, k := range bins {
		rows[b], y[b] = make([]node, len(bins)), zero
		rows[b][b] = weights[inners[k]].AtLeast(1e-100).Recip()
	}
	inverses, products := make([]node, n), 0
	for i, column := range columns {
		diagonal := g.Input(first+n+i, graph.PerStep)
		for k, slope := range column {
			if entries[k] == 1 {
				diagonal = diagonal.Add(weights[inners[k]].Mul(slope.Square()))
			}
		}
		inverses[i] = diagonal.Recip()
		for b, k := range bins {
			if column[k].Is(0) {
				continue
			}
			scaled := column[k].Mul(inverses[i])
			y[b] = y[b].Add(scaled.Mul(g.Input(first+i, graph.PerStep)))
			for c := b; c < len(bins); c++ {
				if other := column[bins[c]]; !other.Is(0) {
					rows[b][c], products = cmp.Or(rows[b][c], zero).Add(scaled.Mul(other)), products+1
				}
			}
		}
		if products > mostProducts {
			return nil
		}
	}
	eliminate(rows, y, math.MaxInt, func(_ int, pivot node) node { return pivot.Recip() }, zero)
	solution := make([]node, n)
	for i, column := range columns {
		solution[i] = g.Input(first+i, graph.PerStep)
		for b, k := range bins {
			solution[i] = solution[i].Sub(column[k].Mul(y[b]))
		}
		solution[i] = solution[i].Mul(inverses[i])
	}
	return program.Compile(solution, first+2*n, g.Size())
}

// byGaussNewton multiplies each lane's step by the inverse of its Gauss–Newton matrix. A parameter that is
// heading for a bound gets the curvature that would just take it there (Coleman and Li, SIAM J. Optim. 6 (1996) 418).
func (q *quasiNewton) byGaussNewton(ref *Reference, lanes uint64) {
	if q.approximate == nil {
		q.approximate = q.gaussNewton().NewMachine()
	}
	inputs := q.approximate.Inputs()
	added := inputs[q.inputs+q.n:]
	for i := range eachLane(lanes) {
		l, m := &q.lanes[i], &q.memories[i]
		if l.evaluations == 1 {
			q.fitter.Model.Load(q.approximate, i, l.job.X, l.job.Data)
			inputs[q.inputs-1][i] = q.machine.Inputs()[q.inputs-1][i]
		}
		q.approximate.Set(i, 0, l.trial)
		q.approximate.Set(i, q.inputs, l.step)
		for k, slope := range m.gradient {
			room := q.fitter.high[k] - l.trial[k]
			if slope > 0 {
				room = l.trial[k] - q.fitter.low[k]
			}
			added[k][i] = 1e-4*ref.curvature[k] + 0.9*math.Abs(slope)/(room+1e-300)
		}
		for _, k := range m.stuck {
			added[k][i] = math.Inf(1)
		}
	}
	q.approximate.Run(lanes)
	for i := range eachLane(lanes) {
		q.approximate.Get(i, 0, q.lanes[i].step)
	}
}
