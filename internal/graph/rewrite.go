package graph

// Rewriter rebuilds expressions in a graph, with some nodes replaced.
type Rewriter struct {
	into    *Graph
	replace func(*Node) *Node
	done    map[*Node]*Node
	signed  bool
}

// Rewriter returns a Rewriter into g. replace may be nil, and returns nil to keep a node's form.
func (g *Graph) Rewriter(replace func(*Node) *Node) *Rewriter {
	return &Rewriter{into: g, replace: replace, done: map[*Node]*Node{}}
}

// Copy returns the roots in a graph of their own. Whatever is derived from a
// copy depends on the roots alone, to the last bit, and not on what else their
// graph has been used for.
func Copy(roots ...*Node) []*Node { return New().Rewriter(nil).All(roots) }

// CopySigned is Copy, but forgets that inputs are not negative. It is for values outside the parameters' ranges.
func CopySigned(roots ...*Node) []*Node {
	r := New().Rewriter(nil)
	r.signed = true
	return r.All(roots)
}

// Substitute returns n with the keys of values replaced by their values.
func (n *Node) Substitute(values map[*Node]*Node) *Node {
	return n.Graph.Rewriter(func(n *Node) *Node {
		if n.Table == nil && values[n] == nil {
			return n
		}
		return values[n]
	}).Node(n)
}

// All rewrites each of nodes.
func (r *Rewriter) All(nodes []*Node) []*Node {
	out := make([]*Node, len(nodes))
	for i, n := range nodes {
		out[i] = r.Node(n)
	}
	return out
}

// Node rewrites n.
func (r *Rewriter) Node(n *Node) *Node {
	if n == nil {
		return nil
	}
	out := r.done[n]
	if out != nil {
		return out
	}
	if r.replace != nil {
		out = r.replace(n)
	}
	if out == nil {
		args := [3]*Node{r.Node(n.Args[0]), r.Node(n.Args[1]), r.Node(n.Args[2])}
		if out = n; n.Graph != r.into || args != n.Args {
			out = r.into.like(n, args)
		}
		if n.assumed && (n.Op != Input || !r.signed) {
			out.Assume()
		} else if n.NonNegative && !r.signed && out.Op != Const {
			out.NonNegative = true
		}
	}
	r.done[n] = out
	return out
}

// like returns the operation of n on other arguments.
func (g *Graph) like(n *Node, args [3]*Node) *Node {
	a, b := args[0], args[1]
	switch n.Op {
	case Const:
		return g.Const(n.Value)
	case Input:
		return g.Input(n.Index, n.Class)
	case Column:
		return g.Column(n.Table, n.Index)
	case Add:
		return a.Add(b)
	case Sub:
		return a.Sub(b)
	case Mul:
		return a.Mul(b)
	case Recip:
		return a.Recip()
	case Min:
		return a.Min(b)
	case Max:
		return a.Max(b)
	case Less:
		return a.Less(b)
	case Equal:
		return a.Equal(b)
	case Select:
		return a.Select(b, args[2])
	case Sqrt:
		return a.Sqrt()
	case Abs:
		return a.Abs()
	case Round:
		return a.Round()
	case Exp:
		return a.Exp()
	case Log:
		return a.Log()
	case Sum:
		return a.Sum(n.Over)
	case Dot: // a definition may have brought a factor that all rows share
		coefficient, a := a.Coefficient()
		if b != nil {
			var other *Node
			other, b = b.Coefficient()
			coefficient = coefficient.Mul(other)
		}
		return coefficient.Mul(g.over(Dot, n.Over, a, b))
	case LogSum, Count:
		return g.over(n.Op, n.Over, a, b)
	}
	return call(n.Op, n.Index, args[:]...)
}
