package plots

import (
	"math"
	"strconv"
	"strings"

	"go-hep.org/x/hep/hplot"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// A tick without a label is minor.
type tick struct {
	value float64
	label line
}

// A ruler chooses the ticks of a scale whose length is known.
type ruler struct {
	scale
	fonts    *typesetter
	vertical bool
}

// ticks returns the densest set whose labels stay apart.
func (r ruler) ticks() []tick {
	room := vg.Length(55)
	if r.vertical {
		room = 40
	}
	want := min(max(int(r.length()/room)+1, 3), 8)
	var ticks []tick
	for n := want; n >= 2; n-- {
		if ticks = r.set(r.candidates(n)); r.apart(ticks) {
			return ticks
		}
	}
	return r.prune(ticks)
}

func (r ruler) candidates(n int) []plot.Tick {
	switch decades := r.hi - r.lo; {
	case !r.Log:
		return linearTicks(r.lo, r.hi, n)
	case decades < 0.9:
		return linearTicks(math.Pow(10, r.lo), math.Pow(10, r.hi), n)
	}
	return logTicks(r.lo, r.hi, n)
}

func (r ruler) set(candidates []plot.Tick) []tick {
	var ticks []tick
	for _, t := range candidates {
		if r.shows(t.Value) {
			ticks = append(ticks, tick{t.Value, r.fonts.set(t.Label, tickSize)})
		}
	}
	return ticks
}

func (t tick) major() bool { return len(t.label.runs) > 0 }

func (r ruler) apart(ticks []tick) bool { return len(r.prune(ticks)) == len(ticks) }

// prune drops each major tick whose label would touch the one before.
func (r ruler) prune(ticks []tick) []tick {
	var kept []tick
	free := vg.Length(math.Inf(-1))
	for _, t := range ticks {
		if t.major() {
			half := t.label.width/2 + 4
			if r.vertical {
				half = 0.6 * tickSize
			}
			if r.at(t.value)-half < free {
				continue
			}
			free = r.at(t.value) + half
		}
		kept = append(kept, t)
	}
	return kept
}

// linearTicks covers lo to hi with about n labels.
func linearTicks(lo, hi float64, n int) []plot.Tick {
	digit, power := tickStep(hi-lo, n)
	parts := 5
	if digit == 2 {
		parts = 4
	}
	minor := float64(digit) * math.Pow10(power) / float64(parts)
	format := tickFormat(max(math.Abs(lo), math.Abs(hi)), power)
	var ticks []plot.Tick
	for k := int64(math.Floor(lo / minor)); k <= int64(math.Ceil(hi/minor)); k++ {
		t := plot.Tick{Value: float64(k) * minor}
		if k%int64(parts) == 0 {
			t.Label = format(t.Value)
		}
		ticks = append(ticks, t)
	}
	return ticks
}

// tickStep returns the distance between labels as 1, 2 or 5 times a power of ten.
// hplot searches a span brought between 1 and 10, as it gives up on tiny ones.
func tickStep(span float64, n int) (digit, power int) {
	power = decade(span)
	var majors []float64
	for _, t := range (hplot.Ticks{N: max(n, 3)}).Ticks(0, span/math.Pow10(power)) {
		if !t.IsMinor() {
			majors = append(majors, t.Value)
		}
	}
	step := 1.0
	if len(majors) > 1 {
		step = majors[1] - majors[0]
	}
	if n < 3 {
		step *= 2
	}
	// Steps of 3 and 4 are hard to interpolate by eye.
	power += decade(step)
	switch lead := step / math.Pow10(decade(step)); {
	case lead < 1.5:
		return 1, power
	case lead < 3.5:
		return 2, power
	case lead < 7.5:
		return 5, power
	}
	return 1, power + 1
}

// decade is the exponent of v in scientific notation, forgiving rounding.
func decade(v float64) int { return int(math.Floor(math.Log10(v) + 1e-9)) }

// tickFormat writes multiples of 10^power, up to largest, with equal decimals.
func tickFormat(largest float64, power int) func(float64) string {
	exponent := decade(largest)
	if -3 <= exponent && exponent <= 4 || power <= 0 && exponent > 0 {
		exponent = 0
	}
	return func(v float64) string {
		if v == 0 {
			return "0"
		}
		s := decimal(v/math.Pow10(exponent), max(0, exponent-power))
		if exponent != 0 {
			s += "×" + powerOfTen(exponent)
		}
		return s
	}
}

// logTicks labels 1, 2 and 5 over a short range, and else every few decades.
func logTicks(lo, hi float64, n int) []plot.Tick {
	stride := max(1, int(math.Ceil((hi-lo)/float64(2*n-2))))
	short := hi-lo < 2 && n > 2
	plain := lo > -3.5 && hi < 4
	var ticks []plot.Tick
	for e := int(math.Floor(lo)); e <= int(math.Ceil(hi)); e++ {
		for digit := 1; digit <= 9; digit++ {
			t := plot.Tick{Value: float64(digit) * math.Pow10(e)}
			switch {
			case digit == 1 && e%stride == 0, short && (digit == 2 || digit == 5):
				t.Label = logLabel(digit, e, plain)
			case digit > 1 && stride > 1, stride > 10:
				continue
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}

func logLabel(digit, exponent int, plain bool) string {
	switch {
	case plain || exponent == 0 || exponent == 1:
		return decimal(float64(digit)*math.Pow10(exponent), max(0, -exponent))
	case digit == 1:
		return powerOfTen(exponent)
	}
	return strconv.Itoa(digit) + "×" + powerOfTen(exponent)
}

// decimal writes v with a true minus sign, and none before a zero.
func decimal(v float64, places int) string {
	s := strconv.FormatFloat(math.Abs(v), 'f', places, 64)
	if v < 0 && strings.Trim(s, "0.") != "" {
		return "−" + s
	}
	return s
}

func powerOfTen(exponent int) string {
	return "10" + strings.Map(func(r rune) rune {
		if r == '-' {
			return '⁻'
		}
		return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[r-'0']
	}, strconv.Itoa(exponent))
}
