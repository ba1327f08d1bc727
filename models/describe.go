package models

import (
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/models/spec"
)

// describeObservables checks a channel's observables, and reports whether they are usable.
func (b *builder) describeObservables(c *Channel, source spec.Channel) bool {
	if n := len(source.Observables); n == 0 || n > MaxObservables {
		b.Addf(source.At("observables"), "channel %s has %d observables; the limit is 1 to %d", c.Name, n, MaxObservables)
		return false
	}
	binned, continuous, categories := 0, 0, 1
	for _, e := range source.Observables {
		o, ok := b.describeObservable(e)
		if !ok {
			return false
		}
		if c.Observables = append(c.Observables, o); o.Values != nil {
			categories = min(categories*len(o.Values), MaxCategories+1)
		} else if continuous++; o.Edges != nil {
			binned++
		}
	}
	switch {
	case binned > 0 && binned < continuous:
		b.Addf(c.Pos, "only some observables of channel %s have bins; give `bins` to all or to none", c.Name)
	case categories > MaxCategories:
		b.Addf(c.Pos, "the categories of channel %s are past the limit of %d combinations; use bins", c.Name, MaxCategories)
	case binned == continuous && cellsOf(c.Observables) > MaxBins:
		b.Addf(c.Pos, "channel %s is past the limit of %d bins; fit it unbinned", c.Name, MaxBins)
	default:
		if binned == continuous {
			c.Bins = cellsOf(c.Observables)
		}
		return true
	}
	return false
}

func (b *builder) describeObservable(e spec.Entry[spec.Observable]) (Observable, bool) {
	s := e.Value
	o := Observable{Name: e.Name, Label: s.Label, Unit: s.Unit, Values: s.Values, Edges: s.Edges}
	if b.checkName(e.Pos, e.Name); b.names[e.Name] != nil || b.defines[e.Name].Given() {
		b.Addf(e.Pos, "the observable %q has the name of a parameter or a definition; rename one", e.Name)
	}
	distinct := func(v []float64) int { return len(slices.Compact(slices.Sorted(slices.Values(v)))) }
	switch {
	case s.Has("values") && (s.Has("range") || s.Has("bins") || s.Has("edges") || len(s.Values) == 0 || distinct(s.Values) < len(s.Values)):
		b.Addf(e.Pos, "the category %s takes distinct `values`, and no range or bins", e.Name)
	case s.Has("values"):
		o.Low, o.High = slices.Min(s.Values), slices.Max(s.Values)
		return o, true
	case s.Has("edges") && (s.Has("bins") || len(s.Edges) < 2 || !slices.IsSorted(s.Edges) || distinct(s.Edges) < len(s.Edges)):
		b.Addf(s.At("edges"), "the `edges` of %s must rise, and take the place of `bins`", e.Name)
	case s.Has("edges") && s.Has("range") && !slices.Equal(s.Range, []float64{s.Edges[0], s.Edges[len(s.Edges)-1]}):
		b.Addf(s.At("range"), "the `edges` of %s do not span its `range`; remove the range", e.Name)
	case s.Has("edges"):
		o.Low, o.High = s.Edges[0], s.Edges[len(s.Edges)-1]
		return o, true
	case s.Has("bins") && (s.Bins < 1 || s.Bins > MaxBins):
		b.Addf(s.At("bins"), "%s has %d bins; the limit is 1 to %d", e.Name, s.Bins, MaxBins)
	case !s.Has("range") || slices.ContainsFunc(s.Range, func(v float64) bool { return math.IsInf(v, 0) }):
		b.Addf(s.At("range"), "the observable %s needs a finite `range`, `edges`, or the `values` of a category", e.Name)
	default:
		if o.Low, o.High = b.interval(s.At("range"), e.Name, s.Range); s.Has("bins") {
			o.Edges = EqualEdges(o.Low, o.High, int(s.Bins))
		}
		return o, !math.IsInf(o.Low, 0)
	}
	return o, false
}

// EqualEdges returns the edges of equal bins.
func EqualEdges(low, high float64, bins int) []float64 {
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = (low*float64(bins-i) + high*float64(i)) / float64(bins)
	}
	edges[0], edges[bins] = low, high
	return edges
}

func (b *builder) describeSamples(c *Channel, source spec.Channel, s *space) {
	add := func(name string, p part) {
		for _, shape := range p.shapes {
			mass := b.mass(s, shape, nil, true)
			if !mass.NonNegative { // a negative shape must not be normalised into a positive one
				mass = mass.Abs()
			}
			p.scales = append(p.scales, mass.Recip())
		}
		c.Samples, c.parts = append(c.Samples, name), append(c.parts, p)
	}
	if source.Has("shape") == (len(source.Samples) > 0) || source.Has("events") && !source.Has("shape") {
		b.Addf(c.Pos, "channel %s takes either `samples`, or `events` with one `shape`", c.Name)
		return
	}
	if source.Has("shape") {
		b.fixSize(c, source)
		add(c.Name, part{yield: b.graph.Const(float64(c.Events)), shapes: []spec.Formula{source.Shape}})
	}
	for _, e := range source.Samples {
		sample := e.Value
		if !sample.Has("yield") || sample.Has("shape") == (len(sample.Shapes) > 0) || sample.Has("scale") || sample.Has("systematics") {
			b.Addf(e.Pos, "sample %s takes a `yield` and a `shape` (or `shapes` to choose from), or else a `template`", e.Name)
			continue
		}
		p := part{yield: b.scalar(sample.Yield)}
		if sample.Has("shape") {
			p.shapes = []spec.Formula{sample.Shape}
		} else {
			b.addChoice(&p, choiceName(c.Name, e.Name), sample, s)
		}
		add(e.Name, p)
	}
}

// fixSize sets the size of a sample of fixed size, which observed data must share.
func (b *builder) fixSize(c *Channel, source spec.Channel) {
	observed := b.model.observed.Tables[c.Index].N
	if c.Bins > 0 {
		total := 0.0
		for _, n := range b.model.observed.Counts(c) {
			total += n
		}
		observed = int(math.Round(total))
	}
	if c.Events = int(source.Events); !source.Has("events") && source.Data != nil {
		c.Events = observed
	}
	if c.Events < 1 || c.Events > MaxEvents {
		b.Addf(source.At("events"), "channel %s needs `events` between 1 and the limit of %d", c.Name, MaxEvents)
	} else if source.Data != nil && observed != c.Events && b.Err() == nil {
		b.Addf(source.At("events"), "channel %s has %d events but its data hold %d inside the ranges; remove `events` to take the data's count", c.Name, c.Events, observed)
	}
}

func choiceName(channel, sample string) string { return channel + "_" + sample + "_shape" }

// choiceParameters returns a setting for each sample that has alternative shapes.
func (b *builder) choiceParameters() (settings []Parameter) {
	for _, c := range b.source.Channels {
		for _, s := range c.Value.Samples {
			if n := len(s.Value.Shapes); n > 0 {
				settings = append(settings, Parameter{Name: choiceName(c.Name, s.Name), Pos: s.Pos, High: float64(n - 1), Fixed: true})
			}
		}
	}
	return settings
}

func (b *builder) isChoice(name string) bool {
	return slices.ContainsFunc(b.choiceParameters(), func(p Parameter) bool { return p.Name == name })
}

// addChoice prepares discrete profiling (Dauncey et al., arXiv:1408.6865).
func (b *builder) addChoice(p *part, name string, sample spec.Sample, s *space) {
	choice := Choice{Parameter: b.model.Index(name), Shapes: sample.Shapes.Names()}
	penalty := 1.0
	if sample.Has("penalty") {
		penalty = sample.Penalty
	}
	for _, e := range sample.Shapes {
		p.shapes = append(p.shapes, e.Value)
		choice.Penalty = append(choice.Penalty, penalty/2*float64(len(freeUnder(b.lower(s, e.Value, e.Value.Expr).node))))
	}
	p.choice, b.model.Choices = b.names[name], append(b.model.Choices, choice)
}

// findIdle lists, for each shape of each choice, the free parameters that the likelihood then does not depend on.
func (b *builder) findIdle() {
	for i := range b.model.Choices {
		choice := &b.model.Choices[i]
		for k := range choice.Shapes {
			used := freeUnder(b.graph.Rewriter(func(n node) node {
				if n.Op == graph.Input && n.Index == choice.Parameter {
					return b.graph.Const(float64(k))
				}
				return nil
			}).Node(b.nll))
			var idle []int
			for p := range b.model.Free {
				if !slices.Contains(used, p) {
					idle = append(idle, p)
				}
			}
			choice.Idle = append(choice.Idle, idle)
		}
	}
}
