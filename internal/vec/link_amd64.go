package vec

import (
	"fmt"
	"unsafe"
)

const hasAssembly = true

// variant is a kernel for particular places of its operands.
type variant struct {
	op   Op
	a, b Place
}

// numbers holds each variant's place in `variants`, plus one.
var numbers = func() (table [end + 1][InColumn + 1][InColumn + 1]uint32) {
	for i, v := range variants {
		table[v.op][v.a][v.b] = uint32(i) + 1
	}
	return table
}()

func assemble(instrs []Instr) []word {
	code := make([]word, 0, len(instrs)+1)
	for _, in := range instrs {
		code = append(code, encode(in))
	}
	return append(code, encode(Instr{Op: end}))
}

func encode(in Instr) word {
	number := numbers[in.Op][in.A.Place][in.B.Place]
	if number == 0 {
		panic(fmt.Sprintf("vec: no kernel for %v", in))
	}
	return word{number - 1, offset(in.A), offset(in.B)}
}

func runNarrow(t *Tape, slots []Slot, scalars []float64, lane int) {
	narrow(&t.code[0], &slots[0][lane], unsafe.SliceData(scalars), nil, 0, 0)
}

func offset(o Operand) uint32 {
	switch o.Place {
	case InSlot:
		return uint32(o.Index) * uint32(unsafe.Sizeof(Slot{}))
	case InColumn:
		return uint32(o.Index) * uint32(unsafe.Sizeof([]float64{}))
	}
	return uint32(o.Index) * 8
}

func runAssembly(t *Tape, slots []Slot, scalars []float64, columns [][]float64, from, to int) {
	first := (*float64)(unsafe.Pointer(unsafe.SliceData(slots)))
	if t.isa == AVX512 {
		avx512(&t.code[0], first, unsafe.SliceData(scalars), unsafe.SliceData(columns), 8*from, 8*Padded(to))
	} else {
		avx2(&t.code[0], first, unsafe.SliceData(scalars), unsafe.SliceData(columns), 8*from, 8*Padded(to))
	}
}

func foldAssembly(slots []Slot, sums []float64) {
	fold((*byte)(unsafe.Pointer(&slots[0])), &sums[0], len(slots))
}
