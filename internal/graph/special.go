package graph

import "math"

// A special function is one node while formulas are differentiated, which keeps
// derivatives short, and becomes its definition when they are lowered.
type special struct {
	define   func(x, y *Node, order int) *Node
	partials func(n, x, y *Node) (dx, dy *Node)
	trend    int // +1 if it rises with x, -1 if it falls
}

func call(op Op, order int, x, y *Node) *Node {
	if x.Op == Const && (y == nil || y.Op == Const) {
		return specialOf(op).define(x, y, order)
	}
	return x.Graph.intern(Node{Op: op, Index: order, Args: [3]*Node{x, y}})
}

// Erfc returns the complementary error function, with full relative accuracy in its tail.
func (n *Node) Erfc() *Node { return call(Erfc, 0, n, nil) }

// LogErfc returns ln erfc n, which is finite where erfc underflows.
func (n *Node) LogErfc() *Node { return call(LogErfc, 0, n, nil) }

// Sin returns the sine.
func (n *Node) Sin() *Node { return call(Sin, 0, n, nil) }

// Cos returns the cosine.
func (n *Node) Cos() *Node { return call(Cos, 0, n, nil) }

// Atan returns the arc tangent.
func (n *Node) Atan() *Node { return call(Atan, 0, n, nil) }

// ExpRel returns (eⁿ - 1)/n, which is smooth at 0.
func (n *Node) ExpRel() *Node { return call(ExpMoment, 0, n, nil) }

// Faddeeva returns w(x + iy) = exp(-z²) erfc(-iz), for y ≥ 0.
func Faddeeva(x, y *Node) (re, im *Node) { return call(FaddeevaRe, 0, x, y), call(FaddeevaIm, 0, x, y) }

// PoissonDeviance returns ν - n + n ln(n/ν): the negative log-likelihood of a
// count n, less its least value (Baker and Cousins 1984). It is ν for n = 0.
func PoissonDeviance(nu, n *Node) *Node { return call(Deviance, 0, nu, n) }

func specialOf(op Op) special {
	switch op {
	case Erfc:
		return special{trend: -1, define: func(x, _ *Node, _ int) *Node {
			tail := x.Square().Neg().Exp().Mul(erfcx(x.Abs()))
			return x.Below(0).Select(tail.From(2), tail)
		}, partials: func(_, x, _ *Node) (_, _ *Node) {
			return x.Square().Neg().Exp().Scale(-2 / math.SqrtPi), nil
		}}
	case LogErfc:
		return special{trend: -1, define: func(x, _ *Node, _ int) *Node {
			scaled, negative := erfcx(x.Abs()), x.Below(0)
			return negative.Select(x.Square().Neg().Exp().Mul(scaled).From(2), scaled).Log().Sub(x.AtLeast(0).Square())
		}, partials: func(_, x, _ *Node) (_, _ *Node) { return call(Hazard, 0, x, nil).Neg(), nil }}
	case Hazard: // -d/dx ln erfc x
		return special{trend: +1, define: func(x, _ *Node, _ int) *Node {
			scaled, bell, negative := erfcx(x.Abs()), x.Square().Neg().Exp(), x.Below(0)
			return negative.Select(bell, x.Graph.Const(1)).Div(negative.Select(bell.Mul(scaled).From(2), scaled)).Scale(2 / math.SqrtPi)
		}, partials: func(n, x, _ *Node) (_, _ *Node) { return n.Mul(n.Sub(x.Scale(2))), nil }}
	case Sin:
		return special{define: func(x, _ *Node, _ int) *Node { return sine(x, 0) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Cos(), nil }}
	case Cos:
		return special{define: func(x, _ *Node, _ int) *Node { return sine(x, 0.5) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Sin().Neg(), nil }}
	case Atan:
		return special{trend: +1, define: func(x, _ *Node, _ int) *Node { return arcTangent(x) },
			partials: func(_, x, _ *Node) (_, _ *Node) { return x.Square().Plus(1).Recip(), nil }}
	case ExpMoment:
		return special{trend: +1, define: func(x, _ *Node, order int) *Node { return expMoment(x, order) },
			partials: func(n, x, _ *Node) (_, _ *Node) { return call(ExpMoment, n.Index+1, x, nil), nil }}
	case FaddeevaRe:
		return special{define: func(x, y *Node, _ int) *Node { re, _ := weideman(x, y); return re },
			partials: func(_, x, y *Node) (_, _ *Node) { re, im := faddeevaSlope(x, y); return re, im.Neg() }}
	case FaddeevaIm:
		return special{define: func(x, y *Node, _ int) *Node { _, im := weideman(x, y); return im },
			partials: func(_, x, y *Node) (_, _ *Node) { re, im := faddeevaSlope(x, y); return im, re }}
	case Deviance:
		// In terms of q = n/ν the rounding of q cancels, which matters for counts of 1e11.
		return special{define: func(nu, n *Node, _ int) *Node {
			if nu.Is(0) { // the product below would be simplified to zero
				return n.Select(n.Graph.Const(math.Inf(1)), nu)
			}
			q := n.Mul(safeRecip(nu, n))
			return nu.Mul(q.Mul(n.Select(q, n.Graph.Const(1)).Log()).Add(q.From(1)))
		}, partials: func(_, nu, n *Node) (_, _ *Node) { return call(Residual, 0, nu, n), nil }}
	case Residual: // 1 - n/ν
		return special{define: func(nu, n *Node, _ int) *Node { return n.Mul(safeRecip(nu, n)).From(1) },
			partials: func(_, nu, n *Node) (_, _ *Node) { return curvature(nu, n), nil }}
	}
	panic("graph: not a special function")
}

// safeRecip is 1/ν wherever n is not 0, and finite elsewhere.
func safeRecip(nu, n *Node) *Node { return n.Select(nu, n.Graph.Const(1)).Recip() }

// curvature is n/ν². The absolute value changes nothing, and keeps Lower from multiplying it out.
func curvature(nu, n *Node) *Node { return n.Mul(safeRecip(nu, n)).Mul(safeRecip(nu, n)).Abs() }
