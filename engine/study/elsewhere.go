package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

const searchMethods = `At each point of the search grid the discovery statistic q0 was computed, with the nuisance
parameters refitted. The global p-value is the probability under the null hypothesis that the largest q0 on the grid
reaches the observed largest one; the local p-value is that probability at the best point alone. The extrapolation
counts upcrossings (Gross and Vitells, arXiv:1005.1891) or, in two dimensions, the Euler characteristic (Vitells
and Gross, arXiv:1105.4355) in the same toys.`

type elsewhereStudy struct {
	*point
	search        *search
	curve         [][]float64 // the observed q0 at each point
	best          int
	observed      float64
	levels        []float64
	global, local tail
	tails         []tail
	counts        []moments // at each level; in two dimensions also their sum
	maximum       histogram
	positions     []histogram
}

func runLookElsewhere(p *point) error {
	s, theta, err := p.newSearch()
	if err != nil {
		return err
	}
	r := &elsewhereStudy{point: p, search: s, observed: math.NaN(), levels: []float64{cmp.Or(p.ReferenceLevel, 1)}}
	if len(s.settings) == 2 {
		r.levels = append(r.levels, math.Pow(math.Sqrt(r.levels[0])+1, 2))
	}
	if p.seen() != nil {
		b := p.batch(p.careful, p.seen())
		r.curve = s.scan(b)
		r.best = highest(r.curve, 0)
		if r.observed = r.curve[r.best][0]; b.Status[0] != fit.Converged {
			return p.explain(fit.Job{Data: p.seen(), X: theta, Status: b.Status[0]})
		}
	} else if p.Precision > 0 && len(p.Thresholds) == 0 {
		return p.At("precision").Errorf("without observed data, `precision` is for the tail probabilities; give `thresholds`")
	}
	p.checkSpacing(s, theta)
	d := p.plainDraw("main", s.null, theta, 1+0.45*float64(len(s.grid.Points)))
	if p.Precision > 0 {
		d = d.mix(r.tilted(theta))
	}
	e, err := p.ensemble(d)
	if err != nil {
		return err
	}
	wanted := r.plan(e)
	if err := p.runTo(e, func() float64 { return relativeError(wanted) }); err != nil {
		return err
	}
	r.report()
	return nil
}

// tilted returns a signal at each point for each rare value of the maximum. The best point gets a share for the local p-value too.
func (r *elsewhereStudy) tilted(theta []float64) (hypotheses [][]float64, shares []float64) {
	all := make([]int, len(r.search.grid.Points))
	for k := range all {
		all[k] = k
	}
	last := 0.0
	for _, q := range slices.Sorted(slices.Values(append(slices.Clone(r.Thresholds), r.observed))) {
		// Weights cost a likelihood for each hypothesis, so they pay only in a real tail, and one signal size serves its neighbours.
		if q < inf && normalTail(math.Sqrt(q))*float64(len(all)) < 0.2 && math.Sqrt(q) > last+0.7 {
			hypotheses, last = append(hypotheses, r.signalFor(r.search, theta, q, all...)...), math.Sqrt(q)
		}
	}
	shares = slices.Repeat([]float64{1}, len(hypotheses))
	if r.observed < inf {
		for _, signal := range r.signalFor(r.search, theta, r.observed, r.best) {
			hypotheses, shares = append(hypotheses, signal), append(shares, max(float64(len(shares))/2, 1))
		}
	}
	return hypotheses, shares
}

// plan gives the ensemble its measurement, and returns the p-values that a precision applies to.
func (r *elsewhereStudy) plan(e *toys.Ensemble) (wanted []tail) {
	s := r.search
	maximum, local := e.Column("q0_max"), e.Column("")
	if r.curve != nil {
		e.Columns[local] = "q0_local"
		r.global, r.local = between(e, maximum, 0, r.observed-ratioTies, inf), between(e, local, 0, r.observed-ratioTies, inf)
		wanted = []tail{r.global, r.local}
	}
	r.maximum = histogramOf(e, tally.HistogramOf{Column: maximum, Scale: 1, Bits: 7})
	for _, threshold := range r.Thresholds {
		r.tails = append(r.tails, between(e, maximum, 0, threshold-ratioTies, inf))
	}
	positions := len(e.Columns)
	for k, name := range s.grid.Names {
		values := s.grid.Axes[k]
		r.positions = append(r.positions, histogramOf(e, tally.HistogramOf{Column: e.Column(name), Centre: values[0], Scale: cmp.Or(values[len(values)-1]-values[0], 1), Bits: everyValue}))
	}
	counts := len(e.Columns)
	for _, name := range [][]string{{"upcrossings"}, {"euler_low", "euler_high", ""}}[len(s.settings)-1] {
		r.counts = append(r.counts, momentsOf(e, e.Column(name), 0, 1))
	}
	e.Measure = func(b *toys.Batch) error {
		q := s.scan(b)
		for i := range b.Toys {
			best := highest(q, i)
			b.Columns[maximum][i], b.Columns[local][i] = q[best][i], q[r.best][i]
			for k, value := range s.grid.Points[best] {
				b.Columns[positions+k][i] = value
			}
			for k, level := range r.levels {
				b.Columns[counts+k][i] = s.euler(q, i, level)
			}
			if len(r.levels) == 2 {
				b.Columns[counts+2][i] = b.Columns[counts][i] + b.Columns[counts+1][i]
			}
		}
		return nil
	}
	return append(wanted, r.tails...)
}

// extrapolated returns the expected Euler characteristic above q, which approaches the global p-value from above:
// P(q0 > q) + exp(-q/2)·(N₁ + √q·N₂), with N₂ = 0 in one dimension. It is linear in the counted means.
func (r *elsewhereStudy) extrapolated(q float64) result.Estimate {
	var means []result.Estimate
	for _, m := range r.counts {
		mean, _ := m.summary()
		means = append(means, mean)
	}
	x, local := math.Sqrt(max(q, 0)), normalTail(math.Sqrt(max(q, 0)))
	fall := func(k int) float64 { return math.Exp((r.levels[k] - q) / 2) }
	if len(r.levels) == 1 {
		return result.Estimate{Value: local + fall(0)*means[0].Value, Error: fall(0) * means[0].Error}
	}
	low, high := math.Sqrt(r.levels[0]), math.Sqrt(r.levels[1])
	a, b := fall(0)*(high-x)/(high-low), fall(1)*(x-low)/(high-low)
	va, vb := means[0].Error*means[0].Error, means[1].Error*means[1].Error
	return result.Estimate{Value: local + a*(means[0].Value-normalTail(low)) + b*(means[1].Value-normalTail(high)),
		Error: math.Sqrt(max(a*a*va+b*b*vb+a*b*(means[2].Error*means[2].Error-va-vb), 0))}
}

// bound is the extrapolation as a probability.
func (r *elsewhereStudy) bound(q float64) result.Estimate {
	p := r.extrapolated(q)
	if p.Value > 1 || p.Value < 0 {
		return result.Undefined("the extrapolation holds only in the tail")
	}
	return p
}

func (r *elsewhereStudy) report() {
	e := r.maximum.Ensemble
	r.trustMeans(e)
	r.noteDraw("drawn_at", e)
	r.note("observed", r.observed)
	r.table("significance", "The search for a signal against "+r.describe(r.search.null), "Significances are one-sided. Tails include ties.", "quantity", "toys", "asymptotic")
	d := r.maximum.distribution()
	r.answer = fmt.Sprintf("Without a signal, the largest q₀ over the %d points of the search has the median %s, and 5%% of the toys lie above %s.",
		len(r.search.grid.Points), d.quantile(0.5), d.quantile(0.95))
	if r.curve != nil {
		r.reportObserved()
	} else {
		r.note("gross_vitells", result.Undefined("nothing was observed; see `tails`"))
	}
	tails, quantiles := []result.Object{}, []result.Object{}
	for k, threshold := range r.Thresholds {
		p := r.pValue("a tail probability", r.tails[k])
		tails = append(tails, result.Of("threshold", threshold, "p", p, "z", significance(p), "gross_vitells", r.bound(threshold)))
		r.row(fmt.Sprintf("P(largest q₀ ≥ %g)", threshold), p, r.bound(threshold))
	}
	for _, level := range []float64{0.5, 0.9, 0.95, 0.99} {
		quantiles = append(quantiles, append(result.Of("level", level), d.quantile(level).Fields()...))
	}
	var counts []result.Object
	for k, level := range r.levels {
		mean, _ := r.counts[k].summary()
		counts = append(counts, result.Of("level", level, "mean", mean))
		if r.row(fmt.Sprintf("mean %s at q₀ = %.3g", []string{"upcrossings", "Euler characteristic"}[len(r.levels)-1], level), mean, ""); k == 0 {
			r.note("reference_level", level, "upcrossings", mean)
		}
	}
	if r.note("tails", tails, "quantiles", quantiles); len(r.levels) == 2 {
		r.note("euler_characteristic", counts)
	}
	if r.drawn() {
		r.drawFigures(d)
	}
}

func (r *elsewhereStudy) reportObserved() {
	best, place := result.Object{}, r.describe(r.search.at(r.best))
	for k, name := range r.search.grid.Names {
		best = best.With(name, r.search.grid.Points[r.best][k])
	}
	local, global := r.pValue("the local p-value", r.local), r.pValue("the global p-value", r.global)
	r.warnOfThinTail(r.local)
	trials := quotient(global, local)
	// The toys of the local tail are all in the global one, which makes their ratio the more precise.
	shared := local.Error*local.Error - (global.Value-local.Value)*local.Value/float64(r.local.Tally.Toys)
	if !r.exact() && trials.Defined() {
		trials.Error = math.Sqrt(max(trials.Error*trials.Error-2*trials.Value*shared/(local.Value*local.Value), 0))
	}
	var curve []result.Object
	for k, q := range r.curve {
		curve = append(curve, result.Of("at", r.search.grid.Points[k], "q0", q[0], "asymptotic_p", normalTail(math.Sqrt(q[0]))))
	}
	asymptotic, bound := normalTail(math.Sqrt(r.observed)), r.bound(r.observed)
	r.note("best", best, "local", result.Of("p", local, "z", significance(local), "asymptotic_p", asymptotic, "asymptotic_z", math.Sqrt(r.observed)),
		"global", result.Of("p", global, "z", significance(global)), "trials_factor", trials, "gross_vitells", bound, "curve", curve)
	r.row("largest q₀, at "+place, r.observed, "")
	r.row("local p", local, asymptotic)
	r.row("local Z", significance(local), math.Sqrt(r.observed))
	r.row("global p", global, bound)
	r.row("global Z", significance(global), significance(bound))
	r.row("trials factor", trials, quotient(bound, result.Estimate{Value: asymptotic}))
	r.answer = fmt.Sprintf("The largest excess, q₀ = %s at %s, has a one-sided significance of %s σ locally and %s σ globally (p = %s), from %s toys searched over %d points.",
		result.Number(r.observed), place, significance(local), significance(global), global, r.nuisances(), len(r.curve))
	if local.Value >= 1 {
		r.answer = fmt.Sprintf("The data show no excess at any of the %d points of the search, so p = 1.", len(r.curve))
	}
	r.trends = append(r.trends, trend{figure: "global", title: "The global p-value", y: result.Axis{Label: "p", Log: true}, series: "toys", value: global})
}

func (r *elsewhereStudy) drawFigures(d distribution) {
	s := r.search
	axis := func(k int) result.Axis { return result.Axis{Label: r.model.Parameters[s.settings[k]].Title()} }
	switch {
	case r.curve != nil && len(s.settings) == 1:
		line := result.Series{Style: result.Line, Colour: result.Black, X: s.grid.Axes[0]}
		for _, q := range r.curve {
			line.Y = append(line.Y, normalTail(math.Sqrt(q[0])))
		}
		r.figure(result.Figure{Name: "local-p", Title: "The observed local p-value", Caption: "From the asymptotic law of q₀ at each point.", X: axis(0),
			Panel: result.Panel{Y: result.Axis{Label: "Local p-value", Log: true}, Series: []result.Series{line}, Marks: sigmaMarks(slices.Min(line.Y))}})
	case r.curve != nil:
		r.figure(result.Figure{Name: "local-z", Title: "The observed local significance", X: axis(0),
			Panel: result.Panel{Y: axis(1), Map: gridMap("Local Z = √q₀", s.grid.Axes, func(k int) float64 { return math.Sqrt(r.curve[k][0]) })}})
	}
	drawn, line := result.Series{Label: "toys", Style: result.Points}, result.Series{Label: "Gross–Vitells", Style: result.Dashed, Colour: 1}
	for z := 1.0; z < max(math.Sqrt(cmp.Or(slices.Max(append([]float64{0}, d.Most...)), 1)), 5) && z < 9; z += 0.25 {
		line.X, line.Y = append(line.X, z), append(line.Y, significance(r.bound(z*z)).Value)
		if global := significance(d.tail(z * z)); global.Error < 0.2 && global.Value > -1 {
			drawn.X, drawn.Y = append(drawn.X, z), append(drawn.Y, global.Value)
			drawn.YLow, drawn.YHigh = append(drawn.YLow, global.Value-global.Error), append(drawn.YHigh, global.Value+global.Error)
		}
	}
	r.figure(result.Figure{Name: "global-z", Title: "Global against local significance", X: result.Axis{Label: "Local Z = √q₀"}, Panel: result.Panel{
		Y: result.Axis{Label: "Global Z"}, Series: []result.Series{line, drawn}, Marks: []result.Mark{{Label: "observed", At: math.Sqrt(r.observed), Vertical: true}}}})
	r.figure(comparison{name: "maximum", title: "The largest q₀ of the search, without a signal", x: "Largest q₀", labels: []string{"toys"}, distributions: []distribution{d}, observed: r.observed}.figure())
	for k, h := range r.positions {
		places, values := h.distribution(), s.grid.Axes[k]
		points := result.Series{Style: result.Points, X: values}
		for _, v := range values {
			p := places.within(v, math.Nextafter(v, inf))
			points.Y, points.YLow, points.YHigh = append(points.Y, p.Value), append(points.YLow, p.Value-p.Error), append(points.YHigh, p.Value+p.Error)
		}
		r.figure(result.Figure{Name: "position-" + s.grid.Names[k], Title: "Where the largest q₀ falls, without a signal", X: axis(k),
			Panel: result.Panel{Y: result.Axis{Label: "Probability"}, Series: []result.Series{points}}})
	}
}
