package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A kernel is emitted once for each listed pair of places of its operands:
// V a slot, S a scalar, C a column. vec's twin.go says what each computes.
type kernel struct {
	name   string
	places []string
	body   func(m machine, a, c source)
}

var (
	none = []string{""}
	one  = []string{"V", "S"}
	two  = []string{"V,V", "V,S", "S,V", "S,S"}
)

var kernels = []kernel{
	{"End", none, finish},
	{"Load", []string{"V", "S", "C"}, each(func(_ machine, x, a, _ op) { b.VMOVUPD(a, x) })},
	{"Store", []string{"V", "C"}, each(func(_ machine, x, a, _ op) { b.VMOVUPD(x, a) })},
	{"Add", one, each(func(_ machine, x, a, _ op) { b.VADDPD(a, x, x) })},
	{"Sub", one, each(func(_ machine, x, a, _ op) { b.VSUBPD(a, x, x) })},
	{"SubFrom", one, each(func(m machine, x, a, _ op) { b.VSUBPD(x, m.loaded(a), x) })},
	{"Mul", one, each(func(_ machine, x, a, _ op) { b.VMULPD(a, x, x) })},
	{"DivInto", one, each(func(m machine, x, a, _ op) { b.VDIVPD(x, m.loaded(a), x) })},
	{"Min", one, each(func(m machine, x, a, _ op) { b.VMINPD(x, m.loaded(a), x) })},
	{"Max", one, each(func(m machine, x, a, _ op) { b.VMAXPD(x, m.loaded(a), x) })},
	{"Less", one, compare(less)},
	{"Greater", one, compare(greater)},
	{"Equal", one, compare(equal)},
	{"Square", none, each(func(_ machine, x, _, _ op) { b.VMULPD(x, x, x) })},
	{"Sqrt", none, each(func(_ machine, x, _, _ op) { b.VSQRTPD(x, x) })},
	{"Abs", none, each(func(_ machine, x, _, _ op) { b.VANDPD(constant(cAbsMask), x, x) })},
	{"Round", none, each(round)},
	{"Exp", none, exp},
	{"Log", none, logarithm},
	{"MulAdd", two, each(func(m machine, x, a, c op) { m.fused(b.VFMADD213PD, b.VFMADD132PD, x, a, c) })},
	{"MulSub", two, each(func(m machine, x, a, c op) { m.fused(b.VFMSUB213PD, b.VFMSUB132PD, x, a, c) })},
	{"NegMulAdd", two, each(func(m machine, x, a, c op) { m.fused(b.VFNMADD213PD, b.VFNMADD132PD, x, a, c) })},
	{"AddMul", two, each(func(m machine, x, a, c op) { m.fused(b.VFMADD231PD, b.VFMADD231PD, x, a, c) })},
	{"SubMul", two, each(func(m machine, x, a, c op) { m.fused(b.VFNMADD231PD, b.VFNMADD231PD, x, a, c) })},
	{"Select", two, each(func(m machine, x, a, c op) { m.choose(x, x, equal, constant(cZero), c, m.loaded(a)) })},
	{"Total", []string{"V"}, reduce(func(sum, x, _ op) { b.VADDPD(x, sum, sum) })},
	{"Dot", []string{"V,V"}, reduce(func(sum, x, c op) { b.VFMADD231PD(c, x, sum) })},
	{"LogTotal", []string{"V"}, logTotal},
	{"Gather", []string{"V,V"}, each(func(m machine, x, a, c op) {
		b.VMULPD(c, x, m.scratch(0))
		b.VADDPD(a, m.scratch(0), m.scratch(0))
		b.VMOVUPD(m.scratch(0), a)
	})},
}

func (s source) at(i int) op {
	if s == nil {
		return nil
	}
	return s(i)
}

func each(step func(m machine, x, a, c op)) func(machine, source, source) {
	return func(m machine, a, c source) {
		for i := range m.registers() {
			step(m, m.register(i), a.at(i), c.at(i))
		}
	}
}

// fused emits the form of a fused multiply-add that takes from memory whichever operand is there.
func (m machine) fused(cInMemory, aInMemory func(...op), x, a, c op) {
	if operand.IsRegister(c) {
		aInMemory(a, c, x)
	} else {
		cInMemory(c, m.loaded(a), x)
	}
}

func compare(predicate uint8) func(machine, source, source) {
	return func(m machine, a, _ source) {
		zero, unit := m.scratch(1), m.scratch(2)
		b.VMOVUPD(constant(cZero), zero)
		b.VMOVUPD(constant(cOne), unit)
		for i := range m.registers() {
			m.choose(m.register(i), m.register(i), predicate, a(i), unit, zero)
		}
	}
}

func round(m machine, x, _, _ op) {
	if m.wide {
		b.VRNDSCALEPD(operand.U8(8), x, x)
	} else {
		b.VROUNDPD(operand.U8(8), x, x)
	}
}

func reduce(step func(sum, x, c op)) func(machine, source, source) {
	return func(m machine, a, c source) {
		for chain := range 2 {
			registers, offset := m.chain(chain)
			sum, memory := m.scratch(chain), a(0).(operand.Mem).Offset(offset)
			b.VMOVUPD(memory, sum)
			for _, i := range registers {
				step(sum, m.register(i), c.at(i))
			}
			b.VMOVUPD(sum, memory)
		}
	}
}

func logTotal(m machine, a, _ source) {
	state := [3]op{m.scratch(0), m.scratch(1), m.scratch(2)}
	product, exponent, largest := state[0], state[1], state[2]
	e, mask, unit, integerOne := m.scratch(3), m.scratch(4), m.scratch(5), m.scratch(6)
	b.VMOVUPD(constant(cMantissaMask), mask)
	b.VMOVUPD(constant(cOne), unit)
	b.VMOVUPD(constant(cIntegerOne), integerOne)
	split := func(x, mantissa op) {
		b.VPSRLQ(operand.U8(52), x, e)
		b.VPSUBQ(integerOne, e, e)
		b.VPADDQ(e, exponent, exponent)
		b.VPMAXUD(e, largest, largest)
		b.VANDPD(mask, x, mantissa)
		b.VORPD(unit, mantissa, mantissa)
	}
	for chain := range 2 {
		registers, offset := m.chain(chain)
		memory := a(0).(operand.Mem).Offset(offset)
		for i, r := range state {
			b.VMOVUPD(memory.Offset(64*i), r)
		}
		for _, i := range registers {
			split(m.register(i), e)
			b.VMULPD(e, product, product)
		}
		split(product, product)
		for i, r := range state {
			b.VMOVUPD(r, memory.Offset(64*i))
		}
	}
}

type step = func(x op, t [3]op)

// series emits Horner's rule: t[p] = the polynomial in the register that `at` picks.
func series(constant func(int) op, from, to, p int, at func(x op, t [3]op) op) []step {
	steps := []step{func(_ op, t [3]op) { b.VMOVUPD(constant(from), t[p]) }}
	for i := from + 1; i < to; i++ {
		steps = append(steps, func(x op, t [3]op) { b.VFMADD213PD(constant(i), at(x, t), t[p]) })
	}
	return steps
}

func exp(m machine, _, _ source) {
	const scale, p = 0, 1
	constant := m.held()
	steps := []step{func(x op, t [3]op) {
		b.VMOVUPD(constant(cExpLow), t[p])
		b.VMAXPD(x, t[p], x)
		b.VMOVUPD(constant(cExpHigh), t[p])
		b.VMINPD(x, t[p], x)
		b.VMOVUPD(constant(cExpMagic), t[scale])
		b.VFMADD231PD(constant(cLog2E), x, t[scale])
	}, func(x op, t [3]op) {
		b.VSUBPD(constant(cExpMagic), t[scale], t[p])
		b.VPSLLQ(operand.U8(52), t[scale], t[scale])
		b.VFNMADD231PD(constant(cLn2High), t[p], x)
		b.VFNMADD231PD(constant(cLn2Low), t[p], x)
	}}
	steps = append(steps, series(constant, cExpSeries, cLogSeries, p, func(x op, _ [3]op) op { return x })...)
	m.interleave(2, append(steps, func(x op, t [3]op) { b.VMULPD(t[scale], t[p], x) })...)
}

func logarithm(m machine, _, _ source) {
	const e, z, p = 0, 1, 2 // under AVX2, p of the second register doubles as the mask of choose
	constant := m.held()
	steps := []step{func(x op, t [3]op) {
		b.VPADDQ(constant(cLogShift), x, t[z])
		b.VPSRLQ(operand.U8(52), t[z], t[e])
		b.VORPD(constant(cTwoTo52), t[e], t[e])
		b.VSUBPD(constant(cLogMagic), t[e], t[e])
	}, func(x op, t [3]op) {
		m.choose(t[e], x, notLess, constant(cInf), x, t[e])
		m.choose(t[e], x, less, constant(cSmallest), constant(cMinusInf), t[e])
		m.choose(t[e], x, less, constant(cZero), constant(cNaN), t[e])
	}, func(x op, t [3]op) {
		b.VANDPD(constant(cMantissaMask), t[z], x)
		b.VPADDQ(constant(cSqrtHalf), x, x)
		b.VADDPD(constant(cOne), x, t[z])
		b.VSUBPD(constant(cOne), x, x)
		b.VDIVPD(t[z], x, x)
	}, func(x op, t [3]op) { b.VMULPD(x, x, t[z]) }}
	steps = append(steps, series(constant, cLogSeries, cCount, p, func(_ op, t [3]op) op { return t[z] })...)
	m.interleave(3, append(steps, func(x op, t [3]op) {
		b.VFMADD213PD(constant(cTwo), t[z], t[p])
		b.VMULPD(t[p], x, x)
		b.VFMADD231PD(constant(cLn2Low), t[e], x)
		b.VFMADD231PD(constant(cLn2High), t[e], x)
	})...)
}
