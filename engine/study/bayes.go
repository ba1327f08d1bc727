package study

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/internal/program"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
)

func isBayesian(m method) bool { return strings.HasPrefix(m.name, "bayes") }

// A bayesian computes posteriors of one parameter.
//
// The marginal likelihood is found at a few dozen nodes, and at more where they do not interpolate well. At each
// node the nuisance parameters are integrated by importance sampling about their
// conditional fit, with the same points at every node, so that the errors largely cancel.
type bayesian struct {
	fitting
	parameter    int
	prior        *program.Function // if it is a formula; a law is part of the model, so that fits see it
	text         string
	units        [][]float64 // the points, in standard coordinates
	logUnit      []float64   // the logarithm of their density
	nodes, cells int
	tolerance    float64 // on the share of the posterior in one step or cell
	span         limits  // if the observed posterior has several peaks: all of them, to be covered evenly
	observed     *posterior
}

const (
	replicas       = 8
	posteriorReach = 50 // in -2 ln L
)

func (c *construction) declaredPrior() spec.Formula {
	declared, _ := c.source.Parameters.Get(c.model.Parameters[c.interest[0]].Name)
	return declared.Prior
}

func (c *construction) newBayesian(theta []float64, prior spec.Formula) (*bayesian, error) {
	name, inModel := c.model.Parameters[c.interest[0]].Name, spec.Formula{}
	if models.IsLaw(prior) {
		inModel = prior
	}
	x, err := c.variant("bayesian "+inModel.Text, models.Options{Bayesian: true, Priors: map[string]spec.Formula{name: inModel}})
	if err != nil {
		return nil, err
	}
	mapped := x.model.Values()
	for i, p := range x.model.Parameters {
		if k := c.model.Index(p.Name); k >= 0 {
			mapped[i] = min(max(theta[k], p.Low), p.High)
		}
	}
	y := &bayesian{parameter: x.model.Index(name), text: "flat", nodes: 96, cells: 4096, tolerance: 3e-7}
	if y.fitting, err = c.fittingOf(x, mapped); err != nil {
		return nil, err
	}
	if prior.Given() {
		if y.text = prior.Text; !models.IsLaw(prior) {
			y.prior, err = x.model.PriorFunction(name, prior)
		}
	}
	points := int(min(max(1.4e10/float64(y.nodes)/c.fitCost(), 1024), 16384)) / (2 * replicas) * (2 * replicas)
	if c.Kind == "coverage" && !c.exact() {
		points, y.nodes, y.cells, y.tolerance = 16*replicas, 40, 256, 5e-5
	} else if c.Kind == "coverage" {
		points = 64 * replicas
	}
	y.spread(x.model.Free-1, points, uint64(c.Seed), 0)
	if data, failure := y.asimov(c.quick, mapped); c.Kind == "coverage" && y.units != nil && err == nil && failure == nil {
		_, err = c.checkedPosterior(y, c.quick, data)
	}
	return y, err
}

// spread makes the points: for each replica a Latin hypercube and its mirror image. Few dimensions get
// the logistic distribution, whose tails are wide enough for a Poisson constraint; many a slightly widened Gaussian.
// With a reach above 0 they get sinh(reach·z) of a logistic z, which spans decades.
func (y *bayesian) spread(dimensions, points int, seed uint64, reach float64) {
	if dimensions == 0 {
		return
	}
	stream, half := sampler.NewStream(), points/replicas/2
	stream.Start(sampler.NewKey(seed, "marginal likelihood"), 0)
	y.units, y.logUnit = make([][]float64, points), make([]float64, points)
	for first := 0; first < points; first += 2 * half {
		for range dimensions {
			for i, stratum := range stream.Perm(half) {
				u := (float64(stratum) + stream.Uniform()) / float64(half)
				x, logDensity := 0.7*math.Log(u/(1-u)), math.Log(u*(1-u))
				if z := normalZ(u); reach > 0 {
					x, logDensity = math.Sinh(reach*x/0.7), logDensity-math.Log(math.Cosh(reach*x/0.7))
				} else if dimensions > 8 {
					x, logDensity = z*(1+1/float64(dimensions)), -z*z/2
				}
				for side, k := range []int{first + i, first + half + i} {
					y.units[k], y.logUnit[k] = append(y.units[k], x*float64(1-2*side)), y.logUnit[k]+logDensity
				}
			}
		}
	}
}

// posteriors returns one for each toy; without mass where there is none.
func (y *bayesian) posteriors(b *toys.Batch) ([]posterior, error) {
	free, x := y.fit(b, hypothesis{}, 0), y.model.Parameters[y.parameter]
	judge(b, free)
	near, far := y.edges(b, free, []int{y.parameter}, 1), y.edges(b, free, []int{y.parameter}, posteriorReach)
	out := make([]posterior, len(free))
	improper := func() error {
		return x.Pos.Errorf("the posterior of %s has no finite integral, as the likelihood does not fall fast enough on one side; give it a finite `range`", x.Name)
	}
	for i := range free {
		if b.Status[i] != fit.Converged {
			continue
		}
		low, high, mode := far[2*i].Value, far[2*i+1].Value, free[i].X[y.parameter]
		width := high - low
		for _, e := range near[2*i:][:2] {
			if !e.Cut && e.Value != mode {
				width = min(width, math.Abs(e.Value-mode))
			}
		}
		if y.span != nil {
			low, high, width = y.span[0], y.span[len(y.span)-1], 10*(y.span[len(y.span)-1]-y.span[0])
		}
		if math.IsInf(high-low, 0) {
			return nil, improper()
		}
		curves, effective, status := y.marginal(b, &free[i], newStretch(low, high, mode, width))
		if b.Fail(i, status); status != fit.Converged {
			continue
		}
		p := y.weigh(b, curves[0])
		if p.mass == nil {
			return nil, x.Pos.Errorf("the prior %s of %s is negative, undefined or zero where the data put it, or has no finite integral there; change it or the range", y.text, x.Name)
		}
		// What lies beyond an end is about its density times its distance.
		if beyond := max(p.density(0)*min(mode-low, low-x.Low), p.density(len(p.mass)-1)*min(high-mode, x.High-high)); beyond > 2e-3 {
			return nil, improper()
		}
		for _, replica := range curves[1:] {
			p.replicas = append(p.replicas, y.weigh(b, replica))
		}
		_, p.missed = curves[0].gaps(1)
		out[i], out[i].effective = p, effective
	}
	return out, nil
}

// A marginalNode holds the logarithm of the marginal likelihood, then that of each replica.
type marginalNode struct {
	t, effective float64
	logs         []float64
}

// marginal returns the marginal likelihood, then that of each replica if the data are the observed ones.
func (y *bayesian) marginal(b *toys.Batch, best *fit.Job, s stretch) (curves []marginalCurve, effective float64, status fit.Status) {
	if curves = make([]marginalCurve, 1); b.Tight && y.units != nil {
		curves = make([]marginalCurve, 1+replicas)
	}
	var nodes []marginalNode
	highest := -inf
	for wanted := equalSteps(0, 1, y.nodes); len(wanted) > 0 && len(nodes) < 2*y.nodes; wanted, _ = curves[0].gaps(y.tolerance) {
		more, status := y.nodesAt(b, best, s, wanted)
		if status != fit.Converged {
			return nil, 0, status
		}
		nodes = append(nodes, more...)
		slices.SortFunc(nodes, func(a, b marginalNode) int { return cmp.Compare(a.t, b.t) })
		for _, n := range more {
			highest = max(highest, n.logs[0])
		}
		for k := range curves {
			curves[k] = marginalCurve{stretch: s}
			for _, n := range nodes {
				curves[k].t, curves[k].values = append(curves[k].t, n.t), append(curves[k].values, math.Exp(n.logs[k]-highest))
			}
		}
	}
	effective = inf
	for _, n := range nodes {
		if n.logs[0] > highest-4 {
			effective = min(effective, n.effective)
		}
	}
	return curves, effective, fit.Converged
}

func (y *bayesian) nodesAt(b *toys.Batch, best *fit.Job, s stretch, places []float64) (nodes []marginalNode, _ fit.Status) {
	fitter := thrifty(b.Fitter(y.problem))
	arena := toys.Own(b.Worker, "marginal", func() *fit.Arena { return &fit.Arena{} })
	jobs, held := make([]fit.Job, len(places)), []int{y.parameter}
	for j, t := range places {
		jobs[j] = fit.Job{Data: best.Data, X: slices.Clone(best.X), Held: held}
		jobs[j].X[y.parameter] = s.at(t)
	}
	fitter.Fit(y.ref, jobs)
	for j, t := range places {
		if jobs[j].Status > fit.Impossible {
			return nil, jobs[j].Status
		}
		n := marginalNode{t, inf, slices.Repeat([]float64{-jobs[j].NLL}, 1+replicas)}
		if y.units != nil && jobs[j].Status == fit.Converged {
			n.effective = y.integrate(fitter, arena, &jobs[j], n.logs)
		}
		nodes = append(nodes, n)
	}
	return nodes, fit.Converged
}

// integrate adds to logs the logarithm of the volume about a conditional fit: from all points, then from each replica. It returns their effective number.
func (y *bayesian) integrate(fitter *fit.Fitter, arena *fit.Arena, node *fit.Job, logs []float64) float64 {
	gaussian, shift := fitter.Gaussian(y.ref, node), make([]float64, y.model.Free)
	var total, squares float64
	for k, each := 0, len(y.units)/replicas; k < replicas; k++ {
		arena.Reset()
		jobs, logUnit := arena.Jobs(each), arena.Numbers(each)[:0]
		for n, unit := range y.units[k*each:][:each] {
			gaussian.Shift(unit, shift)
			x, inside := arena.Copy(node.X), true
			for i, d := range shift {
				x[i] += d
				inside = inside && y.model.Parameters[i].Low <= x[i] && x[i] <= y.model.Parameters[i].High
			}
			if inside {
				jobs, logUnit = append(jobs, fit.Job{Data: node.Data, X: x}), append(logUnit, y.logUnit[k*each+n])
			}
		}
		fitter.Evaluate(jobs)
		sum := 0.0
		for n := range jobs {
			w := math.Exp(node.NLL - jobs[n].NLL - logUnit[n])
			sum, squares = sum+w, squares+w*w
		}
		total, logs[1+k] = total+sum, logs[1+k]+gaussian.LogWidth+math.Log(sum*replicas)
	}
	logs[0] += gaussian.LogWidth + math.Log(total)
	return nanAs(total*total/squares, 0)
}

// weigh multiplies the marginal likelihood by the prior, and normalises it.
func (y *bayesian) weigh(b *toys.Batch, curve marginalCurve) posterior {
	p := curve.cells(y.cells)
	if y.prior != nil {
		p = p.times(toys.Own(b.Worker, y.prior, y.prior.NewEvaluator).At(y.ref.Start), y.tolerance)
	}
	total := floats.Sum(p.mass)
	if !(total > 0 && total < inf) {
		return posterior{}
	}
	floats.Scale(1/total, p.mass)
	return p
}

func bayesLimits(c *construction, m method, b *toys.Batch, _ []fit.Job) (out []limits, err error) {
	posteriors, known := b.Shared.([]posterior) // all Bayesian methods read the same ones
	if !known {
		if posteriors, err = c.bayes.posteriors(b); err != nil {
			return nil, err
		}
		b.Shared = posteriors
	}
	low, high := c.bounds()
	for _, p := range posteriors {
		out = append(out, p.limits(m, low, high))
	}
	return out, nil
}
