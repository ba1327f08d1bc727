package models

import (
	"slices"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/formula"
	"toymc/models/spec"
)

// Statistic compiles a formula of the data: of measurements, and of sum(), mean() and count() over events.
func (m *Model) Statistic(f spec.Formula) (*program.Program, error) {
	s := &space{names: map[string]node{}}
	for i, x := range m.Measurements {
		s.names[x.Name] = m.datum(i)
	}
	s.special = func(f spec.Formula, e *formula.Expr) node {
		at := f.At(e.Offset)
		switch {
		case e.Name == "count":
			return m.overEvents(s, f, m.countedChannels(at, e), nil)
		case e.Name != "sum" && e.Name != "mean":
			return nil
		case len(e.Args) != 1:
			m.Addf(at, "%s takes one formula of the observables", e.Name)
			return m.graph.Const(1)
		}
		channels := m.channelsWith(at, e.Args[0].Names())
		sum := m.overEvents(s, f, channels, e.Args[0])
		if e.Name == "mean" {
			return sum.Div(m.overEvents(s, f, channels, nil))
		}
		return sum
	}
	n := m.lower(s, f, f.Expr).node
	if free := freeUnder(n); len(free) > 0 {
		m.Addf(f.Pos, "a formula of the data cannot hold the free parameter %s; write a number", m.Parameters[free[0]].Name)
	} else if n.Class == graph.Static && m.Err() == nil {
		m.Addf(f.Pos, "this formula does not depend on the data; use measurements, sum(), mean() or count()")
	}
	return m.Compile(n), m.Err()
}

func (m *Model) countedChannels(at spec.Pos, e *formula.Expr) []*Channel {
	var names []string
	for _, c := range m.Channels {
		if names = append(names, c.Name); len(e.Args) == 1 && e.Args[0].Name == c.Name {
			return []*Channel{c}
		}
	}
	if len(e.Args) > 0 {
		m.Unknown(at, "channel", e.Args[0].Name, names)
	}
	return m.channelsWith(at, nil)
}

// channelsWith returns the channels that have all of the names that are observables anywhere.
func (m *Model) channelsWith(at spec.Pos, names []string) []*Channel {
	for i := 0; i < len(names); i++ {
		if d, ok := m.defines[names[i]]; ok && !slices.Contains(names[:i], names[i]) {
			names = append(names, d.Names()...)
		}
	}
	channels := slices.Clone(m.Channels)
	for _, name := range names {
		has := func(c *Channel) bool {
			return slices.ContainsFunc(c.Observables, func(o Observable) bool { return o.Name == name })
		}
		if slices.ContainsFunc(m.Channels, has) {
			channels = slices.DeleteFunc(channels, func(c *Channel) bool { return !has(c) })
		}
	}
	if len(channels) == 0 {
		m.Addf(at, "no channel has the events that this would run over; use the observables of one channel, or name a measurement")
	}
	return channels
}

// overEvents sums a formula, or else 1, over the events of the channels. Binned events sit at the centres of their bins.
func (m *Model) overEvents(outer *space, f spec.Formula, channels []*Channel, e *formula.Expr) node {
	sum := m.graph.Const(0)
	for _, c := range channels {
		at := func(column func(k int) node) node {
			if e == nil {
				return m.graph.Const(1)
			}
			s := &space{names: map[string]node{}, special: outer.special}
			_, first := binColumns(c.Observables)
			for i, o := range c.Observables {
				switch {
				case c.Bins == 0:
					s.names[o.Name] = column(i)
				case o.Values != nil:
					s.names[o.Name] = column(first[i])
				default:
					s.names[o.Name] = column(first[i]).Add(column(first[i] + 1)).Scale(0.5)
				}
			}
			return m.lower(s, f, e).node
		}
		if c.Template {
			edges, _ := binColumns(c.Observables)
			for bin := range c.Bins {
				sum = sum.Add(at(func(k int) node { return m.graph.Const(edges[k][bin]) }).Mul(m.datum(c.Index + bin)))
			}
			continue
		}
		term := at(func(k int) node { return m.graph.Column(c.table, k) })
		if c.Bins > 0 {
			term = term.Mul(m.graph.Column(c.table, len(c.table.Static)))
		}
		sum = sum.Add(term.Sum(c.table))
	}
	return sum
}

// Derived compiles a definition: its value, then its derivative by each free parameter.
func (m *Model) Derived(at spec.Pos, name string) (*program.Program, error) {
	if _, ok := m.defines[name]; !ok {
		return nil, at.Unknown("definition", name, m.source.Define.Names())
	}
	nodes := []node{m.lookup(m.top, at, name).node}
	for i := range m.Free {
		nodes = append(nodes, m.graph.Input(i, graph.PerStep))
	}
	return m.Compile(append(nodes[:1:1], graph.Gradient(nodes[0], nodes[1:])...)...), m.Err()
}

// Slopes compiles the derivative of the NLL by one parameter, with an output for each point
// of a grid of settings. What does not depend on those settings is computed once for all.
func (m *Model) Slopes(parameter int, value float64, settings []int, points [][]float64) *program.Program {
	nll := graph.Copy(m.nll)[0]
	g := nll.Graph
	slope := graph.Gradient(nll, []node{g.Input(parameter, graph.PerStep)})[0]
	var outputs []node
	for _, point := range points {
		outputs = append(outputs, g.Rewriter(func(n node) node {
			if k := slices.Index(settings, n.Index); n.Op == graph.Input && k >= 0 {
				return g.Const(point[k])
			} else if n.Op == graph.Input && n.Index == parameter {
				return g.Const(value)
			}
			return nil
		}).Node(slope))
	}
	return m.Compile(outputs...)
}

// PriorFunction compiles the prior of a parameter, if it is a formula, as a function of one column.
func (m *Model) PriorFunction(name string, prior spec.Formula) (*program.Function, error) {
	x := m.graph.Column(&graph.Table{Source: graph.NoData}, 0)
	f := m.lower(&space{names: map[string]node{name: x}}, prior, prior.Expr).node
	if len(freeUnder(f)) > 0 {
		m.Addf(prior.Pos, "the prior of %s may depend on no other free parameter", name)
	}
	return program.CompileFunction([]node{f}, len(m.Parameters)), m.Err()
}
