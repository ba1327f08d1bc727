package plots

import (
	"math"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

// A scale maps the values of an axis to the page.
type scale struct {
	result.Axis
	lo, hi   float64   // the range, as logarithms on a log axis
	from, to vg.Length // where lo and hi lie
}

// huge bounds all values, so that differences and margins cannot overflow.
const huge = 1e300

// flat returns v in the coordinate in which the axis is linear.
func flat(v float64, log bool) float64 {
	if log {
		return math.Log10(min(max(v, 1/huge), huge))
	}
	return min(max(v, -huge), huge)
}

// admits reports whether v has a place on the axis, within its range or not.
func (s scale) admits(v float64) bool { return finite(v) && (!s.Log || v > 0) }

// shows reports whether v is within the range.
func (s scale) shows(v float64) bool {
	f := s.fraction(v)
	return s.admits(v) && f > -1e-9 && f < 1+1e-9
}

// fraction is 0 at lo and 1 at hi. What has no place is far below, so that a bar
// or bin that reaches zero on a log axis runs out of the frame.
func (s scale) fraction(v float64) float64 {
	const far = 1e4
	if math.IsNaN(v) || s.Log && v <= 0 {
		return -far
	}
	return min(max((flat(v, s.Log)-s.lo)/(s.hi-s.lo), -far), far)
}

func (s scale) at(v float64) vg.Length { return s.from + vg.Length(s.fraction(v))*(s.to-s.from) }

// within is at, held to the frame.
func (s scale) within(v float64) vg.Length {
	return min(max(s.at(v), min(s.from, s.to)), max(s.from, s.to))
}

func (s scale) length() vg.Length { return abs(s.to - s.from) }

func abs(v vg.Length) vg.Length { return max(v, -v) }
