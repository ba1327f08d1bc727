package density

import "toymc/internal/graph"

func standard(mean, sigma node) func(x node) node {
	return func(x node) node { return x.Sub(mean).Div(sigma) }
}

func gaussian(x Axis, p []node) Shape {
	z := standard(p[0], p[1])
	return Shape{z(x.X).Bell(), func(s Span) node { return graph.BellIntegral(z(s.Low), z(s.High)).Mul(p[1]).Assume() }}
}

func splitGaussian(x Axis, p []node) Shape {
	left, right := standard(p[0], p[1]), standard(p[0], p[2])
	offset := x.X.Sub(p[0])
	return Shape{offset.Mul(offset.Below(0).Select(p[1].Recip(), p[2].Recip())).Bell(), func(s Span) node {
		return graph.BellIntegral(left(s.Low).AtMost(0), left(s.High).AtMost(0)).Mul(p[1]).
			Add(graph.BellIntegral(right(s.Low).AtLeast(0), right(s.High).AtLeast(0)).Mul(p[2])).Assume()
	}}
}

// tailArea integrates a Crystal Ball's tail, exp(-α²/2)·(1 + α(z - α)/n)⁻ⁿ, from α up to z, in a form that holds at n = 1 too.
func tailArea(z, alpha, n node) node {
	l := z.Sub(alpha).AtLeast(0).Mul(alpha.Div(n)).Plus(1).Log()
	return alpha.Bell().Mul(n.Div(alpha)).Mul(l).Mul(n.From(1).Mul(l).ExpRel())
}

// tailed is a Gaussian in z that turns into the tail above z = α.
func tailed(z, alpha, n node) node { return graph.CrystalBallLog(z, alpha, n).Exp() }

// crystalBall has its tail on the left for positive α, and on the right for negative α.
func crystalBall(x Axis, p []node) Shape {
	scale, alpha, n := p[1].Mul(p[2].Sign()).Neg(), p[2].Abs(), p[3]
	z := standard(p[0], scale)
	return Shape{tailed(z(x.X), alpha, n), func(s Span) node {
		a, b := z(s.Low), z(s.High)
		return graph.BellIntegral(a.Min(alpha), b.Min(alpha)).Add(tailArea(b, alpha, n).Sub(tailArea(a, alpha, n))).Mul(scale).Assume()
	}}
}

func doubleCrystalBall(x Axis, p []node) Shape {
	z, left, right := standard(p[0], p[1]), p[2].Abs(), p[4].Abs()
	onLeft := x.X.Sub(p[0]).Below(0)
	distance := x.X.Sub(p[0]).Abs().Div(p[1])
	return Shape{tailed(distance, onLeft.Select(left, right), onLeft.Select(p[3], p[5])), func(s Span) node {
		a, b := z(s.Low), z(s.High)
		core := graph.BellIntegral(a.Max(left.Neg()).Min(right), b.Max(left.Neg()).Min(right))
		return core.Add(tailArea(a.Neg(), left, p[3]).Sub(tailArea(b.Neg(), left, p[3]))).
			Add(tailArea(b, right, p[5]).Sub(tailArea(a, right, p[5]))).Mul(p[1]).Assume()
	}}
}

// breitWigner is the non-relativistic form; width is the full width at half maximum.
func breitWigner(x Axis, p []node) Shape {
	half := p[1].Scale(0.5)
	z := standard(p[0], half)
	return Shape{z(x.X).Square().Plus(1).Recip(), func(s Span) node {
		return z(s.High).Atan().Sub(z(s.Low).Atan()).Mul(half).Assume()
	}}
}

func voigt(x Axis, p []node) Shape {
	half := p[1].Abs().Scale(0.5)
	area := between(func(v node) node { return graph.VoigtIntegral(v.Sub(p[0]), half, p[2]) })
	// Where there is next to nothing, rounding may leave less.
	return Shape{graph.Voigt(x.X.Sub(p[0]), half, p[2]).Assume(), func(s Span) node { return area(s).Abs() }}
}

// johnson is the S_U distribution: γ + δ asinh((x - μ)/λ) is a unit Gaussian.
func johnson(x Axis, p []node) Shape {
	z := standard(p[0], p[1])
	normal := func(z node) node {
		asinh := z.Sign().Mul(z.Abs().Add(z.Square().Plus(1).Sqrt()).Log())
		return p[2].Add(p[3].Mul(asinh))
	}
	return Shape{normal(z(x.X)).Bell().Div(z(x.X).Square().Plus(1).Sqrt()), func(s Span) node {
		return graph.BellIntegral(normal(z(s.Low)), normal(z(s.High))).Mul(p[1]).Div(p[3]).Assume()
	}}
}
