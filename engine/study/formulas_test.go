package study_test

import (
	"fmt"
	"math"
	"testing"
)

// extrapolates demands a value to rounding, as it follows from means that the summary holds too.
func (s summary) extrapolates(path string, want float64) {
	s.Helper()
	if got, _ := s.value(path); !(math.Abs(got/want-1) < 1e-9) {
		s.Errorf("%s is %.10g, not %.10g", path, got, want)
	}
}

func TestGrossVitellsInOneDimension(t *testing.T) {
	s := run(t, independentBins, "study.toys=1000", "study.thresholds=[9]", "study.reference_level=0.5")
	upcrossings, _ := s.value("upcrossings")
	s.extrapolates("tails.0.gross_vitells", normalTail(3)+upcrossings*math.Exp(-(9-0.5)/2))
}

// The mean Euler characteristic above z² is P(Z > z) + exp(-z²/2)·(N₁ + z·N₂). It is counted at z = 1 and 2.
func TestGrossVitellsInTwoDimensions(t *testing.T) {
	s := runFile(t, example("mass-and-width"), "study.toys=500", "study.thresholds=[16]", "study.reference_level=1")
	line := func(k int, z float64) float64 {
		mean, _ := s.value(fmt.Sprintf("euler_characteristic.%d.mean", k))
		return (mean - normalTail(z)) * math.Exp(z*z/2)
	}
	n2 := line(1, 2) - line(0, 1)
	n1 := line(0, 1) - n2
	s.extrapolates("tails.0.gross_vitells", normalTail(4)+math.Exp(-8)*(n1+4*n2))
}

func TestARatioTiesOnlyWithinTheToleranceOfAFit(t *testing.T) {
	q := 2 * (7*math.Log(7.0/3) - 4) // q0 of 7 events over a background of 3
	s := run(t, counting+"study: {kind: likelihood-ratio, statistic: q0, toys: exact}", "model.parameters.s.value=0", fmt.Sprintf("study.thresholds=[%g, %g]", q+1e-5, q+1e-3))
	s.near("points.0.tails.0.p", poissonTail(7, 3), 1e-9)
	s.near("points.0.tails.1.p", poissonTail(8, 3), 1e-9)
}

// The observed 0.1 + 0.2 rounds to more than 0.3, with which it ties.
func TestAFormulaTiesWithinRounding(t *testing.T) {
	s := run(t, `model:
  parameters: {s: {value: 1, range: [0, 9]}}
  measurements: {a: {follows: poisson(s), observed: 1}, b: {follows: poisson(s), observed: 1}, c: {follows: poisson(s), observed: 0}}
study: {kind: significance, h0: {s: 1}, statistic: 0.1 * a + 0.2 * b + 0.3 * c, toys: exact}`)
	s.near("p0", 1-3.5*math.Exp(-3), 1e-8) // below it lie c = 0 with (a, b) = (0, 0), (1, 0), (2, 0) and (0, 1)
}

// For a Gaussian the asymptotic CLs is exact, also where the estimate is clipped at 0.
func TestAsymptoticCLsBelowTheBound(t *testing.T) {
	s := run(t, gaussian+"study: {kind: exclusion, test: {mu: 2}, methods: [cls-asymptotic]}", "model.measurements.x.observed=-1")
	s.near("methods.cls-asymptotic.cls", normalTail(3)/normalTail(1), 1e-6)
}

// A non-central χ² has the mean degrees + λ.
func TestTheAsymptoticLawOfTwoParametersAwayFromTheTruth(t *testing.T) {
	s := run(t, `model:
  parameters: {a: {value: 1}, b: {value: 2}}
  measurements: {x: "gaussian(a, 1)", y: "gaussian(b, 1)"}
study: {kind: likelihood-ratio, statistic: t, test: {a: 0, b: 0}, toys: 2000}`)
	s.near("points.0.asymptotic_mean", 2+5, 1e-3)
	s.near("points.0.mean", 2+5, 0)
}
