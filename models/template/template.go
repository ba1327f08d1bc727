// Package template is what the importers produce: a binned model whose rates
// are formulas of named parameters.
package template

import "toymc/internal/graph"

// Model is an imported model.
type Model struct {
	Parameters  []Parameter
	Constraints []Constraint
	Channels    []Channel
	Interest    string // the parameter of interest, if any
	Groups      []Group
}

// Group names some nuisance parameters together.
type Group struct {
	Name    string
	Members []string
}

// Parameter is a parameter of an imported model.
type Parameter struct {
	Name             string
	Value, Low, High float64
	Fixed            bool
	DefaultHigh      bool // High is the format's default, not the author's choice
}

// Constraint is an auxiliary measurement that follows Law(Scale·Parameter, Widths...).
type Constraint struct {
	Parameter string
	Law       string // as in a study file: poisson, gaussian or split_gaussian
	Scale     float64
	Widths    []float64
	Observed  float64
}

// UnitGaussian returns the constraint of a parameter that counts standard deviations.
func UnitGaussian(parameter string) Constraint {
	return Constraint{Parameter: parameter, Law: "gaussian", Scale: 1, Widths: []float64{1}}
}

// Scope gives formulas their graph and their parameters.
type Scope struct {
	*graph.Graph
	Parameter func(name string) *graph.Node
	// Formula lowers a formula in the language of study files.
	Formula func(text string, names map[string]*graph.Node) (*graph.Node, error)
}

// Channel is a histogram of Poisson counts.
type Channel struct {
	Name     string
	Bins     int
	Edges    []float64 // nil if the bins are only numbered
	Observed []float64 // nil if nothing was observed
	// Rates returns the expected events of each sample, and their total in each bin.
	Rates func(Scope) (samples []Sample, total []*graph.Node, err error)
}

// Sample is the expected events of one process, bin by bin.
type Sample struct {
	Name string
	Bins []*graph.Node
}

// Total adds the samples bin by bin.
func Total(g *graph.Graph, samples []Sample, bins int) []*graph.Node {
	total := make([]*graph.Node, bins)
	for b := range total {
		total[b] = g.Const(0)
		for _, s := range samples {
			total[b] = total[b].Add(s.Bins[b])
		}
	}
	return total
}

// SmoothSign returns (15x - 10x³ + 3x⁵)/8 for |x| < 1 and the sign of x beyond,
// which joins the two sides of an interpolation with two continuous derivatives.
func SmoothSign(x *graph.Node) *graph.Node {
	x = x.AtLeast(-1).AtMost(1)
	return x.Square().Polynomial(15.0/8, -10.0/8, 3.0/8).Mul(x)
}

// Shift adds to sum the shift that is `up` at a = 1 and `down` at a = -1, and
// linear beyond. bend is a times the SmoothSign of a, or of a multiple of it.
func Shift(sum, a, bend *graph.Node, up, down float64) *graph.Node {
	return sum.Add(a.Scale((up - down) / 2)).Add(bend.Scale((up + down) / 2))
}
