package vec

import "math"

// A sum over lanes is kept as 16 partial sums: lane l goes to position
// l%8 of its half of the slot. That order suits both register widths, and
// fixing it is what makes their results equal.
const half = Lanes / 2

func partial(lane int) int { return lane/half*half + lane%8 }

// Fold writes the sums that Total and Dot gathered in slots to sums, and clears the slots.
func (t *Tape) Fold(slots []Slot, sums []float64) {
	sums = sums[:len(slots)]
	if t.isa != PlainGo && len(slots) > 0 {
		foldAssembly(slots, sums)
		return
	}
	for i := range slots {
		s := &slots[i]
		var q [4]float64
		for l := range q {
			q[l] = (s[l] + s[l+4]) + (s[half+l] + s[half+l+4])
		}
		sums[i] = (q[0] + q[2]) + (q[1] + q[3])
		clear(s[:8])
		clear(s[half : half+8])
	}
}

// LogTotal takes no logarithm. It keeps a product of mantissas, a sum of
// exponents and the largest exponent, which betrays a value that is not
// positive and finite. These are their offsets within a half of the slot.
const (
	productAt  = 0
	exponentAt = 8
	largestAt  = 16
)

// ClearLog prepares a slot for LogTotal.
func ClearLog(s *Slot) {
	for _, h := range [...]int{0, half} {
		*(*[24]float64)(s[h:]) = [24]float64{1, 1, 1, 1, 1, 1, 1, 1}
	}
}

// FoldLog returns the sum that LogTotal gathered from so many rows, and
// prepares the slot for the next. It is NaN unless every value was positive and finite.
func FoldLog(s *Slot, rows int) float64 {
	product, largest := 1.0, uint32(0)
	// Each of the rows added its biased exponent less one, and so did each of the rows/4 rescalings.
	exponent := -1022 * int64(rows+rows/4)
	for _, h := range [...]int{0, half} {
		for l := h; l < h+8; l++ {
			product *= s[l+productAt]
			exponent += int64(math.Float64bits(s[l+exponentAt]))
			largest = max(largest, uint32(math.Float64bits(s[l+largestAt])))
		}
	}
	ClearLog(s)
	if largest >= 2046 {
		return math.NaN()
	}
	return math.FMA(float64(exponent), math.Ln2, log(product))
}
