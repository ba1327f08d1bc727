package graph

import (
	"math"
	"slices"
)

// A special function is one node while formulas are differentiated, which keeps
// derivatives short, and becomes its definition when they are lowered.
type special struct {
	define   func(n *Node, x, y *Node) *Node
	partials func(n, x, y *Node) (dx, dy *Node)
	byThird  func(n *Node) *Node // the derivative by a third argument, if that may vary
	trend    int                 // +1 if it rises with x, -1 if it falls
}

func call(op Op, order int, args ...*Node) *Node {
	n := Node{Op: op, Index: order}
	copy(n.Args[:], args)
	if !slices.ContainsFunc(args, func(a *Node) bool { return a != nil && a.Op != Const }) {
		return n.definition()
	}
	return args[0].Graph.intern(n)
}

func (n *Node) definition() *Node { return specialOf(n.Op).define(n, n.Args[0], n.Args[1]) }

// Erfc returns the complementary error function, with full relative accuracy in its tail.
func (n *Node) Erfc() *Node { return call(Erfc, 0, n) }

// BellIntegral returns the integral of exp(-z²/2) from a to b.
func BellIntegral(a, b *Node) *Node { return call(BellArea, 0, a, b) }

// Bell returns exp(-n²/2).
func (n *Node) Bell() *Node { return n.Square().Scale(-0.5).Exp() }

// LogErfcx returns ln erfc n + max(n, 0)², which stays small where erfc underflows.
func (n *Node) LogErfcx() *Node { return call(LogErfcx, 0, n) }

// Sin returns the sine.
func (n *Node) Sin() *Node { return call(Sin, 0, n) }

// Cos returns the cosine.
func (n *Node) Cos() *Node { return call(Cos, 0, n) }

// Atan returns the arc tangent.
func (n *Node) Atan() *Node { return call(Atan, 0, n) }

// ExpRel returns (eⁿ - 1)/n, which is smooth at 0.
func (n *Node) ExpRel() *Node { return call(ExpMoment, 0, n) }

// Faddeeva returns w(x + iy) = exp(-z²) erfc(-iz), for y ≥ 0.
func Faddeeva(x, y *Node) (re, im *Node) {
	if x.Is(0) {
		return call(FaddeevaRe, 0, x, y), x
	}
	return call(FaddeevaRe, 0, x, y), call(FaddeevaIm, 0, x, y)
}

// CrystalBallLog returns -z²/2 up to z = α, and -α²/2 - n·ln(1 + α(z - α)/n) beyond.
func CrystalBallLog(z, alpha, n *Node) *Node {
	if n.Class == PerStep && (n.Op != Select || max(n.Args[1].Class, n.Args[2].Class) == PerStep) { // the short derivatives take n as fixed
		return crystalBall(z, alpha, n, 0)
	}
	return call(CrystalBall, 0, z, alpha, n)
}

// PoissonDeviance returns ν - n + n ln(n/ν): the negative log-likelihood of a
// count n, less its least value (Baker and Cousins 1984). It is ν for n = 0.
func PoissonDeviance(nu, n *Node) *Node { return call(Deviance, 0, nu, n) }

func specialOf(op Op) special {
	switch op {
	case Erfc:
		return special{trend: -1, define: func(_, x, _ *Node) *Node { return erfc(x, x.Square().Neg().Exp()) }, partials: func(_, x, _ *Node) (_, _ *Node) {
			return x.Square().Neg().Exp().Scale(-2 / math.SqrtPi), nil
		}}
	case BellArea: // it subtracts the smaller tails, so it stays accurate far out
		return special{define: func(_, a, b *Node) *Node {
			side := a.Add(b).Sign()
			tail := func(z *Node) *Node { return erfc(side.Mul(z).Scale(1/math.Sqrt2), z.Bell()) }
			return side.Mul(tail(a).Sub(tail(b))).Scale(math.Sqrt(math.Pi / 2))
		}, partials: func(_, a, b *Node) (_, _ *Node) { return a.Bell().Neg(), b.Bell() }}
	case LogErfcx:
		return special{trend: -1, define: func(n, x, _ *Node) *Node { return logErfcx(x, n.Index) },
			partials: func(n, x, _ *Node) (_, _ *Node) { return call(LogErfcx, n.Index+1, x), nil }}
	case Sin:
		return special{define: func(_, x, _ *Node) *Node { return sine(x, 0) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Cos(), nil }}
	case Cos:
		return special{define: func(_, x, _ *Node) *Node { return sine(x, 0.5) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Sin().Neg(), nil }}
	case Atan:
		return special{trend: +1, define: func(_, x, _ *Node) *Node { return arcTangent(x) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Square().Plus(1).Recip(), nil }}
	case ExpMoment:
		return special{trend: +1, define: func(n, x, _ *Node) *Node { return expMoment(x, n.Index) },
			partials: func(n, x, _ *Node) (_, _ *Node) { return call(ExpMoment, n.Index+1, x), nil }}
	case FaddeevaRe:
		return special{define: func(n, _, _ *Node) *Node { return faddeeva(n).re },
			partials: func(n, _, _ *Node) (_, _ *Node) {
				return derivative(n, FaddeevaRe, 1), derivative(n, FaddeevaIm, 1).Neg()
			}}
	case FaddeevaIm:
		return special{define: func(n, _, _ *Node) *Node { return faddeeva(n).im },
			partials: func(n, _, _ *Node) (_, _ *Node) { return derivative(n, FaddeevaIm, 1), derivative(n, FaddeevaRe, 1) }}
	case FaddeevaArea: // the integral of Re w(t + iy) over t from 0 to x. It only defines VoigtIntegral, and is never differentiated
		return special{define: func(_, x, y *Node) *Node { return weidemanIntegral(x, y) }}
	case VoigtRe:
		return special{define: func(n, _, _ *Node) *Node { return voigt(n).re }, byThird: voigtByVariance,
			partials: func(n, _, _ *Node) (_, _ *Node) { return derivative(n, VoigtRe, 1), derivative(n, VoigtIm, 1).Neg() }}
	case VoigtIm:
		return special{define: func(n, _, _ *Node) *Node { return voigt(n).im }, byThird: voigtByVariance,
			partials: func(n, _, _ *Node) (_, _ *Node) { return derivative(n, VoigtIm, 1), derivative(n, VoigtRe, 1) }}
	case CrystalBall: // the orders are: the value; by z; by α; by z twice; by z and α; by α twice
		return special{define: func(n, z, alpha *Node) *Node { return crystalBall(z, alpha, n.Args[2], n.Index) },
			partials: func(n, _, _ *Node) (_, _ *Node) {
				next := [...]int{1, 3, 4}[n.Index]
				return call(CrystalBall, next, n.Args[:]...), call(CrystalBall, next+1, n.Args[:]...)
			}}
	case Deviance:
		// In terms of q = n/ν the rounding of q cancels, which matters for counts of 1e11.
		return special{define: func(_, nu, n *Node) *Node {
			if nu.Is(0) { // the product below would be simplified to zero
				return n.Select(n.Graph.Const(math.Inf(1)), nu)
			}
			q := n.Mul(safeRecip(nu, n))
			return nu.Mul(q.Mul(n.Select(q, n.Graph.Const(1)).Log()).Add(q.From(1)))
		}, partials: func(_, nu, n *Node) (_, _ *Node) { return call(Residual, 0, nu, n), nil }}
	case Residual: // 1 - n/ν
		return special{define: func(_, nu, n *Node) *Node { return n.Mul(safeRecip(nu, n)).From(1) },
			partials: func(_, nu, n *Node) (_, _ *Node) { return curvature(nu, n), nil }}
	}
	panic("graph: not a special function")
}

// safeRecip is 1/ν wherever n is not 0, and finite elsewhere.
func safeRecip(nu, n *Node) *Node { return n.Select(nu, n.Graph.Const(1)).Recip() }

// curvature is n/ν². The absolute value changes nothing, and keeps Lower from multiplying it out.
func curvature(nu, n *Node) *Node { return n.Mul(safeRecip(nu, n)).Mul(safeRecip(nu, n)).Abs() }
