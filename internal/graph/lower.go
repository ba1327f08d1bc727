package graph

import "slices"

// Lower returns roots in terms of the operations that have kernels. Special
// functions become their definitions. Each Sum becomes a combination, with
// scalar coefficients, of plain sums that all its derivatives share, so that as
// little as possible is computed for each row.
//
// Nodes from the ID `derived` on must stem from differentiation. Only additions
// among those are multiplied out: the others, such as x - mean, guard against cancellation.
func Lower(roots []*Node, derived int) []*Node {
	g := roots[0].Graph
	var tables []*Table
	sums := map[*Table][]*Node{}
	all := Walk(roots...)
	for _, n := range all {
		if n.Op == Sum {
			if sums[n.Over] == nil {
				tables = append(tables, n.Over)
			}
			sums[n.Over] = append(sums[n.Over], n)
		}
	}
	factored := map[*Node]*Node{}
	for _, t := range tables {
		var best []*Node
		for _, s := range []strategy{keepSums, keepScores, multiplyOut} {
			if trial := factor(sums[t], s, derived); trial != nil && (best == nil || rowCost(trial, t) < rowCost(best, t)) {
				best = trial
			}
		}
		for i, n := range sums[t] {
			factored[n] = best[i]
		}
	}
	if len(tables) == 0 && !slices.ContainsFunc(all, func(n *Node) bool { return n.Op >= Erfc }) {
		return roots
	}
	var r *Rewriter
	r = g.Rewriter(func(n *Node) *Node {
		switch {
		case n.Op == Sum:
			return r.Node(factored[n])
		case n.Op >= Erfc:
			return r.Node(n.definition())
		}
		return nil
	})
	return r.All(roots)
}

// rowCost estimates the work for one row of t in one step of a fit.
func rowCost(roots []*Node, t *Table) (cost int) {
	for _, n := range Walk(roots...) {
		switch {
		case n.Class != PerStep:
		case n.Over == t:
			cost += 3
		case n.Table == t && n.scaled(): // mostly fused with an addition
			cost++
		case n.Table == t:
			cost += 3
		}
	}
	return cost
}
