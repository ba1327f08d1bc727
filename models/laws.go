package models

import (
	"fmt"
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/models/formula"
	"toymc/models/spec"
)

// Law is the distribution of a measurement or a prior.
type Law int

// The laws.
const (
	Poisson Law = iota
	Gaussian
	Lognormal
	Binomial
	Uniform
	SplitGaussian
)

// Args are the values of a law's arguments.
type Args [3]float64

var laws = [...]struct {
	name, usage string
	args        int
	needs       string
	valid       func(a Args) bool
	centre      func(a Args) (centre, width float64)
	nll         func(x node, a []node) node // up to a term in x alone
}{
	Poisson: {"poisson", "poisson(mean)", 1, "a mean that is not negative",
		func(a Args) bool { return a[0] >= 0 },
		func(a Args) (float64, float64) { return a[0], math.Sqrt(a[0]) },
		func(x node, a []node) node { return graph.PoissonDeviance(a[0], x) }},
	Gaussian: {"gaussian", "gaussian(mean, sigma)", 2, "a positive sigma",
		func(a Args) bool { return a[1] > 0 },
		func(a Args) (float64, float64) { return a[0], a[1] },
		func(x node, a []node) node { return halfSquare(x.Sub(a[0]), a[1]).Add(logWidth(a[1])) }},
	Lognormal: {"lognormal", "lognormal(median, kappa)", 2, "a positive median and a kappa above 1",
		func(a Args) bool { return a[0] > 0 && a[1] > 1 },
		func(a Args) (float64, float64) { return a[0], a[0] * math.Log(a[1]) },
		func(x node, a []node) node {
			return halfSquare(x.Div(a[0]).Log(), a[1].Log()).Add(logWidth(a[1].Log()))
		}},
	Binomial: {"binomial", "binomial(n, p)", 2, "a whole n and a p between 0 and 1",
		func(a Args) bool { return a[0] >= 0 && a[0] == math.Round(a[0]) && 0 <= a[1] && a[1] <= 1 },
		func(a Args) (float64, float64) { return a[0] * a[1], math.Sqrt(a[0] * a[1] * (1 - a[1])) },
		func(x node, a []node) node {
			return graph.PoissonDeviance(a[0].Mul(a[1]), x).Add(graph.PoissonDeviance(a[0].Mul(a[1].From(1)), a[0].Sub(x)))
		}},
	Uniform: {"uniform", "uniform(low, high)", 2, "low below high",
		func(a Args) bool { return a[0] < a[1] },
		func(a Args) (float64, float64) { return (a[0] + a[1]) / 2, (a[1] - a[0]) / math.Sqrt(12) },
		func(_ node, a []node) node { return logWidth(a[1].Sub(a[0])) }}, // walls keep x inside
	SplitGaussian: {"split_gaussian", "split_gaussian(mode, below, above)", 3, "positive widths",
		func(a Args) bool { return a[1] > 0 && a[2] > 0 },
		func(a Args) (float64, float64) { return a[0], (a[1] + a[2]) / 2 },
		func(x node, a []node) node {
			return halfSquare(x.Sub(a[0]), x.Less(a[0]).Select(a[1], a[2])).Add(logWidth(a[1].Add(a[2])))
		}},
}

func halfSquare(difference, sigma node) node { return difference.Div(sigma).Square().Scale(0.5) }

// logWidth leaves out a constant, which would only cost precision.
func logWidth(sigma node) node {
	if sigma.Op == graph.Const {
		return sigma.Graph.Const(0)
	}
	return sigma.Log()
}

func (l Law) String() string { return laws[l].name }

// Discrete reports whether the law's outcomes are counts.
func (l Law) Discrete() bool { return l == Poisson || l == Binomial }

// Centre returns the outcome that Asimov data take, and the typical distance from it.
func (l Law) Centre(a Args) (centre, width float64) { return laws[l].centre(a) }

// check says what is wrong with the arguments, if anything.
func (l Law) check(a Args) error {
	if sum := a[0] + a[1] + a[2]; laws[l].valid(a) && !math.IsNaN(sum) && !math.IsInf(sum, 0) {
		return nil
	}
	return fmt.Errorf("%s needs %s, not %.6g", laws[l].usage, laws[l].needs, a[:laws[l].args])
}

func lawNames() (names []string) {
	for _, l := range laws {
		names = append(names, l.name)
	}
	return names
}

func lawNamed(name string) Law { return Law(slices.Index(lawNames(), name)) }

// lawOf returns the law that a formula calls, or reports why it is none.
func (b *builder) lawOf(f spec.Formula) (Law, bool) {
	law := lawNamed(f.Name)
	switch {
	case f.Kind != formula.Call || !formula.IsName(f.Name):
		b.Addf(f.Pos, "`follows` takes one distribution, such as poisson(s + b) or gaussian(mu, 1)")
	case law < 0:
		b.Unknown(f.Pos, "distribution", f.Name, lawNames())
	case len(f.Args) != laws[law].args:
		b.Addf(f.Pos, "%s has the wrong number of arguments; write %s", f.Name, laws[law].usage)
	default:
		return law, true
	}
	return 0, false
}
