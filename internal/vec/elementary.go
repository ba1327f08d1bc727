package vec

import "math"

// The assembly reads its constants from this table, by these indices; each
// row is one value repeated across a register.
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

// The table is on the heap, where its rows are whole cache lines. The linker would align it to half of one.
var constants = func() *[cCount][8]float64 {
	table := new([cCount][8]float64)
	for i, v := range [cCount]float64{
		cOne: 1, cTwo: 2,
		cAbsMask:      math.Float64frombits(1<<63 - 1),
		cMantissaMask: math.Float64frombits(mantissaMask),
		cIntegerOne:   math.Float64frombits(1),
		cLn2High:      ln2High, cLn2Low: ln2Low,
		cExpLow: expLow, cExpHigh: expHigh, cLog2E: math.Log2E, cExpMagic: expMagic,
		cLogShift: math.Float64frombits(oneBits - sqrtHalfBits),
		cSqrtHalf: math.Float64frombits(sqrtHalfBits),
		cTwoTo52:  0x1p52, cLogMagic: 0x1p52 + 1023, cSmallest: 0x1p-1022,
		cInf: math.Inf(1), cMinusInf: math.Inf(-1), cNaN: math.NaN(),
		// Taylor series after Chebyshev economisation, highest power first.
		// eʳ for |r| ≤ ½ ln 2:
		cExpSeries: 2.5105215165649368e-08, 2.7620086491464514e-07, 2.75572554044176e-06, 2.4801521299750923e-05,
		0.00019841269874817515, 0.001388888891721154, 0.008333333333326136, 0.04166666666662413,
		0.1666666666666667, 0.5000000000000001, 1, 1,
		// (2 artanh(s)/s - 2)/s² in powers of s², for |s| ≤ 3 - 2√2:
		0.1461722010170369, 0.15331654528864483, 0.18182891314269, 0.22222211101879027,
		0.28571428626199113, 0.3999999999989895, 0.666666666666667,
	} {
		table[i] = [8]float64{v, v, v, v, v, v, v, v}
	}
	return table
}()

const (
	mantissaMask = 1<<52 - 1
	oneBits      = 1023 << 52
	sqrtHalfBits = 0x3fe6a09e667f3bcd
	ln2High      = 0x1.62e42feep-1
	ln2Low       = math.Ln2 - ln2High
	expLow       = -709.0 // where 2ᵏ gets the bits of 0
	expHigh      = 710.0  // and those of +Inf
	expMagic     = 0x1.8p52 + 1023
)

// exp is 2ᵏ·eʳ with x = k ln 2 + r. Adding expMagic rounds k and leaves its
// biased value in the low bits, from where a shift makes it an exponent.
func exp(x float64) float64 {
	x = min(max(x, expLow), expHigh)
	t := math.FMA(x, math.Log2E, expMagic)
	k := t - expMagic
	r := math.FMA(-k, ln2Low, math.FMA(-k, ln2High, x))
	return horner(cExpSeries, cLogSeries, r) * math.Float64frombits(math.Float64bits(t)<<52)
}

// log is e ln 2 + 2 artanh((m-1)/(m+1)) with x = 2ᵉm and √½ ≤ m < √2. Subnormal numbers count as zero.
func log(x float64) float64 {
	shifted := math.Float64bits(x) + (oneBits - sqrtHalfBits)
	e := float64(shifted>>52) - 1023
	switch {
	case x < 0:
		e = math.NaN()
	case x < 0x1p-1022:
		e = math.Inf(-1)
	case !(x < math.Inf(1)):
		e = x
	}
	m := math.Float64frombits(shifted&mantissaMask + sqrtHalfBits)
	s := (m - 1) / (m + 1)
	z := s * s
	p := math.FMA(horner(cLogSeries, cCount, z), z, 2)
	return math.FMA(e, ln2High, math.FMA(e, ln2Low, s*p))
}

func horner(from, to int, x float64) float64 {
	p := constants[from][0]
	for i := from + 1; i < to; i++ {
		p = math.FMA(p, x, constants[i][0])
	}
	return p
}
