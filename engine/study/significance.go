package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

const significanceMethods = `The p-value p0 is the probability under the null hypothesis of a statistic at least as
large as the observed one, and Z is its one-sided Gaussian equivalent. It is local: no search over other
hypotheses is allowed for. Where toys were drawn from a mixture that includes the null, each was weighted by the
ratio of the null's density to the mixture's.`

// A side of a test: the toys of one hypothesis.
type testSide struct {
	*toys.Ensemble
	histogram    histogram
	above, below tail   // the observed value
	selected     []tail // by the cuts on the posterior
}

type significanceStudy struct {
	*point
	statistic   statistic
	observed    float64
	typicalOfH1 float64 // the statistic of the Asimov data of h1
	null        testSide
	other       *testSide
}

// nullHypothesis returns h0, which for an import defaults to no signal.
func (p *point) nullHypothesis() (hypothesis, error) {
	if len(p.H0) > 0 {
		h := p.hypothesis(p.H0)
		if i := h.index[0]; len(p.H0) == 1 && 0 <= i && i < p.model.Free && h.value[0] >= p.model.Parameters[i].High && cmp.Or(p.Statistic.Text, "q0") == "q0" {
			return h, p.H0[0].Pos.Errorf("q0 counts only values above h0, and the range of %s ends there; to search for a deficit, subtract a positive parameter", p.H0[0].Name)
		}
		return h, p.refuseIgnoredPriors()
	}
	if i := p.model.Index(p.model.Interest); i >= 0 {
		return hypothesis{}.with(i, 0), p.refuseIgnoredPriors()
	}
	return hypothesis{}, p.Pos.Errorf("the study needs `h0`, the null hypothesis, as in h0: {nsig: 0}")
}

func runSignificance(p *point) error {
	h0, err := p.nullHypothesis()
	if err != nil {
		return err
	}
	theta, err := p.drawnAt(h0)
	if err != nil {
		return err
	}
	f, err := p.fitting(theta)
	if err != nil {
		return err
	}
	r := &significanceStudy{point: p, observed: math.NaN()}
	if r.statistic, err = p.statistic(f, h0, p.hypothesis(p.H1), true, "q0", "ratio"); err != nil {
		return err
	}
	if (p.Has("prior_odds") || p.Has("select")) && (r.statistic.name != "ratio" || len(p.held(h0)) < p.model.Free) {
		return p.Pos.Errorf("`prior_odds` and `select` need two simple hypotheses: write `statistic: ratio`, and let h0 and h1 set every free parameter")
	}
	if _, missing := p.model.Observed(); missing != nil && len(p.H1) == 0 {
		return fmt.Errorf("%w; or give `h1` for the expected significance", missing)
	}
	if p.seen() != nil {
		if r.observed, err = p.of(r.statistic, p.careful, p.seen()); err != nil {
			return err
		}
	}
	if err := r.plan(theta); err != nil {
		return err
	}
	var others []*toys.Ensemble
	if r.other != nil {
		others = append(others, r.other.Ensemble)
	}
	if err := p.runTo(r.null.Ensemble, func() float64 { return relativeError([]tail{r.null.above}) }, others...); err != nil {
		return err
	}
	return r.report(theta)
}

// plan makes the ensembles. The null's is aimed at the observed value and at the one that h1 leads one to expect.
func (r *significanceStudy) plan(theta []float64) error {
	s, target := r.statistic, r.observed
	targets := []float64{target}
	if len(s.h1.index) > 0 {
		alternative, err := r.drawnAt(s.h1)
		if err != nil {
			return err
		}
		d := r.plainDraw("h1", s.h1, alternative, s.fits())
		if r.Precision > 0 {
			d.toys = int64(min(max(10/(r.Precision*r.Precision), 1e4), 1e6))
		}
		near := s
		if near.fitting, err = r.fitting(alternative); err != nil {
			return err
		}
		side, err := r.newSide(d, near, target)
		if err != nil {
			return err
		}
		typical, _ := near.asimov(r.quick, alternative)
		r.typicalOfH1, _ = r.of(near, r.quick, typical)
		if r.other, targets = &side, append(targets, r.typicalOfH1); math.IsNaN(target) {
			target = r.typicalOfH1
		}
	}
	d := r.plainDraw("h0", s.h0, theta, s.fits())
	if r.Precision > 0 {
		d = d.mix(r.tilts(s, theta, slices.DeleteFunc(targets, func(x float64) bool { return !(math.Abs(x) < inf) })), nil)
	}
	var err error
	r.null, err = r.newSide(d, s, target)
	return err
}

func (r *significanceStudy) newSide(d draw, s statistic, observed float64) (side testSide, err error) {
	if side.Ensemble, err = r.ensemble(d); err != nil {
		return side, err
	}
	e := side.Ensemble
	column := s.column(e)
	of := tally.HistogramOf{Column: column, Scale: 1, Bits: forQuantiles}
	if s.formula != nil {
		if of.Centre, of.Scale, err = r.typical(d, func(b *toys.Batch, out []float64) { s.measure(b, out) }); err != nil {
			return side, err
		}
	}
	side.histogram = histogramOf(e, of)
	side.above, side.below = between(e, column, 0, observed-s.slack(observed), inf), between(e, column, 0, -inf, observed+s.slack(observed))
	for _, cut := range r.Select { // the posterior odds are the prior odds times exp(ratio/2)
		side.selected = append(side.selected, between(e, column, 0, 2*math.Log(cut/(1-cut)/r.odds())+1e-9, inf))
	}
	return side, nil
}

// typical returns the centre and the spread of a quantity over a few toys, to set the bins of its histogram.
func (p *point) typical(d draw, measure func(*toys.Batch, []float64)) (centre, spread float64, err error) {
	d.role, d.toys, d.hypotheses, d.shares, d.wide = "scale "+d.role, 64, d.hypotheses[:1], nil, false
	e, err := p.ensemble(d)
	if err != nil {
		return 0, 0, err
	}
	e.Column("")
	e.Toys = affordable(e, 1e7, 8, 64)
	e.Measure = func(b *toys.Batch) error { measure(b, b.Columns[0]); return nil }
	rows, err := p.sample(e)
	if err != nil {
		return 0, 0, err
	}
	values := slices.DeleteFunc(rows.Columns[0], func(x float64) bool { return !(math.Abs(x) < inf) })
	if slices.Sort(values); len(values) == 0 {
		return 0, 1, nil
	}
	centre = values[len(values)/2]
	return centre, cmp.Or((values[len(values)-1]-values[0])/4, math.Abs(centre), 1), nil
}

func (s *study) odds() float64 { return cmp.Or(s.PriorOdds, 1) }

func (r *significanceStudy) report(theta []float64) error {
	s, label := r.statistic, r.statistic.label()
	picture := comparison{name: "statistic", title: "The test statistic", x: label, observed: r.observed, opposed: true,
		labels: []string{"h0: " + r.describe(s.h0)}, distributions: []distribution{r.null.histogram.distribution()}}
	if s.name == "q0" && s.formula == nil {
		law, err := r.waldLaw(s, theta)
		if err != nil {
			return err
		}
		picture.asymptotic, picture.asymptoticName = law.tail, "asymptotic under h0"
	}
	r.noteDraw("drawn_at", r.null.Ensemble)
	r.note("statistic", s.name, "observed", r.observed)
	r.table("significance", "The test of "+r.describe(s.h0)+" with "+label, "Significances are local and one-sided. Tails include ties.", "quantity", "value")
	if r.answer = "The observed result is blind."; r.seen() != nil {
		r.reportObserved(picture.asymptotic)
	}
	if r.other != nil {
		picture.labels, picture.distributions = append(picture.labels, "h1: "+r.describe(s.h1)), append(picture.distributions, r.other.histogram.distribution())
		r.noteDraw("h1_drawn_at", r.other.Ensemble)
		r.reportAlternative(picture.distributions[0], picture.distributions[1])
		r.reportSelections()
	}
	r.figure(picture.figure())
	return nil
}

func (r *significanceStudy) reportObserved(asymptotic func(float64) float64) {
	p0 := r.pValue("p0", r.null.above)
	z0 := significance(p0)
	r.warnOfThinTail(r.null.above)
	r.note("p0", p0, "z0", z0)
	r.row("observed statistic", r.observed)
	r.row("p0 = P(statistic ≥ observed | h0)", p0)
	r.row("Z", z0)
	if asymptotic != nil {
		p, z := asymptotic(r.observed), math.Sqrt(r.observed)
		if p == 0 { // too small for a floating-point number
			p = math.NaN()
		} else if p < 0.999*normalTail(z) { // the estimate is on its upper bound
			z = normalZ(p)
		}
		r.note("asymptotic", result.Of("p0", p, "z0", z))
		r.row("asymptotic p0", p)
		r.row("asymptotic Z", z)
	}
	if p0.EffectiveToys > 0 {
		r.row("effective toys in the tail", math.Round(p0.EffectiveToys))
	}
	r.answer = fmt.Sprintf("Under %s, a statistic %s of at least the observed %s has the probability %s: a local, one-sided significance of %s σ, from %s toys.",
		r.describe(r.statistic.h0), r.statistic.label(), result.Number(r.observed), p0, z0, r.nuisances())
	if p0.Value >= 1 {
		r.answer = fmt.Sprintf("The data show no excess over %s: no toy has a smaller %s than the observed %s, so p0 = 1.", r.describe(r.statistic.h0), r.statistic.label(), result.Number(r.observed))
	}
	r.trends = append(r.trends, trend{figure: "p-value", title: "The local p-value", y: result.Axis{Label: "p0", Log: true}, marks: sigmaMarks(p0.Value), series: "toys", value: p0})
}

// sigmaMarks returns lines at whole standard deviations, down to just below a p-value.
func sigmaMarks(least float64) (marks []result.Mark) {
	for z := 1.0; z <= min(max(normalZ(least)+1, 3), 8); z++ {
		marks = append(marks, result.Mark{Label: fmt.Sprintf("%gσ", z), At: normalTail(z)})
	}
	return marks
}

func (r *significanceStudy) reportAlternative(null, other distribution) {
	if r.seen() != nil {
		p1 := r.pValue("p1", r.other.below)
		cls := quotient(p1, r.pValue("CLs", r.null.below))
		r.note("p1", p1, "cls", cls)
		r.row("p1 = P(statistic ≤ observed | h1)", p1)
		r.row("CLs", cls)
	}
	// The test rejects above the critical value, so with discrete outcomes its size may fall short of the one asked for.
	size := cmp.Or(r.Size, 0.05)
	cut := null.Critical(1 - size)
	cut += max(r.statistic.slack(cut), 1e-300)
	power := r.trust("the power", r.other.Ensemble, other.tail(cut))
	blur := null.quantile(1 - size).Error
	power.Error = math.Hypot(power.Error, (other.above(cut-blur)-other.above(cut+blur))/2)
	median := other.quantile(0.5)
	at := func(x float64) result.Estimate { return significance(null.tail(x - r.statistic.slack(x))) }
	expected := at(median.Value)
	if expected.Value == inf {
		expected = result.Undefined("no toy of h0 reaches the median of h1; ask for a `precision`")
	} else if shift := (at(median.Value+median.Error).Value - at(median.Value-median.Error).Value) / 2; shift < inf {
		expected.Error = math.Hypot(expected.Error, shift)
	}
	r.note("size", size, "actual_size", null.tail(cut), "power", power, "expected_z", expected)
	r.row(fmt.Sprintf("power at size %g", size), power)
	r.row("median expected Z under h1", expected)
	if r.statistic.name == "q0" && r.statistic.formula == nil { // Cowan et al., eq. 79
		r.note("asymptotic_expected_z", math.Sqrt(r.typicalOfH1))
		r.row("asymptotic expected Z", math.Sqrt(r.typicalOfH1))
	}
	if r.seen() == nil {
		r.answer = fmt.Sprintf("If %s, the median local, one-sided significance against %s is %s σ, and a test of size %g has the power %s.",
			r.describe(r.statistic.h1), r.describe(r.statistic.h0), expected, size, power)
	}
	r.trends = append(r.trends, trend{figure: "expected", title: "The median expected significance", y: result.Axis{Label: "Z"}, series: "toys", value: expected})
}

func (r *significanceStudy) reportSelections() {
	if r.Has("prior_odds") && r.seen() != nil {
		posterior := 1 / (1 + math.Exp(-r.observed/2)/r.odds())
		r.note("posterior", posterior)
		r.row("P(h1 | data)", posterior)
	}
	if len(r.Select) == 0 {
		return
	}
	r.table("selections", "Cuts on the posterior probability of h1", fmt.Sprintf("The prior odds P(h1)/P(h0) are %g.", r.odds()), "cut", "efficiency", "misidentification", "purity")
	var selections []result.Object
	for k, cut := range r.Select {
		efficiency, wrong := r.pValue("an efficiency", r.other.selected[k]), r.pValue("a misidentification rate", r.null.selected[k])
		ratio := quotient(wrong, efficiency)
		purity := result.Estimate{Value: 1 / (1 + ratio.Value/r.odds()), LowerBound: ratio.UpperBound, Reason: ratio.Reason}
		purity.Error = purity.Value * purity.Value * ratio.Error / r.odds()
		selections = append(selections, result.Of("cut", cut, "efficiency", efficiency, "misidentification", wrong, "purity", purity))
		r.row(cut, efficiency, wrong, purity)
	}
	r.note("selections", selections)
}
