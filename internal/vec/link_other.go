//go:build !amd64

package vec

const hasAssembly = false

func assemble([]Instr) []word { panic("vec: no assembly for this processor") }

func runAssembly(*Tape, []Slot, []float64, [][]float64, int, int) {
	panic("vec: no assembly for this processor")
}

func runNarrow(*Tape, []Slot, []float64, int) { panic("vec: no assembly for this processor") }

func foldAssembly([]Slot, []float64) { panic("vec: no assembly for this processor") }
