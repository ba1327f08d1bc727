package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// lastPlace returns the power of ten of an error's last digit by the rule of the Particle Data Group:
// two digits if the leading three are below 355, one up to 949, and above that two again, after rounding up.
func lastPlace(err float64) (place int, rounded float64) {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(err, 'e', 2, 64), "e")
	leading, _ := strconv.ParseFloat(mantissa, 64)
	place, _ = strconv.Atoi(exponent)
	switch {
	case leading < 3.545:
		return place - 1, err
	case leading < 9.495:
		return place, err
	}
	return place, math.Pow10(place + 1)
}

// A scale writes numbers to one decimal place, with a common power of ten if they are very large or small.
type scale struct{ place, power int }

func newScale(place int, size float64) scale {
	if power := int(math.Floor(math.Log10(size))); power < -3 || power > 5 || place > 3 {
		return scale{place, power}
	}
	return scale{place, 0}
}

func (s scale) text(x float64) string {
	text := strconv.FormatFloat(math.Round(x/math.Pow10(s.place))*math.Pow10(s.place-s.power)+0, 'f', max(s.power-s.place, 0), 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func (s scale) close(text string) string {
	if s.power == 0 {
		return text
	}
	return fmt.Sprintf("(%s)e%d", text, s.power)
}

func usable(err float64) bool { return err > 0 && !math.IsInf(err, 0) }

// Number writes a number that has no error, to five digits.
func Number(x float64) string {
	switch {
	case math.IsNaN(x):
		return "undefined"
	case math.IsInf(x, 0):
		return strings.Replace(strings.TrimPrefix(fmt.Sprint(x), "+"), "Inf", "∞", 1)
	}
	return strconv.FormatFloat(x+0, 'g', 5, 64)
}

// PlusMinus writes value ± error, rounded by the PDG rule.
func PlusMinus(value, err float64) string {
	if !usable(err) || finite(value) == nil {
		return Number(value)
	}
	place, err := lastPlace(max(err, 1e-14*math.Abs(value)))
	s := newScale(place, max(math.Abs(value), err))
	return s.close(s.text(value) + " ± " + s.text(err))
}

// Errors writes a value with a symmetric error, unless that is 0, and an asymmetric one: 10.0 ± 1.0 +0.5 −0.2.
// All share one last place. The smallest error sets it, but adds at most one digit to the largest.
func Errors(value, symmetric, plus, minus float64) string {
	place, coarsest, size := math.MaxInt, math.MinInt, math.Abs(value)
	for _, err := range []float64{symmetric, plus, minus} {
		if usable(err) {
			p, _ := lastPlace(err)
			place, coarsest, size = min(place, p), max(coarsest, p), max(size, err)
		}
	}
	if place == math.MaxInt || finite(value) == nil {
		return Number(value)
	}
	if place = max(place, coarsest-1); usable(symmetric) {
		place = min(coarsest, max(int(math.Floor(math.Log10(symmetric))), coarsest-2)) // it must not round to zero
	}
	s := newScale(place, size)
	side := func(err float64) string {
		if finite(err) == nil {
			return Number(err)
		}
		return s.text(err)
	}
	text := s.text(value)
	if symmetric != 0 {
		text += " ± " + side(symmetric)
	}
	return s.close(text + " +" + side(plus) + " −" + side(minus))
}

// Within writes a number to a hundredth of a width, as suits the end of an interval.
func Within(x, width float64) string {
	if !usable(width) || finite(x) == nil || x == 0 {
		return Number(x)
	}
	s := newScale(int(math.Floor(math.Log10(width)))-2, max(math.Abs(x), width))
	if s.power == 0 {
		return s.text(x)
	}
	return fmt.Sprintf("%se%d", s.text(x), s.power)
}

func (e Estimate) String() string {
	switch {
	case e.UpperBound:
		return "< " + strconv.FormatFloat(e.Value, 'g', 2, 64)
	case e.LowerBound:
		return "> " + strconv.FormatFloat(e.Value, 'g', 3, 64)
	}
	return PlusMinus(e.Value, e.Error)
}

// Percent writes a fraction such as 0.6827 as 68.27%.
func Percent(x float64) string { return strconv.FormatFloat(100*x, 'g', 6, 64) + "%" }

// Count writes a number of things, as in "1 toy" and "2 toys".
func Count[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}
