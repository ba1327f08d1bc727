package study_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"toymc/engine/toys"
	"toymc/models/modeltest"
)

// Feldman and Cousins, Phys. Rev. D 57 (1998) 3873, tables II, IV and VI. They print the ends on a grid of 0.005.
func TestFeldmanCousinsPoissonTables(t *testing.T) {
	for _, c := range [][5]float64{ // level, n, b, lower, upper
		{0.9, 0, 0, 0, 2.44}, {0.9, 1, 0, 0.11, 4.36}, {0.9, 2, 0, 0.53, 5.91}, {0.9, 3, 0, 1.10, 7.42}, {0.9, 5, 0, 1.84, 9.99}, {0.9, 10, 0, 5.50, 16.50},
		{0.9, 0, 1, 0, 1.61}, {0.9, 6, 3, 0.15, 8.47}, {0.9, 10, 3, 2.63, 13.50}, {0.95, 0, 0, 0, 3.09}, {0.95, 1, 0, 0.05, 5.14}, {0.6827, 0, 0, 0, 1.29}, {0.6827, 1, 0, 0.37, 2.75},
		{0.9, 0, 3, 0, 0.95}, // they print 1.08, after forcing the limit to fall with the background
	} {
		s := run(t, counting+"study: {kind: interval, methods: feldman-cousins, toys: exact}",
			fmt.Sprint("study.level=", c[0]), fmt.Sprint("model.measurements.n.observed=", c[1]), fmt.Sprint("model.parameters.b=", c[2]))
		s.near("methods.feldman-cousins.lower", c[3], 0.011)
		s.near("methods.feldman-cousins.upper", c[4], 0.011)
	}
}

// Their table X.
func TestFeldmanCousinsGaussianTable(t *testing.T) {
	slow(t)
	for _, c := range [][3]float64{{-3, 0, 0.26}, {-1, 0, 0.81}, {0, 0, 1.64}, {1.5, 0.22, 3.14}, {3, 1.37, 4.64}} {
		s := run(t, gaussian+"study: {kind: interval, methods: feldman-cousins, level: 0.9, toys: 1e5}", fmt.Sprint("model.measurements.x.observed=", c[0]))
		s.near("methods.feldman-cousins.lower", c[1], 0.01)
		s.near("methods.feldman-cousins.upper", c[2], 0.01)
	}
}

// The errors of CLs leave out that its two tails share their toys, so they err on the large side.
func TestLimitsFromToysScatterWithinTheirErrors(t *testing.T) {
	slow(t)
	const seeds = 30
	var runs []summary
	for seed := range seeds {
		runs = append(runs, run(t, gaussian+"study: {kind: interval, methods: cls, toys: 1e4}", fmt.Sprint("study.seed=", seed)))
	}
	for path, want := range map[string]float64{"upper": 2.7273, "expected.0": 1.0518, "expected.4": 3.6560} {
		var pulls []float64
		for _, s := range runs {
			value, err := s.value("methods.cls." + path)
			pulls = append(pulls, (value-want)/err)
		}
		if mean, width := stat.MeanStdDev(pulls, nil); math.Abs(mean) > 3.5/math.Sqrt(seeds) || width > 1.45 {
			t.Errorf("the pulls of %s have the mean %.2f and the width %.2f", path, mean, width)
		}
	}
}

func TestTheRegionReachesItsGaussianLimit(t *testing.T) {
	slow(t)
	s := runFile(t, example("region"), "model.measurements.x.observed=[20, 1]", "study.methods=[feldman-cousins, likelihood, wald]", "study.toys=6000")
	reach := math.Sqrt(-2 * math.Log(0.1))
	for method, tolerance := range map[string]float64{"feldman-cousins": 0.08, "likelihood": 0.02, "wald": 0.02} {
		s.near("methods."+method+".extent.a.0", 20-reach, tolerance)
		s.near("methods."+method+".extent.b.1", 1+reach/2, tolerance/2)
	}
}

func TestClosedFormsForACount(t *testing.T) {
	gamma := mathext.GammaIncRegInv
	s := run(t, counting+"study: {kind: interval, statistic: n, level: 0.9, toys: exact, priors: [1 / sqrt(s), 'gaussian(100, 1e-3)'],"+
		"methods: [neyman-central, neyman-upper, cls, bayes-central, bayes-upper, bayes-lower, bayes-shortest, wald, flip-flop]}", "model.parameters.b=0")
	for path, want := range map[string]float64{
		"neyman-central.lower": gamma(2, 0.05), "neyman-central.upper": gamma(3, 0.95), "neyman-upper.upper": gamma(3, 0.9), "cls.upper": gamma(3, 0.9), "cls.expected.2": math.Ln10,
		"bayes-central.lower": gamma(3, 0.05), "bayes-upper.upper": gamma(3, 0.9), "bayes-lower.lower": gamma(3, 0.1),
		"wald.upper": 2 + 1.644854*math.Sqrt2, "flip-flop.upper": 2 + 1.281552*math.Sqrt2,
	} {
		s.near("methods."+path, want, 1e-4)
	}
	s.near("priors.1.methods.bayes-upper.upper", gamma(2.5, 0.9), 1e-4)
	s.near("priors.2.methods.bayes-upper.upper", 100.00128, 1e-5)
	low, _ := s.value("methods.bayes-shortest.lower")
	high, _ := s.value("methods.bayes-shortest.upper")
	if math.Abs(poisson(2, low)/poisson(2, high)-1) > 1e-3 || math.Abs(poissonTail(3, high)-poissonTail(3, low)-0.9) > 1e-4 {
		t.Errorf("[%g, %g] is not the shortest interval", low, high)
	}
}

func TestOddIntervalsAreReportedAsWhatTheyAre(t *testing.T) {
	run(t, counting+"study: {kind: interval, methods: neyman-upper, statistic: n, toys: exact}", "model.measurements.n.observed=0").is("methods.neyman-upper.empty", true)
	s := run(t, gaussian+"study: {kind: interval, methods: [likelihood, cls-asymptotic]}", "model.parameters.mu.range=[0, 1.5]")
	s.is("methods.likelihood.at_bound", true)
	s.is("methods.cls-asymptotic.at_bound", true)
	s = run(t, "model: {parameters: {a: {value: 1, range: [-9, 9]}}, measurements: {x: {follows: 'gaussian(a^2, 1)', observed: 9}}}\nstudy: {kind: interval, methods: [likelihood, feldman-cousins, bayes-shortest], toys: 1e5}")
	for _, method := range []string{"likelihood", "feldman-cousins", "bayes-shortest"} {
		s.near("methods."+method+".segments.0.1", -math.Sqrt(8), 0.02)
		s.near("methods."+method+".segments.1.0", math.Sqrt(8), 0.02)
		s.near("methods."+method+".lower", -math.Sqrt(10), 0.005)
	}
}

func TestBayesianLimitWithAHundredNuisances(t *testing.T) {
	slow(t)
	var parameters, sum []string
	for k := range 100 {
		parameters, sum = append(parameters, fmt.Sprintf("k%d: {value: 0, fixed: true, prior: 'gaussian(0, 0.1)'}", k)), append(sum, fmt.Sprint("k", k))
	}
	s := run(t, fmt.Sprintf("model: {parameters: {m: {value: 0}, %s}, measurements: {x: {follows: 'gaussian(m + %s, 1)', observed: 3}}}\nstudy: {kind: interval, methods: bayes-upper}",
		strings.Join(parameters, ", "), strings.Join(sum, " + ")))
	s.near("methods.bayes-upper.upper", 3+1.281552*math.Sqrt2, 0)
	s.near("methods.bayes-upper.zero_leaves_shortest_interval_at", 1-2*normalTail(3/math.Sqrt2), 1e-3)
}

func TestCousinsHighland(t *testing.T) {
	s := runFile(t, example("cousins-highland"), "study.methods=neyman-upper")
	s.near("methods.neyman-upper.upper", 6.807, 5e-4)
	s.near("methods.neyman-upper.cousins_highland", 6.680783*(1+3.680783*0.005), 1e-4)
}

func TestExclusionOfAGaussian(t *testing.T) {
	s := run(t, gaussian+"study: {kind: exclusion, test: {mu: 3}, methods: [cls, cls-asymptotic], toys: 2e4}")
	for _, method := range []string{"cls", "cls-asymptotic"} {
		s.near("methods."+method+".cls", normalTail(2)/normalTail(-1), 1e-6)
		s.near("methods."+method+".expected.0", normalTail(5)/normalTail(2), 1e-9)
		s.near("methods."+method+".expected.3", normalTail(2)/normalTail(-1), 1e-6)
		s.is("methods."+method+".excluded", true)
	}
	run(t, gaussian+"study: {kind: interval, methods: cls-asymptotic}").near("methods.cls-asymptotic.upper", 2.7273, 2e-4)
}

func TestTheBeltOfFeldmanAndCousins(t *testing.T) {
	s := run(t, counting+"study: {kind: interval, methods: feldman-cousins, level: 0.9, toys: exact, belt: {s: [0.5, 9]}}")
	s.near("belt.feldman-cousins.0.accepted.0", 0, 1e-3) // their table I: n from 0 to 6
	s.near("belt.feldman-cousins.0.accepted.1", 6-3, 1e-3)
}

func TestExactCoverageOfALikelihoodInterval(t *testing.T) {
	const truth = 2.5
	var covered, below float64
	for n := 0.0; n < 60; n++ {
		if 2*(truth-n+n*math.Log(max(n, 1)/truth)) <= 1 {
			covered += poisson(n, truth)
		} else if n < truth {
			below += poisson(n, truth)
		}
	}
	for _, toys := range []string{"exact", "2e4"} {
		s := run(t, counting+"study: {kind: coverage, truth: {s: 2.5, b: 0}, toys: "+toys+"}")
		s.near("points.0.methods.likelihood.coverage", covered, 1e-9)
		s.near("points.0.methods.likelihood.below", below, 1e-9)
		s.is("worst.likelihood.undercovers", true)
	}
}

// Far from a bound every method is exact for a Gaussian, and has a known length.
func TestCoverageAndLengthOfEveryMethod(t *testing.T) {
	slow(t)
	const all = "wald, likelihood, neyman-central, feldman-cousins, flip-flop, bayes-central, bayes-shortest"
	s := run(t, gaussian+"study: {kind: coverage, truth: {mu: 12}, level: 0.9, length: true, toys: 6000, methods: ["+all+", neyman-upper, bayes-upper, bayes-lower, cls-asymptotic]}")
	for method := range strings.SplitSeq(all, ", ") {
		s.near("points.0.methods."+method+".coverage", 0.9, 0)
		s.near("points.0.methods."+method+".above", 0.05, 0)
		s.near("points.0.methods."+method+".length", 2*1.644854, 0.04)
	}
	for _, method := range []string{"neyman-upper", "bayes-upper", "cls-asymptotic"} {
		s.near("points.0.methods."+method+".below", 0.1, 0)
		s.near("points.0.methods."+method+".length", 12+1.281552, 0.04)
	}
	s.near("points.0.methods.bayes-lower.above", 0.1, 0)
	s = run(t, gaussian+"study: {kind: coverage, truth: {mu: 2}, level: 0.9, toys: 4e4, methods: [flip-flop, cls, cls-asymptotic]}")
	s.near("points.0.methods.flip-flop.coverage", 0.85, 0)
	cls, _ := s.value("points.0.methods.cls-asymptotic.coverage")
	s.near("points.0.methods.cls.coverage", cls, 0)
}

// The pilot's toys and the study's have the same numbers, and one worker does both.
func TestEachToyGetsItsOwnPosterior(t *testing.T) {
	path := modeltest.Write(t, gaussian+"study: {kind: coverage, truth: {mu: 12}, level: 0.9, length: true, toys: 200, methods: [likelihood, bayes-central, feldman-cousins]}")
	s, err := try(t, &toys.Runner{Workers: 1}, path)
	if err != nil {
		t.Fatal(err)
	}
	if length, _ := s.value("points.0.methods.bayes-central.length"); math.Abs(length-2*1.644854) > 2e-3 {
		t.Errorf("the mean length is %g", length)
	}
	same, _ := s.value("points.0.methods.likelihood.coverage") // the two intervals coincide
	s.is("points.0.methods.bayes-central.coverage.value", same)
}

// A few counts are calibrated by sums. A further measurement, which tells nothing, makes toys at anchors take over.
func TestProfiledCoverageFromSharedCalibrationsAgreesWithTheExactSum(t *testing.T) {
	slow(t)
	const file = onOff + "study: {kind: coverage, parameter: s, scan: {s: [0.5, 4]}, level: 0.9, methods: [feldman-cousins, cls], toys: exact}"
	exact, drawn := run(t, file), run(t, file, "study.toys=4e4")
	anchored := run(t, file, "study.toys=4e4", "model.measurements.idle=gaussian(0, 1)")
	for _, path := range []string{"0.methods.feldman-cousins", "1.methods.feldman-cousins", "1.methods.cls"} {
		want, _ := exact.value("points." + path + ".coverage")
		drawn.near("points."+path+".coverage", want, 0)
		anchored.near("points."+path+".coverage", want, 0)
	}
}
