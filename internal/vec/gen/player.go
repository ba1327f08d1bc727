package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The player's state lives in fixed registers.
var (
	pc        = reg.R8  // the current word
	slots     = reg.RSI // under AVX2, moved to the half being worked on
	scalars   = reg.RDI
	columns   = reg.R9
	row       = reg.R10 // in bytes
	end       = reg.R11
	first     = reg.R12 // the tape's first word
	constants = reg.R13
)

const wordBytes = 12

// A variant is a kernel for particular places of its operands. A word holds its index.
type variant struct {
	kernel
	a, b string
}

func (v variant) label() string { return v.name + v.a + v.b }

// frequent lists the variants that make up most of any tape.
var frequent = []string{"MulV", "StoreV", "LoadV", "MulAddVS", "DotVV", "AddMulVV", "SubMulVV", "AddMulSV"}

// variants lists the frequent ones first.
func variants() (all []variant) {
	for _, k := range kernels {
		for _, places := range k.places {
			a, c, _ := strings.Cut(places, ",")
			all = append(all, variant{k, a, c})
		}
	}
	rank := func(v variant) uint { return uint(slices.Index(frequent, v.label())) }
	slices.SortStableFunc(all, func(v, w variant) int { return cmp.Compare(rank(v), rank(w)) })
	return all
}

// player emits the function that plays a tape.
//
// It finds each kernel by comparisons, not by a jump to an address: a processor learns the
// conditional branches of thousands of words, but Zen 4 the indirect ones of only about twenty.
func (m machine) player(all []variant) {
	b.TEXT(m.prefix(), attr.NOSPLIT, "func(code *[3]uint32, slots, scalars *float64, columns *[]float64, from, to int)")
	b.Pragma("noescape")
	for i, r := range []reg.Register{first, slots, scalars, columns, row, end} {
		b.Load(b.ParamIndex(i), r)
	}
	b.MOVQ(operand.NewDataAddr(operand.Symbol{Name: "·constants"}, 0), constants)
	b.Label("begin")
	b.MOVQ(first, pc)
	b.Label("next")
	tryFrequent(all)
	b.Label("rare")
	m.bisect(all, len(frequent), len(all))
	for _, v := range all[:len(frequent)] {
		b.Label(v.label())
		m.play(v)
		tryFrequent(all) // repeated here, to spare a jump
		b.JMP(operand.LabelRef("rare"))
	}
}

func tryFrequent(all []variant) {
	b.MOVL(operand.Mem{Base: pc}, reg.EAX)
	for i, v := range all[:len(frequent)] {
		b.CMPL(reg.EAX, operand.U8(i))
		b.JEQ(operand.LabelRef(v.label()))
	}
}

// bisect emits the search among some of the variants, with the kernels at its leaves.
func (m machine) bisect(all []variant, from, to int) {
	if to-from == 1 {
		b.Comment(all[from].label())
		m.play(all[from])
		b.JMP(operand.LabelRef("next"))
		return
	}
	middle := (from + to) / 2
	b.CMPL(reg.EAX, operand.U8(middle))
	b.JGE(operand.LabelRef(fmt.Sprint("from", middle)))
	m.bisect(all, from, middle)
	b.Label(fmt.Sprint("from", middle))
	m.bisect(all, middle, to)
}

func (m machine) play(v variant) {
	v.body(m, m.operand(v.a, 0), m.operand(v.b, 1))
	b.ADDQ(operand.U8(wordBytes), pc)
}

// finish starts the tape again on the next rows, or returns. AVX2 has
// registers for half of the lanes, so it plays the tape once for each half.
func finish(m machine, _, _ source) {
	if m.wide {
		b.ADDQ(operand.U32(2*halfBytes), row)
	} else if !m.narrow {
		b.ADDQ(operand.U32(halfBytes), row)
		b.ADDQ(operand.U32(halfBytes), slots)
		b.TESTQ(operand.U32(halfBytes), row)
		b.JNE(operand.LabelRef("begin"))
		b.SUBQ(operand.U32(2*halfBytes), slots)
	}
	b.CMPQ(row, end)
	b.JLT(operand.LabelRef("begin"))
	b.VZEROUPPER()
	b.RET()
}
