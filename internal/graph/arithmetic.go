package graph

import "math"

func (n *Node) apply(op Op, more ...*Node) *Node {
	node := Node{Op: op, Args: [3]*Node{n}}
	copy(node.Args[1:], more)
	return n.Graph.intern(node)
}

func (n *Node) unary(op Op, f func(float64) float64) *Node {
	if n.Op == Const {
		return n.Graph.Const(f(n.Value))
	}
	return n.apply(op)
}

func constants(a, b *Node) bool { return a.Op == Const && b.Op == Const }

// rank orders constants, scalars and row nodes.
func (n *Node) rank() int {
	switch {
	case n.Op == Const:
		return 0
	case n.Table == nil:
		return 1
	}
	return 2
}

// Coefficient splits n into the factor of lower rank, which may be 1, and the rest.
func (n *Node) Coefficient() (coefficient, rest *Node) {
	if n.scaled() {
		return n.Args[0], n.Args[1]
	}
	return n.Graph.one, n
}

func (n *Node) scaled() bool  { return n.Op == Mul && n.Args[0].rank() < n.Args[1].rank() }
func (n *Node) negated() bool { return n.Op == Mul && n.Args[0].Is(-1) }

// Add returns n + b.
func (n *Node) Add(b *Node) *Node {
	switch {
	case constants(n, b):
		return n.Graph.Const(n.Value + b.Value)
	case n.Is(0):
		return b
	case b.Is(0):
		return n
	case n == b:
		return n.Scale(2)
	case b.negated():
		return n.Sub(b.Args[1])
	case n.negated():
		return b.Sub(n.Args[1])
	case n.ID > b.ID:
		return b.apply(Add, n)
	}
	return n.apply(Add, b)
}

// Sub returns n - b.
func (n *Node) Sub(b *Node) *Node {
	switch {
	case constants(n, b):
		return n.Graph.Const(n.Value - b.Value)
	case b.Is(0):
		return n
	case n.Is(0):
		return b.Neg()
	case n == b:
		return n.Graph.Const(0)
	case b.negated():
		return n.Add(b.Args[1])
	}
	return n.apply(Sub, b)
}

// Mul returns n·b. Factors of lower rank are gathered in front, so that what is
// the same for all rows is multiplied once. Zero times anything is zero.
func (n *Node) Mul(b *Node) *Node {
	product := n.gathered(b)
	product.NonNegative = product.NonNegative || n.NonNegative && b.NonNegative // its new factors may not show it
	return product
}

func (n *Node) gathered(b *Node) *Node {
	if n.rank() > b.rank() || n.rank() == b.rank() && n.ID > b.ID {
		n, b = b, n
	}
	switch {
	case n.Is(0) || b.Is(1):
		return n
	case b.Is(0) || n.Is(1):
		return b
	case constants(n, b):
		return n.Graph.Const(n.Value * b.Value)
	case n.rank() < b.rank() && b.scaled():
		return n.Mul(b.Args[0]).Mul(b.Args[1])
	case n.rank() == b.rank() && (n.scaled() || b.scaled()):
		cn, rn := n.Coefficient()
		cb, rb := b.Coefficient()
		product := cn.Mul(cb).Mul(rn.Mul(rb))
		if n == b {
			product.Assume()
		}
		return product
	}
	return n.apply(Mul, b)
}

// MulJoined is Mul, with two exponentials that change together made one. Mul itself
// must not do so: derivatives multiply an exponential that is at hand by itself.
func (n *Node) MulJoined(b *Node) *Node {
	cn, rn := n.Coefficient()
	cb, rb := b.Coefficient()
	if rn.Op != Exp || rb.Op != Exp || rn.Table == nil || rb.Table == nil || rn.Class != rb.Class {
		return n.Mul(b)
	}
	return cn.Mul(cb).Mul(rn.Args[0].Add(rb.Args[0]).Exp())
}

// Div returns n/b, as a product with the reciprocal.
func (n *Node) Div(b *Node) *Node {
	if constants(n, b) {
		return n.Graph.Const(n.Value / b.Value)
	}
	return n.Mul(b.Recip())
}

// Recip returns 1/n.
func (n *Node) Recip() *Node {
	switch {
	case n.Op == Recip:
		return n.Args[0]
	case n.scaled():
		return n.Args[0].Recip().Mul(n.Args[1].Recip())
	case n.Op == Select && n.Table != nil && n.Args[1].Table == nil && n.Args[2].Table == nil:
		return n.Args[0].Select(n.Args[1].Recip(), n.Args[2].Recip())
	}
	return n.unary(Recip, func(x float64) float64 { return 1 / x })
}

// Scale returns c·n.
func (n *Node) Scale(c float64) *Node { return n.Mul(n.Graph.Const(c)) }

// Plus returns n + c.
func (n *Node) Plus(c float64) *Node { return n.Add(n.Graph.Const(c)) }

// From returns c - n.
func (n *Node) From(c float64) *Node { return n.Graph.Const(c).Sub(n) }

// Neg returns -n.
func (n *Node) Neg() *Node { return n.Scale(-1) }

// Square returns n².
func (n *Node) Square() *Node { return n.Mul(n) }

// Min returns the smaller of n and b.
func (n *Node) Min(b *Node) *Node { return n.extreme(Min, b, math.Min) }

// Max returns the larger of n and b.
func (n *Node) Max(b *Node) *Node { return n.extreme(Max, b, math.Max) }

func (n *Node) extreme(op Op, b *Node, f func(a, b float64) float64) *Node {
	switch {
	case constants(n, b):
		return n.Graph.Const(f(n.Value, b.Value))
	case n == b:
		return n
	}
	return n.apply(op, b)
}

// AtLeast returns max(n, c).
func (n *Node) AtLeast(c float64) *Node { return n.Max(n.Graph.Const(c)) }

// AtMost returns min(n, c).
func (n *Node) AtMost(c float64) *Node { return n.Min(n.Graph.Const(c)) }

// Less returns 1 where n < b, and 0 elsewhere.
func (n *Node) Less(b *Node) *Node {
	if constants(n, b) {
		return n.Graph.truth(n.Value < b.Value)
	}
	return n.apply(Less, b)
}

// Below returns 1 where n < c, and 0 elsewhere.
func (n *Node) Below(c float64) *Node { return n.Less(n.Graph.Const(c)) }

// Above returns 1 where n > c, and 0 elsewhere.
func (n *Node) Above(c float64) *Node { return n.Graph.Const(c).Less(n) }

// Equal returns 1 where n = b, and 0 elsewhere.
func (n *Node) Equal(b *Node) *Node {
	if constants(n, b) {
		return n.Graph.truth(n.Value == b.Value)
	}
	return n.apply(Equal, b)
}

// Not returns 1 where n is 0, and 0 elsewhere.
func (n *Node) Not() *Node { return n.Equal(n.Graph.Const(0)) }

func (g *Graph) truth(b bool) *Node {
	if b {
		return g.Const(1)
	}
	return g.Const(0)
}

// Select returns no where n is 0, and yes elsewhere. The other branch may be undefined.
func (n *Node) Select(yes, no *Node) *Node {
	switch {
	case n.Is(0):
		return no
	case n.Op == Const || yes == no:
		return yes
	}
	return n.apply(Select, yes, no)
}

// Sign returns -1 where n is negative, and 1 elsewhere.
func (n *Node) Sign() *Node { return n.Below(0).Select(n.Graph.Const(-1), n.Graph.Const(1)) }

// Sqrt returns √n.
func (n *Node) Sqrt() *Node { return n.unary(Sqrt, math.Sqrt) }

// Abs returns |n|.
func (n *Node) Abs() *Node { return n.unary(Abs, math.Abs) }

// Round returns the integer nearest to n.
func (n *Node) Round() *Node { return n.unary(Round, math.RoundToEven) }

// Exp returns eⁿ.
func (n *Node) Exp() *Node { return n.unary(Exp, math.Exp) }

// Log returns ln n.
func (n *Node) Log() *Node {
	if n.Op == Exp {
		return n.Args[0]
	}
	return n.unary(Log, math.Log)
}

// Pow returns n to the power y.
func (n *Node) Pow(y *Node) *Node {
	switch {
	case constants(n, y):
		return n.Graph.Const(math.Pow(n.Value, y.Value))
	case y.Is(0):
		return n.Graph.Const(1)
	case y.Is(0.5):
		return n.Sqrt()
	case y.Op != Const || y.Value != math.Trunc(y.Value) || math.Abs(y.Value) > 1024:
		// The offset keeps the derivatives finite at n = 0.
		return y.Mul(n.Plus(1e-300).Log()).Exp()
	case y.Value < 0:
		return n.Pow(y.Neg()).Recip()
	case math.Mod(y.Value, 2) == 1:
		return n.Pow(y.Plus(-1)).Mul(n)
	}
	return n.Pow(y.Scale(0.5)).Square()
}

// Polynomial returns c[0] + c[1]·n + c[2]·n² + …, by Horner's rule.
func (n *Node) Polynomial(c ...float64) *Node {
	p := n.Graph.Const(0)
	for i := len(c) - 1; i >= 0; i-- {
		p = p.Mul(n).Plus(c[i])
	}
	return p
}
