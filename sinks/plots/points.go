package plots

import (
	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

const markerRadius vg.Length = 2.5

// Beyond these numbers of points, markers shrink, and then lose their shapes.
const (
	manyPoints = 70
	crowd      = 300
)

func (p *panel) paintPoints(s surface, d result.Series, lane lanes) {
	var centres []vg.Point
	var upright, level []errorBar
	for i := range d.X {
		x, y := p.dodge(d.X[i], d.Y[i], lane, i)
		if !p.x.admits(x) || !p.y.admits(y) {
			continue
		}
		c := p.at(x, y)
		if p.frame.Contains(c) {
			centres = append(centres, c)
		}
		if p.x.shows(x) {
			upright = appendBar(upright, p.y.scale, c.X, valueOr(d.YLow, i, y), valueOr(d.YHigh, i, y))
		}
		if p.y.shows(y) {
			level = appendBar(level, p.x.scale, c.Y, valueOr(d.XLow, i, x), valueOr(d.XHigh, i, x))
		}
	}
	var lines [][]vg.Point
	for _, b := range thinBars(upright) {
		lines = append(lines, segment(b.at, b.lo, b.at, b.hi))
	}
	for _, b := range thinBars(level) {
		lines = append(lines, segment(b.lo, b.at, b.hi, b.at))
	}
	p.strokeClipped(s, penOf(d), lines...)
	p.paintCentres(s, d.Colour, centres)
}

// dodge moves a point on a named axis to the middle of its lane.
func (p *panel) dodge(x, y float64, lane lanes, i int) (float64, float64) {
	from, to := lane(i)
	shift := 0.7 * (from + to) / 2
	if p.y.named() {
		return x, y + shift
	}
	return x + shift, y
}

func (p *panel) paintCentres(s surface, c result.Colour, centres []vg.Point) {
	if len(centres) > crowd && !p.y.named() {
		s.dots(colourOf(c), 1.1, thinPoints(centres)...)
		return
	}
	radius := markerRadius
	if len(centres) > manyPoints && !p.y.named() {
		radius = 1.7
	}
	centres = thinPoints(centres)
	if p.heat != nil {
		s.dots(rgb(0xFFFFFF), radius+1.5, centres...)
	}
	paintMarkers(s, c, radius, centres)
}

func valueOr(values []float64, i int, otherwise float64) float64 {
	if len(values) == 0 || !finite(values[i]) {
		return otherwise
	}
	return values[i]
}

// An errorBar runs from lo to hi on one axis, and stands at a place on the other.
type errorBar struct{ at, lo, hi vg.Length }

func appendBar(bars []errorBar, along scale, at vg.Length, low, high float64) []errorBar {
	a, b := along.within(low), along.within(high)
	if a == b {
		return bars
	}
	return append(bars, errorBar{at, min(a, b), max(a, b)})
}

// paintMarkers ties a shape to each colour, so that series differ in grey print too.
func paintMarkers(s surface, c result.Colour, radius vg.Length, centres []vg.Point) {
	corners := markerCorners(c)
	if corners == nil {
		s.dots(colourOf(c), radius, centres...)
		return
	}
	shapes := make([][]vg.Point, len(centres))
	for i, centre := range centres {
		for _, corner := range corners {
			shapes[i] = append(shapes[i], centre.Add(corner.Scale(radius)))
		}
	}
	s.fill(colourOf(c), shapes...)
}

// markerCorners returns a shape with about the area of the unit disc, or nil for the disc.
func markerCorners(c result.Colour) []vg.Point {
	switch c % 5 {
	case 1:
		return box(-0.9, -0.9, 0.9, 0.9)
	case 2:
		return []vg.Point{{Y: 1.4}, {X: -1.25, Y: -0.8}, {X: 1.25, Y: -0.8}}
	case 3:
		return []vg.Point{{Y: 1.3}, {X: -1.3}, {Y: -1.3}, {X: 1.3}}
	case 4:
		return []vg.Point{{Y: -1.4}, {X: 1.25, Y: 0.8}, {X: -1.25, Y: 0.8}}
	}
	return nil
}
