// Package plotstest makes up figures like those of real studies, for the tests of the sinks.
package plotstest

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"toymc/engine/result"
)

// Gallery returns one figure of each kind, the same on every call.
func Gallery() []result.Figure {
	rng := rand.New(rand.NewPCG(1, 2))
	return []result.Figure{
		massFit(rng), cls(), distribution(), localP(), sawtooth(rng), coverageMap(rng), contours(),
		correlations("correlations", []string{"Nₛ", "N_bkg", "m₀", "σ", "slope", "τ"}, rng),
		correlations("correlations-40", nuisances(40), rng),
		impacts(), pullSummary(rng), symbols(),
	}
}

func span(n int, lo, hi float64) []float64 { return floats.Span(make([]float64, n), lo, hi) }

func apply(xs []float64, f func(float64) float64) []float64 {
	ys := make([]float64, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}

func curve(label string, style result.Style, c result.Colour, x []float64, f func(float64) float64) result.Series {
	return result.Series{Label: label, Style: style, Colour: c, X: x, Y: apply(x, f)}
}

func addPoint(s *result.Series, x, y, down, up float64) {
	s.X, s.Y = append(s.X, x), append(s.Y, y)
	s.YLow, s.YHigh = append(s.YLow, y-down), append(s.YHigh, y+up)
}

func bump(x, mean, width float64) float64 {
	return math.Exp(-(x - mean) * (x - mean) / (2 * width * width))
}

func tail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

func massFit(rng *rand.Rand) result.Figure {
	signal := func(m float64) float64 { return 210 * bump(m, 5.2795, 0.012) }
	background := func(m float64) float64 { return 70 * math.Exp(-6*(m-5.2)) }
	total := func(m float64) float64 { return signal(m) + background(m) }
	data := result.Series{Label: "Data", Style: result.Points, Colour: result.Black}
	pulls := result.Series{Style: result.Points, Colour: result.Black}
	for _, m := range span(50, 5.202, 5.398) {
		pull := rng.NormFloat64()
		n := math.Round(total(m) + pull*math.Sqrt(total(m)))
		addPoint(&data, m, n, math.Sqrt(n), math.Sqrt(n)+1)
		addPoint(&pulls, m, pull, 1, 1)
	}
	x := span(400, 5.2, 5.4)
	return result.Figure{
		Name: "mass-fit", Title: "Fit to B⁰ → J/ψ K⁰ₛ, 140 fb⁻¹", X: result.Axis{Label: "m(μ⁺μ⁻π⁺π⁻) [GeV/c²]"},
		Caption: "The data with the fitted model and its components. Below, the residual of each bin over its error.",
		Panel: result.Panel{Y: result.Axis{Label: "Events / 4 MeV/c²"}, Series: []result.Series{
			curve("Signal", result.Dashed, 1, x, signal), curve("Combinatorial background", result.Dashed, 2, x, background),
			curve("Model", result.Line, 0, x, total), data,
		}},
		Lower: &result.Panel{Y: result.Axis{Label: "Pull"}, Series: []result.Series{pulls}, Marks: []result.Mark{{At: 0}}},
	}
}

func cls() result.Figure {
	x := span(60, 0, 3)
	expected := func(n float64) func(float64) float64 {
		return func(mu float64) float64 { return tail(mu/0.6-n) / tail(-n) }
	}
	band := func(label string, c result.Colour, n float64) result.Series {
		return result.Series{Label: label, Style: result.Band, Colour: c, X: x, YLow: apply(x, expected(-n)), YHigh: apply(x, expected(n))}
	}
	return result.Figure{
		Name: "cls", Title: "CLₛ against the signal strength", X: result.Axis{Label: "μ"},
		Caption: "Values of μ with CLₛ ≤ 0.05 are excluded.",
		Panel: result.Panel{Y: result.Axis{Label: "CLₛ"}, Series: []result.Series{
			band("Expected ± 2σ", result.Yellow, 2), band("Expected ± 1σ", result.Green, 1),
			curve("Expected", result.Dashed, result.Black, x, expected(0)), curve("Observed", result.Line, result.Black, x, expected(0.4)),
		}, Marks: []result.Mark{
			{Label: "95% CL", At: 0.05}, {Label: "observed 1.35", At: 1.35, Vertical: true}, {Label: "expected 1.18", At: 1.18, Vertical: true},
		}},
	}
}

func distribution() result.Figure {
	edges := span(61, 0, 30)
	density := func(q float64) float64 { return 1e5 * math.Exp(-q/2) / math.Sqrt(2*math.Pi*q) }
	counts := apply(edges[:60], func(q float64) float64 { return math.Floor(density(q+0.25) * (1 + 0.2*math.Sin(7*q)*q/20)) })
	other := apply(edges[:60], func(q float64) float64 { return math.Floor(4e3 * bump(math.Sqrt(q), 3.6, 0.8)) })
	return result.Figure{
		Name: "q0", Title: "Distribution of q₀", X: result.Axis{Label: "q₀ = −2ΔlnL"},
		Panel: result.Panel{Y: result.Axis{Label: "Toys / 0.5", Log: true}, Series: []result.Series{
			{Label: "Background only", Style: result.Steps, X: edges, Y: counts},
			{Label: "p = 1.3×10⁻³", Style: result.Filled, X: edges[18:], Y: counts[18:]},
			{Label: "Signal + background", Style: result.Steps, Colour: 1, X: edges, Y: other},
			curve("½χ²(1), asymptotic", result.Dashed, result.Grey, span(200, 0.2, 22), density),
		}, Marks: []result.Mark{{Label: "observed", At: 9, Vertical: true}}},
	}
}

func localP() result.Figure {
	p := func(m float64) float64 { return tail(6.9*bump(m, 125, 2.5) + 1.8*bump(m, 143, 2)) }
	f := result.Figure{
		Name: "local-p", Title: "Local p-value", X: result.Axis{Label: "mₕ [GeV]"},
		Panel: result.Panel{Y: result.Axis{Label: "Local p₀", Log: true},
			Series: []result.Series{curve("Observed", result.Line, result.Black, span(5000, 110, 150), p)}},
	}
	for z := range 8 {
		f.Marks = append(f.Marks, result.Mark{Label: string(rune('0'+z)) + "σ", At: tail(float64(z))})
	}
	return f
}

func sawtooth(rng *rand.Rand) result.Figure {
	f := result.Figure{
		Name: "coverage", Title: "Coverage of 68.3% intervals", X: result.Axis{Label: "True μ"},
		Panel: result.Panel{Y: result.Axis{Label: "Coverage"}, Marks: []result.Mark{{Label: "nominal 68.3%", At: 0.683}}},
	}
	for k, method := range []string{"Feldman–Cousins", "Profile likelihood, ΔlnL = ½", "Bayesian, flat prior"} {
		s := result.Series{Label: method, Style: result.Points, Colour: result.Colour(k)}
		for _, mu := range span(80, 0.1, 8) {
			tooth := math.Mod(mu*(1+0.2*float64(k)), 1)
			addPoint(&s, mu, 0.74-0.06*float64(k)+(0.2*tooth-0.05)/math.Sqrt(1+mu)+0.004*rng.NormFloat64(), 0.008, 0.008)
		}
		f.Series = append(f.Series, s)
	}
	return f
}

// symbols tries the typesetting, and ticks at awkward magnitudes.
func symbols() result.Figure {
	x := span(30, 5.2795, 5.2805)
	return result.Figure{
		Name: "symbols", Title: "fb⁻¹ CLₛ q₀ χ² −2ΔlnL ± ≤ ∞ ℒ √s q̃ μ̂ θ̂ t̄ B̄⁰ ⟨x⟩ ∈ ≈ pₜ", X: result.Axis{Label: "m̂ [GeV]"},
		Panel: result.Panel{Y: result.Axis{Label: "τ̂ [s]"}, Series: []result.Series{
			curve("q̃ᵤ for μ̂ ≤ μ", result.Line, 3, x, func(m float64) float64 { return 4e-13 * bump(m, 5.28, 2e-4) }),
		}},
		Lower: &result.Panel{Y: result.Axis{Label: "Rate over half a decade", Log: true}, Series: []result.Series{
			curve("", result.Line, 4, x, func(m float64) float64 { return 1e9 * (1 + 2e3*(m-5.2795)) }),
		}},
	}
}
