package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func slot(i int) Operand   { return Operand{InSlot, i} }
func scalar(i int) Operand { return Operand{InScalar, i} }
func column(i int) Operand { return Operand{InColumn, i} }

func awkward(r *rand.Rand) float64 {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, math.Inf(1), math.Inf(-1), math.NaN(), 1e-310, 709.5, -708.9, 1e300}
	if r.IntN(5) == 0 {
		return special[r.IntN(len(special))]
	}
	return r.NormFloat64() * math.Exp(3*r.NormFloat64())
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func everyInstruction() []Instr {
	all := []Instr{{Op: Total, A: slot(0)}, {Dot, slot(0), slot(1)}, {Gather, slot(0), slot(1)}, {Op: Store, A: slot(0)}}
	for _, op := range []Op{Square, Sqrt, Abs, Round, Exp, Log} {
		all = append(all, Instr{Op: op})
	}
	for _, a := range []Operand{slot(0), scalar(0)} {
		for _, op := range []Op{Load, Add, Sub, SubFrom, Mul, DivInto, Min, Max, Less, Greater, Equal} {
			all = append(all, Instr{Op: op, A: a})
		}
		for _, b := range []Operand{slot(1), scalar(1)} {
			for _, op := range []Op{MulAdd, MulSub, NegMulAdd, AddMul, SubMul, Select} {
				all = append(all, Instr{op, a, b})
			}
		}
	}
	return all
}

func TestEveryKernelEqualsItsTwin(t *testing.T) {
	const rows = 4 * Lanes
	for _, in := range everyInstruction() {
		for seed := range uint64(20) {
			// The rows outside those asked for, and the slots' spare lines, guard against overruns.
			run := func(isa ISA) []float64 {
				r := rand.New(rand.NewPCG(seed, 1))
				slots, columns := make([]Slot, 3), [][]float64{make([]float64, rows), make([]float64, rows)}
				for _, s := range [][]float64{slots[0][:], slots[1][:], slots[2][:], columns[0], columns[1]} {
					for i := range s {
						s[i] = awkward(r)
					}
				}
				tape := link([]Instr{{Op: Load, A: column(0)}, in, {Op: Store, A: column(1)}}, isa)
				tape.Run(slots, []float64{awkward(r), awkward(r)}, columns, Lanes, rows-Lanes)
				return slices.Concat(slots[0][:], slots[1][:], slots[2][:], columns[0], columns[1])
			}
			for isa := AVX2; isa <= widest(); isa++ {
				if !slices.EqualFunc(run(isa), run(PlainGo), same) {
					t.Fatalf("%v on %v differs from its twin at seed %d", in, isa, seed)
				}
			}
		}
	}
}

func TestFewLanesGetTheBitsOfAll(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, in := range everyInstruction()[2:] {
		slots, scalars := make([]Slot, 3), []float64{awkward(r), awkward(r)}
		for i := range 3 * Lanes {
			slots[i/Lanes][i%Lanes] = awkward(r)
		}
		instrs, few, lane := []Instr{{Op: Load, A: slot(2)}, in, {Op: Store, A: slot(2)}}, slices.Clone(slots), r.IntN(Lanes-1)
		link(instrs, PlainGo).Run(slots, scalars, nil, 0, Lanes)
		Link(instrs).RunLanes(few, scalars, 1<<lane|1<<(Lanes-1))
		if !same(few[2][lane], slots[2][lane]) || !same(few[2][Lanes-1], slots[2][Lanes-1]) {
			t.Errorf("%v differs on few lanes", in)
		}
	}
}

func TestSumsAreRightAndEqualOnEveryProcessor(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	x := make([]float64, 50*Lanes)
	var want [3]float64
	for i := range x {
		x[i] = math.Exp(40 * r.NormFloat64())
		want = [3]float64{want[0] + x[i], want[1] + x[i]*x[i], want[2] + math.Log(x[i])}
	}
	run := func(isa ISA) (sums [3]float64) {
		tape := link([]Instr{{Op: Load, A: column(0)}, {Op: Store, A: slot(3)},
			{Op: Total, A: slot(0)}, {Dot, slot(1), slot(3)}, {Op: LogTotal, A: slot(2)}}, isa)
		slots := make([]Slot, 4)
		ClearLog(&slots[2])
		for range 2 { // folding leaves the slots ready for the next sum
			tape.Run(slots, nil, [][]float64{x}, 0, len(x))
			tape.Fold(slots[:2], sums[:])
			sums[2] = FoldLog(&slots[2], len(x))
		}
		return sums
	}
	for isa := PlainGo; isa <= widest(); isa++ {
		got := run(isa)
		for i := range got {
			if math.Abs(got[i]/want[i]-1) > 1e-12 || got != run(PlainGo) {
				t.Errorf("%v: sums are %v, want %v and the bits of %v", isa, got, want, run(PlainGo))
			}
		}
		for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
			good := x[77]
			x[77] = bad
			if got := run(isa)[2]; !math.IsNaN(got) {
				t.Errorf("%v: a sum of logarithms with ln %v is %v", isa, bad, got)
			}
			x[77] = good
		}
	}
}

func TestExpAndLogAreAccurate(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100000 {
		x := (2*r.Float64() - 1) * math.Pow(700, 2*r.Float64()-1)
		if got, want := exp(x), math.Exp(x); math.Abs(got/want-1) > 5e-16 {
			t.Fatalf("exp(%v) = %v, want %v", x, got, want)
		}
		if got, want := log(math.Exp(x)), math.Log(math.Exp(x)); math.Abs(got-want) > 5e-16*math.Abs(want) {
			t.Fatalf("log(%v) = %v, want %v", math.Exp(x), got, want)
		}
	}
	got := []float64{exp(0), exp(-800), exp(800), exp(math.NaN()), log(1), log(0), log(-1), log(math.Inf(1))}
	want := []float64{1, 0, math.Inf(1), math.NaN(), 0, math.Inf(-1), math.NaN(), math.Inf(1)}
	if !slices.EqualFunc(got, want, same) {
		t.Errorf("special values are %v, want %v", got, want)
	}
}

func BenchmarkKernels(b *testing.B) {
	for name, in := range map[string]Instr{"Mul": {Op: Mul, A: slot(1)}, "Store": {Op: Store, A: slot(1)}, "MulAdd": {MulAdd, scalar(0), slot(1)},
		"Dot": {Dot, slot(0), slot(1)}, "Div": {Op: DivInto, A: scalar(0)}, "Exp": {Op: Exp}, "Log": {Op: Log}, "LogTotal": {Op: LogTotal, A: slot(0)}} {
		b.Run(name, func(b *testing.B) {
			tape := Link(slices.Repeat([]Instr{{Op: Load, A: scalar(0)}, in}, 100))
			slots := make([]Slot, 2)
			for b.Loop() {
				tape.Run(slots, []float64{1.5}, nil, 0, Lanes)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(100*b.N), "ns/load+kernel")
		})
	}
}

// Kernels of equal cost in no order show what finding the next one takes.
func BenchmarkIrregularTapes(b *testing.B) {
	for _, length := range []int{16, 256, 4096, 65536} {
		b.Run(strconv.Itoa(length), func(b *testing.B) {
			r, instrs, slots := rand.New(rand.NewPCG(7, 8)), make([]Instr, length), make([]Slot, 16)
			for i := range instrs {
				instrs[i] = Instr{Op: []Op{Load, Add, Sub, Mul}[r.IntN(4)], A: slot(r.IntN(len(slots)))}
			}
			tape := Link(instrs)
			for b.Loop() {
				tape.Run(slots, nil, nil, 0, Lanes)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(length*b.N), "ns/kernel")
		})
	}
}
