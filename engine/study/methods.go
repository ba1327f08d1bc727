package study

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"toymc/engine/fit"
	"toymc/engine/toys"
)

// A method turns data into an interval. `interval` applies it to the observed data and `coverage`
// to toys. It either computes its limits directly, or is a set of tests that toys must calibrate.
// To add one, write that function and enter it in the table below, and its name in spec.Study.
type method struct {
	name  string
	level float64
	what  string // for tables
	wants int    // of the free fit
	// sides says which ends it sets: both, only the upper (deficit) or only the lower (excess).
	sides side

	limits func(c *construction, m method, b *toys.Batch, free []fit.Job) ([]limits, error)
	// pValue is optional: the level of the test of h, whose inversion the interval is. It is quicker than the limits, and serves regions.
	pValue func(c *construction, b *toys.Batch, free []fit.Job, h hypothesis, out []float64) error
	tests  func(c *construction, m method) []test
	// regions says that it works in several parameters.
	regions bool
}

func methodTable() []method {
	const central, oneSided = 0.6827, 0.9
	return []method{
		{name: "wald", level: central, what: "two-sided, from the Hessian", wants: withErrors, limits: waldLimits, pValue: waldPValue, regions: true},
		{name: "likelihood", level: central, what: "two-sided, profile likelihood at the χ² quantile", limits: likelihoodLimits, pValue: likelihoodPValue, regions: true},
		{name: "flip-flop", level: central, what: "Wald upper limit below 3σ, central above", wants: withErrors, limits: flipFlopLimits},
		{name: "neyman-central", level: central, what: "two-sided, equal tails", tests: func(c *construction, m method) []test {
			return []test{{ordering: c.byStatistic(-1), size: (1 - m.level) / 2}, {ordering: c.byStatistic(1), size: (1 - m.level) / 2}}
		}},
		{name: "neyman-upper", level: oneSided, what: "one-sided upper limit", sides: deficit, tests: func(c *construction, m method) []test {
			return []test{{ordering: c.byStatistic(-1), size: 1 - m.level}}
		}},
		{name: "feldman-cousins", level: central, what: "unified, likelihood-ratio ordering", regions: true, tests: func(_ *construction, m method) []test {
			return []test{{ordering: ordering{name: "t"}, size: 1 - m.level}}
		}},
		{name: "cls", level: 0.95, what: "one-sided upper limit, CLs", sides: deficit, tests: func(c *construction, m method) []test {
			return []test{{ordering: c.forLimits(), size: 1 - m.level, cls: true}}
		}},
		{name: "cls-asymptotic", level: 0.95, what: "one-sided upper limit, asymptotic CLs", sides: deficit, limits: asymptoticLimits, pValue: asymptoticPValue},
		{name: "bayes-central", level: central, what: "credible, equal tails", limits: bayesLimits},
		{name: "bayes-shortest", level: central, what: "credible, highest density", limits: bayesLimits},
		{name: "bayes-upper", level: oneSided, what: "credible upper limit", sides: deficit, limits: bayesLimits},
		{name: "bayes-lower", level: oneSided, what: "credible lower limit", sides: excess, limits: bayesLimits},
	}
}

// limits are the ends of the segments of an interval, in rising order. There are none if it is empty or undefined.
type limits []float64

func (l limits) length() (sum float64) {
	for k := 0; k < len(l); k += 2 {
		sum += l[k+1] - l[k]
	}
	return sum
}

// How an interval stands to a value.
const (
	liesBelow = -1.0
	covers    = 0.0
	liesAbove = 1.0
	misses    = 2.0 // on no one side: it is empty or undefined, or has a gap there, or is a region
)

func (l limits) verdict(truth float64) float64 {
	for k := 0; k < len(l); k += 2 {
		if l[k] <= truth && truth <= l[k+1] {
			return covers
		}
	}
	switch {
	case len(l) > 0 && l[len(l)-1] < truth:
		return liesBelow
	case len(l) > 0 && l[0] > truth:
		return liesAbove
	}
	return misses
}

// A construction is what the methods of one point share.
type construction struct {
	*point
	fitting  fitting
	interest []int
	methods  []method
	limit    statistic // the study's statistic: a formula, or the likelihood ratio for upper limits
	bayes    *bayesian
	lacking  [][]float64 // see deficits
}

func (p *point) newConstruction(interest []int, theta []float64, byDefault ...string) (c *construction, err error) {
	c = &construction{point: p, interest: interest}
	if c.fitting, err = p.fitting(theta); err != nil {
		return nil, err
	}
	names := p.Methods
	if len(names) == 0 {
		names = byDefault
	}
	for _, name := range names {
		table := methodTable()
		m := table[slices.IndexFunc(table, func(m method) bool { return m.name == name })]
		if m.level = cmp.Or(p.Level, m.level); len(interest) > 1 && !m.regions {
			return nil, p.At("methods").Errorf("%s sets limits on one parameter; for a region use wald, likelihood or feldman-cousins", name)
		}
		if c.methods = append(c.methods, m); isBayesian(m) && c.bayes == nil {
			if c.bayes, err = c.newBayesian(theta, c.declaredPrior()); err != nil {
				return nil, err
			}
		}
	}
	if p.Has("priors") && c.bayes == nil {
		return nil, p.At("priors").Errorf("`priors` are for the Bayesian methods; add one to `methods`, or remove them")
	}
	if c.limit, err = p.statistic(c.fitting, c.at(noSignal), hypothesis{}, true, "qtilde", "qmu"); err != nil {
		return nil, err
	}
	if p.Has("statistic") && !slices.ContainsFunc(c.methods, c.readsStatistic) {
		return nil, p.At("statistic").Errorf("none of the methods would use this `statistic`: cls takes any, the neyman methods a formula, and cls-asymptotic only qtilde; remove it")
	}
	return c, nil
}

func (c *construction) readsStatistic(m method) bool {
	if c.limit.formula != nil {
		return m.tests != nil && m.tests(c, m)[0].name == byFormula
	}
	return m.name == "cls" || m.name == "cls-asymptotic" && c.limit.name == "qtilde"
}

func (c *construction) at(values ...float64) hypothesis {
	return hypothesis{c.interest[:len(values)], values}
}

// valid reports whether toys can be drawn under a hypothesis.
func (c *construction) valid(h hypothesis) bool {
	theta, err := c.drawnAt(h)
	if err == nil {
		_, err = c.asimov(c.quick, theta)
	}
	return err == nil
}

func (c *construction) bounds() (low, high float64) {
	x := c.model.Parameters[c.interest[0]]
	return x.Low, x.High
}

// noSignal is the background-only value of the parameter of interest, whether or not its range holds it.
const noSignal = 0

// freeFits fits each toy as the methods need it.
func (c *construction) freeFits(b *toys.Batch) []fit.Job {
	wanted := 0
	for _, m := range c.methods {
		if wanted |= m.wants; m.wants != 0 && len(c.interest) > 1 {
			wanted |= withCovariance
		}
	}
	for _, t := range c.tests() {
		if t.name == byEstimate {
			wanted |= tightly
		}
	}
	return c.fitting.fit(b, hypothesis{}, wanted)
}

func (c *construction) gaussianLimits(job *fit.Job, below, above float64) limits {
	low, high := c.bounds()
	x, sigma := job.X[c.interest[0]], job.Errors[c.interest[0]]
	if math.IsNaN(sigma) {
		return nil
	}
	return limits{max(x-below*sigma, low), min(x+above*sigma, high)}
}

func waldLimits(c *construction, m method, _ *toys.Batch, free []fit.Job) (out []limits, _ error) {
	z := normalZ((1 - m.level) / 2)
	for i := range free {
		out = append(out, c.gaussianLimits(&free[i], z, z))
	}
	return out, nil
}

func waldPValue(c *construction, _ *toys.Batch, free []fit.Job, h hypothesis, out []float64) error {
	n := len(h.index)
	covariance, distance, solved := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	var factor mat.Cholesky
	for toy, job := range free {
		for k, i := range h.index {
			distance.SetVec(k, (job.X[i]-h.value[k])/job.Errors[i])
			for l, j := range h.index[:k] {
				covariance.SetSym(k, l, job.Covariance[i*c.model.Free+j]/(job.Errors[i]*job.Errors[j]))
			}
			covariance.SetSym(k, k, 1)
		}
		if out[toy] = math.NaN(); n == 1 {
			out[toy] = 2 * normalTail(math.Abs(distance.AtVec(0)))
		} else if factor.Factorize(covariance) && factor.SolveVecTo(solved, distance) == nil {
			out[toy] = chiSquareTail(mat.Dot(distance, solved), n)
		}
	}
	return nil
}

func flipFlopLimits(c *construction, m method, _ *toys.Batch, free []fit.Job) (out []limits, _ error) {
	central, upper := normalZ((1-m.level)/2), normalZ(1-m.level)
	for i := range free {
		if job := &free[i]; job.X[c.interest[0]]-noSignal >= 3*job.Errors[c.interest[0]] {
			out = append(out, c.gaussianLimits(job, central, central))
		} else {
			out = append(out, c.gaussianLimits(job, inf, upper))
		}
	}
	return out, nil
}

func likelihoodLimits(c *construction, m method, b *toys.Batch, free []fit.Job) (out []limits, _ error) {
	for pair := range slices.Chunk(c.fitting.edges(b, free, c.interest, chiSquareQuantile(m.level, 1)), 2) {
		out = append(out, limits{pair[0].Value, pair[1].Value})
	}
	return out, nil
}

func likelihoodPValue(c *construction, b *toys.Batch, free []fit.Job, h hypothesis, out []float64) error {
	c.fitting.rise(b, free, h, bothSides, nil, out)
	for i, t := range out {
		out[i] = chiSquareTail(t, len(h.index))
	}
	return nil
}

// verdicts sets out to how a direct method's interval stands to the truth, and lengths, if not nil, to its length.
func (c *construction) verdicts(m method, b *toys.Batch, free []fit.Job, truth hypothesis, out, lengths []float64) error {
	if m.pValue == nil || lengths != nil {
		intervals, err := m.limits(c, m, b, free)
		for i, l := range intervals {
			if out[i] = l.verdict(truth.value[0]); lengths != nil {
				lengths[i] = l.length()
			}
		}
		return err
	}
	err := m.pValue(c, b, free, truth, out)
	for i, p := range out {
		out[i] = c.verdict(p >= 1-m.level, math.IsNaN(p), &free[i], truth)
	}
	return err
}

// verdict tells on which side of the truth an interval lies that a test has or has not accepted it into.
func (c *construction) verdict(accepted, undefined bool, free *fit.Job, truth hypothesis) float64 {
	switch {
	case accepted:
		return covers
	case undefined || len(truth.index) > 1:
		return misses
	case free.X[truth.index[0]] > truth.value[0]:
		return liesAbove
	}
	return liesBelow
}
