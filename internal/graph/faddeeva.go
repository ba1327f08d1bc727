package graph

import "math"

// The Voigt profile is the real part of U = w(z)/s, with z = (x + iy)/s and s² = 2σ². The index of a
// VoigtRe or VoigtIm node counts its derivatives by x. Those by s² follow from the heat equation, ∂U/∂s² = U″/4:
// by the chain rule they would be small differences of terms in 1/s, and wrong where σ is small beside y.

// Voigt returns √π times the convolution of a Gaussian and a Cauchy density of half-width y ≥ 0.
func Voigt(x, y, sigma *Node) *Node { return call(VoigtRe, 0, x, y, sigma.Square().Scale(2)) }

// VoigtIntegral returns the integral of Voigt from 0 to x.
func VoigtIntegral(x, y, sigma *Node) *Node { return call(VoigtRe, -1, x, y, sigma.Square().Scale(2)) }

// derivative returns a part of a further derivative of the complex function that n is a part of.
func derivative(n *Node, part Op, further int) *Node {
	return call(part, n.Index+further, n.Args[:]...)
}

func voigtByVariance(n *Node) *Node { return derivative(n, n.Op, 2).Scale(0.25) }

// voigt defines the derivative of U of the order n.Index.
func voigt(n *Node) complexNode {
	k, y := n.Index, n.Args[1]
	unit := n.Args[2].Max(y.Square().Scale(1e-18)).Sqrt().Recip()
	z := complexNode{n.Args[0].Mul(unit), y.Mul(unit)}
	if k < 0 {
		return complexNode{re: call(FaddeevaArea, 0, z.re, z.im)}
	}
	w := complexNode{call(FaddeevaRe, k, z.re, z.im), call(FaddeevaIm, k, z.re, z.im)}
	return w.times(unit.Pow(n.Graph.Const(float64(k + 1))))
}

// faddeeva defines the derivative of w of the order n.Index.
func faddeeva(n *Node) complexNode {
	const far = 100 // up to this |z| the recurrence leaves four digits of a Hessian's terms
	z := complexNode{n.Args[0], n.Args[1]}
	if n.Index == 0 {
		return weideman(z.re, z.im)
	}
	outside, series, w := z.norm().Above(far*far), faddeevaAsymptotic(z, n.Index), faddeevaByRecurrence(z, n.Index)
	return complexNode{outside.Select(series.re, w.re), outside.Select(series.im, w.im)}
}

// faddeevaByRecurrence returns the kth derivative of w (Abramowitz and Stegun 7.1.20). Each step loses a factor |z|² of accuracy.
func faddeevaByRecurrence(z complexNode, k int) (w complexNode) {
	g := z.re.Graph
	w.re, w.im = Faddeeva(z.re, z.im)
	before := complexNode{g.Const(0), g.Const(-1 / math.SqrtPi)}
	for j := 1.0; j <= float64(k); j++ {
		w, before = z.mul(w).add(before).times(g.Const(-2)), w.times(g.Const(j))
	}
	return w
}

// faddeevaAsymptotic differentiates w ~ (i/√π)·Σ (2j-1)!!/(2ʲ z²ʲ⁺¹) (ibid. 7.1.23) k times, and keeps the powers up to the seventh.
func faddeevaAsymptotic(z complexNode, k int) complexNode {
	g := z.re.Graph
	inverse := complexNode{z.re, z.im.Neg()}.times(z.norm().Recip())
	sum, power, c := complexNode{g.Const(0), g.Const(0)}, inverse, 1/math.SqrtPi
	for j := range k {
		power, c = power.mul(inverse), -c*float64(j+1)
	}
	for p := k + 1; p <= max(7, k+1); p += 2 {
		sum = sum.add(power.times(g.Const(c)))
		power, c = power.mul(inverse).mul(inverse), c*float64(p*(p+1))/float64(2*(p-k+1))
	}
	return complexNode{sum.im.Neg(), sum.re}
}

type complexNode struct{ re, im *Node }

func (a complexNode) norm() *Node { return a.re.Square().Add(a.im.Square()) }

func (a complexNode) times(c *Node) complexNode { return complexNode{a.re.Mul(c), a.im.Mul(c)} }

func (a complexNode) add(b complexNode) complexNode {
	return complexNode{a.re.Add(b.re), a.im.Add(b.im)}
}

func (a complexNode) mul(b complexNode) complexNode {
	return complexNode{a.re.Mul(b.re).Sub(a.im.Mul(b.im)), a.re.Mul(b.im).Add(a.im.Mul(b.re))}
}
