package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

func (p *panel) paintSeries(s surface, series result.Series, lane lanes) {
	switch series.Style {
	case result.Line, result.Dashed:
		p.paintCurve(s, series)
	case result.Steps, result.Filled:
		p.paintHistogram(s, series)
	case result.Band:
		p.paintBand(s, series)
	case result.Points:
		p.paintPoints(s, series, lane)
	case result.Bars:
		p.paintBars(s, series, lane)
	}
}

// stretches returns the unbroken runs of indices below n that are ok, as [from, to).
func stretches(n int, ok func(i int) bool) [][2]int {
	var runs [][2]int
	for i := 0; i < n; i++ {
		from := i
		for i < n && ok(i) {
			i++
		}
		if i > from {
			runs = append(runs, [2]int{from, i})
		}
	}
	return runs
}

func (p *panel) polyline(x, y []float64, run [2]int) []vg.Point {
	var points []vg.Point
	for i := run[0]; i < run[1]; i++ {
		points = append(points, p.at(x[i], y[i]))
	}
	return thinLine(points)
}

// paintCurve breaks the curve where a value has no place, and shows a lone point as a dot.
func (p *panel) paintCurve(s surface, c result.Series) {
	var lines [][]vg.Point
	var lone []vg.Point
	for _, run := range stretches(len(c.X), func(i int) bool { return p.x.admits(c.X[i]) && p.y.admits(c.Y[i]) }) {
		if points := p.polyline(c.X, c.Y, run); len(points) > 1 {
			lines = append(lines, points)
		} else if p.frame.Contains(points[0]) {
			lone = append(lone, points[0])
		}
	}
	p.strokeClipped(s, penOf(c), lines...)
	s.dots(colourOf(c.Colour), 1.5, thinPoints(lone)...)
}

func (p *panel) paintHistogram(s surface, h result.Series) {
	if len(h.Y) == 0 {
		return
	}
	outline := []vg.Point{p.at(h.X[0], 0)}
	for i, y := range h.Y {
		if !finite(y) {
			y = 0
		}
		outline = append(outline, p.at(h.X[i], y), p.at(h.X[i+1], y))
	}
	outline = thinLine(append(outline, p.at(h.X[len(h.Y)], 0)))
	if h.Style == result.Filled {
		s.fill(shadeOf(h.Colour), p.frame.ClipPolygonXY(outline))
	}
	p.strokeClipped(s, penOf(h), outline)
}

func (p *panel) paintBand(s surface, b result.Series) {
	ok := func(i int) bool { return p.x.admits(b.X[i]) && finite(b.YLow[i]) && finite(b.YHigh[i]) }
	for _, run := range stretches(len(b.X), ok) {
		low, high := p.polyline(b.X, b.YLow, run), p.polyline(b.X, b.YHigh, run)
		slices.Reverse(high)
		area := append(low, high...)
		if len(area) == 2 { // a single point has no width of its own
			area = box(area[0].X-8, area[0].Y, area[0].X+8, area[1].Y)
		}
		s.fill(shadeOf(b.Colour), p.frame.ClipPolygonXY(area))
	}
}

func (p *panel) paintBars(s surface, b result.Series, lane lanes) {
	thickness := 0.72 * spacing(b.Y)
	var bars [][]vg.Point
	for i, y := range b.Y {
		if p.x.admits(b.X[i]) && p.y.shows(y) {
			from, to := lane(i)
			bars = append(bars, box(p.x.within(0), p.y.within(y+from*thickness), p.x.within(b.X[i]), p.y.within(y+to*thickness)))
		}
	}
	s.fill(colourOf(b.Colour), bars...)
	if p.x.shows(0) {
		s.stroke(pen(rgb(0), 0.6), segment(p.x.at(0), p.frame.Min.Y, p.x.at(0), p.frame.Max.Y))
	}
}

// spacing is the least distance between different values, and 1 between whole numbers.
func spacing(values []float64) float64 {
	sorted := slices.Compact(slices.Sorted(slices.Values(values)))
	least, whole := huge, true
	for i := 1; i < len(sorted); i++ {
		d := sorted[i] - sorted[i-1]
		least, whole = min(least, d), whole && d == float64(int32(d))
	}
	if whole || !finite(least) {
		return 1
	}
	return least
}
