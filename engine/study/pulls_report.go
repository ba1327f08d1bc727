package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
)

// A pullSummary is what the toys say of one quantity.
type pullSummary struct {
	*quantity
	bias, spread, meanError, mean, width result.Estimate
	verdict                              string
}

// summary judges a quantity. A flaw must be significant among so many checks, and at least 2% of an error.
func (q *quantity) summary(checks int) pullSummary {
	s := pullSummary{quantity: q}
	s.bias, s.spread = q.residual.summary()
	s.meanError, _ = q.error.summary()
	s.mean, s.width = q.pull.summary()
	z := normalZ(0.00135 / float64(checks))
	var flaws []string
	if size := s.bias.Value / s.spread.Value; math.Abs(s.bias.Value) > z*s.bias.Error && math.Abs(size) > 0.02 {
		flaws = append(flaws, fmt.Sprintf("biased by %+.2f of its spread", size))
	} else if math.Abs(s.mean.Value) > max(z*s.mean.Error, 0.1) {
		flaws = append(flaws, "unbiased, but its error varies with its value")
	}
	if off := s.width.Value - 1; math.Abs(off) > max(z*s.width.Error, 0.02) {
		flaws = append(flaws, fmt.Sprintf("errors %.0f%% too %s", 100*math.Abs(1/s.width.Value-1), map[bool]string{true: "small", false: "large"}[off > 0]))
	}
	if share := q.onBound.share().Value; share > 0.01 {
		flaws = append(flaws, fmt.Sprintf("%.0f%% on a bound", 100*share))
	}
	if t := q.error.Tally; float64(q.error.defined()) < 0.95*float64(t.Toys-t.Failed) && !q.error.Source.Weighted() {
		flaws = append(flaws, fmt.Sprintf("%.0f%% without an error", 100-100*float64(q.error.defined())/float64(t.Toys-t.Failed)))
	}
	if s.verdict = strings.Join(flaws, "; "); !s.width.Defined() {
		s.verdict = "no pulls: its error is undefined"
	} else if s.verdict == "" {
		s.verdict = "fine"
	}
	return s
}

func (s pullSummary) fields() result.Object {
	e := s.error.Ensemble
	kept, keptSquares := e.Tally.Kept[0].Totals()
	sum, squares := e.Tally.Moments[s.error.index].Totals()
	return result.Of("truth", s.truth, "bias", s.bias, "spread", s.spread, "mean_error", s.meanError, "pull_mean", s.mean, "pull_width", s.width,
		"minimum_spread", s.bound, "on_bound", s.onBound.share(), "undefined_error", share(e, 0, max(kept-sum, 0), max(keptSquares-squares, 0)), "verdict", s.verdict)
}

func (p *point) reportPulls(e *toys.Ensemble, estimators []*estimator) {
	p.trustMeans(e)
	header := []string{"parameter", "truth", "bias", "spread", "least spread", "mean error", "pull mean", "pull width", "verdict"}
	p.table("pulls", "Fits to the toys", "pull = (fit − truth)/error. The least spread is the minimum variance bound.", header...)
	byEstimator := result.Object{}
	for k, s := range estimators {
		parameters := result.Object{}
		var summaries []pullSummary
		for _, q := range s.quantities {
			r, name := q.summary(2*len(s.quantities)*len(p.points)), q.name
			if parameters, summaries = parameters.With(name, r.fields()), append(summaries, r); len(estimators) > 1 {
				name += " by " + s.name
			}
			p.row(name, q.truth, r.bias, r.spread, result.Within(q.bound, 10*q.bound), r.meanError, r.mean, r.width, r.verdict)
		}
		if byEstimator = byEstimator.With(s.name, result.Of("parameters", parameters)); k == 0 {
			p.note("parameters", parameters)
			p.pulls = summaries
		}
	}
	if len(estimators) > 1 {
		p.note("estimators", byEstimator)
	}
	p.answer = pullsAnswer(p.pulls)
	if p.drawn() {
		p.drawPulls()
	}
}

func pullsAnswer(summaries []pullSummary) string {
	var flawed []string
	for _, s := range summaries {
		if s.verdict != "fine" {
			flawed = append(flawed, s.name+" ("+s.verdict+")")
		}
	}
	if n := len(flawed); n == 0 {
		return "The fit passes: within the precision of these toys, every estimate is unbiased and its pull has unit width."
	} else if n > 4 {
		flawed = append(flawed[:4], fmt.Sprintf("and %d more", n-4))
	}
	return "Over these toys, the fit is not ideal for " + strings.Join(flawed, ", ") + "."
}

func (p *point) reportChoices(winners []histogram) {
	if len(winners) == 0 {
		return
	}
	p.table("shapes", "How often each alternative shape fits best", "", "choice", "shape", "share of toys")
	choices := result.Object{}
	for k, c := range p.model.Choices {
		d, shares, name := winners[k].distribution(), result.Object{}, p.model.Parameters[c.Parameter].Name
		for i, shape := range c.Shapes {
			x := d.within(float64(i), float64(i+1))
			shares = shares.With(shape, x)
			p.row(name, shape, x)
		}
		choices = choices.With(name, shares)
	}
	p.note("shapes", choices)
}

func (p *point) drawPulls() {
	const mostNames = 40
	for chunk := range slices.Chunk(p.pulls, mostNames) {
		f := result.Figure{Name: "pulls", Title: "The mean and the width of each pull", Caption: "A point is the mean, and its bar the width. An ideal one reaches from −1 to 1.",
			X: result.Axis{Label: "(fit − truth) / error"}, Panel: result.Panel{Marks: []result.Mark{{At: -1, Vertical: true}, {Vertical: true}, {At: 1, Vertical: true}}}}
		points := result.Series{Style: result.Points}
		for i, s := range chunk {
			f.Y.Names, points.X, points.Y = append(f.Y.Names, s.name), append(points.X, s.mean.Value), append(points.Y, float64(i))
			points.XLow, points.XHigh = append(points.XLow, s.mean.Value-s.width.Value), append(points.XHigh, s.mean.Value+s.width.Value)
		}
		f.Series = []result.Series{points}
		p.figure(f)
	}
	for _, s := range p.pulls {
		for k, h := range s.histograms {
			if d := h.distribution(); len(d.Most) > 0 {
				p.figure(s.figure(k, d))
			}
		}
	}
}

// figure draws the values (0), the errors (1) or the pulls (2).
func (s pullSummary) figure(k int, d distribution) result.Figure {
	low, high := d.Quantile(0.001), d.Quantile(0.999)
	if k == 2 {
		low, high = -5, 5
	} else if margin := (high - low) / 20; margin > 1e-9*math.Abs(high) {
		low, high = low-margin, high+margin
	} else {
		low, high = low-s.bound/20-1e-300, high+s.bound/20+1e-300
	}
	edges, unit := models.EqualEdges(low, high, 40), " "+s.unit
	if !(high-low < inf) {
		edges = models.EqualEdges(-1, 1, 40)
	}
	if k == 2 {
		unit = ""
	}
	f := result.Figure{Name: s.name + "-" + []string{"value", "error", "pull"}[k], Title: []string{"The estimates of ", "The errors of ", "The pulls of "}[k] + s.name,
		X: result.Axis{Label: []string{"Fitted ", "Error on ", "Pull of "}[k] + []string{s.title, s.title, s.name}[k]}}
	f.Y.Label = strings.TrimSpace(fmt.Sprintf("Share of toys / %.2g%s", edges[1]-edges[0], unit))
	f.Series = []result.Series{bars("toys", result.Filled, 0, edges, d.above)}
	switch k {
	case 0:
		f.Marks = []result.Mark{{Label: "truth", At: s.truth, Vertical: true}}
	case 1:
		f.Marks = []result.Mark{{Label: "spread of the estimates", At: s.spread.Value, Vertical: true}}
	case 2:
		ideal := bars("unit Gaussian", result.Dashed, result.Black, edges, normalTail)
		ideal.X = centres(edges)
		f.Series, f.Caption = append(f.Series, ideal), fmt.Sprintf("Mean %s, width %s.", s.mean, s.width)
	}
	return f
}

// finishPulls fits a line to the mean estimate of each scanned parameter against its truth.
func finishPulls(s *study) {
	linearity := result.Object{}
	table := result.Table{Name: "linearity", Title: "Mean estimate = offset + slope × truth", Header: []string{"parameter", "slope", "offset"}}
	for k, first := range s.points[0].pulls {
		axis := slices.Index(s.grid.Names, first.name)
		if axis < 0 || len(s.grid.Axes[axis]) < 2 {
			continue
		}
		var x, y, weights []float64
		var biases []result.Estimate
		total := 0.0
		for _, p := range s.points {
			r := p.pulls[k]
			x, y, biases = append(x, r.truth), append(y, r.bias.Value), append(biases, r.bias)
			if weights = append(weights, 1); r.bias.Error > 0 {
				weights[len(weights)-1] = 1 / (r.bias.Error * r.bias.Error)
			}
			total += weights[len(weights)-1]
		}
		a, b := stat.LinearRegression(x, y, weights, false)
		centre, variance := stat.PopMeanVariance(x, weights)
		slope, offset := result.Estimate{Value: 1 + b}, result.Estimate{Value: a}
		if !s.exact() {
			slope.Error, offset.Error = 1/math.Sqrt(total*variance), math.Sqrt((1+centre*centre/variance)/total)
		}
		linearity, table.Rows = linearity.With(first.name, result.Of("slope", slope, "offset", offset)), append(table.Rows, []string{first.name, slope.String(), offset.String()})
		s.Page.Answer = fmt.Sprintf("Over %d true values, the mean estimate of %s follows the truth with the slope %s and the offset %s.", len(x), first.name, slope, offset)
		ends := []float64{slices.Min(x), slices.Max(x)}
		points := curve("", 0, x, biases)
		s.Page.Figures = append(s.Page.Figures, result.Figure{Name: "linearity-" + first.name, Title: "The linearity of " + first.name, X: result.Axis{Label: "True " + first.title},
			Panel: result.Panel{Y: result.Axis{Label: "Mean fit − truth"}, Marks: []result.Mark{{}}, Series: append(slices.DeleteFunc(points, func(s result.Series) bool { return s.Style == result.Line }),
				result.Series{Label: "straight-line fit", Style: result.Dashed, Colour: 1, X: ends, Y: []float64{a + b*ends[0], a + b*ends[1]}})}})
	}
	if len(linearity) > 0 {
		s.extra, s.Page.Tables = s.extra.With("linearity", linearity), append(s.Page.Tables, table)
	}
}
