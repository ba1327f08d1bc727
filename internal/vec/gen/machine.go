package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type op = operand.Op

// machine hides the differences between AVX2 and AVX-512 (wide). Vector
// registers 0 to 7 are the accumulator, and the rest are scratch.
// A narrow machine is AVX2 on four lanes only, with one register as its accumulator.
type machine struct{ wide, narrow bool }

func (m machine) registers() int {
	if m.narrow {
		return 1
	}
	return 8
}

func (m machine) prefix() string {
	if m.wide {
		return "avx512"
	}
	if m.narrow {
		return "narrow"
	}
	return "avx2"
}

func (m machine) bytes() int {
	if m.wide {
		return 64
	}
	return 32
}

func (m machine) register(i int) op {
	if m.wide {
		return reg.Vector.Lookup(reg.Index(i), reg.S512)
	}
	return reg.Vector.Lookup(reg.Index(i), reg.S256)
}

func (m machine) scratch(i int) op { return m.register(8 + i) }

// source gives the part of an operand that goes with accumulator register i.
type source func(i int) op

// operand emits the code that locates a word's operand number n.
func (m machine) operand(place string, n int) source {
	if place == "" {
		return nil
	}
	address := []reg.GPPhysical{reg.RAX, reg.RBX}[n]
	b.MOVL(operand.Mem{Base: pc, Disp: 4 + 4*n}, address.As32())
	switch place {
	case "S":
		r := m.scratch(7 - n)
		b.VBROADCASTSD(operand.Mem{Base: scalars, Index: address, Scale: 1}, r)
		return func(int) op { return r }
	case "C":
		b.MOVQ(operand.Mem{Base: columns, Index: address, Scale: 1}, address)
		b.ADDQ(row, address)
		for line := range m.registers() * m.bytes() / 64 { // a long tape leaves too much time between loads for the processor to see the stream
			b.PREFETCHT1(operand.Mem{Base: address, Disp: 2*2*halfBytes + 64*line})
		}
	default:
		b.ADDQ(slots, address)
	}
	return func(i int) op { return operand.Mem{Base: address, Disp: i * m.bytes()} }
}

// loaded returns o in a register.
func (m machine) loaded(o op) op {
	if operand.IsRegister(o) {
		return o
	}
	b.VMOVUPD(o, m.scratch(0))
	return m.scratch(0)
}

// The predicates of VCMPPD.
const (
	equal   = 0x00
	less    = 0x11
	notLess = 0x15
	greater = 0x1e
)

// choose sets to = yes where x compares true with y, and no (a register) elsewhere.
func (m machine) choose(to, x op, predicate uint8, y, yes, no op) {
	if m.wide {
		b.VCMPPD(operand.U8(predicate), y, x, reg.K1)
		b.VBLENDMPD(yes, no, reg.K1, to)
		return
	}
	mask := m.register(13)
	b.VCMPPD(operand.U8(predicate), y, x, mask)
	b.VBLENDVPD(mask, yes, no, to)
}

// chain returns the accumulator registers that feed partial sums c (0 or 1),
// and the offset of those sums in their slot.
func (m machine) chain(c int) (registers [4]int, offset int) {
	if m.wide {
		return [4]int{4 * c, 4*c + 1, 4*c + 2, 4*c + 3}, c * halfBytes
	}
	return [4]int{c, c + 2, c + 4, c + 6}, c * 32
}

// interleave emits a long kernel one step at a time for a group of accumulator
// registers, each with three scratch registers, so that their latencies overlap.
func (m machine) interleave(scratchNeeded int, steps ...func(x op, t [3]op)) {
	group := min(map[int]int{2: 4, 3: 2}[scratchNeeded], m.registers())
	if m.wide {
		group *= 2
	}
	for from := 0; from < m.registers(); from += group {
		for _, step := range steps {
			for i := range group {
				var t [3]op
				for j := range scratchNeeded {
					t[j] = m.scratch(j*group + i)
				}
				step(m.register(from+i), t)
			}
		}
	}
}

// The rows of vec's table of constants, as in its elementary.go.
const (
	cOne = iota
	cTwo
	cAbsMask
	cMantissaMask
	cIntegerOne
	cLn2High
	cLn2Low
	cExpLow
	cExpHigh
	cLog2E
	cExpMagic
	cLogShift
	cSqrtHalf
	cTwoTo52
	cLogMagic
	cSmallest
	cZero
	cInf
	cMinusInf
	cNaN
	cExpSeries
	cLogSeries = cExpSeries + 12
	cCount     = cLogSeries + 7
)

func constant(i int) op { return operand.Mem{Base: constants, Disp: 64 * i} }

// held returns `constant` for a long kernel, whose loads would outnumber its multiplications.
// Under AVX-512 it keeps row i in register 24 + i%8, which interleave leaves free.
func (m machine) held() func(int) op {
	if !m.wide {
		return constant
	}
	rows := map[op]int{}
	return func(i int) op {
		r := m.register(24 + i%8)
		if row, loaded := rows[r]; !loaded || row != i {
			b.VMOVUPD(constant(i), r)
			rows[r] = i
		}
		return r
	}
}
