package graph

import (
	"math/bits"
	"slices"
)

// Terms returns the parts of a sum, without the factors that no fit changes.
func Terms(f *Node) (terms []*Node) {
	for open := []*Node{f}; len(open) > 0; {
		n := open[len(open)-1]
		switch open = open[:len(open)-1]; {
		case n.Class != PerStep:
		case n.Op == Add || n.Op == Sub || n.Op == Mul && min(n.Args[0].Class, n.Args[1].Class) != PerStep:
			open = append(open, n.Args[0], n.Args[1])
		default:
			terms = append(terms, n)
		}
	}
	return terms
}

// eachDependence shows, for 64 variables at a time, those that each node varies with as a mask, by ID.
func eachDependence(order, variables []*Node, see func(first int, masks []uint64)) {
	masks := make([]uint64, variables[0].Graph.Size())
	for first := 0; first < len(variables); first += 64 {
		clear(masks)
		for i, v := range variables[first:min(first+64, len(variables))] {
			masks[v.ID] = 1 << i
		}
		for _, n := range order {
			for _, a := range n.Args {
				if a != nil && n.Op != Less && n.Op != Equal {
					masks[n.ID] |= masks[a.ID]
				}
			}
		}
		see(first, masks)
	}
}

// Dependence returns the indices of the variables that each root varies with.
func Dependence(roots, variables []*Node) [][]int {
	indices := make([][]int, len(roots))
	eachDependence(Walk(roots...), variables, func(first int, masks []uint64) {
		for k, r := range roots {
			for mask := masks[r.ID]; mask != 0; mask &= mask - 1 {
				indices[k] = append(indices[k], first+bits.TrailingZeros64(mask))
			}
		}
	})
	return indices
}

// Tangents returns about how many nodes the derivatives of the roots by each variable would add, without making them.
func Tangents(roots, variables []*Node) (count int) {
	order := Walk(roots...)
	costly := slices.DeleteFunc(slices.Clone(order), (*Node).scaled)
	eachDependence(order, variables, func(_ int, masks []uint64) {
		for _, n := range costly {
			if n.Op == Add || n.Op == Sub {
				count += bits.OnesCount64(masks[n.Args[0].ID] & masks[n.Args[1].ID])
			} else {
				count += bits.OnesCount64(masks[n.ID])
			}
		}
	})
	return count
}
