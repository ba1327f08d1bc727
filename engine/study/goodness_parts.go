package study

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/sampler"
)

// A modelPart is a channel, or the single measurements.
type modelPart struct {
	name         string
	channel      *models.Channel
	index        int
	groups       []int // where each group of bins ends, for Pearson's statistic
	projections  []*models.Projection
	measurements []int
}

func (p *modelPart) takes(statistic string) bool {
	return (statistic == "ks" || statistic == "ad") == (p.projections != nil)
}

// terms returns the number of independent terms.
func (p *modelPart) terms(statistic string) int {
	if p.channel == nil {
		return len(p.measurements)
	}
	fixed := min(p.channel.Events, 1)
	if statistic == "pearson" {
		return len(p.groups) - fixed
	}
	return p.channel.Bins - fixed
}

type partScratch struct {
	expected        models.Prediction
	sorted, sums    []float64
	whitened        []float64
	empiricalOf     *modelPart // for which the next two hold
	distance, heavy float64
}

func (s *partScratch) forget() { s.empiricalOf = nil }

func (p *modelPart) measure(statistic string, m *models.Model, job *fit.Job, w *toys.Worker, s *partScratch) (sum float64) {
	switch {
	case p.projections != nil:
		if s.empiricalOf != p {
			p.empirical(job, w, s)
		}
		if statistic == "ks" {
			return s.distance
		}
		return s.heavy
	case p.channel == nil:
		for _, i := range p.measurements {
			sum += measurementTerm(statistic, &m.Measurements[i], job.Data.Values[i], s.expected.Args[i], s)
		}
		return sum
	}
	counts, expected := job.Data.Counts(p.channel), s.expected.Bins[p.index]
	var n, nu float64
	for bin, group := 0, 0; bin < len(counts); bin++ {
		if n, nu = n+counts[bin], nu+expected[bin]; statistic != "pearson" || bin+1 == p.groups[group] {
			sum, n, nu, group = sum+countTerm(statistic, n, nu), 0, 0, group+1
		}
	}
	return sum
}

func countTerm(statistic string, n, nu float64) float64 {
	switch {
	case n == 0 && nu == 0:
		return 0
	case statistic == "pearson":
		return (n - nu) * (n - nu) / nu
	case statistic == "density":
		return -2 * sampler.LogPoisson(n, nu)
	case n == 0:
		return 2 * nu
	}
	return 2 * (nu - n - n*math.Log1p((nu-n)/n))
}

func measurementTerm(statistic string, x *models.Measurement, value float64, a models.Args, s *partScratch) float64 {
	z, width := (value-a[0])/a[1], a[1]
	switch x.Law {
	case models.Poisson:
		return countTerm(statistic, value, a[0])
	case models.Binomial:
		return countTerm(statistic, value, a[0]*a[1]) + countTerm(statistic, a[0]-value, a[0]*(1-a[1]))
	case models.Uniform:
		z, width = 0, a[1]-a[0]
	case models.Lognormal:
		z, width = math.Log(value/a[0])/math.Log(a[1]), value*math.Log(a[1])
	case models.SplitGaussian:
		if width = (a[1] + a[2]) / 2; value > a[0] {
			z = (value - a[0]) / a[2]
		}
	}
	if n := len(x.Mixing) - 1; n >= 0 {
		for j, share := range x.Mixing[:n] {
			z -= share * s.whitened[j]
		}
		z /= x.Mixing[n]
		s.whitened = append(s.whitened[:n], z)
	}
	if statistic == "density" {
		return z*z + 2*math.Log(width)
	}
	return z * z
}

// empirical compares the events' distribution in each observable with the model's: the largest
// Kolmogorov–Smirnov distance, and the sum of the Anderson–Darling statistics, which weigh the tails more.
func (p *modelPart) empirical(job *fit.Job, w *toys.Worker, s *partScratch) {
	s.empiricalOf, s.distance, s.heavy = p, 0, 0
	events := job.Data.Tables[p.channel.Index]
	n := float64(events.N)
	for _, projection := range p.projections {
		samples, edges := toys.Own(w, projection, projection.NewProjector).At(job.X), projection.Edges
		s.sums = append(s.sums[:0], 0)
		for bin := range projection.Cells() {
			s.sums = append(s.sums, s.sums[bin])
			for _, sample := range samples {
				s.sums[bin+1] += sample[bin]
			}
		}
		axis := slices.IndexFunc(p.channel.Observables, func(o models.Observable) bool { return o.Name == projection.Name })
		s.sorted = append(s.sorted[:0], events.Columns[axis][:events.N]...)
		slices.Sort(s.sorted)
		bin := 0
		for i, x := range s.sorted {
			for bin < len(edges)-2 && x > edges[bin+1] {
				bin++
			}
			share := (x - edges[bin]) / (edges[bin+1] - edges[bin])
			f, rank := min(max((s.sums[bin]+share*(s.sums[bin+1]-s.sums[bin]))/s.sums[len(edges)-1], 1e-15), 1-1e-15), float64(i)
			s.distance = max(s.distance, (rank+1)/n-f, f-rank/n)
			s.heavy -= 1 + ((2*rank+1)*math.Log(f)+(2*(n-rank)-1)*math.Log1p(-f))/n
		}
	}
}
