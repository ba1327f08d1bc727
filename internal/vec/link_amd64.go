package vec

import (
	"fmt"
	"sync"
	"unsafe"
)

const hasAssembly = true

// variant is a kernel for particular places of its operands.
type variant struct {
	op   Op
	a, b Place
}

func (v variant) index() int { return int(v.op)<<4 | int(v.a)<<2 | int(v.b) }

var addresses = sync.OnceValue(func() *[16 * (int(end) + 1)][3]uintptr {
	var table [len(variants)][3]uintptr
	kernelAddresses(&table[0][0])
	var byIndex [16 * (int(end) + 1)][3]uintptr
	for i, v := range variants {
		byIndex[v.index()] = table[i]
	}
	return &byIndex
})

// assemble makes threaded code: each kernel ends by jumping to the next.
func assemble(instrs []Instr, isa ISA) []word {
	kernels := addresses()
	code := make([]word, 0, len(instrs)+1)
	for _, in := range instrs {
		address := kernels[variant{in.Op, in.A.Place, in.B.Place}.index()][isa-AVX2]
		if address == 0 {
			panic(fmt.Sprintf("vec: no kernel for %v", in))
		}
		code = append(code, word{address, offset(in.A), offset(in.B)})
	}
	return append(code, word{kernel: kernels[variant{op: end}.index()][isa-AVX2]})
}

func runNarrow(t *Tape, slots []Slot, scalars []float64, lane int) {
	enter((*byte)(unsafe.Pointer(&t.narrow()[0])), (*byte)(unsafe.Pointer(&slots[0][lane])), unsafe.SliceData(scalars), nil, 0, 0)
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
	enter((*byte)(unsafe.Pointer(&t.code[0])), (*byte)(unsafe.Pointer(unsafe.SliceData(slots))), unsafe.SliceData(scalars),
		unsafe.SliceData(columns), 8*from, 8*Padded(to))
}

func foldAssembly(slots []Slot, sums []float64) {
	fold((*byte)(unsafe.Pointer(&slots[0])), &sums[0], len(slots))
}
