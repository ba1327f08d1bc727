package study

import (
	"math"

	"toymc/engine/fit"
	"toymc/sampler"
)

// A waldLaw is the large-sample law of a profile likelihood ratio: the estimate is
// Gaussian, and clipped to its range (Cowan et al., arXiv:1007.1727, section 3).
// Lengths are in standard deviations of the estimate.
type waldLaw struct {
	side         side
	degrees      int
	shift        float64 // from the tested value to the truth
	below, above float64 // from the tested value to the ends of the range
}

func (p *point) waldLaw(s statistic, theta []float64) (waldLaw, error) {
	i, tested := s.h0.index[0], s.h0.value[0]
	law, sigma := waldLaw{side: ratioSides[s.name], degrees: len(s.h0.index)}, s.ref.Spread(i)
	separation, _, err := p.separation(s.fitting, theta, s.h0)
	if law.shift = math.Copysign(math.Sqrt(separation), theta[i]-tested); separation > 1e-4 && theta[i] != tested {
		sigma = (theta[i] - tested) / law.shift
	}
	low := p.model.Parameters[i].Low
	if s.name == "qtilde" {
		low = max(low, 0)
	}
	law.below, law.above = (tested-low)/sigma, (p.model.Parameters[i].High-tested)/sigma
	// Where the model is not linear, a bound may seem near that the data can tell well from the tested value.
	for bound, room := range map[float64]*float64{low: &law.below, p.model.Parameters[i].High: &law.above} {
		if 0 < *room && *room < 8 {
			if q, _, failure := p.separation(s.fitting, hypothesis{}.with(i, bound).on(theta), s.h0); failure == nil {
				*room = max(*room, math.Sqrt(q))
			}
		}
	}
	return law, err
}

// tail returns the probability of q or more.
func (l waldLaw) tail(q float64) (p float64) {
	if q <= 0 {
		return 1
	}
	if l.degrees > 1 { // a non-central χ² is a Poisson mixture of central ones
		half := l.shift * l.shift / 2
		for k := math.Floor(max(half-10*math.Sqrt(half), 0)); k < half+10*math.Sqrt(half)+30 && half < 1e6; k++ {
			p += math.Exp(sampler.LogPoisson(k, half)) * chiSquareTail(q, l.degrees+2*int(k))
		}
		return p
	}
	// How far out the unclipped estimate must be; past a bound, q grows only linearly with it.
	reach := func(room float64) float64 {
		if q <= room*room {
			return math.Sqrt(q)
		}
		return (q + room*room) / (2 * room)
	}
	if l.side != excess {
		p += normalTail(reach(l.below) + l.shift)
	}
	if l.side != deficit {
		p += normalTail(reach(l.above) - l.shift)
	}
	return p
}

func (l waldLaw) quantile(level float64) float64 {
	if l.tail(1e-300) <= 1-level {
		return 0
	}
	return solve(0, 1+l.shift*l.shift, inf, 1e-9, func(q float64) float64 { return 1 - level - l.tail(max(q, 1e-300)) })
}

// mean integrates the tail, over √q.
func (l waldLaw) mean() (sum float64) {
	const steps = 400
	step := (math.Abs(l.shift) + math.Sqrt(float64(l.degrees)) + 8) / steps
	for k := 0.5; k < steps; k++ {
		sum += 2 * k * step * l.tail(k*step*k*step) * step
	}
	return sum
}

// solve returns where f, which is negative at `from`, first reaches zero on the way to the limit, or else the limit.
func solve(from, step, limit, tolerance float64, f func(float64) float64) float64 {
	c := fit.NewCrossing(from, f(from), step, limit, tolerance)
	for !c.Done {
		c.Tell(f(c.At))
	}
	return c.At
}

// logTail returns ln P(Z > z), also where the probability underflows.
func logTail(z float64) float64 {
	if z < 30 {
		return math.Log(normalTail(z))
	}
	return -z*z/2 - math.Log(z*math.Sqrt(2*math.Pi)) - 1/(z*z)
}

// bandSigmas are the fluctuations of the background for the five expected limits, lowest limit first.
var bandSigmas = []float64{2, 1, 0, -1, -2}

var bandNames = []string{"−2σ", "−1σ", "median", "+1σ", "+2σ"}

// logCLs returns ln CLs for a deficit of t standard deviations, given q̃ on the Asimov data of the background.
func logCLs(t, asimov float64) float64 {
	if asimov == inf {
		return -inf
	}
	return logTail(t+math.Sqrt(asimov)) - logTail(t)
}

// deficitOf turns an observed q̃ for a tested value into that deficit (Cowan et al., eqs. 65 and 66, with a lower bound that may lie above zero).
func (c *construction) deficitOf(q, asimov, tested float64) float64 {
	low, _ := c.bounds()
	room := math.Sqrt(asimov) * (1 - max(low, noSignal)/tested)
	if !(q > room*room && room > 0) {
		return math.Sqrt(q) - math.Sqrt(asimov)
	}
	return (q+room*room)/(2*room) - math.Sqrt(asimov)
}
