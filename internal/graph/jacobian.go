package graph

import "slices"

// Partial is a derivative by the variable of that index.
type Partial struct {
	Variable int
	*Node
}

// Jacobian returns the derivatives of each root that are not zero, in the variables' order.
//
// It works backwards from each root (reverse mode), so its cost does not grow with the number of variables.
// It stops at the hubs: nodes that several roots share, functions of one variable, and sums over rows.
// Those are differentiated once, the last two forwards, and the chain rule joins the pieces.
func Jacobian(roots, variables []*Node) [][]Partial {
	g, order := roots[0].Graph, Walk(roots...)
	size := g.Size()
	sole := soleVariables(order, variables, size)
	forwards := func(n *Node) bool { return sole[n.ID] != several && !n.scaled() || n.Op == Sum }
	hubs := findHubs(order, roots, size, forwards)

	var simple []*Node
	for _, n := range order {
		if hubs[n.ID] == n && sole[n.ID] >= 0 && forwards(n) {
			simple = append(simple, n)
		}
	}
	gradients := make([][]Partial, size)
	if simple != nil { // as each has one variable, all variables can move at once
		for k, slope := range NewDifferentiator(simple...).Along(variables, slices.Repeat([]*Node{g.one}, len(variables))) {
			gradients[simple[k].ID] = []Partial{{sole[simple[k].ID], slope}}
		}
	}
	links := linkHubs(order, hubs, func(n *Node) bool { return sole[n.ID] != none }, forwards)
	sums := make([]*Node, len(variables))
	for _, n := range order {
		if hubs[n.ID] != n || gradients[n.ID] != nil {
			continue
		}
		var touched []int
		add := func(i int, term *Node) {
			if sums[i] == nil {
				sums[i], touched = g.Const(0), append(touched, i)
			}
			sums[i] = sums[i].Add(term)
		}
		if n.Op == Sum {
			d := NewDifferentiator(n)
			for _, v := range d.order {
				if v.Op == Input && sole[v.ID] >= 0 {
					add(sole[v.ID], d.By(v)[0])
				}
			}
		}
		for _, l := range links[n] {
			for _, p := range gradients[l.to.ID] {
				add(p.Variable, l.slope.Mul(p.Node))
			}
		}
		slices.Sort(touched)
		for _, i := range touched {
			gradients[n.ID], sums[i] = append(gradients[n.ID], Partial{i, sums[i]}), nil
		}
	}
	out := make([][]Partial, len(roots))
	for k, r := range roots {
		out[k] = slices.DeleteFunc(slices.Clone(gradients[r.ID]), func(p Partial) bool { return p.Is(0) })
	}
	return out
}

const none, several = -1, -2

// soleVariables returns by ID the index of the one variable that a node depends on, or none or several.
func soleVariables(order, variables []*Node, size int) []int {
	sole := slices.Repeat([]int{none}, size)
	for i, v := range variables {
		sole[v.ID] = i
	}
	for _, n := range order {
		for _, a := range n.Args {
			switch {
			case a == nil || sole[a.ID] == none || sole[a.ID] == sole[n.ID]:
			case sole[n.ID] == none:
				sole[n.ID] = sole[a.ID]
			default:
				sole[n.ID] = several
			}
		}
	}
	return sole
}

// findHubs returns by ID the hub that all ways from the roots to a node pass last. It is nil below those that go forwards.
func findHubs(order, roots []*Node, size int, forwards func(*Node) bool) []*Node {
	hubs := make([]*Node, size)
	for _, r := range roots {
		hubs[r.ID] = r
	}
	for _, n := range slices.Backward(order) {
		if hubs[n.ID] == nil || forwards(n) {
			continue
		}
		for _, a := range n.Args {
			switch {
			case a == nil:
			case forwards(a) || hubs[a.ID] != nil && hubs[a.ID] != hubs[n.ID]:
				hubs[a.ID] = a
			default:
				hubs[a.ID] = hubs[n.ID]
			}
		}
	}
	return hubs
}

// A link is the derivative of a hub by one below it.
type link struct{ to, slope *Node }

func linkHubs(order, hubs []*Node, varies, forwards func(*Node) bool) map[*Node][]link {
	g := order[0].Graph
	zero, adjoints := g.Const(0), make([]*Node, len(hubs))
	links, places := map[*Node][]link{}, map[[2]*Node]int{}
	for _, n := range slices.Backward(order) {
		hub, from := hubs[n.ID], adjoints[n.ID]
		if hub == n {
			from = g.one
		}
		if from == nil || forwards(n) {
			continue
		}
		pass := func(to, partial, from *Node) {
			if partial == nil || !varies(to) {
				return
			}
			sum := &adjoints[to.ID]
			if hubs[to.ID] == to {
				place, known := places[[2]*Node{hub, to}]
				if !known {
					place, links[hub] = len(links[hub]), append(links[hub], link{to: to})
					places[[2]*Node{hub, to}] = place
				}
				sum = &links[hub][place].slope
			}
			if *sum == nil {
				*sum = zero
			}
			*sum = (*sum).Add(partial.Mul(from))
		}
		if n.Op == Select {
			pass(n.Args[1], g.one, n.Args[0].Select(from, zero))
			pass(n.Args[2], g.one, n.Args[0].Select(zero, from))
			continue
		}
		da, db := partials(n)
		pass(n.Args[0], da, from)
		pass(n.Args[1], db, from)
		pass(n.Args[2], thirdPartial(n), from)
	}
	return links
}

// Dense spreads derivatives over all variables.
func Dense(partials []Partial, variables []*Node) []*Node {
	dense := slices.Repeat([]*Node{variables[0].Graph.Const(0)}, len(variables))
	for _, p := range partials {
		dense[p.Variable] = p.Node
	}
	return dense
}
