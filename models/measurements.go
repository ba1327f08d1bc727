package models

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"toymc/internal/graph"
	"toymc/models/formula"
	"toymc/models/spec"
)

// datum returns the node of measurement i.
func (b *builder) datum(i int) node { return b.graph.Input(len(b.model.Parameters)+i, graph.PerToy) }

// record adds a measurement, and returns its node. An observed value of NaN means none.
func (b *builder) record(x Measurement, observed float64) node {
	m := b.model
	m.Measurements, m.observed.Values = append(m.Measurements, x), append(m.observed.Values, observed)
	if observed < 0 && x.Law.Discrete() || observed <= 0 && x.Law == Lognormal {
		b.Addf(x.Pos, "%s follows %s, and cannot be observed as %g", x.Name, laws[x.Law].usage, observed)
	}
	return b.datum(len(m.Measurements) - 1)
}

// measure adds an independent measurement and its term of the likelihood.
func (b *builder) measure(x Measurement, observed float64) {
	datum := b.record(x, observed)
	switch x.Law {
	case Poisson:
		b.count(x.args[0], datum)
		return
	case Binomial:
		if x.args[0].Class == graph.PerStep {
			b.Addf(x.Pos, "the number of trials of %s depends on a free parameter; make it a constant", x.Name)
		}
		b.wall(x.args[1], datum.Not())
		b.wall(x.args[1].From(1), datum.Equal(x.args[0]))
	case Uniform:
		share := datum.Sub(x.args[0]).Div(x.args[1].Sub(x.args[0]))
		b.wall(share, b.graph.Const(1))
		b.wall(share.From(1), b.graph.Const(1))
	}
	b.nll = b.nll.Add(laws[x.Law].nll(datum, x.args))
}

// count adds the term of a Poisson count, or of a table of them.
func (b *builder) count(mean, n node) {
	term := graph.PoissonDeviance(mean, n)
	switch b.Estimator {
	case "least-squares": // an empty bin is given the variance 1, as is usual
		term = n.Sub(mean).Square().Div(n.AtLeast(1)).Scale(0.5)
	case "pearson":
		term = n.Select(n.Sub(mean).Square().Div(mean), mean).Scale(0.5).Add(n.Select(mean.Sqrt().Below(0), b.graph.Const(0)))
	}
	if n.Table != nil {
		term = term.Sum(n.Table)
	}
	b.nll = b.nll.Add(term)
	b.wall(mean, n.Not()) // elsewhere the logarithm stops a fit
}

// wall demands that x is not negative where `where` is 1. The likelihood alone would let a fit go there.
func (b *builder) wall(x, where node) {
	if x.NonNegative {
		return
	}
	excess := x.AtMost(0).Square().Mul(where)
	if excess.Table != nil {
		excess = excess.Sum(excess.Table)
	}
	b.walls = b.walls.Add(excess)
}

func (b *builder) addMeasurement(e spec.Entry[spec.Measurement]) {
	s := e.Value
	law, ok := b.lawOf(s.Follows)
	if !ok {
		return
	}
	size, vector := 1, law == Gaussian && s.Follows.Args[0].Kind == formula.List
	if vector {
		size = len(s.Follows.Args[0].Args)
	}
	observed := s.Observed
	if !s.Has("observed") {
		observed = slices.Repeat([]float64{math.NaN()}, size)
		b.model.missing = append(b.model.missing, e.Pos.Errorf("measurement %s has no observed data; give it `observed`", e.Name))
	} else if len(observed) != size {
		b.Addf(s.At("observed"), "%s needs %d observed values, not %d", e.Name, size, len(observed))
		return
	}
	if vector {
		b.addGaussians(e, observed)
		return
	}
	if s.Has("correlation") {
		b.Addf(s.At("correlation"), "a correlation needs several means: gaussian([means], [sigmas])")
	}
	x := Measurement{Name: e.Name, Pos: e.Pos, Law: law}
	for _, a := range s.Follows.Args {
		x.args = append(x.args, b.lower(b.top, s.Follows, a).node)
	}
	b.measure(x, observed[0])
}

// addGaussians adds correlated measurements. With the correlation matrix LLᵀ, L⁻¹ makes their pulls independent.
func (b *builder) addGaussians(e spec.Entry[spec.Measurement], observed []float64) {
	s := e.Value
	means, sigmas := s.Follows.Args[0].Args, s.Follows.Args[1].Args
	if s.Follows.Args[1].Kind != formula.List {
		sigmas = slices.Repeat(s.Follows.Args[1:], len(means))
	}
	if len(sigmas) != len(means) {
		b.Addf(s.Follows.Pos, "%s has %d means but %d sigmas; give one for each", e.Name, len(means), len(sigmas))
		return
	}
	var factor *mat.TriDense
	if s.Has("correlation") {
		var err error
		if factor, err = CorrelationFactor(s.Correlation, len(means)); err != nil {
			b.Addf(s.At("correlation"), "%w", err)
			return
		}
	}
	var independent []node
	for i := range means {
		x := Measurement{Name: fmt.Sprintf("%s[%d]", e.Name, i), Pos: e.Pos, Law: Gaussian,
			args: []node{b.lower(b.top, s.Follows, means[i]).node, b.lower(b.top, s.Follows, sigmas[i]).node}}
		if factor == nil {
			b.measure(x, observed[i])
			continue
		}
		x.Mixing = mat.Row(nil, i, factor)[:i+1]
		z := b.record(x, observed[i]).Sub(x.args[0]).Div(x.args[1])
		for j, earlier := range independent {
			z = z.Sub(earlier.Scale(x.Mixing[j]))
		}
		independent = append(independent, z.Scale(1/x.Mixing[i]))
		b.nll = b.nll.Add(independent[i].Square().Scale(0.5)).Add(logWidth(x.args[1]))
	}
}

// CorrelationFactor checks an n × n correlation matrix, and returns its Cholesky factor.
func CorrelationFactor(rows [][]float64, n int) (*mat.TriDense, error) {
	if n == 0 || len(rows) != n || slices.ContainsFunc(rows, func(r []float64) bool { return len(r) != n }) {
		return nil, fmt.Errorf("the correlation matrix must have %d rows of %d numbers", n, n)
	}
	for i, row := range rows {
		for j, v := range row {
			if math.Abs(v-rows[j][i]) > 1e-9 || i == j && math.Abs(v-1) > 1e-9 {
				return nil, fmt.Errorf("row %d, column %d of the correlation matrix is %g; it must be symmetric, with ones on the diagonal", i+1, j+1, v)
			}
		}
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(mat.NewSymDense(n, slices.Concat(rows...))) {
		return nil, fmt.Errorf("the correlation matrix is not positive definite; check its coefficients, and write a full correlation as one shared parameter")
	}
	var factor mat.TriDense
	cholesky.LTo(&factor)
	return &factor, nil
}

// WallGive is the size of the walls' term below which they count as untouched.
const WallGive = 1e-10
