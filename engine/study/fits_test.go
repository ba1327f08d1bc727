package study_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"toymc/configs"
	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/models/modeltest"
	"toymc/models/spec"
)

func Example() {
	file, err := spec.Load(&spec.Files{}, filepath.Join("..", "..", "configs", "feldman-cousins-poisson.yaml"), "study.methods=[feldman-cousins]")
	if err != nil {
		panic(err)
	}
	outcome, err := study.Run(context.Background(), file, &toys.Runner{Workers: 2})
	if err != nil {
		panic(err)
	}
	fmt.Println(outcome.Page.Answer)
	// Output: The result is 2.63 ≤ s ≤ 13.50 by feldman-cousins (90%, unified, likelihood-ratio ordering).
}

func TestFitOfALifetime(t *testing.T) {
	s := run(t, strings.Replace(lifetime, "  channels:", "  define: {rate: 1 / tau}\n  channels:", 1)+"study: {kind: fit, derived: rate}")
	s.near("parameters.tau.value", 9, 1e-6)
	s.near("parameters.tau.error", 9/math.Sqrt(5), 1e-4)
	s.near("derived.rate.error", 1/(9*math.Sqrt(5)), 1e-6)
	for _, end := range []string{"0", "1"} {
		if tau, _ := s.value("parameters.tau.interval." + end); math.Abs(5*(9/tau-1+math.Log(tau/9))-0.5) > 5e-4 {
			t.Errorf("the likelihood has not fallen by ½ at %g", tau)
		}
	}
}

// The estimate of a lifetime from n decays follows a gamma distribution.
func TestPullsOfALifetime(t *testing.T) {
	slow(t)
	s := run(t, lifetime+"study: {kind: pulls, toys: 1e5, scan: {tau: [1, 2, 3]}}")
	s.near("points.1.parameters.tau.bias", 0, 0)
	s.near("points.1.parameters.tau.spread", 2/math.Sqrt(5), 0)
	s.near("points.1.parameters.tau.minimum_spread", 2/math.Sqrt(5), 1e-3)
	s.near("points.1.parameters.tau.pull_mean", -math.Sqrt(5)/4, 0)
	s.near("points.1.parameters.tau.pull_width", math.Sqrt(5*25.0/(16*3)), 0)
	s.near("linearity.tau.slope", 1, 0)
}

func TestPullsKeepEmptyToysAndFluctuateConstraints(t *testing.T) {
	s := run(t, counting+"study: {kind: pulls, toys: exact, truth: {b: 0, s: 0.7}}")
	s.near("points.0.parameters.s.bias", 0, 1e-5)
	s.near("points.0.parameters.s.on_bound", math.Exp(-0.7), 1e-9)
	s.near("points.0.parameters.s.undefined_error", math.Exp(-0.7), 1e-9)
	s = run(t, "model: {parameters: {a: {value: 3}, b: {value: 2}}, measurements: {x: 'gaussian(a + b, 1)', y: 'gaussian(b, 0.5)'}}\nstudy: {kind: pulls, errors: profile, toys: 5000}")
	s.near("points.0.parameters.a.spread", math.Sqrt(1.25), 0)
	s.near("points.0.parameters.b.pull_width", 1, 0)
	s.is("points.0.parameters.b.verdict", "fine")
}

// For a constant in k bins, least squares loses about one event a bin and Pearson's χ² gains a half.
func TestLeastSquaresIsBiasedWhereTheLikelihoodIsNot(t *testing.T) {
	s := run(t, `model: {parameters: {total: {value: 600}}, channels: {c: {observables: {x: {range: [0, 1], bins: 20}}, samples: {flat: {yield: total, shape: uniform(x)}}}}}
study: {kind: pulls, estimators: [likelihood, least-squares, pearson], toys: 4000}`)
	s.near("points.0.parameters.total.bias", 0, 0)
	s.near("points.0.estimators.least-squares.parameters.total.bias", -19.7, 0.5)
	s.near("points.0.estimators.pearson.parameters.total.bias", 9.4, 0.3)
}

func TestPullsOfAnotherModelAndOfAnotherProgram(t *testing.T) {
	const model = "model: {parameters: {m: {value: 1}}, measurements: {x: 'gaussian(m, 1)'}}\n"
	s := run(t, model+"study: {kind: pulls, toys: 5000, generate: {parameters: {m: 4}, measurements: {x: 'gaussian(m + 0.5, 2)'}}}")
	s.near("points.0.parameters.m.bias", 0.5, 0)
	s.near("points.0.parameters.m.pull_width", 2, 0)
	s = runFile(t, modeltest.Write(t, model+"study: {kind: pulls, results: fits.csv}", "fits.csv", "m,m_error\n"+strings.Repeat("0,0.5\n3,0.5\n", 5000)))
	s.near("points.0.parameters.m.pull_mean", 1, 0)
	s.near("points.0.parameters.m.pull_width", 3, 1e-3)
}

func TestDiscreteProfilingTakesTheBestShapeAfterItsPenalty(t *testing.T) {
	const file = `model:
  parameters: {n: {value: 100}, c: {value: 0, range: [-1, 1]}}
  channels: {a: {observables: {x: {range: [0, 1], bins: 2}}, data: {counts: [44, 56]},
    samples: {b: {yield: n, shapes: {flat: uniform(x), sloped: "chebyshev(x, c)"}}}}}
study: {kind: fit}`
	run(t, file).is("a_b_shape", "sloped") // the slope gains 1.44
	run(t, file, "model.channels.a.samples.b.penalty=2").is("a_b_shape", "flat")
	run(t, file, "study={kind: pulls, toys: 4000, truth: {n: 1e5}}").near("points.0.shapes.a_b_shape.sloped", 2*normalTail(1), 0)
}

func TestLikelihoodRatiosFollowTheirLawsForAGaussian(t *testing.T) {
	for statistic, want := range map[string]float64{"t": normalTail(2) + normalTail(2.5), "q0": normalTail(2), "qtilde": normalTail(2.5)} {
		s := run(t, gaussian+"study: {kind: likelihood-ratio, thresholds: [4], precision: 0.04, statistic: "+statistic+"}")
		s.near("points.0.tails.0.p", want, 0)
		s.near("points.0.tails.0.asymptotic", want, 1e-6)
	}
	for statistic, want := range map[string]float64{"qmu": normalTail(2), "qtilde": normalTail(2.5)} {
		run(t, gaussian+"study: {kind: likelihood-ratio, thresholds: [4], toys: 4e4, statistic: "+statistic+"}", "model.parameters.mu.range=[-50, 50]").near("points.0.tails.0.p", want, 0)
	}
}

func TestGoodnessOfFitHoldsItsSizeAndHasPower(t *testing.T) {
	slow(t)
	const file = `model:
  parameters: {a: {value: 0.5, range: [-1, 1], fixed: %v}}
  channels: {c: {observables: {x: {range: [-1, 1]%s}}, shape: 1 + a * x, data: [%s]}}
study: {kind: goodness-of-fit, toys: 400, seed: %d}`
	random := distuv.Uniform{Max: 1, Src: rand.NewPCG(3, 3)}
	events := func(wrong bool) string {
		var list []string
		for len(list) < 60 {
			if x := 2*random.Rand() - 1; 1.5*random.Rand() < 1+0.5*x && (!wrong || math.Abs(x) > 0.5) {
				list = append(list, fmt.Sprint(x))
			}
		}
		return strings.Join(list, ", ")
	}
	for _, c := range []struct {
		fixed      bool
		bins       string
		statistics []string
	}{{true, "", []string{"ks", "ad"}}, {false, "", []string{"ks", "ad"}}, {false, ", bins: 12", []string{"saturated", "pearson"}}} {
		const trials = 100
		wrong, below := run(t, fmt.Sprintf(file, c.fixed, c.bins, events(true), 1)), map[string][3]float64{}
		for trial := range trials {
			s := run(t, fmt.Sprintf(file, c.fixed, c.bins, events(false), trial))
			for _, name := range c.statistics {
				p, _ := s.value("statistics." + name + ".p")
				counts := below[name]
				for k, size := range []float64{0.1, 0.4, 0.7} {
					counts[k] += max(math.Copysign(1, size-p), 0)
				}
				below[name] = counts
			}
		}
		for _, name := range c.statistics {
			for k, size := range []float64{0.1, 0.4, 0.7} {
				if math.Abs(below[name][k]-trials*size) > 3.5*math.Sqrt(trials*size*(1-size)) {
					t.Errorf("%s (fixed: %v) is below %g in %g of %d trials", name, c.fixed, size, below[name][k], trials)
				}
			}
			if p, _ := wrong.value("statistics." + name + ".p"); p > 0.01 {
				t.Errorf("%s gives a wrong model p = %g", name, p)
			}
		}
	}
}

func TestGoodnessOfFitAgainstClosedForms(t *testing.T) {
	s := run(t, "model: {parameters: {}, channels: {c: {observables: {x: {range: [0, 1]}}, shape: x, data: [0.9]}}}\nstudy: {kind: goodness-of-fit, toys: 2e4}")
	s.near("statistics.ks.observed", 0.81, 1e-4)
	s.near("statistics.ks.p", 2*0.19, 0)
	s.near("statistics.ad.observed", -1-math.Log(0.81*0.19), 1e-3)
	byDensity := 0.0
	for k := 0.0; k < 100; k++ {
		if poisson(k, 4.5) <= poisson(1, 4.5) {
			byDensity += poisson(k, 4.5)
		}
	}
	run(t, "model: {parameters: {}, measurements: {n: {follows: poisson(4.5), observed: 1}}}\nstudy: {kind: goodness-of-fit, statistics: density, toys: exact}").near("statistics.density.p", byDensity, 1e-9)
	s = run(t, `model: {parameters: {}, channels: {c: {observables: {x: {range: [0, 1], bins: 5}}, samples: {a: {yield: 20, shape: uniform(x)}}, data: {counts: [1, 3, 6, 5, 7]}}}}
study: {kind: goodness-of-fit, statistics: pearson, join_bins: true, toys: 100}`)
	s.near("statistics.pearson.observed", 16.0/8+36.0/12, 1e-9)
	s.is("statistics.pearson.degrees_of_freedom", 2.0)
}

func TestConsistencyOfASubsampleWithTheWhole(t *testing.T) {
	const file = `model:
  parameters: {m: {value: 0}}
  measurements: {x: {follows: "gaussian(m, 2)", observed: 4}, y: {follows: "gaussian(m, 2)", observed: 0}}
study:
  kind: consistency
  analyses: [{fit: m}, {fit: k, model: {parameters: {k: {value: 0}}, measurements: {x: "gaussian(k, 2)"}}}]
  checks: 3
  toys: 2e4`
	s := run(t, file)
	s.near("difference", 2, 1e-6)
	s.near("spread", math.Sqrt2, 0)
	s.near("correlation", math.Sqrt(0.5), 0)
	s.near("p", 2*normalTail(math.Sqrt2), 0)
	s.near("p_any_check", 1-math.Pow(1-2*normalTail(math.Sqrt2), 3), 0)
	s.near("unknown_correlation.spread.1", 2+math.Sqrt2, 0.06)
	run(t, file, "study.analyses.0.systematic=1").near("p", 2*normalTail(2/math.Sqrt(3)), 0)
}

func TestSystematics(t *testing.T) {
	s := run(t, `model:
  parameters:
    m: {value: 0}
    k: {value: 0}
    a: {value: 1, fixed: true, prior: "gaussian(1, 0.3)"}
    b: {value: 2, fixed: true, prior: "split_gaussian(2, 0.1, 0.4)"}
  measurements: {x: {follows: "gaussian(m + a - b + 2 * k, 1)", observed: 9}, c: {follows: "gaussian(k, 0.25)", observed: 0}}
study:
  kind: systematics
  parameter: m
  correlations: {between: [a, b], value: 0.5}
  bias: 0.1
  alternatives: {are: extreme, models: [{parameters: {m: {value: 0}}, measurements: {x: "gaussian(m, 1)"}}]}`)
	for path, want := range map[string]float64{"value": 10, "statistical": 1, "sources.a.up": -0.3, "sources.b.up": 0.4, "sources.b.down": -0.1,
		"sources.k.up": -0.5, "sources.k.pull_error": 1, "systematic.constrained": 0.5, "systematic.alternatives": 1 / math.Sqrt(12),
		"systematic.plus": math.Sqrt(0.09 + 0.16 - 0.12 + 0.25 + 0.01 + 1.0/12), "systematic.minus": math.Sqrt(0.09 + 0.01 - 0.03 + 0.25 + 0.01 + 1.0/12)} {
		s.near(path, want, 2e-4)
	}
	s.is("parabolic", true)
	run(t, lifetime+"study: {kind: systematics}").is("parabolic", false)
}

// One worker has done every toy before, and nine have done few, so this also finds what a worker carries from toy to toy.
func TestSummariesDoNotDependOnTheWorkers(t *testing.T) {
	fewer := map[string][]string{"peak-pulls": {"study.toys=150"}, "templates": {"study.toys=5000"}}
	for _, name := range configs.Names() {
		if testing.Short() && name != "five-sigma" {
			continue
		}
		overrides := fewer[name]
		one, err := try(t, &toys.Runner{Workers: 1}, example(name), overrides...)
		many, _ := try(t, &toys.Runner{Workers: 9}, example(name), overrides...)
		if err != nil || one.text != many.text {
			t.Errorf("%s differs between 1 and 9 workers; %v", name, err)
		}
	}
}

func TestAScanKeepsItsToysWhenItGrows(t *testing.T) {
	const file = counting + "study: {kind: coverage, toys: 500, scan: {s: [2, 3]}}"
	if a, b := run(t, file).get("points.1"), run(t, file, "study.scan.s={from: 2.7, to: 3.3, step: 0.1}").get("points.3"); fmt.Sprint(a) != fmt.Sprint(b) {
		t.Errorf("at s = 3 one scan gives %v, and the other %v", a, b)
	}
}

// A weak peak at an unknown place has many minima, and the truth is often not near the lowest.
func TestLowerMinimaAreSearchedFor(t *testing.T) {
	slow(t)
	const file = `model:
  parameters: {n: {value: 3, range: [0, 100]}, m: {value: 5, range: [1, 9]}}
  channels: {c: {observables: {x: {range: [0, 10], bins: 20}}, samples: {s: {yield: n, shape: "gaussian(x, m, 0.6)"}, b: {yield: 400, shape: uniform(x)}}}}
study: {kind: likelihood-ratio, test: {n: 0}, statistic: q0, toys: 2000}`
	mean, _ := run(t, file).value("points.0.mean")
	run(t, file, "model.parameters.m.start=2").near("points.0.mean", mean, 0)
	if mean < 1.8 { // a fit that stays where it began gives about 1.2
		t.Errorf("the mean of q0 is only %g", mean)
	}
}

func TestFailedFitsAreKeptAndDistrusted(t *testing.T) {
	file, _ := spec.Load(&spec.Files{}, modeltest.Write(t, counting+"study: {kind: significance, h0: {s: 0}, statistic: log(n - 1.5), toys: 1000}"))
	outcome, err := study.Run(context.Background(), file, &toys.Runner{})
	if err != nil || len(outcome.Untrusted) == 0 || outcome.Page.Health.Toys != 1000 || math.Abs(float64(outcome.Page.Health.Failed)-199) > 50 {
		t.Fatalf("the outcome is %+v, with the error %v", outcome, err)
	}
	if text, _ := outcome.Summary.JSON(); !strings.Contains(string(text), "failed_range") {
		t.Error("the summary gives no range for the failed toys")
	}
}

func TestBadStudiesAreRefused(t *testing.T) {
	const withPrior = "model: {parameters: {s: {value: 1, range: [0, 9]}, b: {value: 3, fixed: true, prior: 'gaussian(3, 0.1)'}}, measurements: {n: {follows: poisson(s + b), observed: 2}}}\n"
	for text, want := range map[string]string{
		counting + "study: {kind: significance, h0: {s: 0}, size: 0.1}":                                                    "`size` means nothing without `h1`",
		counting + "study: {kind: exclusion, statistic: qmu}":                                                              "none of the methods would use",
		counting + "study: {kind: interval, methods: feldman-cousins, statistic: n}":                                       "none of the methods would use",
		counting + "study: {kind: interval, priors: [1 / sqrt(s)]}":                                                        "for the Bayesian methods",
		strings.Replace(lifetime, "data: [3, 14, 9, 6, 13]", "data: {counts: [1], file: a.csv}", 1) + "study: {kind: fit}": "`counts` and `file` do not go together",
		counting + "study: {kind: pull}":                                                                                   `did you mean "pulls"?`,
		counting + "study: {kind: pulls, toys: 1.5}":                                                                       "needs a whole number",
		counting + "study: {kind: pulls, level: 0.9}":                                                                      "means nothing to a pulls study",
		counting + "study: {kind: pulls, truth: {x: 1}}":                                                                   `unknown parameter "x"`,
		counting + "study: {kind: pulls, scan: {s: [1, 300]}}":                                                             "outside its range",
		counting + "study: {kind: pulls, scan: {s: {from: 0, to: 1, step: 1e-9}}}":                                         "past the limit",
		counting + "study: {kind: pulls, truth: {b: -5}}":                                                                  "needs a mean that is not negative",
		counting + "study: {kind: coverage, level: 95}":                                                                    "write 95% as 0.95",
		counting + "study: {kind: significance, h0: {s: 0}, statistic: n - s}":                                             "cannot hold the free parameter s",
		counting + "study: {kind: look-elsewhere, h0: {s: 0}, search: {b: [1, 2]}}":                                        "change the model even under `h0`",
		gaussian + "study: {kind: coverage, toys: exact}":                                                                  "outcomes are continuous",
		onOff + "study: {kind: interval}":                                                                                  "needs a `parameter`",
		withPrior + "study: {kind: significance, h0: {s: 0}}":                                                              "which this study would ignore",
		withPrior + "study: {kind: interval, methods: cls}":                                                                "which this study would ignore",
		counting: "has no `study`",
		strings.Replace(lifetime, "exponential(t, -1 / tau)", "tau - t", 1) + "study: {kind: pulls}": "negative",
	} {
		if _, err := try(t, &toys.Runner{}, modeltest.Write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v; want it to hold %q", err, want)
		}
	}
}
