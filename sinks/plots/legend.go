package plots

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"toymc/engine/result"
)

const (
	keyWidth  vg.Length = 22
	keyHeight vg.Length = 9
	entryGap  vg.Length = 14
)

// A legend stands above the frame, in as many rows as it needs.
type legend struct {
	entries      []entry
	left, height vg.Length
}

type entry struct {
	label string
	key   func(s surface, left vg.Point)
	text  block
	x     vg.Length
	down  vg.Length // from the top of the legend
}

func newLegend(f result.Figure, fonts *typesetter, left, right vg.Length) legend {
	l := legend{entries: entriesOf(f), left: left}
	x, down := left, vg.Length(0)
	for i := range l.entries {
		e := &l.entries[i]
		e.text = fonts.wrap(e.label, smallSize, right-left-keyWidth-gap, 3)
		width := keyWidth + gap + e.text.width()
		if x+width > right && x > left {
			x, down = left, l.height
		}
		e.x, e.down = x, down
		x += width + entryGap
		l.height = max(l.height, down+e.text.height()+1.5)
	}
	return l
}

// entriesOf lists what has a label, once even if it recurs.
func entriesOf(f result.Figure) []entry {
	type look struct {
		label  string
		style  result.Style
		colour result.Colour
	}
	var entries []entry
	seen := map[look]bool{}
	for _, p := range panelsOf(f) {
		for _, s := range p.Series {
			if k := (look{s.Label, s.Style, s.Colour}); s.Label != "" && !seen[k] {
				seen[k] = true
				entries = append(entries, entry{label: s.Label, key: seriesKey(s)})
			}
		}
		if p.Map == nil {
			continue
		}
		for i, c := range p.Map.Contours {
			if c.Label != "" {
				entries = append(entries, entry{label: c.Label, key: lineKey(contourPen(p.Map, i))})
			}
		}
	}
	return entries
}

func lineKey(style draw.LineStyle) func(surface, vg.Point) {
	return func(s surface, p vg.Point) { s.stroke(style, segment(p.X, p.Y, p.X+keyWidth, p.Y)) }
}

func seriesKey(series result.Series) func(surface, vg.Point) {
	return func(s surface, p vg.Point) {
		patch := box(p.X, p.Y-keyHeight/2, p.X+keyWidth, p.Y+keyHeight/2)
		switch series.Style {
		case result.Band:
			s.fill(shadeOf(series.Colour), patch)
		case result.Bars:
			s.fill(colourOf(series.Colour), patch)
		case result.Filled:
			s.fill(shadeOf(series.Colour), patch)
			s.stroke(penOf(series), patch)
		case result.Points:
			paintPointKey(s, series, p.Add(vg.Point{X: keyWidth / 2}))
		default:
			lineKey(penOf(series))(s, p)
		}
	}
}

func paintPointKey(s surface, series result.Series, p vg.Point) {
	if len(series.XLow)+len(series.XHigh) > 0 {
		s.stroke(penOf(series), segment(p.X-8, p.Y, p.X+8, p.Y))
	}
	if len(series.YLow)+len(series.YHigh) > 0 {
		s.stroke(penOf(series), segment(p.X, p.Y-6, p.X, p.Y+6))
	}
	paintMarkers(s, series.Colour, markerRadius, []vg.Point{p})
}

func (l legend) paint(s surface, top vg.Length) {
	for _, e := range l.entries {
		e.key(s, vg.Point{X: e.x, Y: top - e.down - 0.62*smallSize})
		e.text.paint(s, vg.Point{X: e.x + keyWidth + gap, Y: top - e.down}, pose{})
	}
}
