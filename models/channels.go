package models

import (
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/density"
	"toymc/models/spec"
)

// A part is a sample with a shape, or with several of which a setting picks one.
type part struct {
	yield  node
	shapes []spec.Formula
	scales []node // what normalises each shape
	choice node
}

// expect returns the sample's expected events, given how to turn a shape into a node.
func (p part) expect(of func(spec.Formula) node) (out node) {
	for i, shape := range p.shapes {
		if n := of(shape).Mul(p.scales[i]); i == 0 {
			out = n
		} else {
			out = p.choice.Equal(n.Graph.Const(float64(i))).Select(n, out)
		}
	}
	return p.yield.Mul(out)
}

func (b *builder) addChannel(e spec.Entry[spec.Channel]) {
	c := &Channel{Name: e.Name, Pos: e.Pos, Index: len(b.model.observed.Tables)}
	if !b.describeObservables(c, e.Value) {
		return
	}
	b.model.Channels = append(b.model.Channels, c)
	b.model.observed.Tables = append(b.model.observed.Tables, b.observe(c, e.Value))
	s, spans := b.newSpace(c, c.Observables)
	c.table = s.observable(0).Table
	b.describeSamples(c, e.Value, s)
	c.total, c.density = b.graph.Const(0), b.graph.Const(0)
	for _, p := range c.parts {
		c.total = c.total.Add(p.yield)
		c.density = c.density.Add(p.expect(func(shape spec.Formula) node {
			if c.Bins > 0 {
				return b.mass(s, shape, spans, false)
			}
			return b.lower(s, shape, shape.Expr).node
		}))
	}
	if c.Bins > 0 {
		b.count(c.density, b.graph.Column(c.table, len(c.table.Static)))
		return
	}
	if b.Estimator != "" {
		b.Addf(c.Pos, "the estimator %s needs bins; give the observables of channel %s `bins`", b.Estimator, c.Name)
	}
	if c.Events == 0 {
		b.nll = b.nll.Add(c.total)
	}
	b.nll = b.nll.Sub(sumOfLogs(c.density, c.table))
	b.guardDensity(c, s)
	if b.Err() == nil {
		c.outline = b.outline(c, s)
	}
}

// sumOfLogs returns Σ ln f over the events. Splitting the logarithm of a product
// often leaves only sums of the data, which a fit then computes once.
func sumOfLogs(f node, events *graph.Table) node {
	a, b, one := f.Args[0], f.Args[1], f.Graph.Const(1)
	switch {
	case f.Table == nil:
		count := one.Sum(events)
		return count.Mul(count.Select(f, one).Log())
	case f.Op == graph.Mul && (a.Op == graph.Exp || b.Op == graph.Exp || a.Table == nil && (a.NonNegative || b.NonNegative) || a.NonNegative && b.NonNegative):
		return sumOfLogs(a, events).Add(sumOfLogs(b, events))
	}
	return f.Log().Sum(events)
}

// guardDensity walls off the parameters at which the density is negative between the events.
func (b *builder) guardDensity(c *Channel, s *space) {
	if c.density.NonNegative {
		return
	}
	grid := &graph.Table{Static: s.probes, Rows: s.rows, Source: graph.NoData}
	values, volume := map[node]node{}, 1.0
	for i, o := range c.Observables {
		if values[s.observable(i)] = b.graph.Column(grid, i); o.Values == nil {
			volume *= o.High - o.Low
		}
	}
	b.wall(c.density.Substitute(values).Scale(volume/math.Sqrt(float64(s.rows))), b.graph.Const(1))
}

// newSpace returns a space for the channel's events or, if any of the binning
// has cells, for its bins, with the span of each binned observable.
func (b *builder) newSpace(c *Channel, binning []Observable) (*space, map[int]density.Span) {
	s := &space{channel: c, names: map[string]node{}, rows: 256}
	table := &graph.Table{Source: c.Index}
	spans := map[int]density.Span{}
	var column [MaxObservables]int
	if slices.ContainsFunc(binning, func(o Observable) bool { return o.Edges != nil }) || c.Bins > 0 {
		table.Static, column = binColumns(binning)
		table.Rows = cellsOf(binning)
		s.rows, s.probes = table.Rows, append(slices.Clone(table.Static), table.Static[0]) // the last stands for the counts
	}
	for i, o := range binning {
		x := b.graph.Column(table, column[i])
		if o.Edges != nil {
			spans[i] = density.Span{Low: x, High: b.graph.Column(table, column[i]+1)}
			spans[i] = density.Span{Low: x, High: spans[i].High, Width: widthOf(o.Edges, spans[i])}
		}
		if o.Values == nil || table.Static == nil { // this column only names the variable of integration, if there are bins
			x, s.probes = b.graph.Column(table, len(s.probes)), append(s.probes, spread(c.Observables[i], i, s.rows))
		}
		if s.names[o.Name] = x; o.Values == nil || table.Static == nil {
			b.columns[x] = 1 << i
		}
	}
	return s, spans
}

func widthOf(edges []float64, span density.Span) node {
	width := (edges[len(edges)-1] - edges[0]) / float64(len(edges)-1)
	for i, e := range edges[1:] {
		if math.Abs(e-edges[i]-width) > 1e-10*width {
			return span.High.Sub(span.Low).Assume()
		}
	}
	return span.Low.Graph.Const(width)
}

func cellsOf(observables []Observable) int {
	n := 1
	for _, o := range observables {
		n = min(n*max(1, o.Cells()), MaxBins+1)
	}
	return n
}

// binColumns returns the columns of a table of bins, and where each observable's begin: its two edges, or its category.
func binColumns(binning []Observable) (columns [][]float64, first [MaxObservables]int) {
	bins := cellsOf(binning)
	stride := bins
	for i, o := range binning {
		first[i], stride = len(columns), stride/max(1, o.Cells())
		sources := [][]float64{o.Values}
		if o.Edges != nil {
			sources = [][]float64{o.Edges, o.Edges[1:]}
		}
		for _, source := range sources {
			if source == nil {
				continue
			}
			column := make([]float64, bins)
			for row := range column {
				column[row] = source[row/stride%o.Cells()]
			}
			columns = append(columns, program.Pad(column))
		}
	}
	return columns, first
}

// spread returns values that cover an observable evenly, and out of step with the others: a Kronecker sequence.
func spread(o Observable, dimension, n int) []float64 {
	step := math.Sqrt([...]float64{1, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47}[dimension])
	values := make([]float64, n)
	for i := range values {
		_, u := math.Modf(0.5 + float64(i)*step)
		if dimension == 0 {
			u = (float64(i) + 1e-7) / (float64(n-1) + 2e-7)
		}
		if values[i] = o.Low + u*(o.High-o.Low); o.Values != nil {
			values[i] = o.Values[int(u*float64(len(o.Values)))]
		}
	}
	return program.Pad(values)
}
