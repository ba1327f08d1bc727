package study

import (
	"math"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/models"
)

const intervalMethods = `Each method's interval is given at the stated level. Neyman, Feldman–Cousins (physics/9711021, the
plain construction, without their adjustment for a rising background) and CLs intervals invert tests whose
distributions come from pseudo-experiments; asymptotic CLs follows arXiv:1007.1727. Expected limits are quantiles
over data without a signal. Bayesian intervals integrate the likelihood times the priors over the nuisance parameters.`

const tooFarBelow = "hardly any toy falls as far short of the background as the data do, so CLs is unknown; take more toys, `toys: exact` or cls-asymptotic"

// An answer is what one method says of the observed data.
type answer struct {
	method
	ends     []result.Estimate // of the segments
	expected []result.Estimate
	reason   string // why there are no ends
	unknown  bool   // it was not found, as opposed to being empty
	extra    result.Object
}

func runInterval(p *point) error {
	interest, err := p.interest()
	if err != nil {
		return err
	}
	if len(interest) > 2 {
		return p.At("parameter").Errorf("a region is drawn in two parameters at most; list one or two")
	}
	p.searchPoints = 20
	theta, data := p.theta, p.seen()
	if data == nil { // the expected limits are sought about the background's Asimov data
		if data, err = p.asimov(p.quick, hypothesis{}.with(interest[0], max(noSignal, p.model.Parameters[interest[0]].Low)).on(theta)); err != nil {
			return err
		}
	}
	f, best, err := p.bestFit(p.experiment, theta, data)
	if err != nil {
		return err
	}
	c, err := p.newConstruction(interest, f.ref.Start, "likelihood")
	if err != nil {
		return err
	}
	for _, m := range c.methods {
		if _, missing := p.model.Observed(); missing != nil && !strings.HasPrefix(m.name, "cls") {
			return missing
		}
		if !isBayesian(m) {
			if err := p.refuseIgnoredPriors(); err != nil {
				return err
			}
		}
	}
	if len(interest) == 2 {
		return c.region(best)
	}
	return c.interval(best)
}

func (c *construction) interval(best *fit.Job) error {
	v, err := c.invert(best)
	if err != nil {
		return err
	}
	c.note("parameter", c.model.Parameters[c.interest[0]].Name)
	if c.seen() != nil {
		c.note("estimate", best.X[c.interest[0]])
	}
	var answers []answer
	for k, m := range c.methods {
		a := answer{method: m}
		if m.tests != nil {
			a = v.answer(k)
		} else if err := c.directAnswer(&a, best); err != nil {
			return err
		}
		if c.seen() == nil {
			a.reason = "nothing was observed, or it is blind"
		}
		answers = append(answers, a)
	}
	c.reportIntervals(answers)
	if c.drawn() {
		v.drawCurves()
		c.drawAsymptotic(answers, best)
	}
	if c.bayes != nil && c.seen() != nil {
		if err := c.comparePriors(); err != nil {
			return err
		}
	}
	return c.writeBelt(best)
}

func (v *inversion) answer(k int) answer {
	a := answer{method: v.methods[k], reason: "the interval is empty: the test rejects every value"}
	for _, t := range v.traces {
		ends := v.ends(t)
		switch {
		case t.method != k:
		case t.band < 0:
			a.ends = ends
		case len(ends) == 0:
			a.expected = append(a.expected, result.Undefined(a.reason))
		default:
			a.expected = append(a.expected, ends[len(ends)-1])
		}
	}
	if v.seen() != nil && !v.last.reaches(k) {
		a.ends, a.reason, a.unknown = nil, tooFarBelow, true
		v.distrust("%s", tooFarBelow)
	}
	for band := 1; band < len(a.expected); band++ { // interpolation must not make them cross
		if a.expected[band].Value < a.expected[band-1].Value {
			a.expected[band].Value = a.expected[band-1].Value
		}
	}
	for j := 0; v.last != nil && v.seen() != nil && j < len(v.last.grid); j++ {
		if p := v.last.pValue(j, k); p.Range != nil && p.Range[1] > (1-a.level)/2 {
			v.trust("the limits of "+a.name, v.last.Ensemble, p)
		}
	}
	if a.name == "neyman-upper" {
		if limit := v.cousinsHighland(a.level); !math.IsNaN(limit) {
			a.extra = result.Of("cousins_highland", limit)
		}
	}
	return a
}

// cousinsHighland returns L·(1 + (L - n)σ²/2) (BaBar report, 7.6), if the model is one count
// without a background whose sensitivity has Gaussian priors; otherwise NaN.
func (c *construction) cousinsHighland(level float64) float64 {
	m := c.model
	if c.nuisances() != "prior" || len(m.Measurements) != 1 || len(m.Channels) > 0 || m.Measurements[0].Law != models.Poisson || c.seen() == nil {
		return math.NaN()
	}
	mean := func(h hypothesis) float64 { p, _ := m.Predict(h.on(c.theta)); return p.Args[0][0] }
	variance := 0.0
	for i, x := range m.Parameters {
		if x.Prior == nil || i == c.interest[0] {
			continue
		}
		step := 1e-3 * x.Prior.Args[1]
		if !x.Prior.IsLaw || x.Prior.Law != models.Gaussian || mean(c.at(noSignal).with(i, c.theta[i]+step)) != 0 {
			return math.NaN()
		}
		variance += math.Pow((mean(c.at(1).with(i, c.theta[i]+step))-mean(c.at(1).with(i, c.theta[i]-step)))/2e-3/mean(c.at(1)), 2)
	}
	n := c.seen().Values[0]
	limit := chiSquareQuantile(level, 2*int(n)+2) / 2
	if math.Abs(mean(c.at(2))/mean(c.at(1))-2) > 1e-9 {
		return math.NaN()
	}
	return limit * (1 + (limit-n)*variance/2) / mean(c.at(1))
}

func (c *construction) directAnswer(a *answer, best *fit.Job) error {
	if a.name == "cls-asymptotic" {
		typical, err := c.expectedBackground()
		if err != nil {
			return err
		}
		for _, sigmas := range bandSigmas {
			a.expected = append(a.expected, result.Estimate{Value: c.clsLimit(a.method, func(value float64) float64 {
				return logCLs(sigmas, c.qTilde(typical.Batch, typical.free, 0, value))
			})})
		}
		if err := c.explain(fit.Job{Data: best.Data, X: best.X, Status: typical.Status[0]}); err != nil {
			return err
		}
	}
	if c.seen() == nil {
		return nil
	}
	if isBayesian(a.method) {
		return c.bayesAnswer(a)
	}
	b := c.batch(c.careful, best.Data)
	found, err := a.limits(c, a.method, b, []fit.Job{*best})
	if err != nil {
		return err
	}
	if a.name == "likelihood" {
		found[0], b.Status[0] = c.islands(c.fitting, best, c.interest[0], chiSquareQuantile(a.level, 1))
	}
	a.reason, a.unknown = "the likelihood has no curvature that defines an error", true
	for _, x := range found[0] {
		a.ends = append(a.ends, result.Estimate{Value: x})
	}
	return c.explain(fit.Job{Data: best.Data, X: best.X, Status: b.Status[0]})
}
