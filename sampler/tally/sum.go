package tally

import (
	"math"
	"math/big"
	"math/bits"
)

// Sum is a sum of finite numbers without rounding: an expansion whose terms do
// not overlap (Shewchuk, Discrete Comput. Geom. 18 (1997) 305).
type Sum []float64

// Add adds x.
func (s *Sum) Add(x float64) {
	terms, n := *s, 0
	for _, y := range terms {
		high := x + y
		part := high - x
		if low := (x - (high - part)) + (y - part); low != 0 {
			terms[n] = low
			n++
		}
		x = high
	}
	*s = append(terms[:n], x)
}

// Merge adds another sum.
func (s *Sum) Merge(t Sum) {
	for _, x := range t {
		s.Add(x)
	}
}

// Value rounds the sum, once.
func (s Sum) Value() float64 {
	if len(s) == 1 {
		return s[0]
	}
	total := new(big.Float).SetPrec(2200)
	for _, x := range s {
		total.Add(total, big.NewFloat(x))
	}
	x, _ := total.Float64()
	return x
}

// Fixed is a sum of weights in units of 2⁻⁸⁰. It is as indifferent to order as a Sum, and smaller.
type Fixed struct{ High, Low uint64 }

func toFixed(w float64) Fixed {
	whole := math.Floor(w * 0x1p16)
	return Fixed{uint64(whole), uint64((w*0x1p16-whole)*0x1p63) << 1}
}

func (f *Fixed) add(g Fixed) {
	var carry uint64
	f.Low, carry = bits.Add64(f.Low, g.Low, 0)
	f.High += g.High + carry
}

func (f Fixed) value() float64 { return float64(f.High)*0x1p-16 + float64(f.Low)*0x1p-80 }
