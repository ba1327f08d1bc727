package graph

import "math"

// Interval holds expressions for a lower and an upper bound.
type Interval struct{ Low, High *Node }

func (v Interval) point() bool { return v.Low == v.High }

// Bounds returns bounds on the row expression f while the given columns stay
// in their intervals (interval arithmetic). A bound that does not exist
// evaluates to an infinity or to NaN.
func Bounds(f *Node, columns map[*Node]Interval) Interval {
	known := map[*Node]Interval{}
	var of func(*Node) Interval
	of = func(n *Node) Interval {
		if n == nil || n.Table == nil {
			return Interval{n, n}
		}
		if n.Op == Column {
			return columns[n]
		}
		if n.Op == CrystalBall || n.Op == VoigtRe {
			return of(n.definition())
		}
		v, ok := known[n]
		if !ok {
			v = bound(n, of(n.Args[0]), of(n.Args[1]), of(n.Args[2]))
			if n.NonNegative && !v.Low.NonNegative {
				v.Low = v.Low.AtLeast(0)
			}
			known[n] = v
		}
		return v
	}
	return of(f)
}

func bound(n *Node, a, b, c Interval) Interval {
	g := n.Graph
	at := func(x, y *Node) *Node { return g.like(n, [3]*Node{x, y, c.Low}) }
	if a.point() && b.point() && c.point() {
		return Interval{at(a.Low, b.Low), at(a.Low, b.Low)}
	}
	switch n.Op {
	case Add, Min, Max, Exp, Round:
		return Interval{at(a.Low, b.Low), at(a.High, b.High)}
	case Sqrt, Log:
		return Interval{at(a.Low.AtLeast(0), nil), at(a.High, nil)}
	case Sub:
		return Interval{at(a.Low, b.High), at(a.High, b.Low)}
	case Less, BellArea:
		return Interval{at(a.High, b.Low), at(a.Low, b.High)}
	case Equal:
		return Interval{a.Low.Equal(b.High).Mul(a.High.Equal(b.Low)), a.High.Less(b.Low).Add(b.High.Less(a.Low)).Not()}
	case Abs:
		return a.abs()
	case Mul:
		if n.Args[0] == n.Args[1] {
			return Interval{a.abs().Low.Square(), a.abs().High.Square()}
		}
		return a.mul(b)
	case Recip:
		pole := a.Low.Below(0).Mul(a.High.Below(0).Not())
		return Interval{pole.Select(g.Const(math.Inf(-1)), a.High.Recip()), pole.Select(g.Const(math.Inf(1)), a.Low.Recip())}
	case Select:
		always, ever := a.abs().Low, a.abs().High
		return Interval{always.Select(b.Low, ever.Select(b.Low.Min(c.Low), c.Low)),
			always.Select(b.High, ever.Select(b.High.Max(c.High), c.High))}
	case Sin, Cos:
		v := around(at(a.middle(), nil), a.radius())
		return Interval{v.Low.AtLeast(-1), v.High.AtMost(1)}
	case FaddeevaRe, FaddeevaIm: // in the upper half plane |w'(z)| < min(1.2, 2/|z|²)
		slope := a.abs().Low.Square().Add(b.abs().Low.Square()).Recip().Scale(2).AtMost(1.2)
		return around(at(a.middle(), b.middle()), slope.Mul(a.radius().Add(b.radius())))
	case FaddeevaArea: // and |w(z)| ≤ min(1, 1/|z|)
		slope := a.abs().Low.Max(b.abs().Low).AtLeast(1).Recip()
		return around(at(a.middle(), b.middle()), slope.Mul(a.radius().Add(b.radius())))
	}
	if specialOf(n.Op).trend < 0 {
		a.Low, a.High = a.High, a.Low
	}
	return Interval{at(a.Low, nil), at(a.High, nil)}
}

func around(centre, radius *Node) Interval { return Interval{centre.Sub(radius), centre.Add(radius)} }

func (v Interval) middle() *Node { return v.Low.Add(v.High).Scale(0.5) }
func (v Interval) radius() *Node { return v.High.Sub(v.Low).Scale(0.5) }

func (v Interval) abs() Interval {
	if v.Low.NonNegative {
		return v
	}
	return Interval{v.Low.Max(v.High.Neg()).AtLeast(0), v.Low.Neg().Max(v.High).Assume()}
}

func (v Interval) mul(w Interval) Interval {
	ll, hh := v.Low.Mul(w.Low), v.High.Mul(w.High)
	if v.Low.NonNegative && w.Low.NonNegative {
		return Interval{ll, hh}
	}
	lh, hl := v.Low.Mul(w.High), v.High.Mul(w.Low)
	return Interval{ll.Min(lh).Min(hl.Min(hh)), ll.Max(lh).Max(hl.Max(hh))}
}
