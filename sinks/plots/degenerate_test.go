package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toymc/engine/result"
)

// The values repeat, vanish, overflow and differ in their last bits.
func awkwardValue() *rapid.Generator[float64] {
	return rapid.OneOf(rapid.Float64Range(-10, 10), rapid.SampledFrom([]float64{
		0, 1, 1 + 1e-15, 1 + 1e-11, 1 + 1e-8, -1, 1e-13, 1e9, 1e9 + 1, 5e-324, math.MaxFloat64, -math.MaxFloat64,
	}))
}

func awkwardValues(t *rapid.T, n int) []float64 {
	return rapid.SliceOfN(awkwardValue(), n, n).Draw(t, "values")
}

func awkwardLabel() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{"", " ", "μ̂", "\u0302\x00<", "observed limit", strings.Repeat("W", 90), strings.Repeat("many words ", 15)})
}

func awkwardAxis(t *rapid.T) result.Axis {
	a := result.Axis{Label: awkwardLabel().Draw(t, "label"), Log: rapid.Bool().Draw(t, "log")}
	switch rapid.IntRange(0, 3).Draw(t, "range") {
	case 1:
		a.Min, a.Max = awkwardValue().Draw(t, "min"), awkwardValue().Draw(t, "max")
	case 2:
		a.Names = rapid.SliceOfN(awkwardLabel(), 1, 4).Draw(t, "names")
	}
	return a
}

func awkwardSeries(t *rapid.T) result.Series {
	n := rapid.IntRange(0, 4).Draw(t, "n")
	styles := []result.Style{result.Line, result.Dashed, result.Steps, result.Filled, result.Points, result.Band, result.Bars}
	s := result.Series{
		Label: awkwardLabel().Draw(t, "label"), Style: rapid.SampledFrom(styles).Draw(t, "style"),
		Colour: result.Colour(rapid.IntRange(-5, 8).Draw(t, "colour")),
		X:      awkwardValues(t, n), Y: awkwardValues(t, n), XLow: awkwardValues(t, n), YLow: awkwardValues(t, n), YHigh: awkwardValues(t, n),
	}
	if s.Style == result.Steps || s.Style == result.Filled {
		s.X = awkwardValues(t, n+1)
	}
	return s
}

func awkwardMap(t *rapid.T) *result.Map {
	grid := func() []float64 {
		return slices.Sorted(slices.Values(awkwardValues(t, rapid.IntRange(0, 3).Draw(t, "n"))))
	}
	m := &result.Map{Label: awkwardLabel().Draw(t, "label"), X: grid(), Y: grid(), Centre: rapid.Ptr(awkwardValue(), true).Draw(t, "centre")}
	m.Z = awkwardValues(t, len(m.X)*len(m.Y))
	m.Contours = []result.Contour{{Label: "level", Level: awkwardValue().Draw(t, "level")}}
	return m
}

func awkwardPanel(t *rapid.T) result.Panel {
	p := result.Panel{Y: awkwardAxis(t), Series: rapid.SliceOfN(rapid.Custom(awkwardSeries), 0, 3).Draw(t, "series")}
	for _, at := range awkwardValues(t, rapid.IntRange(0, 6).Draw(t, "marks")) {
		p.Marks = append(p.Marks, result.Mark{Label: awkwardLabel().Draw(t, "label"), At: at, Vertical: rapid.Bool().Draw(t, "vertical")})
	}
	if rapid.Bool().Draw(t, "map") {
		p.Map = awkwardMap(t)
	}
	return p
}

func awkwardFigure(t *rapid.T) result.Figure {
	return result.Figure{
		Title: awkwardLabel().Draw(t, "title"), X: awkwardAxis(t), Panel: awkwardPanel(t),
		Lower: rapid.Ptr(rapid.Custom(awkwardPanel), true).Draw(t, "lower"),
	}
}

func TestDegenerateFiguresStayTidy(t *testing.T) {
	for seed := range 200 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			f := rapid.Custom(awkwardFigure).Example(seed)
			render(t, f, "svg")
			record(t, f).wantTidy(t)
		})
	}
}

func TestDegenerateFiguresDrawInEveryFormat(t *testing.T) {
	ones := []float64{1, 1}
	f := figureOf(
		result.Series{Style: result.Steps},
		result.Series{Style: result.Line, X: ones[:1], Y: ones[:1]},
		result.Series{Style: result.Dashed, X: ones, Y: ones},
		result.Series{Style: result.Dashed, X: ones, Y: []float64{math.NaN(), math.Inf(1)}},
	)
	f.Map = &result.Map{Label: "constant", X: []float64{0, 1}, Y: ones[:1], Z: ones, Contours: []result.Contour{{Level: 1}}}
	f.Lower = &result.Panel{Y: result.Axis{Log: true}, Series: []result.Series{
		{Style: result.Filled, X: []float64{0, 1, 2}, Y: []float64{0, -1}},
	}}
	record(t, f).wantTidy(t)
	for _, format := range []string{"svg", "pdf", "png"} {
		render(t, f, format)
	}
}
