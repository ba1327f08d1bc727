package study

import (
	"fmt"
	"math"

	"toymc/engine/result"
	"toymc/sampler/tally"
)

const ratioMethods = `The distribution of the profile likelihood ratio was found by fitting each pseudo-experiment
freely and with the tested parameters held. The asymptotic values follow Cowan, Cranmer, Gross and Vitells
(arXiv:1007.1727), with the estimate's variance taken from the Asimov data.`

// tested returns the hypothesis under `test`, or else the parameters of interest at their truth.
func (p *point) tested() (h hypothesis, err error) {
	if len(p.Test) > 0 {
		return p.hypothesis(p.Test), nil
	}
	interest, err := p.interest()
	for _, i := range interest {
		h = h.with(i, p.theta[i])
	}
	return h, err
}

func runLikelihoodRatio(p *point) error {
	test, err := p.tested()
	if err != nil {
		return err
	}
	var truth hypothesis
	for _, i := range test.index {
		truth = truth.with(i, p.theta[i])
	}
	theta, err := p.drawnAt(truth)
	if err != nil {
		return err
	}
	f, err := p.fitting(theta)
	if err != nil {
		return err
	}
	s, err := p.statistic(f, test, hypothesis{}, false, "t", "q0", "qmu", "qtilde")
	if err != nil {
		return err
	}
	observed := math.NaN()
	if p.seen() != nil {
		if observed, err = p.of(s, p.careful, p.seen()); err != nil {
			return err
		}
	}
	d := p.plainDraw("main", hypothesis{}, theta, s.fits())
	if p.Precision > 0 {
		if len(p.Thresholds) == 0 {
			return p.At("precision").Errorf("`precision` is for the tail probabilities; give `thresholds`, or a number of `toys`")
		}
		d = d.mix(p.tilts(s, theta, p.Thresholds), nil)
	}
	e, err := p.ensemble(d)
	if err != nil {
		return err
	}
	r := ratioStudy{point: p, statistic: s, observed: observed}
	column := s.column(e)
	r.moments, r.histogram = momentsOf(e, column, 0, 1), histogramOf(e, tally.HistogramOf{Column: column, Scale: 1, Bits: 7})
	for _, threshold := range p.Thresholds {
		r.tails = append(r.tails, between(e, column, 0, threshold-ratioTies, inf))
	}
	if p.seen() != nil {
		r.beyond = between(e, column, 0, observed-ratioTies, inf)
	}
	if r.law, err = p.waldLaw(s, theta); err != nil {
		return err
	}
	if err := p.runTo(e, func() float64 { return relativeError(r.tails) }); err != nil {
		return err
	}
	r.report()
	return nil
}

type ratioStudy struct {
	*point
	statistic statistic
	observed  float64
	moments   moments
	histogram histogram
	tails     []tail
	beyond    tail
	law       waldLaw
}

func (r ratioStudy) report() {
	e, d, label := r.moments.Ensemble, r.histogram.distribution(), r.statistic.label()
	r.trustMeans(e)
	mean, _ := r.moments.summary()
	if r.moments.defined() < e.Tally.Toys-e.Tally.Failed {
		mean = result.Undefined("the tested values cannot give some of the toys, whose statistic is infinite")
	}
	r.noteDraw("drawn_at", e)
	r.note("statistic", r.statistic.name, "observed", r.observed)
	r.table("statistic", fmt.Sprintf("The distribution of %s", label), "", "quantity", "toys", "asymptotic")
	if r.seen() != nil {
		p := r.pValue("the p-value", r.beyond)
		r.note("p", p, "asymptotic_p", r.law.tail(r.observed))
		r.row(fmt.Sprintf("P(%s ≥ %s, the observed)", label, result.Number(r.observed)), p, r.law.tail(r.observed))
	}
	r.note("mean", mean, "asymptotic_mean", r.law.mean())
	r.row("mean", mean, r.law.mean())
	tails, quantiles := []result.Object{}, []result.Object{}
	for k, threshold := range r.Thresholds {
		p, name := r.pValue("a tail probability", r.tails[k]), fmt.Sprintf("P(%s ≥ %g)", label, threshold)
		tails = append(tails, result.Of("threshold", threshold, "p", p, "asymptotic", r.law.tail(threshold)))
		r.row(name, p, r.law.tail(threshold))
		r.trends = append(r.trends, trend{figure: "tails", title: "Tail probabilities", y: result.Axis{Label: "Probability", Log: true}, series: name, value: p})
	}
	for _, level := range []float64{0.5, 0.6827, 0.9, 0.95, 0.99} {
		q := d.quantile(level)
		quantiles = append(quantiles, append(result.Of("level", level), q.Fields()...).With("asymptotic", r.law.quantile(level)))
		if r.row(result.Percent(level)+" quantile", q, r.law.quantile(level)); level == 0.95 {
			r.trends = append(r.trends, trend{figure: "quantile", title: "The 95% quantile", y: result.Axis{Label: label}, series: "toys", value: q})
			r.answer = fmt.Sprintf("The statistic %s for %s has the mean %s over the toys, and 95%% of them lie below %s; its asymptotic law gives %.3g and %.3g.",
				label, r.describe(r.statistic.h0), mean, q, r.law.mean(), r.law.quantile(level))
		}
	}
	if r.note("tails", tails, "quantiles", quantiles); r.drawn() {
		r.figure(comparison{name: "statistic", title: "The test statistic for " + r.describe(r.statistic.h0), x: label, labels: []string{"toys"},
			distributions: []distribution{d}, observed: r.observed, asymptotic: r.law.tail, asymptoticName: "asymptotic"}.figure())
	}
}
