package plots

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// An svg is a surface that keeps text as text. It stands in for gonum's vgsvg,
// which repeats the full style for every marker and names no fallback font.
// Coordinates are whole tenths of a point, relative within a path.
type svg struct {
	buf    bytes.Buffer
	height vg.Length
	err    error
}

func newSVG(size vg.Point, title string) *svg {
	s := &svg{height: size.Y}
	s.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"`+
		` width="%.0fpt" height="%.0fpt" viewBox="0 0 %d %d" role="img" stroke-linejoin="round"`+
		` font-family="'Liberation Sans',Arial,Helvetica,'DejaVu Sans',sans-serif" text-rendering="geometricPrecision">`+"\n",
		size.X, size.Y, tenths(size.X), tenths(size.Y))
	s.printf("<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", s.escape(title))
	return s
}

func (s *svg) printf(format string, args ...any) { fmt.Fprintf(&s.buf, format, args...) }

func (s *svg) escape(text string) string {
	var b strings.Builder
	if err := xml.EscapeText(&b, []byte(text)); err != nil {
		s.err = err
	}
	return b.String()
}

func tenths(v vg.Length) int { return int(math.Round(10 * float64(v))) }

func (s *svg) point(p vg.Point) image.Point { return image.Pt(tenths(p.X), tenths(s.height-p.Y)) }

func hex(c color.Color) string {
	n := color.NRGBAModel.Convert(c).(color.NRGBA)
	return fmt.Sprintf("#%02x%02x%02x", n.R, n.G, n.B)
}

// path writes one element for all the lines, each followed by the command after.
func (s *svg) path(attributes, after string, lines [][]vg.Point) {
	if len(lines) == 0 {
		return
	}
	s.printf(`<path %s d="`, attributes)
	var pen image.Point
	for _, l := range lines {
		for i, p := range l {
			to := s.point(p)
			switch d := to.Sub(pen); {
			case i == 0:
				s.printf("m%d %d", d.X, d.Y)
			case d.Y == 0:
				s.printf("h%d", d.X)
			case d.X == 0:
				s.printf("v%d", d.Y)
			default:
				s.printf("l%d %d", d.X, d.Y)
			}
			pen = to
		}
		if len(l) > 0 {
			s.buf.WriteString(after)
		}
	}
	s.printf("\"/>\n")
}

func (s *svg) stroke(pen draw.LineStyle, lines ...[]vg.Point) {
	attributes := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%d"`, hex(pen.Color), tenths(pen.Width))
	if len(pen.Dashes) > 0 {
		dashes := make([]string, len(pen.Dashes))
		for i, d := range pen.Dashes {
			dashes[i] = fmt.Sprint(tenths(d))
		}
		attributes += fmt.Sprintf(` stroke-dasharray="%s"`, strings.Join(dashes, " "))
	}
	s.path(attributes, "", lines)
}

func (s *svg) fill(c color.NRGBA, polygons ...[]vg.Point) {
	s.path(fmt.Sprintf(`fill="%s" fill-opacity="%.2g"`, hex(c), float64(c.A)/255), "", polygons)
}

// dots draws strokes of no length with round ends: the shortest way to write a disc.
func (s *svg) dots(c color.NRGBA, radius vg.Length, centres ...vg.Point) {
	lines := make([][]vg.Point, len(centres))
	for i := range centres {
		lines[i] = centres[i : i+1]
	}
	s.path(fmt.Sprintf(`stroke="%s" stroke-width="%d" stroke-linecap="round"`, hex(c), tenths(2*radius)), "h0", lines)
}

// text pins each run to its place and length, so that a reader's wider font
// cannot make labels collide or move an accent off its letter.
func (s *svg) text(l line, baseline vg.Point, how pose) {
	place := how.placing(l, baseline)
	for _, r := range l.runs {
		p := s.point(place(vg.Point{X: r.x, Y: r.rise}))
		s.printf(`<text x="%d" y="%d" font-size="%d" textLength="%d" lengthAdjust="spacingAndGlyphs"`,
			p.X, p.Y, tenths(r.size), tenths(r.width))
		if strings.Contains(r.text, " ") {
			s.printf(` xml:space="preserve"`)
		}
		if how.upwards {
			s.printf(` transform="rotate(-90 %d %d)"`, p.X, p.Y)
		}
		if how.white {
			s.printf(` fill="#fff"`)
		}
		s.printf(">%s</text>\n", s.escape(r.text))
	}
}

func (s *svg) image(r vg.Rectangle, img image.Image) {
	var data bytes.Buffer
	if err := png.Encode(&data, img); err != nil {
		s.err = err
	}
	corner, size := s.point(vg.Point{X: r.Min.X, Y: r.Max.Y}), r.Size()
	s.printf(`<image x="%d" y="%d" width="%d" height="%d" preserveAspectRatio="none" xlink:href="data:image/png;base64,%s"/>`+"\n",
		corner.X, corner.Y, tenths(size.X), tenths(size.Y), base64.StdEncoding.EncodeToString(data.Bytes()))
}

// WriteTo ends the picture and writes it.
func (s *svg) WriteTo(w io.Writer) (int64, error) {
	if s.err != nil {
		return 0, s.err
	}
	s.printf("</svg>\n")
	return s.buf.WriteTo(w)
}
