package fit

import (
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
	curve     func() *program.Program
	colouring func() colouring
	// inversion, if not nil, is the sequel of `step` that inverts its Gauss–Newton matrix.
	inversion func() *program.Program
	// inversionCost estimates its nanoseconds for one fit; costly says that they are those of several gradients.
	inversionCost float64
	costly        bool
}

// flat is the share of its Asimov value below which a curvature counts as none.
const flat = 1e-12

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
	squares := p.fewSquares(f)
	if hessian := sparseHessian(gradient, x, budget); hessian != nil {
		if squares != nil { // the Gauss–Newton matrix comes closer to it
			budget -= g.Size()
		}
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
	var matrix *gaussNewton
	if !o.newton && squares != nil {
		outputs, matrix = p.withGaussNewton(f, x, squares)
	}
	if o.step = program.Compile(outputs, o.inputs+2*o.n, derived); matrix != nil {
		if products := matrix.products(); products <= mostProducts {
			o.inversion, o.inversionCost = sync.OnceValue(func() *program.Program { return o.invert(matrix) }), 0.09*float64(products)
			o.costly = o.inversionCost > 1.5*o.step.Cost(make([]float64, len(p.Model.Channels)))
		}
	}
	o.curve = sync.OnceValue(func() *program.Program {
		f, x := p.function(walled)
		derived, direction := f.Graph.Size(), make([]node, len(x))
		for i := range x {
			direction[i] = f.Graph.Input(o.inputs+i, graph.PerStep)
		}
		return program.Compile(graph.NewDifferentiator(graph.Gradient(f, x)...).Along(x, direction), o.inputs+o.n, derived)
	})
	o.colouring = sync.OnceValue(func() colouring { return newColouring(p.function(walled)) })
	return o
}

// sparseHessian returns the lower triangle with nil for zero, or nil if the graph outgrows the budget.
func sparseHessian(gradient, x []node, budget int) [][]node {
	const always = 24 // parameters
	hessian := make([][]node, len(x))
	if len(x) == 0 {
		return hessian
	}
	if len(x) > always && graph.Tangents(gradient, x) > budget {
		return nil
	}
	d, g := graph.NewDifferentiator(gradient...), x[0].Graph
	for i := range x {
		hessian[i] = d.By(x[i])[:i+1]
		for j, h := range hessian[i] {
			if h.Is(0) {
				hessian[i][j] = nil
			}
		}
		if len(x) > always && g.Size() > budget {
			return nil
		}
	}
	return hessian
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
