package plots

import (
	"fmt"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"

	"toymc/sinks/text/script"
)

// em is the size at which glyphs are loaded: one unit of 26.6 to a font unit.
const em fixed.Int26_6 = 2048

// A typesetter measures and outlines the text of one figure. Liberation Sans has
// the widths of Arial and Helvetica, one of which most browsers have.
// DejaVu Sans supplies the symbols it lacks.
type typesetter struct {
	fonts  []*sfnt.Font
	buf    sfnt.Buffer
	glyphs map[rune]glyph
}

// A glyph's advance and top are fractions of the type size.
type glyph struct {
	font         *sfnt.Font
	index        sfnt.GlyphIndex
	advance, top vg.Length
}

// A line is text ready to be drawn.
type line struct {
	runs        []run
	width, size vg.Length
}

// A run is text of one size, starting x along the line and rise above its baseline.
type run struct {
	text                 string
	size, x, rise, width vg.Length
}

func newTypesetter() (*typesetter, error) {
	t := &typesetter{glyphs: map[rune]glyph{}}
	for _, ttf := range [][]byte{liberationsansregular.TTF, dejavusans.TTF} {
		f, err := sfnt.Parse(ttf)
		if err != nil {
			return nil, fmt.Errorf("reading a built-in font: %w", err)
		}
		t.fonts = append(t.fonts, f)
	}
	return t, nil
}

func (t *typesetter) glyph(r rune) glyph {
	if g, ok := t.glyphs[r]; ok {
		return g
	}
	// In neither font: an empty box, with room for a browser's wide character.
	g := glyph{font: t.fonts[0], advance: 1}
	for _, f := range t.fonts {
		index, err := f.GlyphIndex(&t.buf, r)
		if err != nil || index == 0 {
			continue
		}
		if box, advance, err := f.GlyphBounds(&t.buf, index, em, font.HintingNone); err == nil {
			g = glyph{f, index, inEms(advance), inEms(-box.Min.Y)}
			break
		}
	}
	t.glyphs[r] = g
	return g
}

func inEms(v fixed.Int26_6) vg.Length { return vg.Length(v) / vg.Length(em) }

// set lays out s on one line. It places scripts and accents itself, because the
// fonts lack most of the former and put the latter right only over some letters.
func (t *typesetter) set(s string, size vg.Length) line {
	l := line{size: size}
	var base glyph    // what an accent would sit on
	joinable := false // whether the last run ends where the next letter starts
	for _, r := range s {
		if mark, ok := accent(r); ok && len(l.runs) > 0 {
			g := t.glyph(mark)
			lift := max(0, base.top-t.glyph('x').top-0.03) * size
			l.runs = append(l.runs, run{string(mark), size, l.width - (base.advance+g.advance)*size/2, lift, g.advance * size})
			joinable = false
			base.top = g.top + lift/size
			continue
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		r, level := script.Split(r)
		next := scriptRun(r, level, size)
		base = t.glyph(r)
		next.width = base.advance * next.size
		l.add(next, joinable)
		joinable = true
	}
	return l
}

func scriptRun(r rune, level script.Level, size vg.Length) run {
	switch level {
	case script.Super:
		return run{text: string(r), size: 0.72 * size, rise: 0.38 * size}
	case script.Sub:
		return run{text: string(r), size: 0.72 * size, rise: -0.18 * size}
	}
	return run{text: string(r), size: size}
}

func (l *line) add(next run, joinable bool) {
	next.x = l.width
	l.width += next.width
	if joinable {
		if last := &l.runs[len(l.runs)-1]; last.size == next.size && last.rise == next.rise {
			last.text += next.text
			last.width += next.width
			return
		}
	}
	l.runs = append(l.runs, next)
}

// accent returns the free-standing form of a combining hat, tilde, bar or dot.
func accent(r rune) (rune, bool) {
	switch r {
	case '\u0302':
		return 'ˆ', true
	case '\u0303':
		return '˜', true
	case '\u0304', '\u0305':
		return 'ˉ', true
	case '\u0307':
		return '˙', true
	}
	return r, false
}

// outline returns the glyphs of l as a path, which place maps to the page.
func (t *typesetter) outline(l line, place func(vg.Point) vg.Point) vg.Path {
	var path vg.Path
	for _, run := range l.runs {
		x := run.x
		for _, r := range run.text {
			g := t.glyph(r)
			// A glyph that fails to load has no segments and leaves a gap.
			segments, _ := g.font.LoadGlyph(&t.buf, g.index, em, nil)
			trace(&path, segments, func(p fixed.Point26_6) vg.Point {
				return place(vg.Point{X: x + inEms(p.X)*run.size, Y: run.rise - inEms(p.Y)*run.size})
			})
			x += g.advance * run.size
		}
	}
	return path
}

func trace(path *vg.Path, segments sfnt.Segments, at func(fixed.Point26_6) vg.Point) {
	for _, s := range segments {
		a, b, c := at(s.Args[0]), at(s.Args[1]), at(s.Args[2])
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(a)
		case sfnt.SegmentOpLineTo:
			path.Line(a)
		case sfnt.SegmentOpQuadTo:
			// As the equal cubic: the PDF canvas only approximates a quadratic.
			from := (*path)[len(*path)-1].Pos
			path.CubeTo(between(from, a, 2.0/3), between(b, a, 2.0/3), b)
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(a, b, c)
		}
	}
}

func between(a, b vg.Point, t vg.Length) vg.Point { return a.Add(b.Sub(a).Scale(t)) }
