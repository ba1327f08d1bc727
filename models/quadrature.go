package models

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/density"
	"toymc/models/spec"
)

// A rule is composite Gauss–Legendre quadrature on [0, 1]. A graded one crowds
// its points towards the ends, which turns √x and 1/√x there into smooth functions.
type rule struct {
	points int
	graded bool
}

func (r rule) nodes() (x, w []float64) {
	panels := (r.points + 15) / 16
	order := r.points / panels
	for p := range panels {
		px, pw := make([]float64, order), make([]float64, order)
		quad.Legendre{}.FixedLocations(px, pw, float64(p)/float64(panels), float64(p+1)/float64(panels))
		x, w = append(x, px...), append(w, pw...)
	}
	for i, t := range x {
		if r.graded {
			x[i], w[i] = t*t*(3-2*t), w[i]*6*t*(1-t)
		}
	}
	return x, w
}

// An integral is a numerical integral over boxes in which the integrand is smooth.
type integral struct {
	integrand node
	xs        []node
	boxes     [][]density.Span
	inRow     bool // it differs from row to row, so its points are written out and not held in a table
}

// quadrature returns the integral of f by the smallest rule that agrees with a
// far finer one, at the parameters' values and at others around them.
func (b *builder) quadrature(s *space, at spec.Pos, f node, spans map[int]density.Span) node {
	const goal, worst = 1e-9, 1e-5
	if b.Err() != nil {
		return b.graph.Const(1)
	}
	coefficient := b.graph.Const(1)
	if f.Table != nil {
		coefficient, f = f.Coefficient()
	}
	in := b.newIntegral(s, f, spans)
	budget := 1 << 18
	if in.inRow {
		budget = 1 << 12
	}
	finest := min(budget/16, int(math.Pow(float64(budget), 1/float64(len(spans)))+0.5))
	values := func(n node) (all [][]float64) {
		e := program.CompileFunction([]node{n}, len(b.model.Parameters)).NewEvaluator()
		for _, theta := range b.probeValues(n) {
			all = append(all, slices.Clone(e.At(theta).Rows(s.rows, s.probes...)[0]))
		}
		return all
	}
	reference := values(in.by(rule{finest, finest > 16}))
	best, least, nominal := rule{}, math.Inf(1), math.Inf(1)
	for n := 2; n < finest && least > goal; n += max(1, 1<<int(math.Log2(float64(n)))/2) {
		if len(spans) == 1 && !in.inRow && (n < 64 || n&(n-1) != 0) {
			continue // a table costs whole blocks
		}
		for _, r := range []rule{{n, false}, {n, true}} {
			if least <= goal || r.graded && n < 16 {
				break
			}
			if errors := relativeErrors(values(in.by(r)), reference); slices.Max(errors) < least {
				best, least, nominal = r, slices.Max(errors), errors[0]
			}
		}
	}
	if nominal > worst {
		b.Addf(at, "the integral of this shape does not converge; narrow the range, use more bins, "+
			"or write its peaks and its observables as a product of built-in densities")
		return b.graph.Const(1)
	}
	result := in.by(best)
	if result.Class == graph.PerStep && (!in.inRow || b.dependsOn(result)&^otherColumn == 0 && s.channel.table == result.Table) {
		// A fit may go where the probes did not, so its end point is checked with a finer rule.
		finer := in.by(rule{min(2*best.points, finest), best.graded})
		difference, size := result.Sub(finer).Abs(), finer.Abs()
		if in.inRow {
			difference, size = difference.Sum(result.Table), size.Sum(result.Table)
		}
		b.mistakes = b.mistakes.Add(difference.Div(size.Plus(1e-300)))
	}
	if f.NonNegative {
		result.Assume()
	}
	return coefficient.Mul(result)
}

// relativeErrors returns the largest error among the rows for each probe. Undefined values are reported elsewhere.
func relativeErrors(got, want [][]float64) []float64 {
	errors := make([]float64, len(want))
	for p := range want {
		floor := 0.0
		for _, w := range want[p] {
			floor += 1e-3 * math.Abs(w) / float64(len(want[p]))
		}
		for i, w := range want[p] {
			if e := math.Abs(got[p][i]-w) / (math.Abs(w) + floor); e > errors[p] {
				errors[p] = e
			}
		}
	}
	return errors
}

// probeValues returns the parameters' values, then those with each one that n depends on moved.
func (b *builder) probeValues(n node) [][]float64 {
	probes := [][]float64{b.model.Values()}
	for _, input := range graph.Walk(n) {
		if input.Op != graph.Input {
			continue
		}
		p := b.model.Parameters[input.Index]
		var values []float64
		if varied := b.Varied[p.Name]; len(varied) > 0 {
			values = []float64{slices.Min(varied), slices.Max(varied)}
		}
		if !p.Fixed || p.prior.Given() {
			reach := math.Abs(p.Value)
			if reach == 0 {
				reach = 1
			}
			values = append(values, p.Value-min(reach/2, 0.75*(p.Value-p.Low)), p.Value+min(reach/2, 0.75*(p.High-p.Value)))
		}
		for _, v := range values {
			probes = append(probes, b.model.Values())
			probes[len(probes)-1][input.Index] = v
		}
	}
	slices.SortStableFunc(probes[1:], slices.Compare) // the order of the walk depends on the rule
	return probes
}

func (b *builder) newIntegral(s *space, f node, spans map[int]density.Span) integral {
	in := integral{integrand: f, boxes: [][]density.Span{nil}}
	others, inner := b.dependsOn(f), uint32(0)
	for i := range spans {
		inner |= 1 << i
	}
	for _, i := range slices.Sorted(maps.Keys(spans)) {
		span := spans[i]
		others, inner = others&^(1<<i), inner&^(1<<i)
		in.xs, in.inRow = append(in.xs, s.observable(i)), in.inRow || span.Low.Table != nil
		var boxes [][]density.Span
		for _, piece := range split(span, b.kinks(f, s.observable(i), 1<<i, inner)) {
			for _, box := range in.boxes {
				boxes = append(boxes, append(slices.Clip(box), piece))
			}
		}
		in.boxes = boxes
	}
	in.inRow = in.inRow || others != 0
	return in
}

// kinks returns the x at which f has a step or a corner that is set by a linear function of x. They may move with
// the parameters and, as the edge of a Dalitz plot does, with any observable but those of the inner integrals.
func (b *builder) kinks(f, x node, bit, inner uint32) (places []node) {
	const most, mostMoving = 256, 4
	moving := 0
	add := func(switchOn node) {
		slope := graph.NewDifferentiator(switchOn, x).By(x)[0]
		if b.dependsOn(switchOn)&(bit|inner) != bit || b.dependsOn(slope)&bit != 0 || slope.Is(0) {
			return
		}
		root := switchOn.Substitute(map[node]node{x: b.graph.Const(0)}).Neg().Div(slope.Add(slope.Not().Scale(1e-150)))
		if slices.Contains(places, root) || len(places) == most || root.Op != graph.Const && moving == mostMoving {
			return
		}
		if places = append(places, root); root.Op != graph.Const {
			moving++
		}
	}
	for _, n := range graph.Walk(f) {
		switch {
		case n.Table == nil:
		case n.Op == graph.Abs:
			add(n.Args[0])
		case n.Op == graph.Less || n.Op == graph.Min || n.Op == graph.Max:
			difference := n.Args[0].Sub(n.Args[1])
			add(difference)
			for _, inner := range graph.Walk(difference) { // as in |x - mean| < width
				if inner.Op == graph.Abs && inner.Table != nil {
					add(difference.Substitute(map[node]node{inner: inner.Args[0]}))
					add(difference.Substitute(map[node]node{inner: inner.Args[0].Neg()}))
				}
			}
		}
	}
	return places
}

// split cuts a span at places that may lie in any order, or outside it.
func split(span density.Span, places []node) (pieces []density.Span) {
	if len(places) == 0 {
		return []density.Span{span}
	}
	for i := range places { // an insertion sort, written as a formula
		for j := i; j > 0; j-- {
			places[j-1], places[j] = places[j-1].Min(places[j]), places[j-1].Max(places[j])
		}
	}
	from := span.Low
	for _, to := range append(places, span.High) {
		if to = to.Max(span.Low).Min(span.High); to != from {
			pieces = append(pieces, density.Span{Low: from, High: to, Width: to.Sub(from)})
		}
		from = to
	}
	return pieces
}

// by returns the integral by one rule in each dimension.
func (in integral) by(r rule) node {
	g := in.integrand.Graph
	x, w := r.nodes()
	grid := &graph.Table{Static: make([][]float64, len(in.xs)+1), Source: graph.NoData, Rows: int(math.Pow(float64(len(x)), float64(len(in.xs))))}
	for row := range grid.Rows {
		weight := 1.0
		for d, rest := 0, row; d < len(in.xs); d, rest = d+1, rest/len(x) {
			grid.Static[d], weight = append(grid.Static[d], x[rest%len(x)]), weight*w[rest%len(x)]
		}
		grid.Static[len(in.xs)] = append(grid.Static[len(in.xs)], weight)
	}
	for i, column := range grid.Static {
		grid.Static[i] = program.Pad(column)
	}
	sum := g.Const(0)
	for _, box := range in.boxes {
		point := func(column func(int) node) node {
			values, weight := map[node]node{}, column(len(box))
			for d, span := range box {
				width := span.Width.Substitute(values)
				values[in.xs[d]], weight = span.Low.Substitute(values).Add(width.Mul(column(d))), weight.Mul(width)
			}
			return in.integrand.Substitute(values).Mul(weight)
		}
		mean := g.Const(0)
		if !in.inRow {
			mean = point(func(d int) node { return g.Column(grid, d) }).Sum(grid)
		}
		for row := 0; in.inRow && row < grid.Rows; row++ {
			mean = mean.Add(point(func(d int) node { return g.Const(grid.Static[d][row]) }))
		}
		sum = sum.Add(mean)
	}
	return sum
}
