package program

import (
	"cmp"
	"slices"

	"toymc/internal/graph"
	"toymc/internal/vec"
)

// A group computes the sums of one stage over one table, in up to three passes:
// one for each class of node. A pass hands row values to later ones in derived columns.
//
// Its tapes see these columns: the weights, the derived ones, the table's own.
type group struct {
	table   *graph.Table
	passes  [3]*pass
	derived []*graph.Node
	count   int // the slot for the number of rows, or -1
}

// A pass has one tape for whole blocks of unit weight, and one for the rest.
// Its first slots gather the plain sums; then two for each sum of logarithms.
type pass struct {
	whole, weighted *vec.Tape
	short           *shortPass
	scalars         pool
	reads           [][2]int // scalar, and the job's slot that it comes from
	results         []int    // the job's slots for the sums
	plain           int      // how many of them are plain
	writes          []int    // columns
	slots           int
	cost            float64
}

func newGroup(sums []*graph.Node, pin func(*graph.Node) int) *group {
	g := &group{table: sums[0].Over, count: -1}
	var byClass [3][]*graph.Node
	for _, n := range sums {
		if n.Op == graph.Count {
			g.count = pin(n)
		} else {
			byClass[n.Class] = append(byClass[n.Class], n)
		}
	}
	g.findDerived(sums)
	for class := range g.passes {
		g.passes[class] = g.newPass(graph.Class(class), byClass[class], pin)
	}
	return g
}

// findDerived lists the row nodes that a node of a higher class reads.
func (g *group) findDerived(sums []*graph.Node) {
	seen := map[*graph.Node]bool{}
	var visit func(*graph.Node)
	visit = func(n *graph.Node) {
		for _, a := range n.Args {
			if a == nil || a.Table == nil || a.Op == graph.Column {
				continue
			}
			if a.Class < n.Class && !shifted(a) && !slices.Contains(g.derived, a) {
				g.derived = append(g.derived, a)
			}
			if !seen[a] {
				seen[a] = true
				visit(a)
			}
		}
	}
	for _, n := range sums {
		visit(n)
	}
}

// shifted reports whether n is a column plus or times a scalar, which is quicker to repeat than to keep.
func shifted(n *graph.Node) bool {
	a, b := n.Args[0], n.Args[1]
	return (n.Op == graph.Add || n.Op == graph.Sub || n.Op == graph.Mul) && (a.Op == graph.Column && b.Table == nil || b.Op == graph.Column && a.Table == nil)
}

func column(i int) vec.Operand { return vec.Operand{Place: vec.InColumn, Index: i} }

func (g *group) newPass(class graph.Class, sums []*graph.Node, pin func(*graph.Node) int) *pass {
	p := &pass{}
	var plain, logs, written []*graph.Node
	for i, n := range g.derived {
		if n.Class == class {
			written, p.writes = append(written, n), append(p.writes, 1+i)
		}
	}
	if len(sums)+len(written) == 0 {
		return nil
	}
	// Sums with the same first factor follow each other, and find it in the accumulator.
	slices.SortStableFunc(sums, func(a, b *graph.Node) int { return cmp.Compare(a.Args[0].ID, b.Args[0].ID) })
	for _, n := range sums {
		if n.Op == graph.LogSum {
			logs = append(logs, n)
		} else {
			plain = append(plain, n)
		}
	}
	for _, n := range slices.Concat(plain, logs) {
		p.results = append(p.results, pin(n))
	}
	p.plain = len(plain)
	given := func(n *graph.Node) (vec.Operand, bool) {
		switch {
		case n.Table == nil:
			return p.scalars.operand(n), true
		case n.Op == graph.Column && n.Index == graph.WeightColumn:
			return column(0), true
		case n.Op == graph.Column:
			return column(1 + len(g.derived) + n.Index), true
		}
		return column(1 + slices.Index(g.derived, n)), n.Class < class && slices.Contains(g.derived, n)
	}
	used, weighted := len(plain)+2*len(logs), g.reductions(plain, logs, true)
	var slots [2]int
	p.whole, slots[0], p.cost = p.emit(g.reductions(plain, logs, false), written, used, given)
	p.weighted, slots[1], _ = p.emit(weighted, written, used, given)
	p.slots = max(slots[0], slots[1])
	for i, n := range p.scalars.nodes {
		if n.Op != graph.Const {
			p.reads = append(p.reads, [2]int{i, pin(n)})
		}
	}
	if class == graph.PerStep && g.table.Rows < shortRows {
		p.short = p.newShort(weighted, given)
	}
	return p
}

// A reduction adds a, a·b or ln a to a slot.
type reduction struct {
	op   vec.Op
	a, b *graph.Node
	slot int
}

func (g *group) reductions(plain, logs []*graph.Node, weighted bool) (out []reduction) {
	weight := func(n *graph.Node) *graph.Node { return n.Graph.Column(g.table, graph.WeightColumn) }
	for i, n := range logs {
		if a := n.Args[0]; weighted {
			out = append(out, reduction{vec.Dot, a.Log(), weight(a), len(plain) + i})
		} else {
			out = append(out, reduction{vec.LogTotal, a, nil, len(plain) + len(logs) + i})
		}
	}
	for i, n := range plain {
		r := reduction{vec.Dot, n.Args[0], n.Args[1], i}
		switch {
		case !weighted && r.b == nil:
			r.op = vec.Total
		case r.b == nil:
			r.b = weight(n)
		case weighted: // not on a factor that an earlier pass has left in a column: the product would be computed afresh
			if r.b.Class > r.a.Class {
				r.a, r.b = r.b, r.a
			}
			r.a = r.a.Mul(weight(n))
		}
		out = append(out, r)
	}
	return out
}

func (p *pass) emit(reductions []reduction, written []*graph.Node, used int, given func(*graph.Node) (vec.Operand, bool)) (_ *vec.Tape, slots int, cost float64) {
	roots := slices.Clone(written)
	for _, r := range reductions {
		roots = append(roots, r.a, r.b)
	}
	e := newEmitter(roots, &p.scalars, given)
	for i, n := range written {
		e.of(n).home = column(p.writes[i])
	}
	for _, r := range reductions {
		in := vec.Instr{Op: r.op, A: slot(r.slot)}
		if r.b == nil {
			e.load(r.a)
		} else {
			pair := []*graph.Node{r.a, r.b}
			in.B = e.of(pair[1-e.first(pair...)]).at
		}
		e.instrs = append(e.instrs, in)
	}
	e.need(written...)
	e.cut()
	tapes, slots, cost := e.finish(used)
	return tapes[0], slots, cost
}

// scalarsRead returns the scalars that must be known before the group runs.
func (g *group) scalarsRead() (nodes []*graph.Node) {
	for _, p := range g.passes {
		if p == nil {
			continue
		}
		for _, r := range p.reads {
			nodes = append(nodes, p.scalars.nodes[r[0]])
		}
	}
	return nodes
}
