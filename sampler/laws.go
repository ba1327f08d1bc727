package sampler

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"toymc/models"
)

// poisson holds what drawing from one mean needs.
type poisson struct{ mean, zero, a, b, squeeze float64 }

func newPoisson(mean float64) poisson {
	if mean < 10 {
		return poisson{mean: mean, zero: math.Exp(-mean)}
	}
	b := 0.931 + 2.53*math.Sqrt(mean)
	return poisson{mean: mean, a: -0.059 + 0.02483*b, b: b, squeeze: 0.9277 - 3.6224/(b-2)}
}

// draw inverts the CDF for small means, and otherwise uses transformed rejection
// (Hörmann, Insurance: Mathematics and Economics 12 (1993) 39).
func (p *poisson) draw(s *Stream) float64 {
	if p.mean < 10 {
		k, term := 0.0, p.zero
		for u := s.Uniform(); u > term && term > 0; term *= p.mean / k {
			u, k = u-term, k+1
		}
		return k
	}
	for {
		u, v := s.Uniform()-0.5, s.Uniform()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*p.a/margin+p.b)*u + p.mean + 0.43)
		if margin >= 0.07 && v <= p.squeeze {
			return k
		}
		if k >= 0 && (margin >= 0.013 || v <= margin) && math.Log(v*(1.1239+1.1328/(p.b-3.4))/(p.a/(margin*margin)+p.b)) <= LogPoisson(k, p.mean) {
			return k
		}
	}
}

// LogPoisson returns the logarithm of the Poisson probability. Above small
// counts it uses Stirling's series, in a form that does not cancel at means of 1e11.
func LogPoisson(k, mean float64) float64 {
	if k == 0 {
		return -mean
	}
	if k < 20 {
		factorial, _ := math.Lgamma(k + 1)
		return k*math.Log(mean) - mean - factorial
	}
	r, excess := 1/(k*k), (mean-k)/k
	ratio := math.Log1p(excess)
	if excess < -0.5 {
		ratio = math.Log(mean / k)
	}
	return k*(ratio-excess) - 0.5*math.Log(2*math.Pi*k) - (1.0/12-r*(1.0/360-r*(1.0/1260-r/1680)))/k
}

func logBinomial(k, n, p float64) float64 {
	return LogPoisson(k, n*p) + LogPoisson(n-k, n*(1-p)) - LogPoisson(n, n)
}

func binomial(s *Stream, n, p float64) float64 {
	switch {
	case n == 0 || p <= 0:
		return 0
	case p >= 1:
		return n
	}
	return distuv.Binomial{N: n, P: p, Src: &s.pcg}.Rand()
}

// draw returns one outcome of a law.
func draw(s *Stream, law models.Law, a models.Args) float64 {
	switch law {
	case models.Poisson:
		p := newPoisson(a[0])
		return p.draw(s)
	case models.Binomial:
		return binomial(s, a[0], a[1])
	case models.Lognormal:
		return a[0] * math.Pow(a[1], s.NormFloat64())
	case models.Uniform:
		return a[0] + (a[1]-a[0])*s.Uniform()
	case models.SplitGaussian:
		if s.Uniform()*(a[1]+a[2]) < a[1] {
			return a[0] - a[1]*math.Abs(s.NormFloat64())
		}
		return a[0] + a[2]*math.Abs(s.NormFloat64())
	}
	return a[0] + a[1]*s.NormFloat64()
}
