package models

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/spec"
)

// Region is a density on a box. It can be cut into cells in which interval
// arithmetic bounds the density from both sides, so that no peak is too narrow to be seen.
type Region struct {
	Axes []Observable

	model           *Model
	pos             spec.Pos
	name            string
	density, bounds func() *program.Function
}

func (b *builder) newRegion(at spec.Pos, name string, f node, columns []node, axes []Observable) *Region {
	inputs := len(b.model.Parameters)
	return &Region{Axes: axes, model: b.model, pos: at, name: name,
		density: sync.OnceValue(func() *program.Function { return program.CompileFunction([]node{f}, inputs) }),
		bounds: sync.OnceValue(func() *program.Function {
			copies, cells := graph.CopySigned(append([]node{f}, columns...)...), &graph.Table{}
			g, ends := copies[0].Graph, map[node]graph.Interval{}
			for i, x := range copies[1:] {
				if ends[x] = (graph.Interval{Low: g.Column(cells, 2*i), High: g.Column(cells, 2*i+1)}); axes[i].Values != nil {
					ends[x] = graph.Interval{Low: ends[x].Low, High: ends[x].Low}
				}
			}
			bounds := graph.Bounds(copies[0], ends)
			return program.CompileFunction([]node{bounds.Low, bounds.High}, inputs)
		})}
}

// NewEvaluator returns an evaluator of the density.
func (r *Region) NewEvaluator() *program.Evaluator { return r.density().NewEvaluator() }

// Fault returns an error that says what is wrong with the density at theta.
func (r *Region) Fault(theta []float64, what string) error {
	return r.pos.Errorf("%s is %s%s; change the values, the range or the shape", r.name, what, r.model.Where(theta))
}

// Cell is a box in which the density lies between Floor and Ceiling.
type Cell struct {
	Ends           []float64 // low and high on each axis; both the same for a category
	Volume         float64
	Floor, Ceiling float64
}

// slack is the volume between the floor and the ceiling.
func (c Cell) slack() float64 {
	if s := (c.Ceiling - c.Floor) * c.Volume; s < math.Inf(1) {
		return s
	}
	return math.Inf(1)
}

func (c Cell) half(axis, side int) Cell {
	h := Cell{Ends: slices.Clone(c.Ends), Volume: c.Volume / 2}
	h.Ends[2*axis+1-side] = (c.Ends[2*axis] + c.Ends[2*axis+1]) / 2
	return h
}

// Divide cuts the region into at most about that many cells, the worst first. It refuses a density that is negative.
func (r *Region) Divide(theta []float64, most int) ([]Cell, error) {
	cells := []Cell{{Volume: 1}}
	for _, o := range r.Axes {
		var next []Cell
		for _, c := range cells {
			if o.Values == nil {
				next = append(next, Cell{Ends: append(slices.Clip(c.Ends), o.Low, o.High), Volume: c.Volume * (o.High - o.Low)})
			}
			for _, v := range o.Values {
				next = append(next, Cell{Ends: append(slices.Clip(c.Ends), v, v), Volume: c.Volume})
			}
		}
		cells = next
	}
	cells = r.refine(theta, cells, max(most, 8*len(cells)))
	return cells, r.settle(theta, cells)
}

// refine halves cells, the worst first, until there are about that many.
func (r *Region) refine(theta []float64, cells []Cell, most int) []Cell {
	e := r.bounds().NewEvaluator().At(theta)
	r.bound(e, cells)
	for len(cells) < most {
		worst := r.worst(cells, most-len(cells))
		if len(worst) == 0 {
			break
		}
		cells = r.halve(e, cells, worst)
	}
	return cells
}

func (r *Region) bound(e *program.Evaluator, cells []Cell) {
	columns := make([][]float64, 2*len(r.Axes))
	for k := range columns {
		columns[k] = columnOf(cells, func(c Cell) float64 { return c.Ends[k] })
	}
	out := e.Rows(len(cells), columns...)
	for i := range cells {
		cells[i].Floor, cells[i].Ceiling = out[0][i], out[1][i]
	}
}

func columnOf(cells []Cell, value func(Cell) float64) []float64 {
	column := make([]float64, len(cells), len(cells)+64)
	for i, c := range cells {
		column[i] = value(c)
	}
	return program.Pad(column)
}

// share returns the part of an axis that a cell spans.
func (r *Region) share(c Cell, axis int) float64 {
	o, width := r.Axes[axis], c.Ends[2*axis+1]-c.Ends[2*axis]
	if width < 1e-13*max(o.High-o.Low, math.Abs(o.Low), math.Abs(o.High)) || width == 0 {
		return 0 // it cannot be halved
	}
	return width / (o.High - o.Low)
}

// worst returns the cells whose slack is above the mean, up to a number of them.
func (r *Region) worst(cells []Cell, most int) (worst []int) {
	mean, mass := 0.0, 0.0
	var open []int
	for i, c := range cells {
		for axis := range r.Axes {
			if r.share(c, axis) > 0 {
				open = append(open, i)
				if s := c.slack(); s < math.Inf(1) {
					mean, mass = mean+s/float64(len(cells)), mass+max(c.Floor, 0)*c.Volume
				}
				break
			}
		}
	}
	for _, i := range open {
		if s := cells[i].slack(); s >= mean && s > 1e-9*mass {
			worst = append(worst, i)
		}
	}
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(cells[b].slack(), cells[a].slack()) })
	return worst[:min(most, len(worst))]
}

// halve cuts each of the worst cells across the axis that gains most, or else across the widest.
func (r *Region) halve(e *program.Evaluator, cells []Cell, worst []int) []Cell {
	var halves []Cell
	for _, i := range worst {
		for axis := range r.Axes {
			halves = append(halves, cells[i].half(axis, 0), cells[i].half(axis, 1))
		}
	}
	r.bound(e, halves)
	for k, i := range worst {
		trials := halves[2*k*len(r.Axes):]
		best, widest, least := -1, 0, 0.95*cells[i].slack()
		for axis := range r.Axes {
			if r.share(cells[i], axis) > r.share(cells[i], widest) {
				widest = axis
			}
			if s := trials[2*axis].slack() + trials[2*axis+1].slack(); s < least && r.share(cells[i], axis) > 0 {
				best, least = axis, s
			}
		}
		if best < 0 {
			best = widest
		}
		cells = append(cells, trials[2*best+1])
		cells[i] = trials[2*best]
	}
	return cells
}

// at returns the points that lie a share u of the way along each axis of each cell.
func (r *Region) at(cells []Cell, u func(axis int) float64) [][]float64 {
	columns := make([][]float64, len(r.Axes))
	for k := range columns {
		columns[k] = columnOf(cells, func(c Cell) float64 { return c.Ends[2*k] + u(k)*(c.Ends[2*k+1]-c.Ends[2*k]) })
	}
	return columns
}

// settle checks the density at points of each cell, and gives those without a bound one from these points.
func (r *Region) settle(theta []float64, cells []Cell) error {
	e, largest, lowest := r.NewEvaluator().At(theta), make([]float64, len(cells)), 0.0
	for k := range 2 << min(len(r.Axes), 4) { // near each corner, and part of the way there
		reach := [...]float64{0.49, 0.17}[k&1]
		for i, f := range e.Rows(len(cells), r.at(cells, func(axis int) float64 { return 0.5 + reach*float64(k>>(1+axis%4)&1*2-1) })...)[0] {
			if math.IsNaN(f) || math.IsInf(f, 0) {
				if cells[i].slack() < math.Inf(1) || r.share(cells[i], 0) > 0 {
					return r.Fault(theta, "undefined")
				}
				continue
			}
			largest[i], lowest = max(largest[i], f), min(lowest, f)
		}
	}
	mass, roof, volume := 0.0, 0.0, 0.0
	for i := range cells {
		c := &cells[i]
		if math.IsInf(c.slack(), 1) || r.share(*c, 0) == 0 && r.Axes[0].Values == nil && c.Ceiling > 4*largest[i] { // at a pole
			c.Floor, c.Ceiling = 0, 4*largest[i]
		}
		c.Floor, c.Ceiling = max(c.Floor, 0), max(c.Ceiling, 0)
		mass, roof, volume = mass+largest[i]*c.Volume, roof+c.Ceiling*c.Volume, volume+c.Volume
	}
	switch {
	case lowest*volume < -NegativeGive*max(mass, 1):
		return r.Fault(theta, "negative")
	case roof > 1e5*mass && roof > NegativeGive:
		return r.Fault(theta, "too hard to bound for drawing events")
	}
	return nil
}

// NegativeGive is how far, relative to its mean, a fitted density may dip below zero between the points that its walls guard.
const NegativeGive = 2e-3
