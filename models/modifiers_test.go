package models_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"toymc/models"
	"toymc/models/modeltest"
)

// The polynomial is solved for here from its six conditions: value, slope and curvature at ±1.
func TestNormsysFollowsItsPolynomialWithinOneSigma(t *testing.T) {
	var conditions, targets []float64
	for a, factor := range map[float64]float64{1: 1.2, -1: 0.9} {
		for _, derivative := range []func(k float64) float64{
			func(k float64) float64 { return math.Pow(a, k) },
			func(k float64) float64 { return k * math.Pow(a, k-1) },
			func(k float64) float64 { return k * (k - 1) * math.Pow(a, k-2) },
		} {
			for k := 1.0; k <= 6; k++ {
				conditions = append(conditions, derivative(k))
			}
		}
		rate := a * math.Log(factor)
		targets = append(targets, factor-1, factor*rate, factor*rate*rate)
	}
	var c mat.VecDense
	if err := c.SolveVec(mat.NewDense(6, 6, conditions), mat.NewVecDense(6, targets)); err != nil {
		t.Fatal(err)
	}
	m := modeltest.Build(t, "import: w.json", "w.json", workspace)
	for _, a := range []float64{-0.7, -0.3, 0.2, 0.6} {
		factor := 1.0
		for k := range 6 {
			factor += c.AtVec(k) * math.Pow(a, float64(k+1))
		}
		expect(t, m, values{"jes": a}, values{"sr[0]": 13 + 50*factor})
	}
}

func TestGaussianConstraintsOfAWorkspaceHaveTheirWidths(t *testing.T) {
	m := modeltest.Build(t, "import: w.json", "w.json", workspace)
	p, err := m.Predict(m.Values())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range (values{"stat_aux[0]": 5.0 / 50, "lumi_aux": 0.02, "jes_aux": 1, "shape_aux": 1}) {
		i := slices.IndexFunc(m.Measurements, func(x models.Measurement) bool { return x.Name == name })
		if i < 0 {
			t.Fatalf("%s is missing", name)
		}
		if width := p.Args[i][1]; math.Abs(width-want) > 1e-12 {
			t.Errorf("%s has the width %g, not %g", name, width, want)
		}
	}
}

const shapesCard = "shapes * * s.root $PROCESS $PROCESS_$SYSTEMATIC\nobservation -1\nbin a a\nprocess sig bkg\nprocess 0 1\nrate -1 -1\n"

// The background is exactly at the threshold, so each process gets a parameter: a Gaussian one for the signal's 36 entries.
func TestAutoMCStatsAtItsThreshold(t *testing.T) {
	shapes := rootFile(t, 0.5, map[string][]int{"data_obs": {20}, "sig": {36}, "bkg": {10}})
	m := modeltest.Build(t, "import: card.txt", "card.txt", shapesCard+"* autoMCStats 10", "s.root", shapes)
	if names := fmt.Sprint(slices.Sorted(slices.Values(m.Names()))); names != "[prop_bina_bin0_bkg prop_bina_bin0_sig r]" {
		t.Fatalf("the parameters are %s", names)
	}
	expect(t, m, values{"r": 2, "prop_bina_bin0_sig": 1, "prop_bina_bin0_bkg": 12}, values{"a[0]": 2*(18+3) + 6})
}

func TestAShapeEntryOfAHalfReachesItsTemplatesAtTwoSigma(t *testing.T) {
	shapes := rootFile(t, 1, map[string][]int{"data_obs": {9, 9}, "sig": {1, 2}, "bkg": {8, 4}, "bkg_jesUp": {9, 7}, "bkg_jesDown": {8, 2}})
	m := modeltest.Build(t, "import: card.txt", "card.txt", shapesCard+"jes shape - 0.5", "s.root", shapes)
	expect(t, m, values{"jes": 2}, values{"a[0]": 1 + 9, "a[1]": 2 + 7})
	expect(t, m, values{"jes": -2}, values{"a[0]": 1 + 8, "a[1]": 2 + 2})
}

// The polynomial of such a variation dips below zero, where it has no logarithm.
func TestAnExtremeNormsysStaysDefined(t *testing.T) {
	m := modeltest.Build(t, "parameters: {k: {value: 0}}\nchannels: {c: {observables: {x: {edges: [0, 1]}}, samples: {a: {template: [2], systematics: {k: {up: 30, down: 0.001}}}, b: {template: [50]}}}}")
	expect(t, m, values{"k": 1}, values{"c[0]": 50 + 2*30})
	expect(t, m, values{"k": -2}, values{"c[0]": 50 + 2e-6})
	least := math.Inf(1)
	for a := -1.0; a < 0; a += 0.05 {
		p, err := m.Predict([]float64{a})
		if err != nil {
			t.Fatal(err)
		}
		least = min(least, p.Args[0][0])
	}
	if least >= 50 {
		t.Errorf("the sample is never negative, so the model shows nothing")
	}
}
