package plots

import (
	"math"

	"gonum.org/v1/plot/vg"
)

const (
	gap       vg.Length = 5   // between a thing and its label
	namePitch vg.Length = 13  // the least distance between names
	nameWidth vg.Length = 220 // beyond which a name is elided
)

// An axis is a scale with its ticks and title.
type axis struct {
	scale
	ticks  []tick
	title  block
	turned bool // the names of a horizontal axis run upwards
}

// newAxis labels s, whose length must be final. It may still be moved.
func newAxis(s scale, fonts *typesetter, vertical bool) axis {
	a := axis{scale: s, title: fonts.wrap(s.Label, labelSize, s.length(), 3)}
	if len(s.Names) == 0 {
		a.ticks = ruler{s, fonts, vertical}.ticks()
		return a
	}
	pitch := s.length() / vg.Length(s.hi-s.lo)
	a.ticks = nameTicks(s, fonts, pitch)
	a.turned = !vertical && a.widest()+gap > pitch
	return a
}

// nameTicks names every position, or every few if they are too close.
func nameTicks(s scale, fonts *typesetter, pitch vg.Length) []tick {
	size := nameSize
	if pitch > 20 {
		size = smallSize
	}
	stride := int(min(math.Ceil(float64(namePitch/pitch)-1e-6), float64(len(s.Names))))
	var ticks []tick
	for i := 0; i < len(s.Names); i += max(stride, 1) {
		if s.shows(float64(i)) {
			ticks = append(ticks, tick{float64(i), fonts.elide(s.Names[i], size, nameWidth)})
		}
	}
	return ticks
}

func (a axis) named() bool { return len(a.Names) > 0 }

// namesEach reports whether positions are just those of the names, all in full view.
func (a axis) namesEach(positions []float64) bool {
	for i, v := range positions {
		if v != float64(i) {
			return false
		}
	}
	return len(positions) == len(a.Names) && a.shows(-0.5) && a.shows(float64(len(positions))-0.5)
}

func (a axis) widest() (w vg.Length) {
	for _, t := range a.ticks {
		w = max(w, t.label.width)
	}
	return w
}

// breadth is the room that a vertical axis needs beside its frame.
func (a axis) breadth() vg.Length { return gap + a.widest() + gap + a.title.height() }

// labelDepth is the room that the tick labels of a horizontal axis need.
func (a axis) labelDepth() vg.Length {
	if a.turned {
		return gap + a.widest() + gap
	}
	return gap + 2 + leading*tickSize
}

// paintBelow labels a horizontal axis at height y, on a page of the given width.
func (a axis) paintBelow(s surface, y, width vg.Length) {
	for _, t := range a.ticks {
		at := vg.Point{X: a.at(t.value), Y: y - gap}
		switch half := t.label.width / 2; {
		case a.turned:
			t.label.paintCentred(s, at, pose{anchor: end, upwards: true})
		case half <= at.X && at.X+half <= width:
			// A little lower, to clear the vertical axis's label at the corner.
			block{t.label}.paint(s, at.Sub(vg.Point{Y: 1}), pose{anchor: middle})
		}
	}
	a.title.paint(s, vg.Point{X: a.to, Y: y - a.labelDepth()}, pose{anchor: end})
}

// paintBeside labels a vertical axis: tick labels are anchored at x, and the title starts at titleX.
func (a axis) paintBeside(s surface, x vg.Length, side anchor, titleX vg.Length) {
	for _, t := range a.ticks {
		t.label.paintCentred(s, vg.Point{X: x, Y: a.at(t.value)}, pose{anchor: side})
	}
	a.title.paint(s, vg.Point{X: titleX, Y: max(a.from, a.to)}, pose{anchor: end, upwards: true})
}

// tickLines returns the ticks along the edge at the given coordinate, pointing
// inwards (1 or −1). Names get none, as they would cut into cells and bars.
func (a axis) tickLines(edge, inwards vg.Length, vertical bool) [][]vg.Point {
	if a.named() {
		return nil
	}
	var lines [][]vg.Point
	for _, t := range a.ticks {
		length := vg.Length(3.5)
		if t.major() {
			length = 7
		}
		at, tip := a.at(t.value), edge+inwards*length
		if vertical {
			lines = append(lines, segment(edge, at, tip, at))
		} else {
			lines = append(lines, segment(at, edge, at, tip))
		}
	}
	return lines
}

func segment(x0, y0, x1, y1 vg.Length) []vg.Point {
	return []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y1}}
}

// box returns the closed outline of a rectangle.
func box(x0, y0, x1, y1 vg.Length) []vg.Point {
	return []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}, {X: x0, Y: y0}}
}
