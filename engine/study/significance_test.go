package study_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestSignificanceOfACount(t *testing.T) {
	for _, toys := range []string{"exact", "4e4"} {
		s := run(t, counting+"study: {kind: significance, h0: {s: 0}, h1: {s: 6}, statistic: ratio, toys: "+toys+"}", "model.measurements.n.observed=6")
		s.near("p0", poissonTail(6, 3), 1e-9)
		s.near("p1", 1-poissonTail(7, 9), 1e-9)
		s.near("cls", (1-poissonTail(7, 9))/(1-poissonTail(7, 3)), 1e-9)
		s.near("power", poissonTail(7, 9), 1e-9)
		s.near("expected_z", -distuv.UnitNormal.Quantile(poissonTail(9, 3)), 1e-6)
	}
}

func TestTheAsymptoticExpectedSignificanceIsTheAsimovFormula(t *testing.T) {
	s := run(t, counting+"study: {kind: significance, h0: {s: 0}, h1: {s: 6}, toys: exact}")
	s.near("asymptotic_expected_z", math.Sqrt(2*(9*math.Log(3)-6)), 1e-4)
}

func TestAnEmptyTailIsAnUpperBound(t *testing.T) {
	s := run(t, counting+"study: {kind: significance, h0: {s: 0}, toys: 1000}", "model.measurements.n.observed=30")
	s.is("p0.upper_bound", true)
	s.is("p0.value", 0.003)
	s.is("z0.lower_bound", true)
}

func TestParticleIdentification(t *testing.T) {
	s := run(t, gaussian+"study: {kind: significance, h0: {mu: 0}, h1: {mu: 3}, statistic: ratio, prior_odds: 0.25, select: 0.5, toys: 4e4}")
	cut := 1.5 + math.Log(4)/3
	s.near("posterior", 1/(1+4*math.Exp(1.5)), 1e-9)
	s.near("selections.0.efficiency", normalTail(cut-3), 0)
	s.near("selections.0.purity", 1/(1+4*normalTail(cut)/normalTail(cut-3)), 0)
}

func TestNuisancesFromAPrior(t *testing.T) {
	// A Poisson count whose mean has an exponential prior is geometric.
	for _, toys := range []string{"toys: exact", "precision: 0.03"} {
		run(t, counting+"study: {kind: significance, h0: {s: 0}, statistic: n, nuisances: prior, "+toys+"}", "model.measurements.n.observed=5",
			"model.parameters.b={value: 1, fixed: true, range: [0, 60], prior: exp(-b)}").near("p0", math.Pow(0.5, 5), 1e-9)
	}
}

const independentBins = `model:
  parameters: {n: {value: 0, range: [0, 200]}, mass: 0.5}
  channels:
    c:
      observables: {x: {range: [0, 6], bins: 6}}
      samples: {s: {yield: n, shape: "gaussian(x, mass, 0.01)"}, b: {yield: 24, shape: uniform(x)}}
      data: {counts: [4, 2, 19, 5, 3, 6]}
study: {kind: look-elsewhere, h0: {n: 0}, search: {mass: {from: 0.5, to: 5.5, step: 1}}, precision: 0.1}`

func TestImportanceSampledPValuesScatterAsTheirErrorsSay(t *testing.T) {
	slow(t)
	const seeds = 60
	exactOnOff, _ := run(t, onOff+"study: {kind: significance, h0: {s: 0}, toys: exact}", "model.measurements.on.observed=22").value("p0")
	for _, c := range []struct {
		file, path, set string
		want            float64
	}{
		{counting + "study: {kind: significance, h0: {s: 0}, precision: 0.1}", "p0", "model.measurements.n.observed=17", poissonTail(17, 3)},
		{onOff + "study: {kind: significance, h0: {s: 0}, precision: 0.1}", "p0", "model.measurements.on.observed=22", exactOnOff},
		{lifetime + "study: {kind: significance, h0: {tau: 2}, statistic: mean(t), precision: 0.1}", "p0", "title=x", mathext.GammaIncRegComp(5, 22.5)},
		{independentBins, "global.p", "title=x", 1 - math.Pow(1-poissonTail(19, 4), 6)},
		{independentBins, "trials_factor", "title=x", 6},
	} {
		var pulls []float64
		for seed := range seeds {
			value, err := run(t, c.file, c.set, fmt.Sprint("study.seed=", seed)).value(c.path)
			if pulls = append(pulls, (value-c.want)/err); c.path != "trials_factor" && err > 0.1*value {
				t.Errorf("%s is %g ± %g, short of the precision", c.path, value, err)
			}
		}
		if mean, width := stat.MeanStdDev(pulls, nil); math.Abs(mean) > 3.5/math.Sqrt(seeds) || math.Abs(width-1) > 3.5/math.Sqrt(2*seeds) {
			t.Errorf("the pulls of %s = %.3g have the mean %.2f and the width %.2f", c.path, c.want, mean, width)
		}
	}
}

func TestLookElsewhereInIndependentBins(t *testing.T) {
	s := run(t, independentBins)
	s.near("observed", 2*(19*math.Log(19.0/4)-15), 1e-4)
	s.is("best.mass", 2.5)
	s.near("local.p", poissonTail(19, 4), 0)
	above := poissonTail(7, 4) // q0 is above 1 from 7 events on
	s.near("upcrossings", 5*above*(1-above), 0)
	if len(s.Page.Warnings) != 1 {
		t.Errorf("a grid as wide as the bins should get one warning, not %q", s.Page.Warnings)
	}
}

func TestTheEulerCharacteristicAgreesWithBruteForceNearThreeSigma(t *testing.T) {
	slow(t)
	s := runFile(t, example("mass-and-width"), "study.toys=6e4", "study.thresholds=[16]")
	p, err := s.value("tails.0.p")
	if s.near("tails.0.gross_vitells", p, 3*err); p < 1e-3 || p > 2e-3 || len(s.Page.Warnings) > 0 {
		t.Errorf("the tail is %g, with the warnings %q", p, s.Page.Warnings)
	}
}
