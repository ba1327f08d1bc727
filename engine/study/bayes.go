package study

import (
	"math"
	"slices"
	"strings"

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
// The marginal likelihood is found at a few dozen nodes and interpolated. At each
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
	span         limits // if the observed posterior has several peaks: all of them, to be covered evenly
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
	y := &bayesian{parameter: x.model.Index(name), text: "flat", nodes: 144, cells: 4096}
	if y.fitting, err = c.fittingOf(x, mapped); err != nil {
		return nil, err
	}
	if prior.Given() {
		if y.text = prior.Text; !models.IsLaw(prior) {
			y.prior, err = x.model.PriorFunction(name, prior)
		}
	}
	points := int(min(max(2e10/float64(y.nodes)/c.fitCost(), 1024), 16384)) / (2 * replicas) * (2 * replicas)
	if c.Kind == "coverage" && !c.exact() {
		points, y.nodes, y.cells = 16*replicas, 48, 256
	} else if c.Kind == "coverage" {
		points = 64 * replicas
	}
	y.spread(x.model.Free-1, points, uint64(c.Seed))
	return y, err
}

// spread makes the points: for each replica a Latin hypercube and its mirror image. Few dimensions get
// the logistic distribution, whose tails are wide enough for a Poisson constraint; many a slightly widened Gaussian.
func (y *bayesian) spread(dimensions, points int, seed uint64) {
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
				if z := normalZ(u); dimensions > 8 {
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
	free := y.fit(b, hypothesis{}, 0)
	judge(b, free)
	edges := y.edges(b, free, []int{y.parameter}, posteriorReach)
	out := make([]posterior, len(free))
	for i := range free {
		if b.Status[i] != fit.Converged {
			continue
		}
		low, high, mode := edges[2*i].Value, edges[2*i+1].Value, free[i].X[y.parameter]
		width := max(high-mode, mode-low) / 8
		if y.span != nil {
			low, high, width = y.span[0], y.span[len(y.span)-1], 10*(y.span[len(y.span)-1]-y.span[0])
		}
		if x := y.model.Parameters[y.parameter]; math.IsInf(high-low, 0) {
			return nil, x.Pos.Errorf("the posterior of %s has no finite integral, as the likelihood does not fall on one side; give it a finite `range`", x.Name)
		}
		// Nodes are equally spaced in u, with x = mode + width·sinh u: dense at the peak, sparse in the tails.
		from, to := math.Asinh((low-mode)/width), math.Asinh((high-mode)/width)
		place := func(share float64) float64 { return min(max(mode+width*math.Sinh(from+share*(to-from)), low), high) }
		marginals, effective, status := y.marginal(b, &free[i], place)
		if b.Fail(i, status); status != fit.Converged {
			continue
		}
		if out[i] = y.weigh(b, marginals[0], place); out[i].mass == nil {
			x := y.model.Parameters[y.parameter]
			return nil, x.Pos.Errorf("the prior %s of %s is negative, undefined or zero where the data put it; change it or the range", y.text, x.Name)
		}
		for _, replica := range marginals[1:] {
			out[i].replicas = append(out[i].replicas, y.weigh(b, replica, place))
		}
		out[i].effective = effective
	}
	return out, nil
}

// marginal returns the marginal likelihood at the nodes, then that of each replica if the data are the observed ones.
func (y *bayesian) marginal(b *toys.Batch, best *fit.Job, place func(float64) float64) (values [][]float64, effective float64, status fit.Status) {
	observed, fitter := b.Tight, thrifty(b.Fitter(y.problem))
	arena := toys.Own(b.Worker, "marginal", func() *fit.Arena { return &fit.Arena{} })
	nodes, held := make([]fit.Job, y.nodes), []int{y.parameter}
	for j := range nodes {
		nodes[j] = fit.Job{Data: best.Data, X: slices.Clone(best.X), Held: held}
		nodes[j].X[y.parameter] = place(float64(j) / float64(y.nodes-1))
	}
	fitter.Fit(y.ref, nodes)
	logs := make([][]float64, 1+replicas)
	var counts []float64
	for j := range nodes {
		if nodes[j].Status > fit.Impossible {
			return nil, 0, nodes[j].Status
		}
		sums, count := slices.Repeat([]float64{-nodes[j].NLL}, 1+replicas), inf
		if y.units != nil && nodes[j].Status == fit.Converged {
			count = y.integrate(fitter, arena, &nodes[j], sums)
		}
		for k, sum := range sums {
			logs[k] = append(logs[k], sum)
		}
		counts = append(counts, count)
	}
	effective, highest := inf, slices.Max(logs[0])
	for j, count := range counts {
		if logs[0][j] > highest-4 {
			effective = min(effective, count)
		}
	}
	if !observed || y.units == nil {
		logs = logs[:1]
	}
	for _, row := range logs {
		for j := range row {
			row[j] = math.Exp(row[j] - highest)
		}
	}
	return logs, effective, fit.Converged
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

// weigh interpolates the marginal likelihood by cubics and multiplies by the prior. The cells
// shrink towards the ends, where a prior such as 1/√s may be infinite.
func (y *bayesian) weigh(b *toys.Batch, marginal []float64, place func(float64) float64) posterior {
	graded := func(cell float64) float64 { t := cell / float64(y.cells); return t * t * (3 - 2*t) }
	p := posterior{edges: []float64{place(0)}}
	for i := range y.cells {
		t := graded(float64(i)+0.5) * float64(y.nodes-1)
		j := min(max(int(t)-1, 0), y.nodes-4)
		t -= float64(j)
		value := -marginal[j]*(t-1)*(t-2)*(t-3)/6 + marginal[j+1]*t*(t-2)*(t-3)/2 - marginal[j+2]*t*(t-1)*(t-3)/2 + marginal[j+3]*t*(t-1)*(t-2)/6
		if edge := place(graded(float64(i + 1))); edge > p.edges[len(p.edges)-1] {
			p.mass, p.edges = append(p.mass, max(value, 0)*(edge-p.edges[len(p.edges)-1])), append(p.edges, edge)
		}
	}
	if y.prior != nil {
		prior := toys.Own(b.Worker, y.prior, y.prior.NewEvaluator).At(y.ref.Start).Rows(len(p.mass), program.Pad(centres(p.edges)))[0]
		if p.prior = slices.Clone(prior); slices.Min(prior) < 0 {
			return posterior{}
		}
	}
	total := 0.0
	for i := range p.mass {
		if p.prior != nil {
			p.mass[i] *= p.prior[i]
		}
		total += p.mass[i]
	}
	if !(total > 0 && total < inf) {
		return posterior{}
	}
	for i := range p.mass {
		p.mass[i] /= total
	}
	return p
}

// A posteriorCache lets the Bayesian methods of one batch share their posteriors.
type posteriorCache struct {
	free       *fit.Job
	of         *bayesian
	first      int64
	posteriors []posterior
}

func bayesLimits(c *construction, m method, b *toys.Batch, free []fit.Job) (out []limits, err error) {
	cache := toys.Own(b.Worker, "posteriors", func() *posteriorCache { return &posteriorCache{} })
	if cache.free != &free[0] || cache.of != c.bayes || cache.first != b.First {
		*cache = posteriorCache{free: &free[0], of: c.bayes, first: b.First}
		if cache.posteriors, err = c.bayes.posteriors(b); err != nil {
			return nil, err
		}
	}
	low, high := c.bounds()
	for _, p := range cache.posteriors {
		out = append(out, p.limits(m, low, high))
	}
	return out, nil
}
