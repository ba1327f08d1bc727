package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/sampler"
)

// A fitting fits data that are like those at one set of parameter values.
type fitting struct {
	*experiment
	ref *fit.Reference
}

// What a fit is asked for, beyond its minimum.
const (
	withErrors = 1 << iota
	withCovariance
	tightly // for estimates that are compared with ties
)

// forDrawing is what to ask of a fit at which data will be drawn: an ordinary one may leave an expectation a little below zero.
func (x *experiment) forDrawing() int {
	if _, walls, _ := x.model.Likelihood(); walls.Is(0) {
		return 0
	}
	return tightly
}

func (p *point) fitting(theta []float64) (fitting, error) { return p.fittingOf(p.experiment, theta) }

func (p *point) fittingOf(x *experiment, theta []float64) (fitting, error) {
	if p.reference != nil && p.referenceOf == x && slices.Equal(theta, p.referenceAt) {
		return fitting{x, p.reference}, nil
	}
	ref, err := p.quick.Fitter(x.problem).Reference(theta)
	p.reference, p.referenceOf, p.referenceAt = ref, x, slices.Clone(theta)
	if err == nil && ref.Tangled != nil && x == p.experiment && !x.blind {
		p.warn("The data determine %s only in a combination, as far as double precision can tell, so they get no errors; fix one, or centre the variable of a polynomial.", strings.Join(ref.Tangled[:min(len(ref.Tangled), 6)], ", "))
	}
	p.weak = p.weak || err == nil && ref.Weak
	return fitting{x, ref}, err
}

// batch returns a batch of given data sets, for one of the study's own workers.
func (p *point) batch(w *toys.Worker, data ...*models.Data) *toys.Batch {
	const nanoseconds = 1e8
	if w.Arena = (fit.Arena{}); w == p.careful {
		w.Starts = int(min(max(nanoseconds/p.fitCost()/float64(len(p.points)*max(1, p.searchPoints)), 2), toys.MostStarts)) / 2 * 2
	}
	b := &toys.Batch{Worker: w, Status: make([]fit.Status, len(data)), OnBound: make([]bool, len(data))}
	for _, d := range data {
		b.Toys = append(b.Toys, sampler.Toy{Data: d, Theta: p.theta})
	}
	return b
}

// explain returns the error for a fit of the observed data that has no result.
func (x *experiment) explain(job fit.Job) error {
	switch job.Status {
	case fit.Converged:
		return nil
	case fit.Impossible:
		return x.model.Impossible(job.X, job.Data)
	}
	return fmt.Errorf("the observed data have no result: %s; give the parameters finite ranges and values nearer the data, and centre the variable of a polynomial", job.Status.Why())
}

// bestFit returns the free fit to the observed data, with its covariance.
func (p *point) bestFit(x *experiment, theta []float64, data *models.Data) (fitting, *fit.Job, error) {
	f, err := p.fittingOf(x, theta)
	if err != nil {
		return f, nil, err
	}
	best := &f.fit(p.batch(p.careful, data), hypothesis{}, withCovariance)[0]
	for retry := 0; retry < 4 && best.Status == fit.Stalled; retry++ { // it may have outrun the scales of the declared values
		if further, err := p.fittingOf(x, best.X); err == nil {
			further.ref.Start, p.reference = slices.Clone(best.X), nil
			f, best = further, &further.fit(p.batch(p.careful, data), hypothesis{}, withCovariance)[0]
		}
	}
	if err := x.explain(*best); err != nil {
		return f, nil, err
	}
	// Declared values may be far from the data, so further fits take their measure from the minimum.
	if near, err := p.fittingNear(f, best); err == nil {
		f, p.reference = near, nil
		if again := &f.fit(p.batch(p.careful, data), hypothesis{}, withCovariance)[0]; again.NLL < best.NLL+fit.Lower && again.Status == fit.Converged {
			best = again
		}
	}
	return f, best, x.explain(*best)
}

// fittingNear returns the fitting whose fits start at a minimum. If that lies on a plateau, as an infinite
// half-life does, fits would not leave it, so they start where the profile likelihood has risen by 1.
func (p *point) fittingNear(declared fitting, best *fit.Job) (fitting, error) {
	const flatter = 100
	theta := slices.Clone(best.X)
	near, err := p.fittingOf(declared.experiment, theta)
	for i := 0; err == nil && i < near.model.Free; i++ {
		if near.ref.Scale[i] < flatter*declared.ref.Scale[i] && !near.ref.Flat[i] || declared.ref.Flat[i] {
			continue
		}
		edges := declared.edges(p.batch(p.quick, best.Data), []fit.Job{*best}, []int{i}, 1)
		if declared.ref.Start[i] > theta[i] {
			edges = edges[1:]
		}
		if !edges[0].Cut && !edges[0].Failed {
			theta[i] = edges[0].Value
			near, err = p.fittingOf(declared.experiment, theta)
		}
	}
	if err == nil {
		near.ref.Start = theta
	}
	return near, err
}

func (f fitting) job(b *toys.Batch, data *models.Data, start []float64, h hypothesis, held []int, wanted int) fit.Job {
	job := fit.Job{Data: data, X: b.Arena.Copy(start), Held: held}
	if h.apply(job.X); wanted&(withErrors|withCovariance) != 0 {
		job.Errors = b.Arena.Numbers(f.model.Free)
	}
	if wanted&withCovariance != 0 {
		job.Covariance = b.Arena.Numbers(f.model.Free * f.model.Free)
	}
	return job
}

// fit fits each toy, with the parameters of h held. It does not judge the fits.
func (f fitting) fit(b *toys.Batch, h hypothesis, wanted int) []fit.Job {
	jobs, held := b.Arena.Jobs(len(b.Toys)), f.held(h)
	for i := range b.Toys {
		jobs = append(jobs, f.job(b, b.Toys[i].Data, f.ref.Start, h, held, wanted))
	}
	fitter := b.Fitter(f.problem)
	fitter.Tight = fitter.Tight || wanted&tightly != 0
	fitter.Fit(f.ref, jobs)
	return jobs
}

// judge records the free fits of a batch, once nothing can improve them.
func judge(b *toys.Batch, free []fit.Job) {
	for i := range free {
		b.Fail(i, free[i].Status)
		b.OnBound[i] = b.OnBound[i] || free[i].OnBound
	}
}

// A side says which estimates count against a tested value.
type side int

const (
	bothSides side = 0
	deficit   side = -1 // those below it, as for an upper limit
	excess    side = 1  // those above it, as for a discovery
)

// rise sets out to the profile likelihood ratio -2 ln λ(h) of each toy, or 0 if its
// estimate is on the other side (Cowan et al., arXiv:1007.1727, eqs. 8, 12 and 14).
// A free fit that turns out to lie above the conditional one is restarted from there.
// If starts is not nil, conditional fits begin there, and leave their minima for the next call.
func (f fitting) rise(b *toys.Batch, free []fit.Job, h hypothesis, which side, starts [][]float64, out []float64) {
	counts := func(i int) bool { return which == bothSides || float64(which)*(free[i].X[h.index[0]]-h.value[0]) > 0 }
	jobs, owners, held := b.Arena.Jobs(len(free)), b.Arena.Numbers(len(free))[:0], f.held(h)
	for i := range free {
		if out[i] = 0; counts(i) || free[i].Status != fit.Converged {
			start := f.ref.Start
			if starts != nil {
				start = starts[i]
			}
			jobs, owners = append(jobs, f.job(b, free[i].Data, start, h, held, 0)), append(owners, float64(i))
		}
	}
	fitter := b.Fitter(f.problem)
	fitter.Fit(f.ref, jobs)
	fitter.Restart(f.ref, free, jobs, func(k int) int { return int(owners[k]) }, &b.Arena)
	for k := range jobs {
		i, job := int(owners[k]), &jobs[k]
		if job.Status == fit.Converged && starts != nil {
			starts[i] = job.X
		}
		switch q := 2 * (job.NLL - free[i].NLL); {
		case job.Status > fit.Impossible:
			b.Fail(i, job.Status)
		case q < -4*fit.Lower && f.allows(h):
			b.Fail(i, fit.Stalled)
		case counts(i):
			out[i] = max(q, 0)
		}
	}
}

// allows reports whether a free fit can reach h.
func (x *experiment) allows(h hypothesis) bool {
	for k, i := range h.index {
		if h.value[k] < x.model.Parameters[i].Low || h.value[k] > x.model.Parameters[i].High {
			return false
		}
	}
	return true
}

// physical returns the fits with a negative estimate replaced by the fit at zero, as q̃ wants (Cowan et al., eq. 16).
func (f fitting) physical(b *toys.Batch, free []fit.Job, parameter int) []fit.Job {
	if f.model.Parameters[parameter].Low >= 0 {
		return free
	}
	zero := hypothesis{}.with(parameter, 0)
	out, jobs := append(b.Arena.Jobs(len(free)), free...), b.Arena.Jobs(len(free))
	for i := range free {
		if free[i].X[parameter] < 0 {
			jobs = append(jobs, f.job(b, free[i].Data, free[i].X, zero, zero.index, 0))
		}
	}
	b.Fitter(f.problem).Fit(f.ref, jobs)
	for i := range free {
		if free[i].X[parameter] < 0 {
			out[i], jobs = jobs[0], jobs[1:]
			b.Fail(i, out[i].Status)
		}
	}
	return out
}

// edges returns where the profile likelihood of each fit has risen by so much, below and above each of the parameters.
func (f fitting) edges(b *toys.Batch, fits []fit.Job, parameters []int, rise float64) []fit.Edge {
	var edges []fit.Edge
	for i := range fits {
		for _, k := range parameters {
			edges = append(edges, fit.Edge{Fit: &fits[i], Parameter: k, Side: -1, Rise: rise}, fit.Edge{Fit: &fits[i], Parameter: k, Side: 1, Rise: rise})
		}
	}
	fitter := b.Fitter(f.problem)
	thrifty(fitter)
	fitter.Edges(f.ref, edges, &b.Arena)
	for k, e := range edges {
		if e.Failed {
			b.Fail(k/(2*len(parameters)), fit.Stalled)
		}
	}
	return edges
}

// thrifty prepares the fitter of observed data for many fits: they search further only if those before them have had to.
func thrifty(f *fit.Fitter) *fit.Fitter {
	if f.Tight {
		f.Starts, f.Tight = min(f.Starts, toys.StartsFor(f.Deepest)), false
	}
	return f
}

// asimov returns the Asimov data at theta.
func (x *experiment) asimov(w *toys.Worker, theta []float64) (*models.Data, error) {
	return w.Fitter(x.problem).Predictor().Asimov(theta)
}

// separation returns -2 ln λ(h) on the Asimov data at theta, and the conditional fit.
func (p *point) separation(f fitting, theta []float64, h hypothesis) (float64, []float64, error) {
	data, err := f.asimov(p.quick, theta)
	if err != nil {
		return math.NaN(), nil, err
	}
	b, fitter := p.batch(p.quick), p.quick.Fitter(f.problem)
	jobs := []fit.Job{f.job(b, data, theta, h, f.held(h), 0), {Data: data, X: theta}}
	fitter.Fit(f.ref, jobs[:1])
	fitter.Evaluate(jobs[1:])
	return max(2*(jobs[0].NLL-jobs[1].NLL), 0), jobs[0].X, nil
}
