package models

import (
	"math"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/formula"
	"toymc/models/spec"
)

// Prior is a parameter's prior, which its range cuts off: a law, or else a formula.
type Prior struct {
	Text   string
	Law    Law
	Args   Args
	Region *Region // for a formula on a finite range
	IsLaw  bool
}

func (b *builder) addPriors() {
	for i := range b.model.Parameters {
		p := &b.model.Parameters[i]
		if !p.prior.Given() {
			continue
		}
		p.Prior = &Prior{Text: p.prior.Text, IsLaw: IsLaw(p.prior)}
		var nll node
		if p.Prior.IsLaw {
			nll = b.lawPrior(p)
		} else {
			nll = b.formulaPrior(p)
		}
		if b.Bayesian && nll != nil {
			b.nll = b.nll.Add(nll)
		}
	}
}

func (b *builder) lawPrior(p *Parameter) node {
	law, ok := b.lawOf(p.prior)
	if !ok {
		return nil
	}
	var args []node
	for k, a := range p.prior.Args {
		args = append(args, b.lower(b.top, p.prior, a).node)
		if p.Prior.Law, p.Prior.Args[k] = law, args[k].Value; args[k].Op != graph.Const {
			b.Addf(p.prior.Pos, "the prior of %s takes numbers, as in %s", p.Name, laws[law].usage)
			return nil
		}
	}
	if err := law.check(p.Prior.Args); err != nil {
		b.Addf(p.prior.Pos, "the prior of %s: %w", p.Name, err)
	}
	x := b.names[p.Name]
	switch {
	case !b.Bayesian:
		return nil
	case law.Discrete():
		b.Addf(p.prior.Pos, "a Bayesian method cannot integrate over the discrete prior of %s; give a continuous one", p.Name)
		return nil
	case law == Uniform:
		p.Low, p.High = max(p.Low, args[0].Value), min(p.High, args[1].Value)
	case law == Lognormal:
		p.Low = max(p.Low, 0)
	}
	return priorNLL(law, x, args)
}

func (b *builder) formulaPrior(p *Parameter) node {
	x := b.graph.Column(&graph.Table{Source: graph.NoData}, 0)
	f := b.lower(&space{names: map[string]node{p.Name: x}}, p.prior, p.prior.Expr).node
	if len(freeUnder(f)) > 0 {
		b.Addf(p.prior.Pos, "the prior of %s may depend on no other free parameter", p.Name)
		return nil
	}
	if !math.IsInf(p.High-p.Low, 0) {
		p.Prior.Region = b.newRegion(p.prior.Pos, "the prior of "+p.Name, f, []node{x}, []Observable{{Name: p.Name, Low: p.Low, High: p.High}})
	}
	return f.Substitute(map[node]node{x: b.names[p.Name]}).Log().Neg()
}

// PriorDensity returns the prior of a parameter up to a factor, and the finite
// interval that holds it. The function is nil if there is no such thing.
func (m *Model) PriorDensity(i int) (low, high float64, density func(float64) float64) {
	p := m.Parameters[i]
	switch {
	case p.Prior == nil || p.Prior.IsLaw && p.Prior.Law.Discrete() || !p.Prior.IsLaw && p.Prior.Region == nil:
		return p.Low, p.High, nil
	case !p.Prior.IsLaw:
		e := p.Prior.Region.NewEvaluator().At(m.Values())
		return p.Low, p.High, func(x float64) float64 { return e.Rows(1, program.Pad([]float64{x}))[0][0] }
	}
	law, a := p.Prior.Law, p.Prior.Args
	low, high = a[0]-8*a[1], a[0]+8*a[1]
	switch law {
	case SplitGaussian:
		high = a[0] + 8*a[2]
	case Uniform:
		low, high = a[0], a[1]
	case Lognormal:
		low, high = a[0]*math.Pow(a[1], -7), a[0]*math.Pow(a[1], 7)
	}
	return max(low, p.Low), min(high, p.High), func(x float64) float64 {
		g := graph.New()
		return math.Exp(-priorNLL(law, g.Const(x), []node{g.Const(a[0]), g.Const(a[1]), g.Const(a[2])}).Value)
	}
}

// priorNLL is a law's negative log-density as a function of the outcome.
func priorNLL(law Law, x node, args []node) node {
	if law == Lognormal {
		return laws[law].nll(x, args).Add(x.Log())
	}
	return laws[law].nll(x, args)
}

// IsLaw reports whether a prior is written as one of the distributions, and not as a formula in its parameter.
func IsLaw(prior spec.Formula) bool {
	return prior.Given() && prior.Kind == formula.Call && lawNamed(prior.Name) >= 0
}
