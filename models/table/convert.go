package table

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
)

func fromBool(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// fromHalf decodes an IEEE 754 half. Arrow's own conversion gets the
// subnormals, below 6.1e-5, wrong.
func fromHalf(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// fromDecimal goes through text so as to round once, and so agree with the
// same number in a CSV file.
func fromDecimal(digits *big.Int, scale int32) float64 {
	v, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digits, -int64(scale)), 64) // An overflow gives ±Inf, which is refused later.
	return v
}
