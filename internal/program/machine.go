package program

import "toymc/internal/vec"

// Rows is one table of a data set.
type Rows struct {
	N       int
	Columns [][]float64 // padded to whole blocks with valid rows
	Weights []float64   // padded with zeros; nil means that each row counts once
}

// Pad extends a column to whole blocks by repeating its last value.
func Pad(column []float64) []float64 {
	for n := len(column); len(column) < vec.Padded(n); {
		column = append(column, column[n-1])
	}
	return column
}

// Machine holds the buffers in which one goroutine runs a program.
type Machine struct {
	program *Program
	slots   []vec.Slot
	summers [][]*summer
	tables  [vec.Lanes][]Rows
	fresh   uint64 // the lanes whose job has not run yet
}

// NewMachine returns a machine for p.
func (p *Program) NewMachine() *Machine {
	m := &Machine{program: p, slots: make([]vec.Slot, p.slots), summers: make([][]*summer, len(p.stages))}
	for i, s := range p.stages {
		for _, g := range s.groups {
			m.summers[i] = append(m.summers[i], newSummer(g))
		}
	}
	return m
}

// Sequel returns a machine that shares m's slots, so that it reads m's outputs in place. Its program must have no sums.
// A run of m spoils the sequel's own inputs and outputs.
func (m *Machine) Sequel(p *Program) *Machine {
	m.slots = append(m.slots, make([]vec.Slot, max(p.slots-len(m.slots), 0))...)
	return &Machine{program: p, slots: m.slots, summers: make([][]*summer, len(p.stages))}
}

// Inputs returns the slots of the inputs, by index.
func (m *Machine) Inputs() []vec.Slot { return m.slots }

// Output returns the slot of an output.
func (m *Machine) Output(i int) *vec.Slot { return &m.slots[m.program.outputs[i]] }

// Set writes values to a lane of successive inputs.
func (m *Machine) Set(lane, first int, values []float64) {
	slots := m.slots[first:][:len(values)]
	lane &= vec.Lanes - 1
	for i, v := range values {
		slots[i][lane] = v
	}
}

// Get reads a lane of successive outputs.
func (m *Machine) Get(lane, first int, values []float64) {
	lane &= vec.Lanes - 1
	for i, s := range m.program.outputs[first:][:len(values)] {
		values[i] = m.slots[s][lane]
	}
}

// Start begins a job in a lane. Until the next Start, only inputs of class PerStep may change there.
func (m *Machine) Start(lane int, tables []Rows) {
	m.tables[lane] = tables
	m.fresh |= 1 << lane
}

// Run computes the outputs in the lanes whose bit is set. Those of other lanes may change.
func (m *Machine) Run(lanes uint64) {
	for i, s := range m.program.stages {
		s.tape.RunLanes(m.slots, m.program.constants, lanes)
		for _, summer := range m.summers[i] {
			for lane := range vec.EachLane(lanes & m.fresh) {
				summer.start(m.slots, lane, m.tables[lane])
			}
			summer.step(m.slots, lanes)
		}
	}
	m.fresh &^= lanes
}
