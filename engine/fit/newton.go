package fit

import (
	"cmp"
	"math"
	"slices"

	"toymc/internal/graph"
)

// sparsestFirst orders the rows of a symmetric matrix by their number of entries. Eliminating
// in that order solves for the parameters of single bins first, which fills in nothing.
func sparsestFirst(n int, nonZero func(i, j int) bool) []int {
	order, entries := make([]int, n), make([]int, n)
	for i := range order {
		order[i] = i
		for j := range i {
			if nonZero(i, j) {
				entries[i]++
				entries[j]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(entries[a], entries[b]) })
	return order
}

// newtonStep writes the solution of H·step = -gradient as a formula, by LDLᵀ
// elimination, and appends the expected decrease and the least relative pivot.
// A parameter that is held, or pressed against a bound, gets an infinite pivot.
// A negative pivot changes sign, so that the step always leads downhill.
func (p *Problem) newtonStep(g *graph.Graph, x, gradient []node, hessian [][]node, budget int) []node {
	n, zero, first := len(x), g.Const(0), p.Model.Inputs()
	order := sparsestFirst(n, func(i, j int) bool { return hessian[i][j] != nil })
	rows, y := make([][]node, n), make([]node, n) // in that order; rows[k] holds the upper triangle
	for k, i := range order {
		rows[k], y[k] = make([]node, n), gradient[i]
		for l := k; l < n; l++ {
			rows[k][l] = hessian[max(i, order[l])][min(i, order[l])]
		}
	}
	least := g.Const(1)
	decrease := eliminate(rows, y, budget, func(k int, pivot node) node {
		i := order[k]
		free, curvature := p.moves(x[i], gradient[i], g.Input(first+i, graph.PerStep)), g.Input(first+n+i, graph.PerStep)
		least = least.Min(free.Select(pivot.Div(curvature), g.Const(1)))
		return free.Select(pivot.Abs().Max(curvature.Scale(flat)).Recip(), zero)
	}, zero)
	if decrease == nil {
		return nil
	}
	step := make([]node, n)
	for k, i := range order {
		step[i] = y[k].Neg()
	}
	return append(step, decrease.Scale(0.5), least)
}

// eliminate replaces y by the solution of a symmetric system, whose upper triangle is in rows
// with nil for zero. It returns y times that solution, or nil if the graph grows by over the budget.
func eliminate(rows [][]node, y []node, budget int, invert func(k int, pivot node) node, zero node) node {
	product, start := zero, zero.Graph.Size()
	for k, row := range rows {
		inverse := invert(k, cmp.Or(row[k], zero))
		for l := k + 1; l < len(y); l++ {
			if row[l] == nil {
				continue
			}
			ratio := row[l].Mul(inverse)
			for m := l; m < len(y); m++ {
				if row[m] != nil {
					rows[l][m] = cmp.Or(rows[l][m], zero).Sub(ratio.Mul(row[m]))
				}
			}
			y[l], row[l] = y[l].Sub(ratio.Mul(y[k])), ratio
		}
		if product, y[k] = product.Add(y[k].Mul(y[k].Mul(inverse))), y[k].Mul(inverse); zero.Graph.Size()-start > budget {
			return nil
		}
	}
	for k := len(y) - 1; k >= 0; k-- {
		for l := k + 1; l < len(y); l++ {
			if rows[k][l] != nil {
				y[k] = y[k].Sub(rows[k][l].Mul(y[l]))
			}
		}
	}
	return product
}

// moves is the formula of Problem.pressed, joined with whether the parameter may move at all.
func (p *Problem) moves(x, slope, free node) node {
	if low := p.low[x.Index]; !math.IsInf(low, 0) {
		free = free.Mul(x.Above(low).Max(slope.Below(0)))
	}
	if high := p.high[x.Index]; !math.IsInf(high, 0) {
		free = free.Mul(x.Below(high).Max(slope.Above(0)))
	}
	return free
}
