// Package modeltest builds models from text, for the tests of other packages.
package modeltest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"toymc/models"
	"toymc/models/spec"
)

// Write saves a study file, and further files as names and texts in turn, in a new folder. It returns the study's path.
func Write(t testing.TB, study string, others ...string) string {
	t.Helper()
	dir := t.TempDir()
	others = append(others, "study.yaml", study)
	for i := 0; i < len(others); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, others[i]), []byte(others[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "study.yaml")
}

// Try builds the model of a study file.
func Try(t testing.TB, study string, others ...string) (*models.Model, error) {
	t.Helper()
	file, err := spec.Load(&spec.Files{}, Write(t, study, others...))
	if err != nil {
		return nil, err
	}
	return models.Build(file.Files, &file.Model, models.Options{})
}

// Build is Try for a model that must be valid.
func Build(t testing.TB, study string, others ...string) *models.Model {
	t.Helper()
	m, err := Try(t, study, others...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Shape is a shape in x with the free parameters a, b and c, as far as it has values.
type Shape struct {
	Formula   string
	Low, High float64
	Values    []float64
}

// Shapes holds each built-in density at ordinary and at extreme values, and formulas that are hard to integrate.
var Shapes = []Shape{
	{"gaussian(x, a, b)", -3, 5, []float64{0.4, 1.2}},
	{"gaussian(x, a, b)", 0, 1, []float64{-9, 1.1}},
	{"gaussian(x, a, b)", 0, 3e-11, []float64{1e-11, 2e-13}},
	{"split_gaussian(x, a, b, c)", -3, 3, []float64{0.3, 0.5, 1.4}},
	{"split_gaussian(x, a, b, c)", 1, 3, []float64{0.3, 0.01, 40}},
	{"crystal_ball(x, a, b, c, 3)", -9, 4, []float64{0.3, 0.8, 1.1}},
	{"crystal_ball(x, 0.3, a, b, c)", -4, 30, []float64{0.8, -0.4, 1}},
	{"double_crystal_ball(x, a, b, c, 3, 1.6, 4)", -9, 9, []float64{0.3, 0.8, 1.1}},
	{"double_crystal_ball(x, 0, 1, a, 150, b, 0.5)", -20, 50, []float64{0.2, 2.5}},
	{"breit_wigner(x, a, b)", 70, 110, []float64{91, 2.5}},
	{"breit_wigner(x, a, b)", 1e9, 2e9, []float64{1.3e9, 1e6}},
	{"voigt(x, a, b, c)", -8, 8, []float64{0.3, 1.2, 0.8}},
	{"voigt(x, a, b, c)", -30, 30, []float64{2, 0.01, 0.7}},
	{"voigt(x, a, b, c)", 60, 120, []float64{91.2, 2.5, 0.02}},
	{"johnson(x, 0.3, a, b, c)", -8, 6, []float64{1.2, 0.5, 1.1}},
	{"johnson(x, 0, a, b, c)", -100, 100, []float64{0.3, -2, 0.4}},
	{"exponential(x, a)", 0, 5, []float64{-1.3}},
	{"exponential(x, a)", 1000, 2000, []float64{0.9}},
	{"exponential(x, a)", 0, 1, []float64{1e-9}},
	{"power_law(x, a)", 1, 9, []float64{-2.2}},
	{"power_law(x, a)", 0.001, 1000, []float64{-1}},
	{"power_law(x, a)", 0, 2, []float64{1.5}},
	{"power_law(x, a)", 0, 2, []float64{-0.5}},
	{"chebyshev(x, a, b, c)", 1, 4, []float64{-0.3, 0.2, 0.1}},
	{"chebyshev(x, a)", 1e6, 1e6 + 1, []float64{0.98}},
	{"bernstein(x, 1, a, b)", 1, 4, []float64{2, 0.5}},
	{"bernstein(x, a, 0, 0, 0, 0, 1, b)", -1, 0, []float64{0.01, 30}},
	{"argus(x, 5.291, a)", 5.2, 5.29, []float64{-25}},
	{"argus(x, a, b)", 0, 6, []float64{5.29, 3}},
	{"histogram(x, [1, a, 0, b])", 0, 8, []float64{2, 5}},
	{"smeared_decay(x, a, b, c)", -2, 8, []float64{1.5, 0.3, 0.8}},
	{"smeared_decay(x, a, 0, b)", -4, 4, []float64{0.02, 1}},
	{"smeared_decay(x, a, 0, b)", -1, 40, []float64{5, 0.02}},
	{"smeared_mixing(x, a, 0.5, b, c, 0.1, 0.7)", -12, 12, []float64{1.5, 0.3, 0.6}},
	{"smeared_mixing(x, 1.5, a, b, 0, 0, c)", -5, 9, []float64{17.8, 0.9, 0.05}},
	{"a * uniform(x) + (1 - a) * density(x, exp(-abs(x - b) / c))", -5, 5, []float64{0.3, 0.77, 0.6}},
	{"(1 + a * x^2) * gaussian(x, 0, b)", -4, 4, []float64{0.5, 1.5}},
	{"sqrt(1 - x^2) * exp(a * x)", -1, 1, []float64{0.8}},
	{"1 + a * exp(-(x - 7.3)^2 / 0.0002)", 0, 10, []float64{200}},
}

// YAML returns a model of so many events with the shape, unbinned if bins is 0.
func (s Shape) YAML(events, bins int) string {
	text, binning := "parameters:\n", ""
	for i, v := range s.Values {
		text += fmt.Sprintf("  %c: {value: %g}\n", 'a'+i, v)
	}
	if bins > 0 {
		binning = fmt.Sprint(", bins: ", bins)
	}
	return text + fmt.Sprintf("channels:\n  all:\n    observables: {x: {range: [%.17g, %.17g]%s}}\n    events: %d\n    shape: %s\n", s.Low, s.High, binning, events, s.Formula)
}
