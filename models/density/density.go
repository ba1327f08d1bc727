// Package density holds the built-in densities, with RooFit's meaning.
//
// A density is written once, as graph nodes: its derivatives, its vector code
// and its sampler all follow from that. To add one, write its function and
// enter it in the table.
package density

import (
	"maps"
	"slices"

	"toymc/internal/graph"
)

type node = *graph.Node

// Axis is the observable that a density is in.
type Axis struct {
	X         node
	Low, High float64
	Edges     []float64 // of its bins, if it has any
}

// Span is an interval of an observable. Width is given as well because it is often constant where the ends are not.
type Span struct{ Low, High, Width node }

// Whole returns the axis' range.
func (a Axis) Whole() Span {
	g := a.X.Graph
	return Span{g.Const(a.Low), g.Const(a.High), g.Const(a.High - a.Low)}
}

// Shape is a density before it is normalised. Without an Integral it is integrated numerically.
type Shape struct {
	Value    node
	Integral func(Span) node
}

// Density describes one built-in density.
type Density struct {
	Usage string // how it is called
	Args  int    // after the observable; the least number if More
	More  bool
	Bare  bool // it is normalised with the whole shape, not by itself
	Build func(x Axis, args []node) Shape
}

var table = map[string]Density{
	"gaussian":            {Usage: "gaussian(x, mean, sigma)", Args: 2, Build: gaussian},
	"split_gaussian":      {Usage: "split_gaussian(x, mode, left, right)", Args: 3, Build: splitGaussian},
	"crystal_ball":        {Usage: "crystal_ball(x, mean, sigma, alpha, n)", Args: 4, Build: crystalBall},
	"double_crystal_ball": {Usage: "double_crystal_ball(x, mean, sigma, alpha_left, n_left, alpha_right, n_right)", Args: 6, Build: doubleCrystalBall},
	"breit_wigner":        {Usage: "breit_wigner(x, mean, width)", Args: 2, Build: breitWigner},
	"voigt":               {Usage: "voigt(x, mean, width, sigma)", Args: 3, Build: voigt},
	"johnson":             {Usage: "johnson(x, mu, lambda, gamma, delta)", Args: 4, Build: johnson},
	"uniform":             {Usage: "uniform(x)", Build: uniform},
	"exponential":         {Usage: "exponential(x, slope)", Args: 1, Build: exponential},
	"power_law":           {Usage: "power_law(x, index)", Args: 1, Build: powerLaw},
	"chebyshev":           {Usage: "chebyshev(x, c1, ...)", Args: 1, More: true, Build: chebyshev},
	"bernstein":           {Usage: "bernstein(x, c0, ...)", Args: 1, More: true, Build: bernstein},
	"argus":               {Usage: "argus(x, end, slope)", Args: 2, Build: argus},
	"histogram":           {Usage: "histogram(x, [contents])", Args: 1, More: true, Build: histogram},
	"smeared_decay":       {Usage: "smeared_decay(t, lifetime, bias, sigma)", Args: 3, Build: smearedDecay},
	"smeared_mixing":      {Usage: "smeared_mixing(t, lifetime, dm, c, s, bias, sigma)", Args: 6, Bare: true, Build: smearedMixing},
	"density":             {Usage: "density(x, formula)", Args: 1, Build: func(_ Axis, p []node) Shape { return Shape{Value: p[0]} }},
}

// Lookup returns the density of that name.
func Lookup(name string) (Density, bool) { d, ok := table[name]; return d, ok }

// Names lists the densities.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// between turns a primitive into an integral.
func between(primitive func(x node) node) func(Span) node {
	return func(s Span) node { return primitive(s.High).Sub(primitive(s.Low)) }
}
