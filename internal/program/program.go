// Package program compiles expression graphs to tapes of vector kernels, and runs them.
//
// Scalars are computed for 64 independent jobs at once, one in each lane. A sum
// over the rows of a table is computed for one job at a time, with the rows
// across the lanes. Both kinds of tape alternate, in as many stages as sums are nested.
package program

import (
	"toymc/internal/graph"
	"toymc/internal/vec"
)

// Program computes scalar outputs from scalar inputs and tables. It may be shared.
type Program struct {
	stages      []stage
	constants   []float64
	outputs     []int // their slots; input i has slot i
	kept, slots int   // the slots from `kept` on hold only what is needed during a run
	laneCost    float64
}

// A stage is a tape across jobs, then the sums that need its results.
type stage struct {
	tape   *vec.Tape
	groups []*group
}

// Compile returns the program for outputs, which read that many inputs. See graph.Lower for `derived`.
func Compile(outputs []*graph.Node, inputs, derived int) *Program {
	return compile(graph.Lower(outputs, derived), inputs)
}

// CompileOnce is Compile for jobs that run once, and so keep nothing of their rows for a next step. It spoils the graph.
func CompileOnce(outputs []*graph.Node, inputs, derived int) *Program {
	outputs = graph.Lower(outputs, derived)
	for _, n := range graph.Walk(outputs...) {
		if n.Class == graph.PerToy {
			n.Class = graph.PerStep
		}
	}
	return compile(outputs, inputs)
}

func compile(outputs []*graph.Node, inputs int) *Program {
	p := &Program{slots: inputs}
	slotOf := map[*graph.Node]int{}
	pin := func(n *graph.Node) int {
		if n.Op == graph.Input {
			return n.Index
		}
		if _, ok := slotOf[n]; !ok {
			slotOf[n] = p.slots
			p.slots++
		}
		return slotOf[n]
	}
	var wanted [][]*graph.Node // by each stage of its tape
	var roots []*graph.Node
	for _, sums := range sumsByStage(outputs) {
		var s stage
		var read []*graph.Node
		for _, sameTable := range sums {
			g := newGroup(sameTable, pin)
			s.groups, read = append(s.groups, g), append(read, g.scalarsRead()...)
		}
		p.stages, wanted, roots = append(p.stages, s), append(wanted, read), append(roots, read...)
	}
	p.stages, wanted, roots = append(p.stages, stage{}), append(wanted, outputs), append(roots, outputs...)

	var scalars pool
	e := newEmitter(roots, &scalars, func(n *graph.Node) (vec.Operand, bool) {
		if n.Op == graph.Input || n.Over != nil {
			return slot(pin(n)), true
		}
		return vec.Operand{}, false
	})
	for _, n := range roots {
		e.of(n).home = slot(pin(n))
	}
	for _, nodes := range wanted {
		for _, n := range nodes {
			e.deliver(n)
		}
		e.cut()
	}
	for _, n := range outputs {
		p.outputs = append(p.outputs, pin(n))
	}
	var tapes []*vec.Tape
	p.kept = p.slots
	tapes, p.slots, p.laneCost = e.finish(p.slots)
	for i, t := range tapes {
		p.stages[i].tape = t
	}
	p.constants = scalars.constants()
	return p
}

// Slot returns the input under which a sequel finds an output. See Machine.Sequel.
func (p *Program) Slot(output int) int { return p.outputs[output] }

// Kept returns the number of slots that a sequel leaves alone. Its own inputs follow them.
func (p *Program) Kept() int { return p.kept }

// sumsByStage sorts the sums under outputs by how many sums they wait for, then by table.
func sumsByStage(outputs []*graph.Node) (stages [][][]*graph.Node) {
	type place struct {
		stage int
		table *graph.Table
	}
	waits := make([]int, outputs[0].Graph.Size())
	index := map[place]int{}
	for _, n := range graph.Walk(outputs...) {
		for _, a := range n.Args {
			if a != nil {
				waits[n.ID] = max(waits[n.ID], waits[a.ID])
			}
		}
		if n.Over == nil {
			continue
		}
		at := place{waits[n.ID], n.Over}
		if waits[n.ID]++; at.stage == len(stages) {
			stages = append(stages, nil)
		}
		if _, ok := index[at]; !ok {
			index[at], stages[at.stage] = len(stages[at.stage]), append(stages[at.stage], nil)
		}
		stages[at.stage][index[at]] = append(stages[at.stage][index[at]], n)
	}
	return stages
}

// Cost estimates the nanoseconds of one run for one job, given the rows in each table of the data.
func (p *Program) Cost(rows []float64) float64 {
	cost := p.laneCost / vec.Lanes
	for _, s := range p.stages {
		for _, g := range s.groups {
			n := float64(g.table.Rows)
			if len(g.table.Static) == 0 {
				n = rows[g.table.Source]
			}
			for _, pass := range g.passes[graph.PerToy:] {
				if pass != nil && pass.short != nil && n < shortRows {
					cost += 20 + pass.cost*(3*n+6)/vec.Lanes
				} else if pass != nil {
					cost += 60 + pass.cost*(0.5+n/vec.Lanes)
				}
			}
		}
	}
	return cost
}
