package density

import (
	"math"

	"toymc/internal/graph"
)

// smeared is exp(-t/τ) for t > 0, convolved with a Gaussian; z = t/σ and r = σ/τ.
// It is ½ exp(r²/2 - rz) erfc((r - z)/√2), written so that large exponents never cancel.
func smeared(z, r node) node {
	y := r.Sub(z).Scale(1 / math.Sqrt2)
	return y.Above(0).Select(z.Square().Scale(-0.5), r.Mul(r.Scale(0.5).Sub(z))).Add(y.LogErfcx()).Exp().Scale(0.5)
}

// gaussianArea is the probability of a unit Gaussian between a and b.
func gaussianArea(a, b node) node { return graph.BellIntegral(a, b).Scale(1 / math.Sqrt(2*math.Pi)) }

// resolvable leads a lifetime below 1e-3·σ to 1e-6·σ, not to 0: the curvature in τ loses a factor (σ/τ)² of accuracy.
func resolvable(lifetime, sigma node) node {
	return lifetime.Max(lifetime.Scale(1 - 1e-3).Add(sigma.Scale(1e-6)))
}

// The smeared decay f obeys f' = Gaussian - f/τ, which gives its integral.
func smearedDecay(x Axis, p []node) Shape {
	lifetime := resolvable(p[0], p[2])
	z, r := standard(p[1], p[2]), p[2].Div(lifetime)
	return Shape{smeared(z(x.X), r), func(s Span) node {
		a, b := z(s.Low), z(s.High)
		return gaussianArea(a, b).Add(smeared(a, r).Sub(smeared(b, r))).Mul(lifetime).Assume()
	}}
}

// waveAbove is the same for exp(-t/τ + iΔm·t), with k = Δm·σ: ½ exp(-z²/2) w(ζ) at ζ = (k + i·depth)/√2, if depth = r - z is not negative.
func waveAbove(z, depth, k node) (re, im node) {
	re, im = graph.Faddeeva(k.Scale(1/math.Sqrt2), depth.Scale(1/math.Sqrt2))
	scale := z.Bell().Scale(0.5)
	return scale.Mul(re), scale.Mul(im)
}

// smearedWave is waveAbove for any z. Below the real axis, w(ζ) = 2exp(-ζ²) - w(-ζ).
func smearedWave(z, r, k node) (re, im node) {
	depth := r.Sub(z)
	re, im = waveAbove(z, depth.Abs(), k)
	decay := depth.Below(0).Select(r.Mul(r.Scale(0.5).Sub(z)).AtMost(0).Exp(), z.Graph.Const(0))
	size, phase := decay.Mul(k.Bell()), k.Mul(depth).Neg()
	return size.Mul(phase.Cos()).Add(depth.Sign().Mul(re)), size.Mul(phase.Sin()).Add(im)
}

// bothWaves returns the waves of t > 0 and of t < 0: the sum of their real parts, and the difference of the imaginary ones.
// The side that z is not on lies above the axis, which spares it the sine and the cosine.
func bothWaves(z, r, k node) (even, odd node) {
	nearRe, nearIm := smearedWave(z.Abs(), r, k)
	farRe, farIm := waveAbove(z.Abs(), r.Add(z.Abs()), k)
	return nearRe.Add(farRe), z.Sign().Mul(nearIm.Sub(farIm))
}

// smearedMixing is exp(-|t|/τ)·(1 + c·cos Δm·t + s·sin Δm·t), convolved with a Gaussian.
// c and s usually hold the tag, over which it is then normalised too.
func smearedMixing(x Axis, p []node) Shape {
	lifetime, dm, c, s, sigma := resolvable(p[0], p[5]), p[1], p[2], p[3], p[5]
	z, r, k := standard(p[4], sigma), sigma.Div(lifetime), dm.Mul(sigma)
	sideArea := func(a, b, s node) node {
		area := gaussianArea(a, b)
		ar, ai := smearedWave(a, r, k)
		br, bi := smearedWave(b, r, k)
		re, im, rate := area.Add(ar.Sub(br)), ai.Sub(bi), lifetime.Recip()
		// The wave's integral is (re + i·im)/(1/τ - iΔm).
		wave := c.Mul(re.Mul(rate).Sub(im.Mul(dm))).Add(s.Mul(re.Mul(dm).Add(im.Mul(rate)))).Div(rate.Square().Add(dm.Square()))
		return area.Add(smeared(a, r).Sub(smeared(b, r))).Mul(lifetime).Add(wave)
	}
	decay, _ := bothWaves(z(x.X), r, x.X.Graph.Const(0))
	even, odd := bothWaves(z(x.X), r, k)
	return Shape{decay.Add(c.Mul(even)).Add(s.Mul(odd)), func(span Span) node {
		a, b := z(span.Low), z(span.High)
		return sideArea(a, b, s).Add(sideArea(b.Neg(), a.Neg(), s.Neg()))
	}}
}
