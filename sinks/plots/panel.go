package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"toymc/engine/result"
)

// A panel is one frame with its contents and what stands around it.
type panel struct {
	result.Panel
	fonts      *typesetter
	x, y       axis
	frame      draw.Canvas // only for its rectangle and clipping
	right, top []callout   // the labels of horizontal and of vertical marks
	heat       *heatMap
}

func newPanel(content result.Panel, y scale, height vg.Length, fonts *typesetter) *panel {
	y.to = height
	if len(y.Names) > 0 {
		y.from, y.to = height, 0
	}
	p := &panel{Panel: content, fonts: fonts, y: newAxis(y, fonts, true)}
	p.right = callouts(p.Marks, false, y, fonts)
	if coloured(p.Map) {
		p.heat = newHeatMap(p.Map, height, fonts)
	}
	return p
}

// place puts the frame over x, with its lower edge at bottom.
func (p *panel) place(x axis, bottom vg.Length) {
	p.x = x
	p.y.from += bottom
	p.y.to += bottom
	p.frame.Rectangle = vg.Rectangle{
		Min: vg.Point{X: x.from, Y: bottom},
		Max: vg.Point{X: x.to, Y: bottom + p.y.length()},
	}
	p.top = callouts(p.Marks, true, x.scale, p.fonts)
}

func (p *panel) rightRoom() vg.Length {
	room := calloutRoom(p.right, block.width)
	if p.heat != nil {
		room += p.heat.barRoom()
	}
	return max(room, 12) // for half of the last tick label
}

func (p *panel) topRoom() vg.Length { return calloutRoom(p.top, block.height) }

func (p *panel) at(x, y float64) vg.Point { return vg.Point{X: p.x.at(x), Y: p.y.at(y)} }

func (p *panel) paint(s surface) {
	if p.heat != nil {
		p.heat.paint(s, p)
		p.heat.paintBar(s, p.frame.Max.X+calloutRoom(p.right, block.width), p.frame.Min.Y)
	} else {
		p.paintRows(s)
	}
	if p.Map != nil {
		p.paintContours(s)
	}
	rows := p.shareRows()
	for i, series := range p.Series {
		p.paintSeries(s, series, rows.of(i))
	}
	p.paintMarks(s)
	p.paintFrame(s)
}

// paintRows shades every other named row, to lead the eye from a name to its value.
func (p *panel) paintRows(s surface) {
	var stripes [][]vg.Point
	for i := 1.0; i < float64(len(p.y.Names)); i += 2 {
		stripes = append(stripes, box(p.frame.Min.X, p.y.within(i-0.5), p.frame.Max.X, p.y.within(i+0.5)))
	}
	s.fill(rgb(0xF2F2F2), stripes...)
}

func (p *panel) paintFrame(s surface) {
	lo, hi := p.frame.Min, p.frame.Max
	s.stroke(framePen(), slices.Concat(
		[][]vg.Point{box(lo.X, lo.Y, hi.X, hi.Y)},
		p.x.tickLines(lo.Y, 1, false), p.x.tickLines(hi.Y, -1, false),
		p.y.tickLines(lo.X, 1, true), p.y.tickLines(hi.X, -1, true))...)
	p.y.paintBeside(s, lo.X-gap, end, margin)
}

// strokeClipped draws the parts of lines that are in the frame.
func (p *panel) strokeClipped(s surface, style draw.LineStyle, lines ...[]vg.Point) {
	lines = p.frame.ClipLinesXY(lines...)
	if p.heat != nil {
		// No one colour shows on all of a map.
		s.stroke(pen(rgb(0xFFFFFF), style.Width+1.4), lines...)
	}
	s.stroke(style, lines...)
}
