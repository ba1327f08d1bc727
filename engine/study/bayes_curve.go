package study

import (
	"math"
	"slices"
	"sort"

	"toymc/internal/program"
)

// A stretch maps 0 ≤ t ≤ 1 to the parameter, by x = mode + width·sinh u with u linear in t: dense at the peak, sparse in the tails.
type stretch struct{ low, high, mode, width, from, to float64 }

func newStretch(low, high, mode, width float64) stretch {
	return stretch{low, high, mode, width, math.Asinh((low - mode) / width), math.Asinh((high - mode) / width)}
}

func (s stretch) at(t float64) float64 {
	switch t {
	case 0:
		return s.low
	case 1:
		return s.high
	}
	return min(max(s.mode+s.width*math.Sinh(s.from+t*(s.to-s.from)), s.low), s.high)
}

// A marginalCurve is a marginal likelihood at rising places t of a stretch.
type marginalCurve struct {
	stretch
	t, values []float64
}

// interpolate takes the polynomial through so many nodes about t.
func (c marginalCurve) interpolate(t float64, nodes int) (sum float64) {
	first := min(max(sort.SearchFloat64s(c.t, t)-nodes/2, 0), len(c.t)-nodes)
	places := c.t[first:][:nodes]
	for j, a := range places {
		above, below := c.values[first+j], 1.0
		for k, b := range places {
			if k != j {
				above, below = above*(t-b), below*(a-b)
			}
		}
		sum += above / below
	}
	return sum
}

// gaps returns the middles of the steps in which a cubic misses over a share of the area, and the share that it misses in all.
func (c marginalCurve) gaps(share float64) (middles []float64, missed float64) {
	area, misses := 0.0, make([]float64, len(c.t)-1)
	for j := range misses {
		t, width := (c.t[j]+c.t[j+1])/2, c.at(c.t[j+1])-c.at(c.t[j])
		misses[j] = math.Abs(c.interpolate(t, 4)-c.interpolate(t, 6)) * width
		area += (c.values[j] + c.values[j+1]) / 2 * width
	}
	for j, miss := range misses {
		if missed += miss / area; miss > share*area {
			middles = append(middles, (c.t[j]+c.t[j+1])/2)
		}
	}
	return middles, missed
}

// cells returns the curve on so many cells, before it is normalised. They shrink towards the ends, where a prior may be infinite.
func (c marginalCurve) cells(n int) posterior {
	graded := func(cell float64) float64 { t := cell / float64(n); return t * t * (3 - 2*t) }
	p := posterior{edges: []float64{c.low}}
	for i := range n {
		if last, edge := p.edges[len(p.edges)-1], c.at(graded(float64(i+1))); edge > last {
			t := (math.Asinh(((last+edge)/2-c.mode)/c.width) - c.from) / (c.to - c.from)
			p.mass, p.edges = append(p.mass, max(c.interpolate(t, 4), 0)*(edge-last)), append(p.edges, edge)
		}
	}
	return p
}

// times multiplies by a prior. It halves the cells over which the prior bends, as 1/s does over many decades.
// It returns no mass if the prior is negative, or if halving comes to no end because its integral is infinite.
func (p posterior) times(prior *program.Evaluator, share float64) posterior {
	const deepest = 400
	for range deepest {
		var points []float64
		for i, x := range centres(p.edges) {
			gauss := (p.edges[i+1] - p.edges[i]) / math.Sqrt(12)
			points = append(points, x-gauss, x, x+gauss)
		}
		values, total := prior.Rows(len(points), program.Pad(points))[0][:len(points)], 0.0
		if slices.Min(values) < 0 {
			break
		}
		p.prior = make([]float64, len(p.mass))
		for i, mass := range p.mass {
			p.prior[i] = (values[3*i] + values[3*i+2]) / 2
			total += mass * p.prior[i]
		}
		finer := posterior{edges: p.edges[:1:1]}
		for i, mass := range p.mass {
			low, high := p.edges[i], p.edges[i+1]
			if mass*math.Abs(p.prior[i]-values[3*i+1]) > share*total && high-low > 1e-13*math.Abs(high) {
				finer.edges, finer.mass = append(finer.edges, (low+high)/2), append(finer.mass, mass/2)
				mass /= 2
			}
			finer.edges, finer.mass = append(finer.edges, high), append(finer.mass, mass)
		}
		if len(finer.mass) == len(p.mass) {
			for i := range p.mass {
				p.mass[i] *= p.prior[i]
			}
			return p
		}
		p = finer
	}
	return posterior{}
}
