package graph

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
)

// A strategy says how far the summands are multiplied out.
type strategy int

const (
	keepSums    strategy = iota // not at all
	keepScores                  // except for products of two sums: best with many terms for each parameter
	multiplyOut                 // fully: best when a few functions of the row recur, as zᵏ·exp(-z²/2) do
)

// A term is a scalar coefficient times a product of row nodes, its atoms, sorted by ID.
type term struct {
	coefficient *Node
	atoms       []*Node
}

func (t term) key() string {
	var b []byte
	for _, a := range t.atoms {
		b = binary.AppendUvarint(b, uint64(a.ID))
	}
	return string(b)
}

func byID(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }

// factor rewrites sums over one table, or returns nil if the strategy gives too many terms.
func factor(sums []*Node, s strategy, derived int) []*Node {
	const mostProducts = 600
	e := expander{strategy: s, derived: derived, done: map[*Node][]term{}}
	var products [][]*Node
	index := map[string]int{}
	expanded := make([][]term, len(sums))
	for i, n := range sums {
		expanded[i] = e.summand(n.Args[0])
		for _, t := range expanded[i] {
			if _, ok := index[t.key()]; !ok {
				index[t.key()] = len(products)
				products = append(products, slices.Clone(t.atoms))
			}
		}
		if s != keepSums && len(products) > mostProducts {
			return nil
		}
	}
	pairUp(products)
	g, table := sums[0].Graph, sums[0].Over
	out := make([]*Node, len(sums))
	for i, terms := range expanded {
		out[i] = g.Const(0)
		for _, t := range terms {
			out[i] = out[i].Add(t.coefficient.Mul(plainSum(g, table, products[index[t.key()]])))
		}
	}
	return out
}

func plainSum(g *Graph, t *Table, atoms []*Node) *Node {
	switch {
	case len(atoms) == 0:
		return g.over(Count, t, nil, nil)
	case len(atoms) == 2:
		return g.over(Dot, t, atoms[1], atoms[0])
	case atoms[0].Op == Log:
		return g.over(LogSum, t, atoms[0].Args[0], nil)
	}
	return g.over(Dot, t, atoms[0], nil)
}

type expander struct {
	strategy strategy
	derived  int
	done     map[*Node][]term
}

// summand expands n. Its outermost additions are always split.
func (e *expander) summand(n *Node) []term {
	switch {
	case n.Table == nil:
	case n.Op == Add || n.Op == Sub:
		return combine(n.Op, e.summand(n.Args[0]), e.summand(n.Args[1]))
	case n.scaled():
		return product(e.expand(n.Args[0]), e.summand(n.Args[1]))
	}
	return e.expand(n)
}

func (e *expander) expand(n *Node) []term {
	const mostTerms, highestDegree = 48, 12
	if terms, ok := e.done[n]; ok {
		return terms
	}
	terms := atom(n)
	switch {
	case n.Table == nil:
	case n.Op == Mul:
		a, b := e.expand(n.Args[0]), e.expand(n.Args[1])
		if len(a) > 1 && len(b) > 1 && e.strategy != multiplyOut || len(a)*len(b) > mostTerms ||
			len(a[0].atoms)+len(b[0].atoms) > highestDegree {
			a, b = atom(n.Args[0]), atom(n.Args[1])
		}
		terms = product(a, b)
	case (n.Op == Add || n.Op == Sub) && n.ID >= e.derived && e.strategy != keepSums:
		terms = combine(n.Op, e.expand(n.Args[0]), e.expand(n.Args[1]))
	}
	e.done[n] = terms
	return terms
}

func atom(n *Node) []term {
	if n.Table == nil {
		return []term{{coefficient: n}}
	}
	coefficient, rest := n.Coefficient()
	return []term{{coefficient, []*Node{rest}}}
}

func combine(op Op, a, b []term) []term {
	out := slices.Clone(a)
	for _, t := range b {
		if op == Sub {
			t.coefficient = t.coefficient.Neg()
		}
		out = gather(out, t)
	}
	return out
}

func product(a, b []term) (out []term) {
	for _, s := range a {
		for _, t := range b {
			atoms := slices.Concat(s.atoms, t.atoms)
			slices.SortFunc(atoms, byID)
			out = gather(out, term{s.coefficient.Mul(t.coefficient), withoutRepeatedMasks(atoms)})
		}
	}
	return out
}

// withoutRepeatedMasks uses m² = m for a comparison m.
func withoutRepeatedMasks(atoms []*Node) []*Node {
	return slices.CompactFunc(atoms, func(a, b *Node) bool { return a == b && (a.Op == Less || a.Op == Equal) })
}

func gather(terms []term, t term) []term {
	for i := range terms {
		if slices.Equal(terms[i].atoms, t.atoms) {
			terms[i].coefficient = terms[i].coefficient.Add(t.coefficient)
			return terms
		}
	}
	return append(terms, t)
}

// pairUp shortens each product to two factors, by multiplying first the pairs
// that most products share (as Re-Pair compresses text).
func pairUp(products [][]*Node) {
	for {
		count := map[[2]*Node]int{}
		for _, p := range products {
			for i := 0; i < len(p) && len(p) > 2; i++ {
				for j := i + 1; j < len(p); j++ {
					if (i == 0 || p[i-1] != p[i]) && (j == i+1 || p[j-1] != p[j]) {
						// A short product gains more: it may then serve as a factor of the long ones.
						count[[2]*Node{p[i], p[j]}] += 1 + 120/(len(p)*len(p))
					}
				}
			}
		}
		if len(count) == 0 {
			return
		}
		pairs := slices.SortedFunc(maps.Keys(count), func(a, b [2]*Node) int {
			return cmp.Or(count[b]-count[a], byID(b[1], a[1]), byID(b[0], a[0]))
		})
		for _, pair := range pairs[:min(len(pairs), 1+len(products)/40)] {
			for i := range products {
				products[i] = join(products[i], pair)
			}
		}
	}
}

// join replaces the pair in p by its product, for as long as p has over two factors.
func join(p []*Node, pair [2]*Node) []*Node {
	for len(p) > 2 {
		i := slices.Index(p, pair[0])
		j := slices.Index(p[i+1:], pair[1])
		if i < 0 || j < 0 {
			break
		}
		p[i] = pair[0].Mul(pair[1])
		p = slices.Delete(p, i+1+j, i+2+j)
		slices.SortFunc(p, byID)
	}
	return p
}
