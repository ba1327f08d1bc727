package study

import (
	"math"

	"toymc/engine/result"
)

// A margin is how a test at one value came out: ln(p/size), which is positive where the value is accepted.
type margin struct{ x, value, err float64 }

// state is +1 or -1 if the value is clearly accepted or rejected, and 0 if the toys leave it open.
func (m margin) state() int {
	switch {
	case m.value > 3*m.err:
		return 1
	case m.value <= -3*m.err:
		return -1
	}
	return 0
}

// A trace is the margins of one method, or of one expected band of it, in rising order of x.
type trace struct {
	method, band int // band is -1 for the observed data
	margins      []margin
	jagged       bool // outcomes change their rank one by one, so it falls in steps
}

// zones returns the stretches, as first and last index, in which the trace changes from accepted to rejected or back.
func (t trace) zones() (zones [][2]int) {
	last, was := 0, 0
	for i, m := range t.margins {
		state := m.state()
		if state == 0 && (i == 0 || i == len(t.margins)-1) {
			state = int(math.Copysign(1, m.value))
		}
		if state == 0 {
			continue
		}
		if state == -was {
			zones = append(zones, [2]int{last, i})
		}
		last, was = i, state
	}
	return zones
}

// crossing interpolates the place in a zone where the margin is zero.
func (t trace) crossing(zone [2]int, exact bool) result.Estimate {
	var changes []int
	for i := zone[0]; i < zone[1]; i++ {
		if (t.margins[i].value > 0) != (t.margins[i+1].value > 0) {
			changes = append(changes, i)
		}
	}
	i := append(changes, zone[0])[len(changes)/2]
	slope := func(i, j int) float64 {
		i, j = max(i, 0), min(j, len(t.margins)-1)
		return math.Abs((t.margins[j].value - t.margins[i].value) / max(t.margins[j].x-t.margins[i].x, 1e-300))
	}
	a, b := t.margins[i], t.margins[i+1]
	share := min(max(a.value/(a.value-b.value), 0), 1)
	out := result.Estimate{Value: a.x + share*(b.x-a.x)}
	if !exact {
		out.Error = (a.err + share*(b.err-a.err)) / slope(zone[0], zone[1])
		if t.jagged { // between the steps it may be all but level, so the end is anywhere among the points left in doubt
			from, to := i, i+1
			for ; from > zone[0] && math.Abs(t.margins[from].value) < 1.5*t.margins[from].err; from-- {
			}
			for ; to < zone[1] && math.Abs(t.margins[to].value) < 1.5*t.margins[to].err; to++ {
			}
			out.Error = math.Hypot(out.Error, max(out.Value-t.margins[from].x, t.margins[to].x-out.Value)/math.Sqrt(3))
		} else if slope(i, i+1) > 3*max(slope(i-1, i), slope(i+1, i+2)) { // a step, as counts make: it is anywhere between the two
			out.Error = math.Hypot(out.Error, (b.x-a.x)/math.Sqrt(12))
		}
	}
	return out
}
