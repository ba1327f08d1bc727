package study

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

var inf = math.Inf(1)

// normalTail returns P(Z > z), as a tail.
func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// normalZ returns the z whose tail is p.
func normalZ(p float64) float64 {
	if !(0 <= p && p <= 1) {
		return math.NaN()
	}
	return -mathext.NormalQuantile(p)
}

func chiSquareTail(x float64, degrees int) float64 {
	switch {
	case degrees < 1 || math.IsNaN(x):
		return math.NaN()
	case x == inf:
		return 0
	}
	return mathext.GammaIncRegComp(float64(degrees)/2, max(x, 0)/2)
}

func chiSquareQuantile(level float64, degrees int) float64 {
	return distuv.ChiSquared{K: float64(degrees)}.Quantile(level)
}

// A tail is a share of an ensemble's toys that its plan counts.
type tail struct {
	*toys.Ensemble
	index int
}

// between asks for the share of toys with a value from low to high, under one of the source's hypotheses.
func between(e *toys.Ensemble, column, hypothesis int, low, high float64) tail {
	e.Plan.Shares = append(e.Plan.Shares, tally.ShareOf{Column: column, Weight: hypothesis, Low: low, High: high})
	return tail{e, len(e.Plan.Shares) - 1}
}

func (t tail) count() int64 { return t.Tally.Shares[t.index].Count }

func (t tail) share() result.Estimate {
	sum, squares := t.Tally.Shares[t.index].Totals()
	return share(t.Ensemble, t.Plan.Shares[t.index].Weight, sum, squares)
}

// share turns the Σw and Σw² of some toys into a probability. It is an
// average over all toys drawn, not over their weights, and so has no bias.
func share(e *toys.Ensemble, hypothesis int, sum, squares float64) result.Estimate {
	t := e.Tally
	kept, keptSquares := t.Kept[hypothesis].Totals()
	lost, _ := t.Lost[hypothesis].Totals()
	if t.Toys == t.Failed {
		return result.Undefined("there is no toy with a result")
	}
	n, out := float64(t.Toys), result.Estimate{}
	switch {
	case e.Source.Outcomes != nil:
		n, out.Value = kept+lost, sum/kept
	case !e.Source.Weighted():
		out.Value = sum / kept
		out.Error = math.Sqrt(out.Value * (1 - out.Value) / kept)
	default:
		part, partSquares := sum/n, squares
		if out.Value = part; sum > kept/2 { // the smaller side is the better known
			part, partSquares = (kept-sum)/n, keptSquares-squares
			out.Value = max(1-part, 0)
		}
		out.Error, out.EffectiveToys = math.Sqrt(max(partSquares/n-part*part, 0)/n), sum*sum/max(squares, 1e-300)
	}
	if out.Value = min(out.Value, 1); t.Failed > 0 {
		low := max(min(out.Value, sum/n), out.Value-lost/n)
		out.Range = []float64{low, min(low+lost/n, 1)}
	}
	return out
}

// trust notes a result that failed fits could move by more than its error.
func (p *point) trust(what string, e *toys.Ensemble, x result.Estimate) result.Estimate {
	least := 1 / float64(e.Tally.Toys)
	if e.Source.Weighted() {
		least = 1e-6 * x.Value
	}
	if x.Range != nil && x.Range[1]-x.Range[0] > max(x.Error, least)*(1+1e-9) || e.Tally.Failed > 0 && !x.Defined() {
		p.distrust("%d of %d toys of %q failed, and could move %s by more than its error", e.Tally.Failed, e.Tally.Toys, e.Name, what)
	}
	return x
}

func (p *point) warnOfThinTail(t tail) {
	if t.count() < 10 && p.Precision == 0 && !p.exact() {
		p.warn("Fewer than 10 toys reach the observed value, so its p-value is rough; `precision: 0.05` in place of `toys` samples the tail itself.")
	}
}

// leastSampled is the least probability that weighted toys give, about 25σ. Below it the squares of their weights underflow.
const leastSampled = 1e-140

// pValue returns a tail's probability. With no toy in it, that is an upper bound at 95% confidence.
func (p *point) pValue(what string, t tail) result.Estimate {
	x := p.trust(what, t.Ensemble, t.share())
	if x.Value < leastSampled && t.count() >= 20 && t.Source.Outcomes == nil {
		return result.Estimate{Value: leastSampled, UpperBound: true}
	}
	if x.Value == 0 {
		x.Value, x.UpperBound = 3/float64(t.Tally.Toys-t.Tally.Failed), true
		if source := t.Source; source.Outcomes != nil {
			x.Value = source.Outcomes.Omitted
		} else if source.Weighted() {
			x.Value = min(x.Value*source.LargestWeight(t.Plan.Shares[t.index].Weight), 1)
		}
	}
	return x
}

// significance returns the one-sided Gaussian significance of a p-value.
func significance(p result.Estimate) result.Estimate {
	z := result.Estimate{Value: normalZ(p.Value), LowerBound: p.UpperBound, Reason: p.Reason}
	if z.Error = p.Error / distuv.UnitNormal.Prob(z.Value); p.Value == 1 {
		return result.Undefined("every toy is in the tail, so p is 1")
	}
	return z
}

// quotient returns a/b for independent estimates.
func quotient(a, b result.Estimate) result.Estimate {
	if b.UpperBound {
		return result.Undefined("no toy fell in the tail of the denominator")
	}
	r := a.Value / b.Value
	return result.Estimate{Value: r, Error: math.Hypot(a.Error, r*b.Error) / b.Value, UpperBound: a.UpperBound, Reason: a.Reason}
}

// moments are the moments of a column that an ensemble's plan keeps.
type moments struct {
	*toys.Ensemble
	index int
}

func momentsOf(e *toys.Ensemble, column int, centre, scale float64) moments {
	e.Plan.Moments = append(e.Plan.Moments, tally.MomentsOf{Column: column, Centre: centre, Scale: scale})
	return moments{e, len(e.Plan.Moments) - 1}
}

// defined returns the number of toys for which the value is defined.
func (m moments) defined() int64 { return m.Tally.Moments[m.index].Count }

// summary returns the mean and the standard deviation. The error of the latter allows for the tails, through the fourth moment.
func (m moments) summary() (mean, spread result.Estimate) {
	of, t := m.Plan.Moments[m.index], m.Tally.Moments[m.index]
	sum, squares := t.Totals()
	if t.Count < 2 || !(sum > 0) {
		return result.Undefined("fewer than two toys define it"), result.Undefined("fewer than two toys define it")
	}
	var raw [4]float64
	for k := range raw {
		raw[k] = t.Powers[k].Value() / sum
	}
	mu, n := raw[0], sum*sum/squares
	variance := max(raw[1]-mu*mu, 0)
	fourth := raw[3] - 4*mu*raw[2] + 6*mu*mu*raw[1] - 3*mu*mu*mu*mu
	mean.Value, spread.Value = of.Centre+of.Scale*mu, of.Scale*math.Sqrt(variance)
	if m.Source.Outcomes == nil {
		spread.Value *= math.Sqrt(n / max(n-1, 1))
		mean.Error, spread.Error = spread.Value/math.Sqrt(n), of.Scale*math.Sqrt(max(fourth-variance*variance, 0)/(4*n*max(variance, 1e-300)))
		if m.Source.Weighted() {
			mean.EffectiveToys, spread.EffectiveToys = n, n
		}
	}
	return mean, spread
}

// trustMeans notes an ensemble in which over 1% of the fits behind a mean failed.
func (p *point) trustMeans(e *toys.Ensemble) {
	kept, _ := e.Tally.Kept[0].Totals()
	if lost, _ := e.Tally.Lost[0].Totals(); lost > 0.01*(kept+lost) {
		p.distrust("%d of %d toys of %q failed, which is too many for a mean", e.Tally.Failed, e.Tally.Toys, e.Name)
	}
}

// A histogram is a column's distribution that an ensemble's plan keeps.
type histogram struct {
	*toys.Ensemble
	index int
}

// The resolutions of histograms.
const (
	forPlots     = 4
	forQuantiles = 9
	everyValue   = 32
)

func histogramOf(e *toys.Ensemble, of tally.HistogramOf) histogram {
	if e.Source.Outcomes != nil {
		of.Bits = everyValue
	}
	e.Plan.Histograms = append(e.Plan.Histograms, of)
	return histogram{e, len(e.Plan.Histograms) - 1}
}

func (h histogram) distribution() distribution {
	return distribution{h.Tally.Histograms[h.index].Distribution(), h.Ensemble, h.Plan.Histograms[h.index].Weight}
}

type distribution struct {
	*tally.Distribution
	ensemble   *toys.Ensemble
	hypothesis int
}

// tail returns the probability of x or more.
func (d distribution) tail(x float64) result.Estimate {
	sum, squares := d.AtLeast(x)
	return share(d.ensemble, d.hypothesis, sum, squares)
}

// quantile returns a quantile. Its error is half the distance between those a standard error of the probability away.
func (d distribution) quantile(p float64) result.Estimate {
	x := d.Quantile(p)
	if math.IsNaN(x) {
		return result.Undefined("there is no toy with a result")
	}
	spread := d.tail(x).Error
	if !d.ensemble.Source.Weighted() {
		spread = math.Sqrt(p * (1 - p) / d.Total())
	}
	return result.Estimate{Value: x, Error: (d.Quantile(min(p+spread, 1)) - d.Quantile(max(p-spread, 0))) / 2}
}

// within returns the probability of values from one up to, but without, another.
func (d distribution) within(from, to float64) result.Estimate {
	sum, squares := d.AtLeast(from)
	beyond, beyondSquares := d.AtLeast(to)
	return share(d.ensemble, d.hypothesis, max(sum-beyond, 0), max(squares-beyondSquares, 0))
}
