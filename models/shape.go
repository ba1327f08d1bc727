package models

import (
	"math/bits"
	"slices"

	"toymc/internal/graph"
	"toymc/models/density"
	"toymc/models/formula"
	"toymc/models/spec"
)

// observable returns the node that stands for observable i.
func (s *space) observable(i int) node { return s.names[s.channel.Observables[i].Name] }

func (s *space) axis(i int) density.Axis {
	o := s.channel.Observables[i]
	return density.Axis{X: s.observable(i), Low: o.Low, High: o.High, Edges: o.Edges}
}

// otherColumn is the bit of the columns that are not observables, such as the edges of bins.
const otherColumn = 1 << MaxObservables

// dependsOn returns a bit for each observable that n depends on.
func (b *builder) dependsOn(n node) uint32 {
	if n == nil || n.Table == nil {
		return 0
	}
	set, ok := b.columns[n]
	if !ok {
		if set = b.dependsOn(n.Args[0]) | b.dependsOn(n.Args[1]) | b.dependsOn(n.Args[2]); n.Op == graph.Column {
			set = otherColumn
		}
		b.columns[n] = set
	}
	return set
}

func (b *builder) lowerDensity(s *space, f spec.Formula, e *formula.Expr, d density.Density) value {
	at := f.At(e.Offset)
	var args []node
	for _, a := range e.Args[min(1, len(e.Args)):] {
		items := []*formula.Expr{a}
		if a.Kind == formula.List && d.More {
			items = a.Args
		}
		for _, item := range items {
			args = append(args, b.lower(s, f, item).node)
		}
	}
	switch {
	case s.unchecked:
		return b.standIn()
	case s.channel == nil:
		b.Addf(at, "%s is a density here, and belongs in the `shape` of a channel", d.Usage)
		return b.standIn()
	case len(e.Args) == 0 || len(args) < d.Args || len(args) > d.Args && !d.More:
		b.Addf(at, "%s has the wrong number of arguments; write %s", e.Name, d.Usage)
		return b.standIn()
	}
	over := slices.IndexFunc(s.channel.Observables, func(o Observable) bool {
		return e.Args[0].Kind == formula.Name && o.Name == e.Args[0].Name && o.Values == nil
	})
	if over < 0 {
		b.lower(s, f, e.Args[0])
		b.Addf(f.At(e.Args[0].Offset), "the first argument of %s must be an observable of channel %s that has a range", d.Usage, s.channel.Name)
		return b.standIn()
	}
	axis := s.axis(over)
	shape := d.Build(axis, args)
	if slices.ContainsFunc(args, func(a node) bool { return b.dependsOn(a)>>over&1 != 0 }) {
		shape.Integral = nil
	}
	whole := axis.Whole()
	if d.Bare {
		return value{node: shape.Value, terms: [][]factor{{{shape.Value, over, shape.Integral}}}}
	}
	if shape.Integral == nil {
		shape.Integral = func(span density.Span) node {
			return b.quadrature(s, at, shape.Value, map[int]density.Span{over: span})
		}
	}
	scale := shape.Integral(whole).Recip().Assume()
	pdf := shape.Value.Mul(scale)
	return value{pdf, [][]factor{{{pdf, over, func(span density.Span) node {
		if span == whole {
			return b.graph.Const(1)
		}
		return shape.Integral(span).Mul(scale)
	}}}}, 1 << over}
}

// mass integrates a shape over the spans of its continuous observables, whose
// whole range is the default. It sums over the categories if asked to.
func (b *builder) mass(s *space, shape spec.Formula, spans map[int]density.Span, sumCategories bool) node {
	all := map[int]density.Span{}
	for i, o := range s.channel.Observables {
		if span, ok := spans[i]; ok {
			all[i] = span
		} else if o.Values == nil {
			all[i] = s.axis(i).Whole()
		} else if sumCategories && s.observable(i).Op != graph.Const {
			sum := b.graph.Const(0)
			for _, v := range o.Values {
				sum = sum.Add(b.mass(s.with(o.Name, b.graph.Const(v)), shape, spans, true))
			}
			return sum
		}
	}
	sum := b.graph.Const(0)
	for _, term := range b.lower(s, shape, shape.Expr).terms {
		sum = sum.Add(b.integrate(s, shape.Pos, slices.Clone(term), all))
	}
	return sum
}

// integrate does a product's integrals exactly where one factor alone holds an
// observable, and numerically over each group of observables that is left.
func (b *builder) integrate(s *space, at spec.Pos, term []factor, spans map[int]density.Span) node {
	var left uint32
	for i := range spans {
		left |= 1 << i
	}
	holds := func(f factor) uint32 {
		if f.integral != nil {
			return (b.dependsOn(f.node) | 1<<f.over) & left
		}
		return b.dependsOn(f.node) & left
	}
	for before := ^left; before != left; {
		before = left
		for rest := left; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros32(rest)
			inside := func(f factor) bool { return holds(f)>>i&1 != 0 }
			switch k := slices.IndexFunc(term, inside); {
			case k < 0:
				term, left = append(term, factor{node: spans[i].Width}), left&^(1<<i)
			case term[k].integral != nil && term[k].over == i && !slices.ContainsFunc(term[k+1:], inside):
				term[k], left = factor{node: term[k].integral(spans[i])}, left&^(1<<i)
			}
		}
	}
	product := b.graph.Const(1)
	for len(term) > 0 {
		integrand, group := term[0].node, holds(term[0])
		term = term[1:]
		linked := func(f factor) bool { return holds(f)&group != 0 }
		for k := slices.IndexFunc(term, linked); k >= 0; k = slices.IndexFunc(term, linked) {
			integrand, group = integrand.Mul(term[k].node), group|holds(term[k])
			term = slices.Delete(term, k, k+1)
		}
		over := map[int]density.Span{}
		for ; group != 0; group &= group - 1 {
			over[bits.TrailingZeros32(group)] = spans[bits.TrailingZeros32(group)]
		}
		if len(over) > 0 {
			integrand = b.quadrature(s, at, integrand, over)
		}
		product = product.Mul(integrand)
	}
	return product
}
