package plots

import (
	"image"
	"image/color"
	"io"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"toymc/engine/result"
)

// A recorder is a surface that notes where things land.
type recorder struct {
	io.WriterTo
	*layout
	texts  []placedText
	points []vg.Point
	images []image.Image
}

type placedText struct {
	text string
	vg.Rectangle
}

func testFonts(t *testing.T) *typesetter {
	fonts, err := newTypesetter()
	if err != nil {
		t.Fatal(err)
	}
	return fonts
}

func record(t *testing.T, f result.Figure) *recorder {
	r := &recorder{layout: arrange(f, testFonts(t))}
	r.paint(r)
	return r
}

func (r *recorder) stroke(_ draw.LineStyle, lines ...[]vg.Point) { r.fill(color.NRGBA{}, lines...) }

func (r *recorder) dots(c color.NRGBA, _ vg.Length, centres ...vg.Point) { r.fill(c, centres) }

func (r *recorder) image(_ vg.Rectangle, img image.Image) { r.images = append(r.images, img) }

func (r *recorder) fill(_ color.NRGBA, polygons ...[]vg.Point) {
	for _, p := range polygons {
		r.points = append(r.points, p...)
	}
}

func (r *recorder) text(l line, at vg.Point, how pose) {
	if l.width == 0 {
		return
	}
	left := -l.width * vg.Length(how.anchor) / 2
	a := at.Add(how.turn(vg.Point{X: left, Y: -0.2 * l.size}))
	b := at.Add(how.turn(vg.Point{X: left + l.width, Y: 0.8 * l.size}))
	r.texts = append(r.texts, placedText{spell(l), vg.Rectangle{
		Min: vg.Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Max: vg.Point{X: max(a.X, b.X), Y: max(a.Y, b.Y)},
	}})
}

// spell marks raised runs with ^ and lowered ones with _.
func spell(l line) string {
	var b strings.Builder
	for _, r := range l.runs {
		if r.rise > 0 {
			b.WriteByte('^')
		} else if r.rise < 0 {
			b.WriteByte('_')
		}
		b.WriteString(r.text)
	}
	return b.String()
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

// wantTidy fails if anything leaves the page, or text touches other text or data.
func (r *recorder) wantTidy(t *testing.T) {
	t.Helper()
	page := draw.Canvas{Rectangle: vg.Rectangle{Max: r.size}}
	for _, p := range r.points {
		if !page.Contains(p) {
			t.Fatalf("%v is off the page of %v", p, r.size)
		}
	}
	for i, a := range r.texts {
		if !page.Contains(a.Min) || !page.Contains(a.Max) {
			t.Fatalf("%q is clipped", a.text)
		}
		for _, b := range r.texts[:i] {
			if overlap(a.Rectangle, b.Rectangle) {
				t.Fatalf("%q overlaps %q", a.text, b.text)
			}
		}
		for _, p := range r.panels {
			if p.heat == nil && overlap(a.Rectangle, p.frame.Rectangle) {
				t.Fatalf("%q is in a frame", a.text)
			}
		}
	}
}
