package plots

import (
	"errors"
	"fmt"
	"math"

	"toymc/engine/result"
)

// check finds what cannot be drawn, so that the rest may index without looking.
func check(f result.Figure) error {
	for _, p := range panelsOf(f) {
		for i, s := range p.Series {
			if err := checkSeries(s); err != nil {
				return fmt.Errorf("series %d (%q): %w", i+1, s.Label, err)
			}
		}
		if p.Map != nil {
			if err := checkMap(p.Map); err != nil {
				return err
			}
		}
	}
	return nil
}

// panelsOf lists the panels from the top down.
func panelsOf(f result.Figure) []result.Panel {
	if f.Lower == nil {
		return []result.Panel{f.Panel}
	}
	return []result.Panel{f.Panel, *f.Lower}
}

func checkSeries(s result.Series) error {
	match := func(name string, v []float64) error {
		if len(v) != len(s.X) {
			return fmt.Errorf("%d values of x but %d of %s", len(s.X), len(v), name)
		}
		return nil
	}
	optional := func(name string, v []float64) error {
		if len(v) == 0 {
			return nil
		}
		return match(name, v)
	}
	switch s.Style {
	case result.Line, result.Dashed, result.Bars:
		return match("y", s.Y)
	case result.Band:
		return errors.Join(match("y_low", s.YLow), match("y_high", s.YHigh))
	case result.Points:
		return errors.Join(match("y", s.Y),
			optional("x_low", s.XLow), optional("x_high", s.XHigh),
			optional("y_low", s.YLow), optional("y_high", s.YHigh))
	case result.Steps, result.Filled:
		if len(s.X) != len(s.Y)+1 && len(s.X)+len(s.Y) > 0 {
			return fmt.Errorf("%d bins need %d edges, not %d", len(s.Y), len(s.Y)+1, len(s.X))
		}
		return nil
	}
	return fmt.Errorf("unknown style %q", s.Style)
}

func checkMap(m *result.Map) error {
	if len(m.Z) != len(m.X)*len(m.Y) {
		return fmt.Errorf("the map is %d by %d but has %d values", len(m.X), len(m.Y), len(m.Z))
	}
	for _, grid := range [][]float64{m.X, m.Y} {
		for i, v := range grid {
			if !finite(v) || i > 0 && v < grid[i-1] {
				return errors.New("the map's x and y must be finite and rising")
			}
		}
	}
	return nil
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
