package graph

import (
	"math"
	"sync"
)

// sine returns sin(x + shift·π), by a Taylor series about the nearest zero.
func sine(x *Node, shift float64) *Node {
	const piHigh, piMiddle = 0x1.921fb54p1, 0x1.10b461p-29 // short enough for exact products
	k := x.Scale(1 / math.Pi).Plus(shift).Round()
	zero := k.Plus(-shift)
	r := x.Sub(zero.Scale(piHigh)).Sub(zero.Scale(piMiddle)).Sub(zero.Scale(math.Pi - piHigh - piMiddle))
	series := []float64{1}
	for i := 2.0; i <= 20; i += 2 {
		series = append(series, -series[len(series)-1]/(i*(i+1)))
	}
	odd := k.Sub(k.Scale(0.5).Round().Scale(2)).Abs()
	return r.Square().Polynomial(series...).Mul(r).Mul(odd.Scale(2).From(1))
}

// arcTangent halves the angle three times, after which a short Taylor series does.
func arcTangent(x *Node) *Node {
	x = x.AtLeast(-1e100).AtMost(1e100)
	for range 3 {
		x = x.Div(x.Square().Plus(1).Sqrt().Plus(1))
	}
	series := make([]float64, 12)
	for i := range series {
		series[i] = 8 * float64(1-i%2*2) / float64(2*i+1)
	}
	return x.Square().Polynomial(series...).Mul(x)
}

// expMoment returns ∫₀¹ tᵏ e^{xt} dt: a series near 0, where the recurrence cancels.
func expMoment(x *Node, k int) *Node {
	series, factorial := make([]float64, 15), 1.0
	for i := range series {
		series[i] = 1 / (factorial * float64(i+k+1))
		factorial *= float64(i + 1)
	}
	near := x.Abs().Below(0.5)
	far := near.Select(x.Graph.Const(1), x)
	moment := far.Exp().Plus(-1).Div(far)
	for i := 1; i <= k; i++ {
		moment = far.Exp().Sub(moment.Scale(float64(i))).Div(far)
	}
	return near.Select(x.Polynomial(series...), moment)
}

// The rational series of Weideman, SIAM J. Numer. Anal. 31 (1994) 1497:
// w(z) = 2 p(Z)/(L - iz)² + 1/(√π (L - iz)), with Z = (L + iz)/(L - iz).
// 38 terms give 1e-15 in the upper half plane.
const weidemanTerms = 38

var weidemanL = math.Sqrt(weidemanTerms / math.Sqrt2)

var weidemanSeries = sync.OnceValue(func() (a [weidemanTerms]float64) {
	const m = 2 * weidemanTerms
	for k := 1 - m; k < m; k++ {
		theta := float64(k) * math.Pi / m
		t := weidemanL * math.Tan(theta/2)
		f := math.Exp(-t*t) * (weidemanL*weidemanL + t*t) / (2 * m)
		for n := range a {
			a[n] += f * math.Cos(float64(n+1)*theta)
		}
	}
	return a
})

// On the imaginary axis Z is real and lies in (-1, 1]. There the high powers can be traded
// for Chebyshev polynomials that are too small to matter (Lanczos' economisation).
var erfcxSeries = sync.OnceValue(func() []float64 {
	series := weidemanSeries()
	a := series[:]
	for n := len(a) - 1; math.Ldexp(math.Abs(a[n])+math.Abs(a[n-1]), 1-n) < 1e-16; n-- {
		term := a[n] // of a[n]·Tₙ/2ⁿ⁻¹, at the power n - 2k
		for k := 1; 2*k <= n; k++ {
			term *= -float64((n-2*k+2)*(n-2*k+1)) / float64(4*k*(n-k))
			a[n-2*k] -= term
		}
		a = a[:n]
	}
	return a
})

// erfcx returns exp(y²) erfc y = w(iy), for y ≥ 0.
func erfcx(y *Node) *Node {
	u := y.Plus(weidemanL).Recip()
	p := u.Scale(2 * weidemanL).Plus(-1).Polynomial(erfcxSeries()...)
	return p.Mul(u).Scale(2).Plus(1 / math.SqrtPi).Mul(u)
}

// erfc takes exp(-x²) from its caller, whose derivatives share it.
func erfc(x, bell *Node) *Node {
	tail := bell.Mul(erfcx(x.Abs()))
	return x.Below(0).Select(tail.From(2), tail)
}

// logErfcx returns ln erfc x + max(x, 0)², or its first or second derivative. These follow from the hazard
// -d/dx ln erfc x, but far out they are small differences, and come from the asymptotic series instead.
func logErfcx(x *Node, order int) *Node {
	const far = 30
	scaled, bell, negative := erfcx(x.Abs()), x.Square().Neg().Exp(), x.Below(0)
	value := negative.Select(bell.Mul(scaled).From(2), scaled)
	if order == 0 {
		return value.Log()
	}
	hazard, u := negative.Select(bell, x.Graph.Const(1)).Div(value).Scale(2/math.SqrtPi), x.Recip()
	if order == 1 {
		return x.Above(far).Select(u.Square().Polynomial(-1, 1, -2.5, 9.25, -44.125).Mul(u), x.AtLeast(0).Scale(2).Sub(hazard))
	}
	return x.Above(far).Select(u.Square().Polynomial(0, 1, -3, 12.5, -64.75, 397.125), x.Above(0).Scale(2).Sub(hazard.Mul(hazard.Sub(x.Scale(2)))))
}

// inZ returns u = 1/(L - iz), and the polynomial with the coefficients a at Z.
func inZ(x, y *Node, a []float64) (u, p complexNode) {
	shifted := y.Plus(weidemanL)
	norm := shifted.Square().Add(x.Square()).Recip()
	u = complexNode{shifted.Mul(norm), x.Mul(norm)}
	z := complexNode{u.re.Scale(2 * weidemanL).Plus(-1), u.im.Scale(2 * weidemanL)}
	// A real polynomial at a complex point needs two real steps a term (Knuth, TAOCP 4.6.4).
	trace, modulus := u.re.Scale(4*weidemanL).Plus(-2), z.norm()
	s, before := x.Graph.Const(a[len(a)-1]), x.Graph.Const(0)
	for i := len(a) - 2; i > 0; i-- {
		s, before = trace.Mul(s).Plus(a[i]).Sub(modulus.Mul(before)), s
	}
	return u, complexNode{z.re.Mul(s).Plus(a[0]).Sub(modulus.Mul(before)), z.im.Mul(s)}
}

func weideman(x, y *Node) complexNode {
	if x.Is(0) {
		return complexNode{erfcx(y), x}
	}
	a := weidemanSeries()
	u, p := inZ(x, y, a[:])
	q := p.mul(u).times(x.Graph.Const(2))
	q.re = q.re.Plus(1 / math.SqrtPi)
	return q.mul(u)
}

// weidemanIntegral integrates the series term by term. With dZ/dz = 2iL/(L - iz)²,
// ∫w dz = ∫p dZ/(iL) + i ln(L - iz)/√π, of which this is the real part.
func weidemanIntegral(x, y *Node) *Node {
	primitive := []float64{0}
	for n, a := range weidemanSeries() {
		primitive = append(primitive, a/(float64(n+1)*weidemanL))
	}
	_, p := inZ(x, y, primitive)
	return p.im.Add(arcTangent(x.Div(y.Plus(weidemanL))).Scale(1 / math.SqrtPi))
}

func crystalBall(z, alpha, n *Node, order int) *Node {
	core, t := z.Min(alpha), z.Sub(alpha).AtLeast(0)
	ratio, tail := alpha.Div(n), t.Above(0)
	base := t.Mul(ratio).Plus(1)
	r, growth := base.Recip(), alpha.Mul(ratio).Plus(1)
	turn := t.Sub(alpha).Mul(r.Square())
	switch order {
	case 0:
		return core.Square().Scale(-0.5).Sub(n.Mul(base.Log()))
	case 1:
		return core.Mul(r).Neg()
	case 2:
		return t.Mul(r).Mul(growth).Neg()
	case 3:
		return tail.Select(core.Mul(r).Square().Div(n), z.Graph.Const(-1))
	case 4:
		return tail.Mul(turn.Mul(ratio).Sub(r))
	}
	return tail.Mul(growth.Mul(r.Add(t.Div(n).Mul(turn))).Sub(t.Mul(r).Mul(ratio).Scale(2)))
}
