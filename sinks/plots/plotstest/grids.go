package plotstest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"toymc/engine/result"
)

func grid(x, y []float64, f func(x, y float64) float64) *result.Map {
	m := &result.Map{X: x, Y: y}
	for _, y := range y {
		m.Z = append(m.Z, apply(x, func(x float64) float64 { return f(x, y) })...)
	}
	return m
}

func indices(n int) []float64 { return span(n, 0, float64(n-1)) }

func nuisances(n int) []string {
	stems := []string{"jet_energy_scale_flavour_composition", "lumi", "b_tagging_efficiency_eigenvector", "ttbar_parton_shower", "γ_stat_SR_bin"}
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s_%d", stems[i%len(stems)], i)
	}
	return names
}

func coverageMap(rng *rand.Rand) result.Figure {
	m := grid(apply(span(24, -3, 0), func(e float64) float64 { return math.Pow(10, e) }), span(20, 0.5, 10), func(x, y float64) float64 {
		return 0.86 + 0.012*y*(1-x) + 0.02*math.Sin(math.Log(x)) + 0.002*rng.NormFloat64()
	})
	m.Label, m.Contours = "Coverage", []result.Contour{{Label: "nominal 90%", Level: 0.9}}
	return result.Figure{
		Name: "coverage-map", Title: "Coverage of the 90% region", X: result.Axis{Label: "sin²2θ", Log: true},
		Panel: result.Panel{Y: result.Axis{Label: "Δm² [eV²]"}, Map: m},
	}
}

func contours() result.Figure {
	m := grid(span(41, -3.5, 4), span(41, -4, 4), func(x, y float64) float64 {
		y -= 0.1 * x * x
		return (x*x - 1.2*x*y + y*y) / 0.64
	})
	m.Contours = []result.Contour{{Label: "68.3%", Level: 2.30}, {Label: "95.4%", Level: 6.18}, {Label: "99.7%", Level: 11.83}}
	return result.Figure{
		Name: "contours", Title: "Confidence regions", X: result.Axis{Label: "C₉"},
		Panel: result.Panel{Y: result.Axis{Label: "C₁₀"}, Map: m, Series: []result.Series{
			{Label: "Best fit", Style: result.Points, Colour: result.Black, X: []float64{0}, Y: []float64{0}},
		}},
	}
}

func correlations(name string, names []string, rng *rand.Rand) result.Figure {
	n := len(names)
	loading := apply(indices(n), func(float64) float64 { return 1.9*rng.Float64() - 0.95 })
	m := grid(indices(n), indices(n), func(i, j float64) float64 {
		if i == j {
			return 1
		}
		return loading[int(i)] * loading[int(j)]
	})
	m.Label, m.Centre = "Correlation", new(float64)
	return result.Figure{
		Name: name, Title: "Correlations of the parameters", X: result.Axis{Names: names},
		Panel: result.Panel{Y: result.Axis{Names: names}, Map: m},
	}
}

func impacts() result.Figure {
	rows := indices(15)
	up := apply(rows, func(i float64) float64 { return 0.12 * math.Exp(-i/5) * math.Copysign(1, math.Cos(2*i)) })
	down := apply(up, func(v float64) float64 { return -0.8 * v })
	down[3] = 0.5 * up[3] // a one-sided effect
	return result.Figure{
		Name: "impacts", Title: "Impacts on μ", X: result.Axis{Label: "Δμ̂"},
		Panel: result.Panel{Y: result.Axis{Names: nuisances(15)}, Series: []result.Series{
			{Label: "θ̂ + 1σ", Style: result.Bars, X: up, Y: rows}, {Label: "θ̂ − 1σ", Style: result.Bars, Colour: 1, X: down, Y: rows},
		}},
	}
}

func pullSummary(rng *rand.Rand) result.Figure {
	points := func(label string, c result.Colour, centre float64) result.Series {
		x := apply(indices(40), func(float64) float64 { return centre + 0.08*rng.NormFloat64() })
		return result.Series{Label: label, Style: result.Points, Colour: c, X: x, Y: indices(40),
			XLow: apply(x, func(v float64) float64 { return v - 0.07 }), XHigh: apply(x, func(v float64) float64 { return v + 0.07 })}
	}
	return result.Figure{
		Name: "pulls", Title: "Pulls of all parameters", X: result.Axis{Label: "Mean and width of the pull"},
		Panel: result.Panel{Y: result.Axis{Names: nuisances(40)},
			Series: []result.Series{points("Mean", 0, 0), points("Width", 1, 1)},
			Marks:  []result.Mark{{Label: "no bias", At: 0, Vertical: true}, {Label: "right errors", At: 1, Vertical: true}}},
	}
}
