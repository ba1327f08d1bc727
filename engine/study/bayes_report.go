package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
)

func (c *construction) observedPosterior(y *bayesian) (*posterior, error) {
	if y.observed != nil {
		return y.observed, nil
	}
	if best := &y.fit(c.batch(c.careful, c.seen()), hypothesis{}, withErrors)[0]; best.Status == fit.Converged {
		if peaks, _ := c.islands(y.fitting, best, y.parameter, posteriorReach); len(peaks) > 2 && peaks.length() < inf {
			gaps := (peaks[len(peaks)-1] - peaks[0]) / peaks.length()
			y.span, y.nodes, y.cells = peaks, int(min(float64(72*len(peaks))*gaps, 8192)), 1<<15
		}
	}
	var err error
	y.observed, err = c.checkedPosterior(y, c.careful, c.seen())
	return y.observed, err
}

// checkedPosterior returns the posterior of one data set. If few of the points count, the
// nuisance parameters are far from Gaussian, and from then on they get points with long tails.
func (c *construction) checkedPosterior(y *bayesian, w *toys.Worker, data *models.Data) (*posterior, error) {
	const fewest, mostDimensions, leastPoints = 100, 5, 256 * replicas
	b, dimensions := c.batch(w, data), y.model.Free-1
	all, err := y.posteriors(b)
	if err == nil && b.Status[0] == fit.Converged && all[0].effective < float64(len(y.units))/8 && dimensions <= mostDimensions {
		y.spread(dimensions, max(len(y.units), leastPoints), uint64(c.Seed), 3/float64(dimensions))
		all, err = y.posteriors(b)
	}
	if err != nil {
		return nil, err
	}
	if b.Status[0] == fit.Converged && all[0].effective < min(fewest, float64(len(y.units))/10) {
		c.distrust("the posterior is too far from Gaussian in its nuisance parameters: only %.0f effective points integrate them, so its errors may be too small", all[0].effective)
	}
	return &all[0], y.explain(fit.Job{Data: data, X: y.ref.Start, Status: b.Status[0]})
}

// credible returns the ends of a method's interval, with their scatter among the replicas.
func (c *construction) credible(p *posterior, m method) (ends []result.Estimate) {
	low, high := c.bounds()
	const interpolation = 1e-4 // of the posterior's width: the accuracy of its nodes against closed forms
	found := p.limits(m, low, high)
	for k, x := range found {
		var others []float64
		for _, replica := range p.replicas {
			if l := replica.limits(m, low, high); len(l) == len(found) && !math.IsInf(x, 0) {
				others = append(others, l[k])
			}
		}
		if ends = append(ends, result.Estimate{Value: x}); low < x && x < high {
			level := p.cumulative(x)
			ends[k].Error = math.Hypot(interpolation*(p.quantile(0.84)-p.quantile(0.16)), (p.quantile(min(level+p.missed, 1))-p.quantile(max(level-p.missed, 0)))/2)
		}
		if len(others) > 1 {
			ends[k].Error = math.Hypot(ends[k].Error, stat.StdDev(others, nil)/math.Sqrt(float64(len(others))))
		}
	}
	return ends
}

func (c *construction) bayesAnswer(a *answer) error {
	p, err := c.observedPosterior(c.bayes)
	if err != nil {
		return err
	}
	low, high := c.bounds()
	cut := func(edge int, bound float64) bool {
		return math.Abs(p.edges[edge]-bound) < 1e-9*(p.edges[len(p.mass)]-p.edges[0]) && p.density(min(edge, len(p.mass)-1)) > 1e-3*p.peak()
	}
	a.ends, a.extra = c.credible(p, a.method), result.Of("prior", c.bayes.text, "posterior_cut_off", cut(0, low) || cut(len(p.mass), high))
	if x := c.model.Parameters[c.interest[0]]; cut(len(p.mass), high) || cut(0, low) && low != noSignal {
		c.warn("The range [%g, %g] of %s cuts its posterior off, so the Bayesian intervals depend on it; widen it unless it is physical.", low, high, x.Name)
	}
	if low <= noSignal && noSignal <= high {
		a.extra = a.extra.With("zero_leaves_shortest_interval_at", p.credibilityOf(noSignal))
	}
	return nil
}

// comparePriors repeats the Bayesian methods with each of the other priors, and draws the posteriors.
func (c *construction) comparePriors() error {
	x := c.model.Parameters[c.interest[0]]
	f := result.Figure{Name: "posterior", Title: "The posterior of " + x.Name, X: result.Axis{Label: x.Title()}, Panel: result.Panel{Y: result.Axis{Label: "Probability density"}}}
	all := []*bayesian{c.bayes}
	for _, prior := range c.Priors {
		y, err := c.newBayesian(c.fitting.ref.Start, prior)
		if err != nil {
			return err
		}
		all = append(all, y)
	}
	if len(all) > 1 {
		c.table("priors", "How much the prior matters", "", "prior", "method", "lower", "upper")
	}
	var compared []result.Object
	height := 0.0
	for k, y := range all {
		p, err := c.observedPosterior(y)
		if err != nil {
			return err
		}
		height = max(height, min(p.peak(), 0.04/(p.quantile(0.52)-p.quantile(0.48))*3)) // a posterior may have a pole
		methods := result.Object{}
		for _, m := range slices.DeleteFunc(slices.Clone(c.methods), func(m method) bool { return !isBayesian(m) || len(all) == 1 }) {
			ends := c.credible(p, m)
			methods = methods.With(m.name, result.Of("lower", ends[0], "upper", ends[len(ends)-1]))
			c.row(y.text, m.name, ends[0], ends[len(ends)-1])
		}
		compared, f.Series = append(compared, result.Of("prior", y.text, "methods", methods)), append(f.Series, y.series(p, result.Colour(k))...)
	}
	f.Y.Max = 1.1 * height
	if c.figure(f); len(all) > 1 {
		c.note("priors", compared)
	}
	return nil
}

// series returns the posterior and its prior, which is scaled to half of its height.
func (y *bayesian) series(p *posterior, colour result.Colour) []result.Series {
	_, _, law := y.model.PriorDensity(y.parameter)
	curve := result.Series{Label: "posterior, prior " + y.text, Style: result.Line, Colour: colour}
	prior := result.Series{Label: "prior " + y.text + " (scaled)", Style: result.Dashed, Colour: colour}
	from, to := p.quantile(1e-4), p.quantile(1-1e-4)
	for i, x := range centres(p.edges) {
		if i%16 != 8 || x < from-(to-from)/100 || x > to || len(curve.X) > 0 && x-curve.X[len(curve.X)-1] < (to-from)/400 {
			continue
		}
		height := 1.0
		if p.prior != nil {
			height = p.prior[i]
		} else if law != nil {
			height = law(x)
		}
		curve.X, curve.Y, prior.Y = append(curve.X, x), append(curve.Y, p.density(i)), append(prior.Y, height)
	}
	if prior.X = curve.X; len(curve.X) > 0 {
		scale := slices.Max(curve.Y) / 2 / slices.Max(prior.Y[len(prior.Y)/20:])
		for i := range prior.Y {
			prior.Y[i] = min(prior.Y[i]*scale, slices.Max(curve.Y))
		}
	}
	return []result.Series{curve, prior}
}
