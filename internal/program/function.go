package program

import (
	"toymc/internal/graph"
	"toymc/internal/vec"
)

// Function computes expressions of one table's rows, for one set of
// inputs at a time and on columns that the caller supplies. It may be shared.
type Function struct {
	scalarPart *Program
	rowPart    *vec.Tape
	scalars    pool
	outputs    int
	slots      int
}

// CompileFunction returns the function for outputs, which read that many inputs.
func CompileFunction(outputs []*graph.Node, inputs int) *Function {
	outputs = graph.Copy(outputs...)
	g := outputs[0].Graph
	outputs = graph.Lower(outputs, g.Size())
	f := &Function{outputs: len(outputs)}
	e := newEmitter(outputs, &f.scalars, func(n *graph.Node) (vec.Operand, bool) {
		if n.Table == nil {
			return f.scalars.operand(n), true
		}
		return column(len(outputs) + n.Index), n.Op == graph.Column
	})
	for i, n := range outputs {
		e.load(n)
		e.instrs = append(e.instrs, vec.Instr{Op: vec.Store, A: column(i)})
	}
	e.cut()
	tapes, slots, _ := e.finish(0)
	f.rowPart, f.slots = tapes[0], slots
	f.scalarPart = Compile(append(f.scalars.nodes, g.Const(0)), inputs, g.Size())
	return f
}

// Evaluator holds the buffers in which one goroutine computes a Function.
type Evaluator struct {
	*Function
	machine *Machine
	frame   frame
	columns [][]float64
}

// NewEvaluator returns an evaluator for f.
func (f *Function) NewEvaluator() *Evaluator {
	return &Evaluator{Function: f, machine: f.scalarPart.NewMachine(), columns: make([][]float64, f.outputs),
		frame: frame{slots: make([]vec.Slot, f.slots), scalars: make([]float64, len(f.scalars.nodes))}}
}

// At sets the first inputs.
func (e *Evaluator) At(inputs []float64) *Evaluator {
	e.machine.Set(0, 0, inputs)
	e.machine.Start(0, nil)
	e.machine.Run(1)
	e.machine.Get(0, 0, e.frame.scalars)
	return e
}

// Rows returns the outputs for n rows of the columns, whose capacity must
// reach a whole block. The next call reuses the result.
func (e *Evaluator) Rows(n int, columns ...[]float64) [][]float64 {
	e.columns = append(e.columns[:e.outputs], columns...)
	for i, c := range e.columns[:e.outputs] {
		if cap(c) < vec.Padded(n) {
			c = make([]float64, vec.Padded(n+n/4))
		}
		e.columns[i] = c[:n]
	}
	e.rowPart.Run(e.frame.slots, e.frame.scalars, e.columns, 0, n)
	return e.columns[:e.outputs]
}
