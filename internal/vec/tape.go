// Package vec runs tapes of vector kernels over 64 lanes at a time.
//
// The machine has one accumulator x, which stays in vector registers from
// kernel to kernel, so a chain of operations touches memory only for its other
// operands. The lanes are events of one data set, or separate fits.
//
// Every kernel exists for AVX-512, for AVX2 and in plain Go (twin.go), and all
// three give the same bits.
package vec

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -names ../names_amd64.go -pkg vec

import (
	"iter"
	"math/bits"
)

// Lanes is the number of values that a kernel works on.
const Lanes = 64

// Slot holds one value for each lane. The spare cache line keeps one lane of
// successive slots from falling into the same cache set.
type Slot [Lanes + 8]float64

// Op names a kernel.
type Op uint8

// The kernels. a and b are an instruction's operands.
const (
	Load      Op = iota // x = a
	Store               // a = x
	Add                 // x += a
	Sub                 // x -= a
	SubFrom             // x = a - x
	Mul                 // x *= a
	DivInto             // x = a / x
	Min                 // x = a if a < x
	Max                 // x = a if a > x
	Less                // x = 1 if x < a, else 0
	Greater             // x = 1 if x > a, else 0
	Equal               // x = 1 if x == a, else 0
	Square              // x *= x
	Sqrt                // x = √x
	Abs                 // x = |x|
	Round               // x = the nearest integer, ties to even
	Exp                 // x = eˣ
	Log                 // x = ln x
	MulAdd              // x = x·a + b, fused like the next four
	MulSub              // x = x·a - b
	NegMulAdd           // x = b - x·a
	AddMul              // x += a·b
	SubMul              // x -= a·b
	Select              // x = b if x == 0, else a
	Total               // adds x to the partial sums in a; see Fold
	Dot                 // adds x·b to the partial sums in a
	LogTotal            // adds ln x to the partial sums in a; see FoldLog
	Gather              // a += x·b in each lane, not fused
	end                 // of a tape
)

// Place says where an operand lives.
type Place byte

// The places of an operand. Only Load and Store reach columns.
const (
	Nowhere Place = iota
	InSlot
	InScalar // the same value in every lane
	InColumn
)

// Operand is an index into the slots, the scalars or the columns.
type Operand struct {
	Place Place
	Index int
}

// Instr is one step of a tape.
type Instr struct {
	Op   Op
	A, B Operand
}

// Tape is a list of instructions, linked for one instruction set.
type Tape struct {
	instrs         []Instr // kept for the twin only
	isa            ISA
	code           []word
	slots, scalars int   // how many of each it reaches
	columns        []int // those that it reaches
}

// word is an instruction as the assembly reads it: a kernel's number and the byte offsets of its operands.
type word = [3]uint32

// Link prepares instrs to run on this processor.
func Link(instrs []Instr) *Tape { return link(instrs, Active()) }

func link(instrs []Instr, isa ISA) *Tape {
	t := &Tape{isa: isa}
	for _, in := range instrs {
		for _, o := range [...]Operand{in.A, in.B} {
			switch o.Place {
			case InSlot:
				t.slots = max(t.slots, o.Index+1)
			case InScalar:
				t.scalars = max(t.scalars, o.Index+1)
			case InColumn:
				t.columns = append(t.columns, o.Index)
			}
		}
	}
	if isa == PlainGo {
		t.instrs = instrs
	} else {
		t.code = assemble(instrs)
	}
	return t
}

// Run plays the tape once for each 64 rows from row `from` up to row `to`,
// both multiples of Lanes. A tape without columns is run from 0 to Lanes.
func (t *Tape) Run(slots []Slot, scalars []float64, columns [][]float64, from, to int) {
	if from >= to {
		return
	}
	// The assembly checks no bounds, so they are checked here.
	_, _ = slots[:t.slots], scalars[:t.scalars]
	for _, i := range t.columns {
		_ = columns[i][from:Padded(to)]
	}
	if t.isa != PlainGo {
		runAssembly(t, slots, scalars, columns, from, to)
		return
	}
	for row := from; row < to; row += Lanes {
		runTwin(t.instrs, slots, scalars, columns, row)
	}
}

// RunLanes plays a tape without columns for the lanes whose bit is set; others may change too.
// A few lanes are run four at a time, which touches a sixteenth of the memory.
func (t *Tape) RunLanes(slots []Slot, scalars []float64, lanes uint64) {
	const mostGroups = 3
	groups := (lanes | lanes>>1 | lanes>>2 | lanes>>3) & 0x1111111111111111
	if t.isa == PlainGo || bits.OnesCount64(groups) > mostGroups || len(t.columns) > 0 || len(slots) == 0 {
		t.Run(slots, scalars, nil, 0, Lanes)
		return
	}
	_, _ = slots[:t.slots], scalars[:t.scalars]
	for ; groups != 0; groups &= groups - 1 {
		runNarrow(t, slots, scalars, bits.TrailingZeros64(groups))
	}
}

// EachLane lists the lanes whose bit is set.
func EachLane(lanes uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for lanes != 0 && yield(bits.TrailingZeros64(lanes)) {
			lanes &= lanes - 1
		}
	}
}

// Padded rounds a number of rows up to whole blocks.
func Padded(rows int) int { return (rows + Lanes - 1) &^ (Lanes - 1) }
