package models

import (
	"slices"

	"toymc/internal/program"
	"toymc/models/density"
	"toymc/models/spec"
)

// Projection gives the events that each sample of a channel expects in bins of one observable. It may be shared.
type Projection struct {
	Observable // with its bins

	channel  *Channel
	axis     int
	function *program.Function
	columns  [][]float64
}

// Project prepares the projection of a channel on one observable. Edges are needed for an unbinned one.
func (m *Model) Project(c *Channel, axis int, edges []float64) (*Projection, error) {
	p := &Projection{Observable: c.Observables[axis], channel: c, axis: axis}
	binning := c.Observables
	if c.Bins == 0 {
		binning = slices.Clone(binning)
		for i := range binning {
			binning[i].Values = nil // the other observables are summed over
		}
		if binning[axis] = p.Observable; p.Values == nil {
			p.Edges, binning[axis].Edges = edges, edges
		}
	}
	outputs := slices.Concat(c.bins...)
	if !c.Template {
		s, spans := m.newSpace(&Channel{Name: c.Name, Observables: c.Observables, Bins: 1}, binning)
		for _, part := range c.parts {
			outputs = append(outputs, part.expect(func(shape spec.Formula) node { return m.projected(s, shape, spans, c, axis) }))
		}
		p.columns = s.probes
	}
	p.function = program.CompileFunction(outputs, len(m.Parameters))
	return p, m.Err()
}

func (b *builder) projected(s *space, shape spec.Formula, spans map[int]density.Span, c *Channel, axis int) node {
	o := c.Observables[axis]
	if c.Bins > 0 || o.Values == nil {
		return b.mass(s, shape, spans, c.Bins == 0)
	}
	sum := b.graph.Const(0)
	for _, v := range o.Values {
		value := b.graph.Const(v)
		sum = sum.Add(s.observable(axis).Equal(value).Mul(b.mass(s.with(o.Name, value), shape, nil, true)))
	}
	return sum
}

// Projector computes a projection for one goroutine.
type Projector struct {
	*Projection
	evaluator *program.Evaluator
}

// NewProjector returns a projector.
func (p *Projection) NewProjector() *Projector { return &Projector{p, p.function.NewEvaluator()} }

// At returns the expected events by sample and bin. The next call may reuse the result.
func (p *Projector) At(theta []float64) [][]float64 {
	c := p.channel
	p.evaluator.At(theta)
	if c.Bins == 0 {
		return p.evaluator.Rows(p.Cells(), p.columns...)
	}
	var samples [][]float64
	if c.Template {
		for _, bins := range slices.Collect(slices.Chunk(p.evaluator.Rows(1), c.Bins)) {
			samples = append(samples, p.sum(slices.Concat(bins...)))
		}
		return samples
	}
	for _, bins := range p.evaluator.Rows(c.Bins, p.columns...) {
		samples = append(samples, p.sum(bins))
	}
	return samples
}

// sum adds the channel's bins over the other observables.
func (p *Projection) sum(bins []float64) []float64 {
	out, stride := make([]float64, p.Cells()), cellsOf(p.channel.Observables[p.axis+1:])
	for i, v := range bins {
		out[i/stride%len(out)] += v
	}
	return out
}

// Counts returns the data's events in the projection's bins.
func (p *Projection) Counts(d *Data) []float64 {
	if p.channel.Bins > 0 {
		return p.sum(d.Counts(p.channel))
	}
	counts, events := make([]float64, p.Cells()), d.Tables[p.channel.Index]
	for _, x := range events.Columns[p.axis][:events.N] {
		counts[p.Cell(x)]++
	}
	return counts
}
