package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A likelihood of templates can have several minima, but where a lower one may lie can be told from the first.
//
// The Poisson term of a bin is convex in its mean ν, so it lies above its tangent, whose slope is the pull λ = 1 - n/ν.
// A move can therefore lead lower only if Σλν falls below its own tangent by more than the constraints rise above
// theirs (weak duality: Boyd and Vandenberghe, Convex Optimization, 5.2). That takes a ν that is not linear in
// the parameters: a corner or a twist. Their tables propose leads, two predictions check each, and a fit follows the rest.

// A lead is a move away from a minimum.
type lead struct {
	from      *Job
	pulls     []float64 // there
	parameter int
	to        float64
	others    []shift // that go along, so many times
	along     float64
	cost      float64    // the gain that makes it worth a fit
	sums      [3]float64 // Σλν at each of the stations
}

// The stations are shares of a lead's way: the first two give the tangent.
var stations = [...]float64{0, 1e-4, 1}

// gain returns how far Σλν ends below its tangent.
func (l *lead) gain() float64 { return l.sums[0] + (l.sums[1]-l.sums[0])/stations[1] - l.sums[2] }

// A shift changes a parameter or a bin.
type shift struct {
	index int
	by    float64
}

// pointOn writes the point at a share of a lead's way into x.
func (p *Problem) pointOn(l *lead, share float64, x []float64) []float64 {
	x = append(x[:0], l.from.X...)
	x[l.parameter] += share * (l.to - x[l.parameter])
	for _, s := range l.others {
		if i := s.index; !slices.Contains(l.from.Held, i) {
			x[i] += share * (p.clip(i, x[i]+l.along*s.by) - x[i])
		}
	}
	return x
}

func (r *Reference) hasLeads() bool { return len(r.corners)+len(r.twists) > 0 }

// findLeads returns the moves from the minima that may lead lower.
func (f *Fitter) findLeads(ref *Reference, minima []*Job) []lead {
	leads, scratch := f.leads[:0], f.variants.Numbers(f.Model.TemplateBins())
	f.Predictor().EachTemplate(len(minima), func(i int) []float64 { return minima[i].X }, func(i int, means []float64) {
		from, first := minima[i], len(leads)
		pulls := f.variants.Numbers(len(means))
		for j, mean := range means {
			if pulls[j] = 1; from.Data.Values[j] > 0 {
				pulls[j] -= from.Data.Values[j] / mean
			}
		}
		twisted := false
		for k := range ref.twists {
			var strong bool
			leads, strong = ref.twists[k].propose(leads, from, pulls, f.Problem)
			twisted = twisted || strong
		}
		for k := range ref.corners {
			leads = ref.corners[k].propose(leads, from, pulls, scratch, twisted)
		}
		own := slices.DeleteFunc(leads[first:], func(l lead) bool {
			return slices.Contains(from.Held, l.parameter) || from.lead != nil && from.lead.parameter == l.parameter
		})
		for k := range own {
			own[k].from, own[k].pulls, own[k].sums[0] = from, pulls, floats.Dot(pulls, means)
		}
		leads = leads[:first+len(own)]
	})
	x := f.variants.Numbers(len(ref.Start))
	f.Predictor().EachTemplate(2*len(leads), func(k int) []float64 { return f.pointOn(&leads[k/2], stations[1+k%2], x) },
		func(k int, means []float64) { leads[k/2].sums[1+k%2] = floats.Dot(leads[k/2].pulls, means) })
	f.leads = leads
	return slices.Clone(slices.DeleteFunc(leads, func(l lead) bool { return !(l.gain() > l.cost) }))
}

// How far above the best minimum a try may be: while it is held at the end of its lead, once it is free, and to start further leads.
const worthFreeing, worthFinishing, nearTie = 3, 0.25, 0.1

// lookFurther moves each fit to any lower minimum that its leads reach.
func (f *Fitter) lookFurther(ref *Reference, jobs []Job) {
	const rounds = 3
	var minima []*Job
	for i := range jobs {
		if jobs[i].Status == Converged {
			minima = append(minima, &jobs[i])
		}
	}
	for round := 0; round < rounds && len(minima) > 0; round++ {
		tries := f.follow(ref, f.findLeads(ref, minima))
		minima = minima[:0]
		for _, try := range tries {
			if job := try.rival; try.NLL < job.NLL-Lower {
				job.NLL, job.OnBound, job.atWall = try.NLL, try.OnBound, try.atWall
				if copy(job.X, try.X); !slices.Contains(minima, job) {
					minima = append(minima, job)
				}
			}
		}
		for i := range tries { // two corners may have to be turned together
			if try := &tries[i]; round == 0 && try.NLL < try.rival.NLL+nearTie && try.isBeyond(try.rival) {
				minima = append(minima, try)
			}
		}
	}
}

// follow returns the minima that the leads reach. Each parameter is first held at the end of its lead, while the others settle.
func (f *Fitter) follow(ref *Reference, leads []lead) []Job {
	tries := f.variants.Jobs(len(leads))
	for i := range leads {
		l := &leads[i]
		try := Job{Data: l.from.Data, X: f.pointOn(l, 1, f.variants.Numbers(len(l.from.X))), Held: append(slices.Clip(l.from.Held), l.parameter), rival: l.from, lead: l}
		if l.from.lead != nil {
			try.rival = l.from.rival
		}
		tries = append(tries, try)
	}
	f.minimise(ref, tries)
	tries = slices.DeleteFunc(tries, func(try Job) bool { return !(try.NLL < try.rival.NLL+worthFreeing) })
	for i := range tries {
		tries[i].Held = tries[i].rival.Held
	}
	f.minimise(ref, tries)
	return slices.DeleteFunc(tries, func(try Job) bool { return try.Status != Converged })
}

// isBeyond reports whether a try has kept some of its lead's way from another fit.
func (job *Job) isBeyond(other *Job) bool {
	i := job.lead.parameter
	return math.Abs(job.X[i]-other.X[i]) > 0.15*math.Abs(job.lead.to-other.X[i])
}

// leadEnds reports whether a try has shown enough, given the decrease that it still expects.
func (job *Job) leadEnds(decrease float64) bool {
	const settled = 0.02
	if job.lead == nil {
		return false
	}
	hope := job.NLL - 3*decrease - job.rival.NLL
	if len(job.Held) > len(job.rival.Held) {
		return decrease < settled || hope > worthFreeing
	}
	return hope > worthFinishing || job.NLL > job.rival.NLL-job.rival.give() && !job.isBeyond(job.lead.from)
}
