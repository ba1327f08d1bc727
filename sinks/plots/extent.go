package plots

import (
	"math"

	"toymc/engine/result"
)

// An interval is empty until something is added.
type interval struct {
	lo, hi float64
	filled bool
}

func (i *interval) add(v float64) {
	if !i.filled {
		*i = interval{v, v, true}
	}
	i.lo, i.hi = min(i.lo, v), max(i.hi, v)
}

// narrow reports whether the ends are too close for ticks between them.
func (i interval) narrow() bool {
	return i.hi-i.lo <= max(1e-12*math.Abs(i.lo), 1/huge)
}

// An extent gathers the values that an axis must span.
type extent struct {
	axis              result.Axis
	all, tight, loose interval
}

func newExtent(a result.Axis) *extent {
	a.Log = a.Log && len(a.Names) == 0
	return &extent{axis: a}
}

// touch adds values that may lie on the frame, such as the edges of a histogram.
func (e *extent) touch(values ...float64) {
	e.gather(&e.all, values)
	e.gather(&e.tight, values)
}

// clear adds values that need a margin if they are the outermost.
func (e *extent) clear(values ...float64) {
	e.gather(&e.all, values)
	e.gather(&e.loose, values)
}

func (e *extent) gather(into *interval, values []float64) {
	for _, v := range values {
		if (scale{Axis: e.axis}).admits(v) {
			into.add(flat(v, e.axis.Log))
		}
	}
}

// scale settles the range. With floor, a margin does not reach below zero.
func (e *extent) scale(floor bool) scale {
	a, r := e.axis, e.natural(floor)
	if a.Min < a.Max && (!a.Log || a.Max > 0) {
		hi := flat(a.Max, a.Log)
		if a.Log && a.Min <= 0 {
			r = interval{lo: min(r.lo, hi-1), hi: hi}
		} else {
			r = interval{lo: flat(a.Min, a.Log), hi: hi}
		}
	}
	r = e.widen(r)
	return scale{Axis: a, lo: r.lo, hi: r.hi}
}

func (e *extent) natural(floor bool) interval {
	if n := len(e.axis.Names); n > 0 {
		return interval{lo: -0.5, hi: float64(n) - 0.5}
	}
	r := e.all
	if !r.filled {
		return interval{hi: 1}
	}
	if margin := 0.05 * (r.hi - r.lo); e.loose.filled {
		if !e.tight.filled || e.loose.lo < e.tight.lo {
			r.lo -= margin
		}
		if !e.tight.filled || e.loose.hi > e.tight.hi {
			r.hi += margin
		}
	}
	if floor && !e.axis.Log && e.all.lo >= 0 {
		r.lo = max(r.lo, 0)
	}
	return r
}

// widen gives a single value some room.
func (e *extent) widen(r interval) interval {
	room := math.Abs(r.lo) / 10
	switch {
	case e.axis.Log && r.hi-r.lo < 1e-9:
		room = 0.5
	case !r.narrow():
		return r
	case room < 1/huge:
		room = 1
	}
	return interval{lo: r.lo - room, hi: r.hi + room}
}

// measure adds the contents of p to the extents of its axes.
func measure(p result.Panel, x, y *extent) {
	for _, s := range p.Series {
		measureSeries(s, x, y)
	}
	for _, m := range p.Marks {
		if m.Vertical {
			x.clear(m.At)
		} else {
			y.clear(m.At)
		}
	}
	switch m := p.Map; {
	case m == nil:
	case m.Label == "":
		x.touch(m.X...)
		y.touch(m.Y...)
	default:
		x.touch(cellEdges(m.X, x.axis.Log)...)
		y.touch(cellEdges(m.Y, y.axis.Log)...)
	}
}

func measureSeries(s result.Series, x, y *extent) {
	switch s.Style {
	case result.Line, result.Dashed:
		x.touch(s.X...)
		y.clear(s.Y...)
	case result.Steps, result.Filled:
		x.touch(s.X...)
		y.clear(s.Y...)
		y.touch(0)
	case result.Band:
		x.touch(s.X...)
		y.clear(s.YLow...)
		y.clear(s.YHigh...)
	case result.Points:
		x.clear(s.X...)
		x.clear(s.XLow...)
		x.clear(s.XHigh...)
		y.clear(s.Y...)
		y.clear(s.YLow...)
		y.clear(s.YHigh...)
	case result.Bars:
		x.clear(s.X...)
		x.touch(0)
		half := spacing(s.Y) / 2
		for _, v := range s.Y {
			y.clear(v-half, v+half)
		}
	}
}
