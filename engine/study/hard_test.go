package study_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

// With no event, CLs is exp(-s) whatever the background.
func TestCLsOfADeficitThatTheBackgroundNeverShows(t *testing.T) {
	for _, toys := range []string{"exact", "5000"} {
		s := run(t, counting+"study: {kind: interval, methods: [cls], toys: "+toys+"}", "model.parameters.b=90", "model.measurements.n.observed=0")
		s.near("methods.cls.upper", -math.Log(0.05), 1e-3)
	}
	s := run(t, gaussian+"study: {kind: exclusion, test: {mu: 0.3}, methods: [cls], toys: 5000}", "model.measurements.x.observed=-8")
	s.near("methods.cls.cls", normalTail(8.3)/normalTail(8), 0)
}

// The estimate is infinite, and the likelihood flat there.
func TestFeldmanCousinsLimitOnAHalfLife(t *testing.T) {
	slow(t)
	const model = `model:
  parameters: {T: {value: 1e25, range: [1e20, .inf]}}
  measurements: {n: {follows: poisson(1e26 / T + 3), observed: 3}}
study: {kind: interval, level: 0.9, methods: [feldman-cousins]}`
	for observed, events := range map[int]float64{2: 3.04, 3: 4.42, 6: 8.47} { // physics/9711021, table IV
		for _, toys := range []string{"exact", "2e4"} {
			run(t, model, fmt.Sprint("model.measurements.n.observed=", observed), "study.toys="+toys).near("methods.feldman-cousins.lower", 1e26/events, 6e22)
		}
	}
}

func TestPosteriorsWithLongTails(t *testing.T) {
	s := run(t, `model:
  parameters: {tau: {value: 1, range: [0, .inf]}}
  channels: {c: {observables: {t: {range: [0, 1e7]}}, shape: "exponential(t, -1 / tau)", data: [1, 1, 1, 1]}}
study: {kind: interval, level: 0.9, methods: [bayes-central]}`)
	inverse := distuv.InverseGamma{Alpha: 3, Beta: 4}
	s.near("methods.bayes-central.lower", inverse.Quantile(0.05), 0)
	s.near("methods.bayes-central.upper", inverse.Quantile(0.95), 0)

	s = run(t, `model:
  parameters: {r: {value: 1, range: [0, .inf]}, b: {value: 1, range: [0, .inf]}}
  measurements: {n: {follows: poisson(r * b), observed: 5}, m: {follows: poisson(b), observed: 3}}
study: {kind: interval, parameter: r, methods: [bayes-upper]}`)
	share := distuv.Beta{Alpha: 6, Beta: 3}.Quantile(0.9)
	s.near("methods.bayes-upper.upper", share/(1-share), 0)
}

// The data say nothing, so the posterior is the prior: uniform in the logarithm.
func TestPriorsThatSpanDecades(t *testing.T) {
	s := run(t, `model:
  parameters: {s: {value: 1, range: [1e-9, 10], prior: 1/s}}
  measurements: {x: {follows: "gaussian(s, 1e5)", observed: 0}}
study: {kind: interval, methods: [bayes-upper]}`)
	s.near("methods.bayes-upper.upper", 1, 1e-3)

	s = run(t, counting+"study: {kind: significance, h0: {s: 0}, statistic: n, nuisances: prior, toys: exact}",
		"model.parameters.b={value: 3, fixed: true, prior: 1/b, range: [1e-6, 40]}", "model.measurements.n.observed=1")
	const gamma = 0.5772156649015329 // ∫(1 - e⁻ᵇ)/b up to B is γ + ln B + E₁(B)
	s.near("p0", (gamma+math.Log(40)-1e-6)/math.Log(40/1e-6), 1e-7)
}

func TestAFarTailThatIsMostlyThePriors(t *testing.T) {
	const study = counting + "study: {kind: significance, h0: {s: 0}, statistic: n, nuisances: prior}"
	for _, prior := range []string{"gaussian(100, 30)", "lognormal(100, 1.2)"} {
		set := []string{"model.parameters.b={value: 100, fixed: true, range: [90, .inf], prior: '" + prior + "'}", "model.measurements.n.observed=260"}
		exact, _ := run(t, study, append(set, "study.toys=exact")...).value("p0")
		run(t, study, append(set, "study.precision=0.05")...).near("p0", exact, 0)
	}
}

func TestMeanLengthsForACountAreTheSumOverItsIntervals(t *testing.T) {
	slow(t)
	want := 0.0
	for n := range 16 {
		upper, _ := run(t, counting+"study: {kind: interval, level: 0.9, methods: [cls], toys: exact}", fmt.Sprint("model.measurements.n.observed=", n)).value("methods.cls.upper")
		want += poisson(float64(n), 3) * upper
	}
	run(t, counting+"study: {kind: coverage, truth: {s: 0}, level: 0.9, methods: [cls], length: true, toys: exact}").near("points.0.methods.cls.length", want, 0)
}

func TestTheAsymptoticLawIgnoresABoundThatIsFarForTheData(t *testing.T) {
	s := run(t, `model:
  parameters: {l: {value: 0, range: [-3, 3]}}
  measurements: {n: {follows: poisson(10^l + 3), observed: 12}}
study: {kind: significance, h0: {l: -3}, toys: exact}`)
	z, _ := s.value("asymptotic.z0")
	s.near("asymptotic.p0", normalTail(z), 1e-12)
}

// The median of N events from exp(-|x|/b) has the error b/√N.
func TestACuspHasAnError(t *testing.T) {
	s := run(t, `model:
  parameters: {a: {value: 0.3}}
  channels: {c: {observables: {x: {range: [-1, 1]}}, events: 900, shape: exp(-abs(x - a) / 0.03)}}
study: {kind: pulls, toys: 40}`)
	s.near("points.0.parameters.a.mean_error", 1e-3, 3e-5)
}

func TestAWeakPeakIsSoughtFromOtherStarts(t *testing.T) {
	slow(t)
	s := run(t, `model:
  parameters: {ns: {value: 100, range: [0, .inf]}, nb: {value: 2e4}, m: {value: 5.28, range: [5.03, 5.53]}, w: {value: 0.01, range: [0.0025, 0.04]}}
  channels: {c: {observables: {x: {range: [5, 5.6]}}, samples: {s: {yield: ns, shape: "gaussian(x, m, w)"}, b: {yield: nb, shape: "exponential(x, -2)"}}}}
study: {kind: pulls, toys: 2}`)
	if starts, _ := s.value("further_starts"); starts == 0 {
		t.Error("the pilot met no second minimum")
	}
}

// The on/off model has its conditional fit in closed form, so the sum can be written out.
func TestProfiledCoverageOfTwoCountsIsTheSumOverThem(t *testing.T) {
	const s, most = 4.0, 40
	conditional := func(n, m float64) float64 { return (n + m - 2*s + math.Sqrt((n+m-2*s)*(n+m-2*s)+8*m*s)) / 4 }
	ratio := func(n, m float64) float64 {
		best := poisson(n, max(n, (n+m)/2)) * poisson(m, min(m, (n+m)/2))
		return -2 * math.Log(poisson(n, s+conditional(n, m))*poisson(m, conditional(n, m))/best)
	}
	var ratios []float64
	for k := range most * most {
		ratios = append(ratios, ratio(float64(k/most), float64(k%most)))
	}
	want := 0.0
	for k, observed := range ratios {
		n, m, p := float64(k/most), float64(k%most), 0.0
		for j := 0; j < len(ratios) && n < 25 && m < 20; j++ {
			if ratios[j] >= observed-2e-4 {
				p += poisson(float64(j/most), s+conditional(n, m)) * poisson(float64(j%most), conditional(n, m))
			}
		}
		if p > 1-0.6827 {
			want += poisson(n, s+3) * poisson(m, 3)
		}
	}
	for _, toys := range []string{"exact", "1e5"} {
		run(t, onOff+"study: {kind: coverage, parameter: s, truth: {b: 3}, methods: [feldman-cousins], toys: "+toys+"}", "model.measurements.off.follows=poisson(b)").
			near("points.0.methods.feldman-cousins.coverage", want, 1e-6)
	}
}

// An interval for the median of a log-normal is the measurement times κ to the ±z.
func TestMeanLengthWithALongTail(t *testing.T) {
	slow(t)
	s := run(t, `model:
  parameters: {mu: {value: 3, range: [0.001, 1e4]}}
  measurements: {x: "lognormal(mu, 2.5)"}
study: {kind: coverage, level: 0.9, length: true, methods: [neyman-central], toys: 2000}`)
	sigma := math.Log(2.5)
	s.near("points.0.methods.neyman-central.length", 3*math.Exp(sigma*sigma/2)*2*math.Sinh(1.645*sigma), 0)
}

// b follows from y alone, and the thin valley of a·b = 1 passes between the points of any grid.
func TestTheExtentOfAThinCurvedRegion(t *testing.T) {
	s := run(t, `model:
  parameters: {a: {value: 1, range: [0, 100]}, b: {value: 1, range: [0, 100]}}
  measurements: {x: {follows: "gaussian(a * b, 0.05)", observed: 1}, y: {follows: "lognormal(b, 2)", observed: 1}}
study: {kind: interval, parameter: [a, b], methods: [likelihood, feldman-cousins], toys: 2000}`)
	reach := math.Pow(2, math.Sqrt(-2*math.Log(1-0.6827)))
	s.near("methods.likelihood.extent.b.1", reach, 1e-3)
	s.near("methods.feldman-cousins.extent.b.1", reach, 0.3)
	s.near("methods.feldman-cousins.extent.b.0", 1/reach, 0.04)
}

func TestAnIntervalEndsWhereTheModelDoes(t *testing.T) {
	s := run(t, counting+"study: {kind: interval, methods: [feldman-cousins], toys: exact}", "model.parameters.s.range=[-50, 50]", "model.measurements.n.observed=0")
	s.near("methods.feldman-cousins.lower", -3, 3e-3)
}

func TestErrorsOfCorrelatedAndOfDegenerateParameters(t *testing.T) {
	s := run(t, `model:
  parameters: {a: {value: 0}, slope: {value: 0}, u: {value: 1}, v: {value: 1}}
  measurements:
    y0: {follows: "gaussian(a + 60000 * slope, 1)", observed: 1}
    y1: {follows: "gaussian(a + 60002 * slope, 1)", observed: 2}
    sum: {follows: "gaussian(u + v, 1)", observed: 5}
study: {kind: fit}`)
	s.near("parameters.slope.value", 0.5, 1e-5)
	s.near("parameters.slope.error", math.Sqrt(0.5), 1e-5)
	s.is("parameters.u.error", nil)
}

func TestAFitFromValuesFarFromTheData(t *testing.T) {
	s := run(t, `model:
  parameters: {a: {value: 1e-4, range: [0, .inf]}, w: {value: 1e-4, range: [0, .inf]}}
  measurements: {x: {follows: "gaussian(a, w)", observed: 1000}, y: {follows: "gaussian(a, w)", observed: 3000}}
study: {kind: fit}`)
	s.near("parameters.w.value", 1000, 1e-3)
}

func TestThePenaltyOfAShapeIsNoSignal(t *testing.T) {
	s := runFile(t, example("discrete-profiling"), "study={kind: likelihood-ratio, parameter: nsig, toys: 10}")
	s.near("points.0.asymptotic_mean", 1, 0.02)
}

func TestAPerfectFitHasPOne(t *testing.T) {
	s := run(t, onOff+"study: {kind: goodness-of-fit, toys: 500}", "model.measurements.on.observed=50", "model.measurements.off.observed=21")
	s.near("statistics.pearson.p", 1, 0)
	s.near("statistics.saturated.p", 1, 0)
}

func TestAsymptoticCLsAboveAPositiveBound(t *testing.T) {
	for _, x := range []float64{0.5, 1.5} {
		s := run(t, gaussian+"study: {kind: exclusion, test: {mu: 2}}", "model.parameters.mu.range=[1, 100]", fmt.Sprint("model.measurements.x.observed=", x))
		s.near("methods.cls-asymptotic.cls", normalTail(2-x)/normalTail(-x), 1e-6)
	}
}

// A toy's weight with the signal is a fixed multiple of that without, if only the toys with no event are in the tail.
func TestTheErrorsOfTheTwoTailsOfCLsCancel(t *testing.T) {
	value, err := run(t, counting+"study: {kind: exclusion, test: {s: 2}, methods: [cls], toys: 2000}", "model.measurements.n.observed=0").value("methods.cls.cls")
	if math.Abs(value-math.Exp(-2)) > 1e-9 || err > 0.005*value {
		t.Errorf("CLs is %g ± %g", value, err)
	}
}

func TestAPValueBeyondTheWeightsIsABound(t *testing.T) {
	s := run(t, gaussian+"study: {kind: significance, h0: {mu: 0}, precision: 0.1}", "model.measurements.x.observed=40")
	s.is("p0.upper_bound", true)
	s.near("z0", 25.2, 0.05)
}

func TestAnEmptyBinAtZeroLeavesTheOtherErrors(t *testing.T) {
	s := run(t, `model:
  parameters: {s: {value: 20}, g: {value: 0}}
  measurements:
    full: {follows: poisson(s), observed: 25}
    empty: {follows: poisson(0.1 + g), observed: 0}
    aux: {follows: "gaussian(g, 1)", observed: 0}
study: {kind: fit}`)
	s.near("parameters.g.value", -0.1, 1e-3)
	s.near("parameters.s.error", 5, 1e-4)
}

// Without a signal the density is flat, but its Asimov events must still resolve the peak that a test puts there.
func TestTheAsimovDataOfAFlatBackgroundSeeANarrowSignal(t *testing.T) {
	const s, perUnit = 10.0, 1000.0
	for _, sigma := range []float64{1, 0.002} {
		q := 2 * (s - quad.Fixed(func(z float64) float64 {
			return sigma * perUnit * math.Log1p(s*distuv.UnitNormal.Prob(z)/sigma/perUnit)
		}, -8, 8, 200, nil, 0))
		for _, channel := range []string{
			`samples: {sig: {yield: s, shape: "gaussian(x, 7.3, w)"}, bkg: {yield: 2e4, shape: "uniform(x)"}}`,
			`samples: {all: {yield: s + 2e4, shape: "s * gaussian(x, 7.3, w) + 2e4 * uniform(x)"}}`,
		} {
			run(t, fmt.Sprintf("model:\n  parameters: {s: {value: 0, range: [0, 999]}, w: %g}\n  channels: {c: {observables: {x: {range: [0, 20]}}, %s}}\n", sigma, channel)+
				"study: {kind: exclusion, test: {s: 10}}").near("methods.cls-asymptotic.expected.2", 2*normalTail(math.Sqrt(q)), 2e-4)
		}
	}
}
