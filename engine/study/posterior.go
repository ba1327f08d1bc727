package study

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A posterior is a probability distribution on cells.
type posterior struct {
	edges, mass, prior []float64
	// replicas repeat it from independent parts of the integration over the nuisance parameters.
	replicas []posterior
	// effective is the least effective number of points in that integration, where the posterior matters.
	effective float64
	missed    float64 // the share of it that interpolation may have got wrong
}

func (p posterior) density(cell int) float64 { return p.mass[cell] / (p.edges[cell+1] - p.edges[cell]) }

func (p posterior) quantile(level float64) float64 {
	for i, m := range p.mass {
		if level <= m && m > 0 {
			return p.edges[i] + level/m*(p.edges[i+1]-p.edges[i])
		}
		level -= m
	}
	return p.edges[len(p.mass)]
}

// above returns where the density is above a height, and the probability there. The density is linear between the cells' centres.
func (p posterior) above(height float64) (where limits, probability float64) {
	last := len(p.mass) - 1
	if p.density(0) > height {
		where = append(where, p.edges[0])
	}
	for i := range last {
		a, b := p.density(i), p.density(i+1)
		if (a > height) != (b > height) {
			from, to := (p.edges[i]+p.edges[i+1])/2, (p.edges[i+1]+p.edges[i+2])/2
			where = append(where, from+(to-from)*(height-a)/(b-a))
		}
	}
	if len(where)%2 == 1 {
		where = append(where, p.edges[last+1])
	}
	for k, x := range where {
		probability += float64(k%2*2-1) * p.cumulative(x)
	}
	return where, probability
}

func (p posterior) cumulative(x float64) (sum float64) {
	cell := min(max(sort.SearchFloat64s(p.edges, x)-1, 0), len(p.mass)-1)
	for _, m := range p.mass[:cell] {
		sum += m
	}
	return sum + p.density(cell)*(x-p.edges[cell])
}

func (p posterior) peak() (most float64) {
	for i := range p.mass {
		most = max(most, p.density(i))
	}
	return most
}

// shortest returns the region of highest density that holds the probability.
func (p posterior) shortest(level float64) limits {
	order := indices(len(p.mass))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p.density(b), p.density(a)) })
	guess := 0.0
	for sum, k := 0.0, 0; k < len(order) && sum < level/2; k++ {
		sum, guess = sum+p.mass[order[k]], p.density(order[k])
	}
	height := solve(0, guess, p.peak(), 1e-7, func(h float64) float64 { _, inside := p.above(h); return level - inside })
	where, inside := p.above(height)
	if math.Abs(inside-level) > 1e-3 { // the top is flat, so no interval is the shortest
		return limits{p.quantile((1 - level) / 2), p.quantile((1 + level) / 2)}
	}
	return where
}

// credibilityOf returns the probability of the shortest interval that just reaches x (BaBar report, 8.4).
func (p posterior) credibilityOf(x float64) float64 {
	if x < p.edges[0] || x > p.edges[len(p.mass)] {
		return 1
	}
	_, inside := p.above(p.density(min(max(sort.SearchFloat64s(p.edges, x)-1, 0), len(p.mass)-1)))
	return inside
}

// limits returns a Bayesian method's interval, for a parameter with that range.
func (p posterior) limits(m method, low, high float64) limits {
	switch {
	case p.mass == nil:
		return nil
	case m.sides == deficit:
		return limits{low, p.quantile(m.level)}
	case m.sides == excess:
		return limits{p.quantile(1 - m.level), high}
	case m.name == "bayes-shortest":
		return p.shortest(m.level)
	}
	return limits{p.quantile((1 - m.level) / 2), p.quantile((1 + m.level) / 2)}
}
