package plots

import (
	"slices"

	"toymc/engine/result"
)

// lanes gives the part of its row that point i of a series may use, within ±0.5.
// Bars, and points on a named axis, share a row rather than hide each other.
type lanes func(i int) (from, to float64)

type row struct {
	style    result.Style
	at       float64
	negative bool // bars that point away from each other need not share
}

// sharedRows knows which series of a panel use each row.
type sharedRows struct {
	panel *panel
	users map[row][]int
}

func (p *panel) rowOf(s result.Series, i int) (row, bool) {
	switch {
	case s.Style == result.Bars:
		return row{s.Style, s.Y[i], s.X[i] < 0}, true
	case s.Style == result.Points && p.y.named() && !p.x.named():
		return row{style: s.Style, at: s.Y[i]}, true
	case s.Style == result.Points && p.x.named() && !p.y.named():
		return row{style: s.Style, at: s.X[i]}, true
	}
	return row{}, false
}

func (p *panel) shareRows() sharedRows {
	users := map[row][]int{}
	for k, s := range p.Series {
		for i := range s.X {
			if r, ok := p.rowOf(s, i); ok && !slices.Contains(users[r], k) {
				users[r] = append(users[r], k)
			}
		}
	}
	return sharedRows{p, users}
}

// of returns the lanes of the panel's series k.
func (s sharedRows) of(k int) lanes {
	return func(i int) (from, to float64) {
		r, _ := s.panel.rowOf(s.panel.Series[k], i)
		users := s.users[r]
		if len(users) < 2 {
			return -0.5, 0.5
		}
		width := 1 / float64(len(users))
		from = float64(slices.Index(users, k))*width - 0.5
		return from, from + width
	}
}
