package plots

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
	"toymc/sinks/plots/plotstest"
)

func render(t *testing.T, f result.Figure, format string) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := Draw(&b, f, format); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func figureOf(series ...result.Series) result.Figure {
	return result.Figure{Panel: result.Panel{Series: series}}
}

func TestGallery(t *testing.T) {
	for _, f := range plotstest.Gallery() {
		t.Run(f.Name, func(t *testing.T) {
			record(t, f).wantTidy(t)
			svg := render(t, f, "svg")
			var root struct {
				Title string `xml:"title"`
			}
			if err := xml.Unmarshal(svg, &root); err != nil || root.Title != f.Title {
				t.Errorf("title %q, error %v", root.Title, err)
			}
			if !bytes.Equal(svg, render(t, f, "svg")) {
				t.Error("the SVG does not repeat")
			}
			if pdf := render(t, f, "pdf"); !bytes.HasPrefix(pdf, []byte("%PDF-")) || bytes.Contains(pdf, []byte("/BaseFont")) {
				t.Error("want a PDF with its text as outlines")
			}
		})
	}
}

func TestBandLandsOnItsValuesInPNG(t *testing.T) {
	f := figureOf(result.Series{Style: result.Band, Colour: result.Green, X: []float64{0, 1}, YLow: []float64{0, 0}, YHigh: []float64{1, 1}})
	f.Y = result.Axis{Log: true, Min: 0.01, Max: 100}
	img := decode(t, render(t, f, "png"))
	r := record(t, f)
	for y, want := range map[float64]string{0.02: hex(colourOf(result.Green)), 0.9: hex(colourOf(result.Green)), 1.1: "#ffffff"} {
		p := r.panels[0].at(0.5, y)
		if got := hex(img.At(int(p.X*pixelsPerPoint), int((r.size.Y-p.Y)*pixelsPerPoint))); got != want {
			t.Errorf("at y = %g: %s, want %s", y, got, want)
		}
	}
}

func TestPanelsAreAligned(t *testing.T) {
	for _, f := range plotstest.Gallery() {
		if p := record(t, f).panels; len(p) == 2 && (p[0].at(5.28, 1).X != p[1].at(5.28, 1).X || p[1].frame.Max.Y >= p[0].frame.Min.Y) {
			t.Errorf("%s: frames %v and %v", f.Name, p[0].frame.Rectangle, p[1].frame.Rectangle)
		}
	}
}

func TestEveryNameIsShownFromTheTop(t *testing.T) {
	var f result.Figure
	for i := range 328 {
		f.Y.Names = append(f.Y.Names, fmt.Sprint(strings.Repeat("long_", i%20), i))
	}
	r := record(t, f)
	r.wantTidy(t)
	for i, name := range r.texts[:328] {
		if !strings.HasSuffix(name.text, fmt.Sprint(i)) || i > 0 && name.Min.Y >= r.texts[i-1].Min.Y {
			t.Fatalf("name %d is %q at %v", i, name.text, name.Min)
		}
	}
}

func TestErrorBarToZeroReachesTheFrameOnALogAxis(t *testing.T) {
	f := figureOf(result.Series{Style: result.Points, X: []float64{0.123}, Y: []float64{1}, YLow: []float64{0}, YHigh: []float64{3}})
	f.Y.Log = true
	r := record(t, f)
	if p := r.panels[0]; !slices.Contains(r.points, vg.Point{X: p.x.at(0.123), Y: p.frame.Min.Y}) {
		t.Error("the bar stops short")
	}
}

func TestLongSeriesStaySmall(t *testing.T) {
	const n = 20000
	rng := rand.New(rand.NewPCG(3, 4))
	var s result.Series
	for i := range n {
		y := rng.NormFloat64()
		s.X, s.Y = append(s.X, float64(i)), append(s.Y, y)
		s.YLow, s.YHigh = append(s.YLow, y-1), append(s.YHigh, y+1)
	}
	s.Y[n/3] = 9
	for _, s.Style = range []result.Style{result.Line, result.Points, result.Band, result.Filled} {
		if s.Style == result.Filled {
			s.X = append(s.X, n)
		}
		if size := len(render(t, figureOf(s), "svg")); size > 80e3 {
			t.Errorf("%s: %d bytes", s.Style, size)
		}
		if r := record(t, figureOf(s)); s.Style != result.Band && !slices.Contains(r.points, r.panels[0].at(n/3, 9)) {
			t.Errorf("%s: the spike is lost", s.Style)
		}
	}
}

func TestMismatchesAreErrors(t *testing.T) {
	one, two := []float64{1}, []float64{1, 2}
	for want, f := range map[string]result.Figure{
		"2 values of x but 1 of y": figureOf(result.Series{Style: result.Line, X: two, Y: one}),
		"2 bins need 3 edges":      figureOf(result.Series{Style: result.Steps, X: two, Y: two}),
		"0 of y_high":              figureOf(result.Series{Style: result.Band, X: two, YLow: two}),
		"1 of x_low":               figureOf(result.Series{Style: result.Points, X: two, Y: two, XLow: one}),
		"unknown style":            {Lower: &result.Panel{Series: []result.Series{{Style: "pie"}}}},
		"2 by 2 but has 1":         {Panel: result.Panel{Map: &result.Map{X: two, Y: two, Z: one}}},
		"rising":                   {Panel: result.Panel{Map: &result.Map{X: []float64{2, 1}, Y: one, Z: two}}},
		`format "gif"`:             {},
	} {
		var b bytes.Buffer
		if err := Draw(&b, f, "gif"); err == nil || !strings.Contains(err.Error(), want) || b.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %q and none", err, b.Len(), want)
		}
	}
}

func TestMapRowsFollowTheAxis(t *testing.T) {
	m := &result.Map{Label: "z", X: []float64{0}, Y: []float64{0, 1}, Z: []float64{0, 1}}
	for top, y := range map[string]result.Axis{"#fde725": {}, "#440154": {Names: []string{"a", "b"}}} {
		img := record(t, result.Figure{Panel: result.Panel{Y: y, Map: m}}).images[0]
		if got := hex(img.At(0, 0)); got != top {
			t.Errorf("names %q: the top is %s, want %s", y.Names, got, top)
		}
	}
}

func TestDivergingScaleIsCentred(t *testing.T) {
	centre := 0.9
	h := newHeatMap(&result.Map{Z: []float64{0.88, 1}, Centre: &centre}, 100, testFonts(t))
	if h.shade(centre) != shades/2 || h.shade(1) != shades-1 {
		t.Errorf("the scale runs from %g to %g", h.z.lo, h.z.hi)
	}
}

// The level passes through nodes of the grid, such as (3, 4).
func TestContourOfABowlIsOneClosedCircle(t *testing.T) {
	m := &result.Map{}
	for y := -7.0; y <= 7; y++ {
		m.X, m.Y = append(m.X, y), append(m.Y, y)
		for x := -7.0; x <= 7; x++ {
			m.Z = append(m.Z, x*x+y*y)
		}
	}
	chains := isolines(m, 25)
	if len(chains) != 1 || chains[0][0] != chains[0][len(chains[0])-1] {
		t.Fatalf("got %v", chains)
	}
	unit := axis{scale: scale{hi: 1, to: 1}}
	p := panel{Panel: result.Panel{Map: m}, x: unit, y: unit}
	for _, e := range chains[0] {
		if at := p.crossing(e, 25); math.Abs(math.Hypot(float64(at.X), float64(at.Y))-5) > 0.03 {
			t.Errorf("%v is off the circle", at)
		}
	}
}

func TestSymbolsHaveGlyphs(t *testing.T) {
	fonts := testFonts(t)
	for s, want := range map[string]string{
		"fb⁻¹": "fb^−1", "CLₛ": "CL_s", "q₀ χ²": "q_0 χ^2", "μ̂ θ̂": "μˆ θ^ˆ", "−2ΔlnL ±≤∞ℒ⟨⟩": "−2ΔlnL ±≤∞ℒ⟨⟩",
	} {
		l := fonts.set(s, 10)
		if spell(l) != want {
			t.Errorf("%q is set as %q, want %q", s, spell(l), want)
		}
		for _, r := range want {
			if fonts.glyph(r).index == 0 {
				t.Errorf("no glyph for %q", r)
			}
		}
	}
}
