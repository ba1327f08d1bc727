package vec

import (
	"sync"
	"unsafe"
)

const hasAssembly = true

// variant is a kernel for particular places of its operands.
type variant struct {
	op   Op
	a, b Place
}

var addresses = sync.OnceValue(func() map[variant][2]uintptr {
	var table [len(variants)][2]uintptr
	kernelAddresses(&table[0][0])
	byName := make(map[variant][2]uintptr, len(variants))
	for i, v := range variants {
		byName[v] = table[i]
	}
	return byName
})

// assemble makes threaded code: each kernel ends by jumping to the next.
func assemble(instrs []Instr, isa ISA) []word {
	kernels := addresses()
	code := make([]word, 0, len(instrs)+1)
	for _, in := range instrs {
		address, ok := kernels[variant{in.Op, in.A.Place, in.B.Place}]
		if !ok {
			panic("vec: no kernel " + string(in.Op) + string(in.A.Place+in.B.Place))
		}
		code = append(code, word{address[isa-AVX2], offset(in.A), offset(in.B)})
	}
	return append(code, word{kernel: kernels[variant{op: "End"}][isa-AVX2]})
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
