package graph

// partials returns the derivatives of n by its arguments; nil stands for zero.
func partials(n *Node) (da, db *Node) {
	a, b, one := n.Args[0], n.Args[1], n.Graph.one
	switch n.Op {
	case Less, Equal, Round:
		return nil, nil
	case Add:
		return one, one
	case Sub:
		return one, one.Neg()
	case Mul:
		return b, a
	case Recip:
		return n.Square().Neg(), nil
	case Min:
		return b.Less(a).Not(), b.Less(a)
	case Max:
		return a.Less(b).Not(), a.Less(b)
	case Sqrt:
		return n.Recip().Scale(0.5), nil
	case Abs:
		return a.Sign(), nil
	case Exp:
		return n, nil
	case Log:
		return a.Recip(), nil
	}
	return specialOf(n.Op).partials(n, a, b)
}

// thirdPartial returns the derivative of n, which is no Select, by its third argument; nil stands for zero.
func thirdPartial(n *Node) *Node {
	if n.Args[2] == nil || specialOf(n.Op).byThird == nil {
		return nil
	}
	return specialOf(n.Op).byThird(n)
}

// Differentiator takes derivatives of a fixed set of expressions in one direction after another.
type Differentiator struct {
	roots, order []*Node
	tangent      []*Node // by ID; nil is zero
}

// NewDifferentiator prepares to differentiate roots.
func NewDifferentiator(roots ...*Node) *Differentiator {
	return &Differentiator{roots: roots, order: Walk(roots...), tangent: make([]*Node, roots[0].Graph.Size())}
}

// By returns the derivatives of the roots by one variable.
func (d *Differentiator) By(variable *Node) []*Node {
	return d.Along([]*Node{variable}, []*Node{variable.Graph.Const(1)})
}

// Along returns the derivatives of the roots when each variable moves at its rate (forward mode).
func (d *Differentiator) Along(variables, rates []*Node) []*Node {
	clear(d.tangent)
	for i, v := range variables {
		d.tangent[v.ID] = rates[i]
	}
	zero := variables[0].Graph.Const(0)
	of := func(n *Node) *Node {
		if n == nil || d.tangent[n.ID] == nil {
			return zero
		}
		return d.tangent[n.ID]
	}
	for _, n := range d.order {
		ta, tb, tc := of(n.Args[0]), of(n.Args[1]), of(n.Args[2])
		switch {
		case ta == zero && tb == zero && tc == zero:
		case n.Op == Add:
			d.tangent[n.ID] = ta.Add(tb)
		case n.Op == Select:
			d.tangent[n.ID] = n.Args[0].Select(tb, tc)
		case n.Op == Sum:
			d.tangent[n.ID] = ta.Sum(n.Over)
		default:
			da, db := partials(n)
			d.tangent[n.ID] = times(da, ta).Add(times(db, tb)).Add(times(thirdPartial(n), tc))
		}
	}
	out := make([]*Node, len(d.roots))
	for i, r := range d.roots {
		out[i] = of(r)
	}
	return out
}

func times(partial, x *Node) *Node {
	if partial == nil {
		return x.Graph.Const(0)
	}
	return partial.Mul(x)
}

// Gradient returns the derivatives of the scalar f by each variable.
func Gradient(f *Node, variables []*Node) []*Node {
	const few = 16 // up to here forward mode is as short, and ignores the undefined branch of a Select
	if len(variables) > few {
		return Dense(Jacobian([]*Node{f}, variables)[0], variables)
	}
	d := NewDifferentiator(f)
	gradient := make([]*Node, len(variables))
	for i, v := range variables {
		gradient[i] = d.By(v)[0]
	}
	return gradient
}
