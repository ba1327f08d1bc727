package study

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
)

// drawCurves draws the p-value of each calibrated method against the parameter, from all the toys that found its limits.
func (v *inversion) drawCurves() {
	for k, m := range v.methods {
		var x, observed []float64
		var bands [][]float64
		for _, t := range v.traces {
			if t.method != k {
				continue
			}
			if x == nil {
				x = equalSteps(t.margins[0].x, t.margins[len(t.margins)-1].x, 200)
			}
			for i, at := range x {
				if p := (1 - m.level) * math.Exp(t.at(at)); t.band < 0 {
					observed = append(observed, p)
				} else if t.band == 0 {
					bands = append(bands, []float64{p})
				} else {
					bands[i] = append(bands[i], p)
				}
			}
		}
		if x != nil {
			v.figure(v.curveFigure(m, x, observed, bands))
		}
	}
}

func (t trace) at(x float64) float64 {
	i := min(max(slices.IndexFunc(t.margins, func(m margin) bool { return m.x >= x }), 1), len(t.margins)-1)
	if x >= t.margins[len(t.margins)-1].x {
		return t.margins[len(t.margins)-1].value
	}
	a, b := t.margins[i-1], t.margins[i]
	return a.value + (b.value-a.value)*(x-a.x)/(b.x-a.x)
}

func (c *construction) curveFigure(m method, x, observed []float64, bands [][]float64) result.Figure {
	f := result.Figure{Name: "curve-" + m.name, Title: "The test of each value by " + m.name, Caption: "Values above the line are in the interval.",
		X:     result.Axis{Label: c.model.Parameters[c.interest[0]].Title()},
		Panel: result.Panel{Y: result.Axis{Label: "1 − CL", Max: 1.05}, Marks: []result.Mark{{Label: result.Percent(m.level) + " CL", At: 1 - m.level}}}}
	if bands != nil {
		f.Y.Label, f.Series = "CLₛ", expectedBands(x, bands)
	}
	if observed != nil {
		f.Series = append(f.Series, result.Series{Label: "observed", Style: result.Line, Colour: result.Black, X: x, Y: observed})
	}
	return f
}

// drawAsymptotic draws the curves of the direct methods.
func (c *construction) drawAsymptotic(answers []answer, best *fit.Job) {
	for _, a := range answers {
		switch {
		case a.name == "likelihood" && c.seen() != nil && c.fitCost() < 2e7:
			x := fitted{fitting: c.fitting, Job: best}.around(c.interest[0], 3.5, 41)
			c.figure(profileFigure(c.model.Parameters[c.interest[0]], x, c.profile(c.fitting, best, product(c.interest, [][]float64{x}))))
		case a.name == "cls-asymptotic" && a.expected[4].Defined() && c.fitCost() < 2e7:
			_, high := c.bounds()
			c.searchPoints = 1e6 // a picture needs no search for other minima
			typical, _ := c.expectedBackground()
			b, x := c.batch(c.careful, best.Data), equalSteps(noSignal, min(1.15*slices.Max(values(slices.Concat(a.expected, a.ends))), high), 30)
			var observed []float64
			var bands [][]float64
			for _, value := range x {
				asimov := c.qTilde(typical.Batch, typical.free, 0, value)
				if bands = append(bands, values(asymptoticBand(asimov))); c.seen() != nil {
					observed = append(observed, math.Exp(logCLs(c.deficitOf(c.qTilde(b, []fit.Job{*best}, 0, value), asimov, value), asimov)))
				}
			}
			c.figure(c.curveFigure(a.method, x, observed, bands))
		}
	}
}

func asymptoticBand(asimov float64) (band []result.Estimate) {
	for _, sigmas := range bandSigmas {
		band = append(band, result.Estimate{Value: math.Exp(logCLs(sigmas, asimov))})
	}
	return band
}
