package study

import (
	"cmp"
	"fmt"
	"math"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sampler/tally"
)

const consistencyMethods = `Both analyses were applied to each pseudo-experiment, so their correlation is that of the
data which they share (BaBar report, 6.3). The p-value is the share of pseudo-experiments whose difference is at least
as large in size as the observed one, with any independent systematic errors added as Gaussians.`

// An analysis sets out to its estimate for each toy.
type analysis struct {
	name     string
	measure  func(b *toys.Batch, out []float64)
	observed float64
}

func (p *point) newAnalysis(a spec.Analysis, theta []float64) (out analysis, err error) {
	if a.Has("estimate") == a.Has("fit") || a.Has("estimate") && a.Has("model") {
		return out, a.Pos.Errorf("an analysis is either {estimate: formula} or {fit: parameter}, the latter with a `model` of its own if needed")
	}
	data := p.observed
	if a.Has("estimate") {
		formula, err := p.model.Statistic(a.Estimate)
		if err != nil {
			return out, err
		}
		out = analysis{name: a.Estimate.Text, measure: func(b *toys.Batch, out []float64) { p.evaluate(b, formula, theta, out) }}
	} else if out, err = p.fitAnalysis(a, theta, &data); err != nil {
		return out, err
	}
	b, value := p.batch(p.careful, data), []float64{0}
	out.measure(b, value)
	if out.observed = value[0]; b.Status[0] != fit.Converged {
		return out, a.Pos.Errorf("this analysis has no result on the observed data: %s", b.Status[0].Why())
	}
	return out, nil
}

// fitAnalysis fits a parameter. A model of its own sees the study's toys, and its own observed data if it has any.
func (p *point) fitAnalysis(a spec.Analysis, theta []float64, observed **models.Data) (out analysis, err error) {
	x := p.experiment
	var adapter *models.Adapter
	if a.Model != nil {
		if x, err = p.build(a.Model, models.Options{}); err != nil {
			return out, err
		}
		if adapter, err = models.NewAdapter(p.model, x.model, a.At("model")); err != nil {
			return out, err
		}
		if theta = x.model.Values(); x.observed != nil {
			*observed = x.observed
		}
	}
	parameter := x.model.Index(a.Fit)
	if parameter < 0 || parameter >= x.model.Free {
		return out, a.At("fit").Unknown("free parameter", a.Fit, x.model.Names()[:x.model.Free])
	}
	f, err := p.fittingOf(x, theta)
	return analysis{name: "the fit of " + a.Fit, measure: func(b *toys.Batch, out []float64) {
		view := *b
		if adapter != nil && b.Toys[0].Data != x.observed {
			converted := toys.Own(b.Worker, adapter, func() *[]sampler.Toy { return new([]sampler.Toy) })
			for i, toy := range b.Toys {
				if i == len(*converted) {
					*converted = append(*converted, sampler.Toy{Data: x.model.NewData()})
				}
				adapter.Convert(toy.Data, (*converted)[i].Data)
			}
			view.Toys = (*converted)[:len(b.Toys)]
		}
		fits := f.fit(&view, hypothesis{}, tightly)
		judge(b, fits)
		for i := range fits {
			out[i] = fits[i].X[parameter]
		}
	}}, err
}

func runConsistency(p *point) error {
	if len(p.Analyses) != 2 {
		return p.At("analyses").Errorf("`analyses` must list two, not %d", len(p.Analyses))
	}
	if _, err := p.model.Observed(); err != nil {
		return err
	}
	theta, err := p.drawnAt(hypothesis{})
	if err != nil {
		return err
	}
	var analyses [2]analysis
	for k, a := range p.Analyses {
		if analyses[k], err = p.newAnalysis(a, theta); err != nil {
			return err
		}
	}
	d := p.plainDraw("main", hypothesis{}, theta, 2)
	e, err := p.ensemble(d)
	if err != nil {
		return err
	}
	_, scale, err := p.typical(d, analyses[0].measure)
	if err != nil {
		return err
	}
	r := consistencyStudy{point: p, analyses: analyses, difference: analyses[1].observed - analyses[0].observed,
		systematic: math.Hypot(p.Analyses[0].Systematic, p.Analyses[1].Systematic)}
	if e.Columns = []string{"first", "second", "difference", ""}; p.blind { // the estimates lie about the blind value
		e.Columns[0], e.Columns[1] = "", ""
	}
	for k, centre := range []float64{analyses[0].observed, analyses[1].observed, 0} {
		r.moments = append(r.moments, momentsOf(e, k, centre, scale))
	}
	size := math.Abs(r.difference) - 1e-5*scale // for ties
	r.moments, r.beyond = append(r.moments, momentsOf(e, 3, 0, 1)), between(e, 3, 0, 1, 1)
	r.histogram, e.Plan.Extreme = histogramOf(e, tally.HistogramOf{Column: 2, Scale: scale / 8, Bits: 7}), 2
	e.Measure = func(b *toys.Batch) error {
		analyses[0].measure(b, b.Columns[0])
		analyses[1].measure(b, b.Columns[1])
		for i := range b.Toys {
			difference := b.Columns[1][i] - b.Columns[0][i]
			if b.Columns[2][i], b.Columns[3][i] = difference, 0; r.systematic > 0 && size > 0 {
				b.Columns[3][i] = normalTail((size-difference)/r.systematic) + normalTail((size+difference)/r.systematic)
			} else if math.Abs(difference) >= size {
				b.Columns[3][i] = 1
			}
		}
		return nil
	}
	if err := p.run(e); err != nil {
		return err
	}
	r.report(e)
	return nil
}

type consistencyStudy struct {
	*point
	analyses               [2]analysis
	difference, systematic float64
	moments                []moments // of the two estimates, their difference, and the chance that it is as large
	beyond                 tail
	histogram              histogram
}

func (r consistencyStudy) report(e *toys.Ensemble) {
	r.trustMeans(e)
	_, first := r.moments[0].summary()
	_, second := r.moments[1].summary()
	mean, statistical := r.moments[2].summary()
	rho := result.Estimate{Value: (first.Value*first.Value + second.Value*second.Value - statistical.Value*statistical.Value) / (2 * first.Value * second.Value)}
	if !r.exact() {
		rho.Error = (1 - rho.Value*rho.Value) / math.Sqrt(float64(r.moments[2].defined()))
	}
	spread := result.Estimate{Value: math.Hypot(statistical.Value, r.systematic)}
	spread.Error = nanAs(statistical.Error*statistical.Value/spread.Value, 0)
	p, _ := r.moments[3].summary()
	if r.systematic == 0 {
		p = r.pValue("the p-value", r.beyond)
	}
	checks := float64(cmp.Or(r.Checks, 1))
	anyOf := result.Estimate{Value: -math.Expm1(checks * math.Log1p(-p.Value)), Error: p.Error * checks * math.Pow(1-p.Value, checks-1), UpperBound: p.UpperBound}
	// If the correlation is unknown, the spread lies between the difference and the sum of the two errors.
	narrow, wide := math.Hypot(first.Value-second.Value, r.systematic), math.Hypot(first.Value+second.Value, r.systematic)
	bounds := []float64{2 * normalTail(math.Abs(r.difference)/narrow), 2 * normalTail(math.Abs(r.difference)/wide)}
	r.noteDraw("drawn_at", e)
	r.table("consistency", "The comparison of the two analyses", "", "quantity", "value")
	if !r.blind {
		r.note("estimates", []float64{r.analyses[0].observed, r.analyses[1].observed}, "errors", []result.Estimate{first, second})
		r.row("first: "+r.analyses[0].name, result.PlusMinus(r.analyses[0].observed, first.Value))
		r.row("second: "+r.analyses[1].name, result.PlusMinus(r.analyses[1].observed, second.Value))
	}
	r.note("difference", r.difference, "mean_difference", mean, "spread", spread, "correlation", rho, "p", p, "checks", checks, "p_any_check", anyOf)
	r.row("difference, second − first", r.difference)
	r.row("its mean over the toys", mean)
	r.row("its spread", spread)
	r.row("correlation", rho)
	r.row("p, two-sided", p)
	if checks > 1 {
		r.row(fmt.Sprintf("p that any of %g independent checks is as bad", checks), anyOf)
	}
	if !r.blind { // they give the two errors, and the error of a count gives the count
		r.note("unknown_correlation", result.Of("spread", []float64{narrow, wide}, "p", bounds))
		r.row("p if the correlation were unknown", fmt.Sprintf("%.2g to %.2g", bounds[0], bounds[1]))
	}
	r.answer = fmt.Sprintf("The two analyses differ by %s; if both are right, a difference at least that large, of either sign, has the probability %s.",
		result.PlusMinus(r.difference, spread.Value), p)
	r.trends = append(r.trends, trend{figure: "p-value", title: "The consistency of the analyses", y: result.Axis{Label: "p-value", Log: true}, series: "toys", value: p})
	picture := comparison{name: "difference", title: "The difference of the two analyses", x: "Second − first", labels: []string{"toys"}, observed: r.difference, mirrored: true,
		distributions: []distribution{r.histogram.distribution()}, asymptoticName: "Gaussian",
		asymptotic: func(x float64) float64 { return normalTail((x - mean.Value) / statistical.Value) }}
	r.figure(picture.figure())
}
