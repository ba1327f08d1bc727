package models

import (
	"maps"
	"math"
	"slices"
	"strings"

	"toymc/internal/graph"
	"toymc/models/density"
	"toymc/models/formula"
	"toymc/models/spec"
)

// A space is where a formula is lowered: it says what the observables stand for.
type space struct {
	channel   *Channel
	names     map[string]node // observables, or whatever else is known only here
	probes    [][]float64     // typical values of the table's columns, for checking quadratures
	rows      int
	unchecked bool                                   // only names matter here
	special   func(spec.Formula, *formula.Expr) node // further functions; nil for any other

	defined  map[string]value
	defining []string
}

// with returns the space with one name standing for something else.
func (s *space) with(name string, n node) *space {
	t := &space{channel: s.channel, names: maps.Clone(s.names), probes: s.probes, rows: s.rows}
	t.names[name] = n
	return t
}

// A value is a lowered formula. It remembers how it is made of densities, so that it can be integrated exactly.
type value struct {
	node
	terms     [][]factor // a sum of products
	densities uint32     // the observables in which it holds a density
}

// A factor is any node. If it has an integral, that is over one observable.
type factor struct {
	node
	over     int
	integral func(density.Span) node
}

func opaque(n node) value { return value{node: n, terms: [][]factor{{{node: n}}}} }

func (v value) times(w value) value {
	const mostTerms = 256
	out := opaque(v.MulJoined(w.node))
	if out.densities = v.densities | w.densities; len(v.terms)*len(w.terms) > mostTerms || len(v.terms[0])+len(w.terms[0]) > mostTerms {
		return out
	}
	out.terms = nil
	for _, s := range v.terms {
		for _, t := range w.terms {
			out.terms = append(out.terms, slices.Concat(s, t))
		}
	}
	return out
}

// scalar lowers a formula of the parameters.
func (b *builder) scalar(f spec.Formula) node { return b.lower(b.top, f, f.Expr).node }

// lower reports mistakes to the builder, and goes on with a stand-in.
func (b *builder) lower(s *space, f spec.Formula, e *formula.Expr) value {
	at := f.At(e.Offset)
	switch e.Kind {
	case formula.Number:
		return opaque(b.graph.Const(e.Value))
	case formula.Name:
		return b.lookup(s, at, e.Name)
	case formula.List:
		b.Addf(at, "a list cannot stand here; only histogram(x, [...]) and a Gaussian measurement take one")
		return b.standIn()
	}
	if s.special != nil {
		if n := s.special(f, e); n != nil {
			return opaque(n)
		}
	}
	if d, ok := density.Lookup(e.Name); ok {
		return b.lowerDensity(s, f, e, d)
	}
	var args []value
	var nodes []node
	for _, a := range e.Args {
		args = append(args, b.lower(s, f, a))
		nodes = append(nodes, args[len(args)-1].node)
	}
	switch e.Name {
	case "*":
		return args[0].times(args[1])
	case "/":
		if nodes[0].Op == graph.Const && nodes[1].Op == graph.Const {
			return opaque(nodes[0].Div(nodes[1]))
		}
		return args[0].times(opaque(nodes[1].Recip()))
	case "-":
		return b.plus(s, at, args[0], args[1].times(opaque(b.graph.Const(-1))))
	case "+":
		return b.plus(s, at, args[0], args[1])
	}
	fn, ok := functions[e.Name]
	switch {
	case !ok:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(s string) bool { return !formula.IsName(s) })
		b.Unknown(at, "function", e.Name, append(names, density.Names()...))
	case len(args) != fn.args && (fn.args > 0 || len(args) < 2):
		b.Addf(at, "%s takes %d arguments, not %d", e.Name, max(fn.args, -fn.args), len(args))
	case e.Name == "if" && nodes[0].Op == graph.Const:
		return args[1+int(nodes[0].Not().Value)]
	default:
		out := opaque(fn.apply(nodes))
		if op := out.Op; (op == graph.Abs || op == graph.Min || op == graph.Max) && out.Table != nil && s.channel != nil && s.channel.Bins == 0 {
			b.model.Cusps = slices.Compact(slices.Sorted(slices.Values(append(b.model.Cusps, freeUnder(out.node)...))))
		}
		if e.Name == "if" {
			out.densities = args[1].densities | args[2].densities
		}
		return out
	}
	return b.standIn()
}

func (b *builder) standIn() value { return opaque(b.graph.Const(1)) }

func (b *builder) plus(s *space, at spec.Pos, v, w value) value {
	switch {
	case v.Is(0):
		return w
	case w.Is(0):
		return v
	case v.densities|w.densities == 0:
		return opaque(v.Add(w.node))
	}
	for i, o := range s.channel.Observables {
		if (v.densities^w.densities)>>i&1 != 0 {
			b.Addf(at, "only one side of this sum is a density in %s, so its fractions would not be fractions; "+
				"write the other as density(%s, formula) or multiply it by uniform(%s)", o.Name, o.Name, o.Name)
		}
	}
	return value{v.Add(w.node), slices.Concat(v.terms, w.terms), v.densities}
}

func (b *builder) lookup(s *space, at spec.Pos, name string) value {
	if n := s.names[name]; n != nil {
		return opaque(n)
	}
	if n := b.names[name]; n != nil {
		return opaque(n)
	}
	if v, ok := s.defined[name]; ok {
		return v
	}
	definition, ok := b.defines[name]
	switch i := slices.Index(s.defining, name); {
	case !ok && name == "pi":
		return opaque(b.graph.Const(math.Pi))
	case !ok:
		b.Unknown(at, "name", name, slices.Sorted(slices.Values(slices.Concat(
			slices.Collect(maps.Keys(s.names)), slices.Collect(maps.Keys(b.names)), b.source.Define.Names()))))
	case i >= 0:
		if !s.unchecked || b.Err() == nil {
			b.Addf(at, "the definitions go in a circle: %s → %s; write one of them in terms of parameters", strings.Join(s.defining[i:], " → "), name)
		}
	case len(s.defining) > 10*formula.MaxDepth:
		b.Addf(at, "the definitions are past the limit of %d levels of nesting; join some", 10*formula.MaxDepth)
	default:
		s.defining = append(s.defining, name)
		v := b.lower(s, definition, definition.Expr)
		if s.defining = s.defining[:len(s.defining)-1]; s.defined == nil {
			s.defined = map[string]value{}
		}
		s.defined[name] = v
		return v
	}
	return b.standIn()
}

type function struct {
	args  int // -2 means two or more
	apply func([]node) node
}

func ofOne(f func(node) node) function { return function{1, func(a []node) node { return f(a[0]) }} }

func ofTwo(f func(a, b node) node) function {
	return function{2, func(a []node) node { return f(a[0], a[1]) }}
}

func ofMany(f func(a, b node) node) function {
	return function{-2, func(a []node) node {
		out := a[0]
		for _, n := range a[1:] {
			out = f(out, n)
		}
		return out
	}}
}

var functions = map[string]function{
	"exp": ofOne(node.Exp), "log": ofOne(node.Log), "sqrt": ofOne(node.Sqrt), "abs": ofOne(node.Abs),
	"sin": ofOne(node.Sin), "cos": ofOne(node.Cos), "atan": ofOne(node.Atan), "erfc": ofOne(node.Erfc),
	"erf":  ofOne(func(x node) node { return x.Erfc().From(1) }),
	"tanh": ofOne(func(x node) node { return x.AtMost(20).Scale(2).Exp().Plus(1).Recip().Scale(2).From(1) }),
	"min":  ofMany(node.Min), "max": ofMany(node.Max), "^": ofTwo(node.Pow), "pow": ofTwo(node.Pow),
	"<": ofTwo(node.Less), "==": ofTwo(node.Equal),
	">":  ofTwo(func(a, b node) node { return b.Less(a) }),
	"<=": ofTwo(func(a, b node) node { return b.Less(a).Not() }),
	">=": ofTwo(func(a, b node) node { return a.Less(b).Not() }),
	"!=": ofTwo(func(a, b node) node { return a.Equal(b).Not() }),
	"if": {3, func(a []node) node { return a[0].Select(a[1], a[2]) }},
}
