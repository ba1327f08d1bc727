package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

const (
	pageWidth   vg.Length = 460 // unless names need more
	margin      vg.Length = 8
	leastWidth  vg.Length = 270 // of a frame
	upperHeight vg.Length = 250
	lowerHeight vg.Length = 80
	panelGap    vg.Length = 14 // keeps the tick labels of two frames apart

	// More names than these are labelled sparsely instead of growing the figure.
	mostColumns = 50
	mostRows    = 400
)

// A layout is a figure with a place for everything.
type layout struct {
	size   vg.Point
	title  block
	legend legend
	x      axis
	panels []*panel // from the top down
}

// arrange works from what is fixed to what depends on it: the frames' heights
// give the vertical labels, those the frames' width, and that the rows of text.
func arrange(f result.Figure, fonts *typesetter) *layout {
	l := &layout{}
	xs := newExtent(f.X)
	var left, right vg.Length
	for i, content := range panelsOf(f) {
		ys := newExtent(content.Y)
		measure(content, xs, ys)
		p := newPanel(content, ys.scale(content.Map == nil), frameHeight(content, i > 0), fonts)
		left, right = max(left, margin+p.y.breadth()), max(right, margin+p.rightRoom())
		l.panels = append(l.panels, p)
	}
	x := xs.scale(false)
	width := max(pageWidth-left-right, leastWidth, namePitch*vg.Length(min(len(x.Names), mostColumns)))
	x.from, x.to = left, left+width
	l.x = newAxis(x, fonts, false)
	l.size.X = x.to + right

	// Text above the frame starts at the frame, unless long names push that far right.
	indent := left
	if left > 100 {
		indent = margin
	}
	l.legend = newLegend(f, fonts, indent, l.size.X-margin)
	l.title = fonts.wrap(f.Title, titleSize, l.size.X-margin-indent, 3)
	l.stack()
	return l
}

func frameHeight(p result.Panel, lower bool) vg.Length {
	n := len(p.Y.Names)
	switch {
	case n > 0 && p.Map != nil:
		return max(leastWidth, namePitch*vg.Length(min(n, mostColumns)))
	case n > 0:
		return max(min(vg.Length(40+24*n), upperHeight), (namePitch+2)*vg.Length(min(n, mostRows)))
	case lower:
		return lowerHeight
	}
	return upperHeight
}

// stack places the frames from the bottom up, and so finds the height.
func (l *layout) stack() {
	y := margin + l.x.title.height() + l.x.labelDepth()
	for i, p := range slices.Backward(l.panels) {
		p.place(l.x, y)
		y = p.frame.Max.Y + p.topRoom()
		if i > 0 {
			y += panelGap
		}
	}
	l.size.Y = vg.Length(int(y + gap + l.legend.height + l.title.height() + 3 + margin))
}

func (l *layout) paint(s surface) {
	top := l.size.Y - margin
	l.title.paint(s, vg.Point{X: l.legend.left, Y: top}, pose{})
	l.legend.paint(s, top-l.title.height()-3)
	for _, p := range l.panels {
		p.paint(s)
	}
	l.x.paintBelow(s, l.panels[len(l.panels)-1].frame.Min.Y, l.size.X)
}
