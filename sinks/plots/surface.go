package plots

import (
	"image"
	"image/color"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pixelsPerPoint is the resolution of a PNG, and of a map in every format.
const pixelsPerPoint = 3

// A surface is what a figure is painted on. Shapes of one style come in one
// call, which keeps files small. Nothing is clipped.
type surface interface {
	stroke(pen draw.LineStyle, lines ...[]vg.Point)
	fill(c color.NRGBA, polygons ...[]vg.Point)
	dots(c color.NRGBA, radius vg.Length, centres ...vg.Point)
	text(l line, baseline vg.Point, how pose)
	image(r vg.Rectangle, img image.Image)
	io.WriterTo
}

// A pose says how text stands at its point. The zero value starts there, level and black.
type pose struct {
	anchor  anchor
	upwards bool
	white   bool
}

// An anchor counts the halves of a text that come before its point.
type anchor int

const (
	start anchor = iota
	middle
	end
)

// turn maps an offset along and across the text to one on the page.
func (p pose) turn(v vg.Point) vg.Point {
	if p.upwards {
		return vg.Point{X: -v.Y, Y: v.X}
	}
	return v
}

// placing returns the map to the page from l's own coordinates, which count from
// the left end of its baseline.
func (p pose) placing(l line, baseline vg.Point) func(vg.Point) vg.Point {
	shift := vg.Point{X: -l.width * vg.Length(p.anchor) / 2}
	return func(v vg.Point) vg.Point { return baseline.Add(p.turn(v.Add(shift))) }
}

// A canvas is a surface on one of gonum's. It draws text as outlines, because
// the PDF canvas garbles all but ASCII, and so that both formats look alike.
type canvas struct {
	draw.Canvas
	io.WriterTo
	fonts *typesetter
	ink   func(color.NRGBA) color.Color
}

func newPNG(size vg.Point, fonts *typesetter) *canvas {
	c := vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(72*pixelsPerPoint))
	return &canvas{draw.New(c), vgimg.PngCanvas{Canvas: c}, fonts, func(c color.NRGBA) color.Color { return c }}
}

func newPDF(size vg.Point, fonts *typesetter) *canvas {
	c := pdfCanvas{vgpdf.New(size.X, size.Y)}
	// vgpdf takes premultiplied channels for plain ones, which would darken a tint.
	return &canvas{draw.New(c), c, fonts, func(c color.NRGBA) color.Color { return color.RGBA(c) }}
}

// A pdfCanvas puts right vgpdf's images, which it draws upside down.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	c.SetColor(color.Black) // the last colour's opacity also applies to images
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(r, img)
}

func (c *canvas) stroke(pen draw.LineStyle, lines ...[]vg.Point) {
	c.StrokeLines(pen, lines...)
}

func (c *canvas) fill(colour color.NRGBA, polygons ...[]vg.Point) {
	for _, p := range polygons {
		c.FillPolygon(c.ink(colour), p)
	}
}

// dots draws each circle as four Bézier curves, as vgpdf's arcs leave a seam.
func (c *canvas) dots(colour color.NRGBA, radius vg.Length, centres ...vg.Point) {
	const bulge = 0.5523
	c.SetColor(c.ink(colour))
	for _, centre := range centres {
		var p vg.Path
		from := vg.Point{X: radius}
		p.Move(centre.Add(from))
		for range 4 {
			to := vg.Point{X: -from.Y, Y: from.X}
			p.CubeTo(centre.Add(from).Add(to.Scale(bulge)), centre.Add(to).Add(from.Scale(bulge)), centre.Add(to))
			from = to
		}
		c.Fill(p)
	}
}

func (c *canvas) text(l line, baseline vg.Point, how pose) {
	path := c.fonts.outline(l, how.placing(l, baseline))
	if len(path) == 0 {
		return
	}
	c.SetColor(color.Black)
	if how.white {
		c.SetColor(color.White)
	}
	c.Fill(path)
}

func (c *canvas) image(r vg.Rectangle, img image.Image) { c.DrawImage(r, img) }
