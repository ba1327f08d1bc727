// Package graph holds formulas as one expression graph with shared
// subexpressions, and differentiates, bounds and simplifies them.
//
// A node is a constant, a scalar (one value for a fit) or belongs to a table
// (one value for each row: an event, a bin or a quadrature point). Sum turns
// rows into a scalar.
package graph

import "math"

// Op is the operation of a node.
type Op uint8

// The operations. Those from Erfc on are defined by the others; see special.go.
const (
	Const Op = iota
	Input
	Column
	Add
	Sub
	Mul
	Recip
	Min
	Max
	Less
	Equal
	Select
	Sqrt
	Abs
	Round
	Exp
	Log
	Sum    // of its argument over the rows of a table
	Dot    // the sum of one argument, or of the product of two; only after Lower
	LogSum // the sum of the logarithm of its argument; only after Lower
	Count  // the sum of 1; only after Lower
	Erfc
	BellArea
	LogErfcx
	Sin
	Cos
	Atan
	ExpMoment
	FaddeevaRe
	FaddeevaIm
	FaddeevaArea
	VoigtRe
	VoigtIm
	CrystalBall
	Deviance
	Residual
)

// Class says how often a node's value changes.
type Class uint8

// The classes. A node has the highest class among its arguments.
const (
	Static  Class = iota // only with the settings of a study
	PerToy               // with the data
	PerStep              // with the fitted parameters
)

// Table is a set of rows. Its columns are the static ones, then those of the data.
type Table struct {
	Static [][]float64 // padded to whole blocks
	Rows   int         // where there are static columns
	Source int         // which of a data set's tables supplies the further columns, or NoData
}

// NoData is the Source of a table that has only static columns.
const NoData = -1

// Node is an expression. Equal expressions of one graph are the same node.
type Node struct {
	Graph *Graph
	ID    int // rises from arguments to results
	Op    Op
	Class Class
	// NonNegative is set where the form of the expression shows it, or Assume was called.
	NonNegative bool
	assumed     bool
	Args        [3]*Node
	Value       float64 // of a Const
	Index       int     // of an Input or a Column; the order of a special function
	Table       *Table  // whose rows the node varies over, if any
	Over        *Table  // whose rows a sum runs over

	// A node is listed under its youngest argument, which is likely to be in the cache, and has few users.
	users, nextUser *Node
}

// Graph owns nodes. It may be read, but not extended, by several goroutines.
type Graph struct {
	size   int
	nodes  map[key]*Node // those that no argument lists
	tables map[*Table]int32
	spare  []Node
	one    *Node
}

type key struct {
	args  [3]int32
	op    int32
	extra uint64
}

// New returns an empty graph.
func New() *Graph {
	g := &Graph{nodes: map[key]*Node{}, tables: map[*Table]int32{nil: 0}}
	g.one = g.Const(1)
	return g
}

// Size returns the number of nodes, which is above every ID.
func (g *Graph) Size() int { return g.size }

func (g *Graph) intern(n Node) *Node {
	const mostListed = 6
	var youngest *Node
	for _, a := range n.Args {
		if a == nil {
			break
		}
		if n.Class = max(n.Class, a.Class); n.Over == nil {
			n.Table = firstTable(n.Table, a.Table)
		}
		if youngest == nil || a.ID > youngest.ID {
			youngest = a
		}
	}
	if youngest != nil {
		listed := 0
		for old := youngest.users; old != nil; old, listed = old.nextUser, listed+1 {
			if old.Op == n.Op && old.Args == n.Args && old.Index == n.Index && old.Over == n.Over {
				return old
			}
		}
		if listed < mostListed {
			n.nextUser = youngest.users
			youngest.users = g.add(n)
			return youngest.users
		}
	}
	k := g.keyOf(&n)
	old := g.nodes[k]
	if old == nil {
		old = g.add(n)
		g.nodes[k] = old
	}
	return old
}

func (g *Graph) keyOf(n *Node) key {
	k := key{op: int32(n.Op), extra: math.Float64bits(n.Value)}
	if n.Op != Const {
		k.extra = uint64(uint32(n.Index))
	}
	if table := firstTable(n.Table, n.Over); table != nil {
		if g.tables[table] == 0 {
			g.tables[table] = int32(len(g.tables))
		}
		k.extra |= uint64(g.tables[table]) << 32
	}
	for i, a := range n.Args {
		if a != nil {
			k.args[i] = int32(a.ID + 1)
		}
	}
	return k
}

func (g *Graph) add(n Node) *Node {
	if len(g.spare) == 0 {
		g.spare = make([]Node, min(32+g.size, 1024))
	}
	node := &g.spare[0]
	*node = n
	node.Graph, node.ID, node.NonNegative = g, g.size, nonNegative(node)
	g.spare, g.size = g.spare[1:], g.size+1
	return node
}

func firstTable(a, b *Table) *Table {
	if a == nil {
		return b
	}
	if b != nil && a != b {
		panic("graph: an expression mixes the rows of two tables")
	}
	return a
}

func nonNegative(n *Node) bool {
	a, b, c := n.Args[0], n.Args[1], n.Args[2]
	switch n.Op {
	case Const:
		return n.Value >= 0
	case Add, Min:
		return a.NonNegative && b.NonNegative
	case Mul:
		return a == b || a.NonNegative && b.NonNegative
	case Max:
		return a.NonNegative || b.NonNegative
	case Recip, Sum:
		return a.NonNegative
	case Select:
		return b.NonNegative && c.NonNegative
	case Less, Equal, Sqrt, Abs, Exp, Erfc, ExpMoment:
		return true
	}
	return false
}

// Assume records that n is never negative, and returns it.
func (n *Node) Assume() *Node {
	if n.Op != Const {
		n.NonNegative, n.assumed = true, true
	}
	return n
}

// Const returns a constant.
func (g *Graph) Const(v float64) *Node { return g.intern(Node{Op: Const, Value: v + 0}) }

// Input returns the scalar input with that index.
func (g *Graph) Input(index int, class Class) *Node {
	return g.intern(Node{Op: Input, Index: index, Class: class})
}

// WeightColumn is the index of the column that holds each row's weight.
const WeightColumn = -1

// Column returns a column of a table.
func (g *Graph) Column(t *Table, index int) *Node {
	n := Node{Op: Column, Index: index, Table: t}
	if index >= len(t.Static) {
		n.Class = PerToy
	}
	return g.intern(n)
}

// Sum returns the sum of n over the rows of t.
func (n *Node) Sum(t *Table) *Node {
	if n.Is(0) {
		return n
	}
	return n.Graph.over(Sum, t, n, nil)
}

func (g *Graph) over(op Op, t *Table, a, b *Node) *Node {
	n := Node{Op: op, Over: t, Args: [3]*Node{a, b}}
	if len(t.Static) == 0 {
		n.Class = PerToy // the data set decides the number of rows
	}
	return g.intern(n)
}

// Is reports whether n is the constant v.
func (n *Node) Is(v float64) bool { return n.Op == Const && n.Value == v }

// Walk returns the nodes that roots depend on, each after its arguments.
func Walk(roots ...*Node) []*Node {
	if len(roots) == 0 {
		return nil
	}
	var order []*Node
	seen := make([]bool, roots[0].Graph.Size())
	var visit func(*Node)
	visit = func(n *Node) {
		if n == nil || seen[n.ID] {
			return
		}
		seen[n.ID] = true
		for _, a := range n.Args {
			visit(a)
		}
		order = append(order, n)
	}
	for _, r := range roots {
		visit(r)
	}
	return order
}
