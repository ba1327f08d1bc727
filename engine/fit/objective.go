package fit

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"toymc/internal/graph"
	"toymc/internal/program"
)

type node = *graph.Node

// An objective is the compiled function that a solver minimises.
//
// Its programs have the model's inputs, then two more for each free parameter:
// whether it may move, and its curvature on the Asimov data.
type objective struct {
	n, inputs int
	walled    bool
	// step gives the value and the gradient. For Newton's method it goes on with
	// the step, the expected decrease, the least relative pivot and the entries of the Hessian.
	step    *program.Program
	newton  bool
	entries [][2]int
	// curve gives the Hessian times the vector in the first of the further inputs.
	curve func() *program.Program
	// gaussNewton is for quasi-Newton steps, and may return nil; see gaussnewton.go.
	gaussNewton func() *program.Program
}

// flat is the share of its Asimov value below which a curvature counts as none.
const flat = 1e-9

// function returns a private copy of the objective, and of the free parameters.
func (p *Problem) function(walled bool) (f node, x []node) {
	nll, walls, _ := p.Model.Likelihood()
	if !walled {
		walls = nll
	}
	copies := graph.Copy(nll, walls)
	f, g := copies[0], copies[0].Graph
	if walled {
		f = f.Add(copies[1].Mul(g.Input(p.Model.Inputs()-1, graph.PerToy)).Scale(0.5))
	}
	for i := range p.Model.Free {
		x = append(x, g.Input(i, graph.PerStep))
	}
	return f, x
}

func (p *Problem) newObjective(walled bool) *objective {
	f, x := p.function(walled)
	g, derived := f.Graph, f.Graph.Size()
	o := &objective{n: len(x), inputs: p.Model.Inputs(), walled: walled}
	gradient := graph.Gradient(f, x)
	outputs := append([]node{f}, gradient...)
	// A Newton fit needs about a quarter of the steps, so it may cost several gradients a step.
	budget := 4*g.Size() + 20_000
	if p.hasRows { // beside events, the work on parameters hardly counts
		budget *= 10
	}
	if hessian := sparseHessian(gradient, x, budget); hessian != nil {
		if step := p.newtonStep(g, x, gradient, hessian, budget); step != nil {
			o.newton, outputs = true, append(outputs, step...)
			for i, row := range hessian {
				for j, h := range row {
					if h != nil {
						o.entries, outputs = append(o.entries, [2]int{i, j}), append(outputs, h)
					}
				}
			}
		}
	}
	// Large models often run into their walls, and far beyond if nothing stops them, so theirs are always up.
	if !o.newton && !walled && p.hasWalls {
		return p.walled()
	}
	o.step = program.Compile(outputs, o.inputs+2*o.n, derived)
	o.gaussNewton = sync.OnceValue(func() *program.Program { return p.gaussNewton(walled) })
	o.curve = sync.OnceValue(func() *program.Program {
		f, x := p.function(walled)
		derived, direction := f.Graph.Size(), make([]node, len(x))
		for i := range x {
			direction[i] = f.Graph.Input(o.inputs+i, graph.PerStep)
		}
		return program.Compile(graph.NewDifferentiator(graph.Gradient(f, x)...).Along(x, direction), o.inputs+o.n, derived)
	})
	return o
}

// sparseHessian returns the lower triangle with nil for zero, or nil if the graph outgrows the budget.
func sparseHessian(gradient, x []node, budget int) [][]node {
	const always = 24 // parameters
	hessian := make([][]node, len(x))
	if len(x) == 0 {
		return hessian
	}
	d, g := graph.NewDifferentiator(gradient...), x[0].Graph
	before := g.Size()
	for i := range x {
		hessian[i] = d.By(x[i])[:i+1]
		for j, h := range hessian[i] {
			if h.Is(0) {
				hessian[i][j] = nil
			}
		}
		// Give up early if the first rows show where this is going.
		if grown := g.Size() - before; len(x) > always && (g.Size() > budget || i >= 8 && grown*len(x)/(i+1) > 4*budget) {
			return nil
		}
	}
	return hessian
}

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
		return free.Select(pivot.Abs().Max(curvature.Scale(flat/1000)).Recip(), zero) // it follows a plateau far out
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

// pressed reports whether parameter i sits on a bound that its slope presses it against.
func (p *Problem) pressed(i int, x, slope float64) bool {
	return x <= p.low[i] && !(slope < 0) || x >= p.high[i] && !(slope > 0)
}

func (p *Problem) clip(i int, x float64) float64 {
	if x < p.low[i] {
		return p.low[i]
	}
	if x > p.high[i] {
		return p.high[i]
	}
	return x
}
