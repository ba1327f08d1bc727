package models_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"toymc/internal/program"
	"toymc/models"
	"toymc/models/density"
	"toymc/models/modeltest"
	"toymc/models/spec"
)

func densityOf(m *models.Model) func(...float64) float64 {
	e := m.Region(0).NewEvaluator().At(m.Values())
	return func(x ...float64) float64 {
		var columns [][]float64
		for _, v := range x {
			columns = append(columns, program.Pad([]float64{v}))
		}
		return e.Rows(1, columns...)[0][0]
	}
}

func integral(f func(float64) float64, from, to float64, panels int) (sum float64) {
	for i, edges := 0, models.EqualEdges(from, to, panels); i < panels; i++ {
		sum += quad.Fixed(f, edges[i], edges[i+1], 8, nil, 0)
	}
	return sum
}

// adaptive cuts up the panels whose integral has not settled, as at the end point of an ARGUS shape.
func adaptive(f func(float64) float64, from, to float64, panels, depth int) (sum float64) {
	for i, edges := 0, models.EqualEdges(from, to, panels); i < panels; i++ {
		fine := integral(f, edges[i], edges[i+1], 2)
		if depth > 0 && math.Abs(fine-integral(f, edges[i], edges[i+1], 1)) > 1e-13 {
			fine = adaptive(f, edges[i], edges[i+1], 2, depth-1)
		}
		sum += fine
	}
	return sum
}

func TestEveryShapeIsNormalisedAndItsBinsAreItsIntegrals(t *testing.T) {
	const bins = 8
	for _, name := range density.Names() {
		if !slices.ContainsFunc(modeltest.Shapes, func(s modeltest.Shape) bool { return strings.Contains(s.Formula, name+"(") }) {
			t.Errorf("no shape tests the density %s", name)
		}
	}
	for _, s := range modeltest.Shapes {
		f, binned := densityOf(modeltest.Build(t, s.YAML(1, 0))), modeltest.Build(t, s.YAML(1, bins))
		expected, err := binned.Predict(binned.Values())
		if err != nil {
			t.Fatal(err)
		}
		total, edges := 0.0, models.EqualEdges(s.Low, s.High, bins)
		for bin, got := range expected.Bins[0] {
			// In t, with x = low + width·t⁴, the points crowd where the steepest shapes need them.
			width := edges[bin+1] - edges[bin]
			want := adaptive(func(t float64) float64 { return 4 * t * t * t * width * f(edges[bin]+width*t*t*t*t) }, 0, 1, 500, 12)
			if total += want; math.Abs(got-want) > 2e-6*want+1e-12 {
				t.Errorf("%s at %v: bin %d expects %.10g, but the density holds %.10g there", s.Formula, s.Values, bin, got, want)
			}
		}
		if math.Abs(total-1) > 2e-6 {
			t.Errorf("%s at %v integrates to %.9f", s.Formula, s.Values, total)
		}
	}
}

func TestDensitiesHaveTheirDefinedForms(t *testing.T) {
	bell := func(z float64) float64 { return math.Exp(-z * z / 2) }
	tail := func(z, alpha, n float64) float64 {
		if z <= alpha {
			return bell(z)
		}
		return math.Pow(n/alpha, n) * bell(alpha) * math.Pow(n/alpha-alpha+z, -n)
	}
	smear := func(x, from float64, f func(float64) float64) float64 {
		g := func(t float64) float64 { return f(t) * bell((x-0.2-t)/0.7) }
		return integral(g, from, 0, 100) + integral(g, 0, 12, 100)
	}
	for formula, want := range map[string]func(x float64) float64{
		"crystal_ball(x, 2, 0.5, 1.1, 3)":  func(x float64) float64 { return tail((2-x)/0.5, 1.1, 3) },
		"crystal_ball(x, 2, 0.5, -1.1, 3)": func(x float64) float64 { return tail((x-2)/0.5, 1.1, 3) },
		"double_crystal_ball(x, 2, 0.5, 1.1, 3, 1.5, 4)": func(x float64) float64 {
			return tail((2-x)/0.5, 1.1, 3)*below(x, 2) + tail((x-2)/0.5, 1.5, 4)*(1-below(x, 2))
		},
		"split_gaussian(x, 2, 0.5, 1.5)": func(x float64) float64 { return bell((x - 2) / (1.5 - below(x, 2))) },
		"breit_wigner(x, 2, 0.6)":        func(x float64) float64 { return 1 / ((x-2)*(x-2) + 0.09) },
		"power_law(x, -2.5)":             func(x float64) float64 { return math.Pow(x, -2.5) },
		"argus(x, 5, -3)":                func(x float64) float64 { return x * math.Sqrt(1-x*x/25) * math.Exp(-3*(1-x*x/25)) },
		"chebyshev(x, 0.3, 0.2)":         func(x float64) float64 { u := (x - 2.5) / 2; return 1 + 0.3*u + 0.2*(2*u*u-1) },
		"bernstein(x, 1, 3, 2)":          func(x float64) float64 { u := (x - 0.5) / 4; return (1-u)*(1-u) + 6*u*(1-u) + 2*u*u },
		"johnson(x, 2, 0.8, 0.5, 1.3)":   func(x float64) float64 { z := (x - 2) / 0.8; return bell(0.5+1.3*math.Asinh(z)) / math.Hypot(1, z) },
		"voigt(x, 2, 0.6, 0.7)": func(x float64) float64 {
			return integral(func(t float64) float64 { return bell((x-t)/0.7) / ((t-2)*(t-2) + 0.09) }, -8, 12, 200)
		},
		"smeared_decay(x, 1.5, 0.2, 0.7)": func(x float64) float64 { return smear(x, 0, func(t float64) float64 { return math.Exp(-t / 1.5) }) },
		"smeared_mixing(x, 1.5, 2, 0.3, 0.6, 0.2, 0.7)": func(x float64) float64 {
			return smear(x, -12, func(t float64) float64 {
				return math.Exp(-math.Abs(t)/1.5) * (1 + 0.3*math.Cos(2*t) + 0.6*math.Sin(2*t))
			})
		},
		"2^-x * tanh(x) / erf(x) + max(-x^2, -9, -20) + 10": func(x float64) float64 { return math.Pow(2, -x)*math.Tanh(x)/math.Erf(x) + max(-x*x, -9) + 10 },
	} {
		f := densityOf(modeltest.Build(t, "parameters: {}\n"+strings.TrimPrefix(modeltest.Shape{Formula: formula, Low: 0.5, High: 4.5}.YAML(1, 0), "parameters:\n")))
		for _, x := range []float64{0.6, 1.3, 2.4, 3.1, 4.4} {
			if ratio := f(x) / f(1.9) / (want(x) / want(1.9)); math.Abs(ratio-1) > 1e-9 {
				t.Errorf("%s at %g is off by the factor %.10g", formula, x, ratio)
			}
		}
	}
}

func below(x, cut float64) float64 {
	if x < cut {
		return 1
	}
	return 0
}

func TestShapesInSeveralObservablesAreNormalised(t *testing.T) {
	for _, shape := range []string{
		"gaussian(x, a, y) * uniform(y) * (1 + 0.3 * tag)",
		"0.3 * gaussian(x, a, 1) * exponential(y, -1) + 0.7 * uniform(x) * power_law(y, 2)",
		"voigt(x, a, 0.4, y) * uniform(y)",
		"exp(-x * y * a) * (2 + tag * sin(x))",
		"density(x, 1 + a * y * x^2) * exponential(y, -0.5)",
		"if(tag > 0, gaussian(x, a, 1), 2 * exponential(x, -y))",
	} {
		model := "parameters: {a: {value: 0.7}}\nchannels:\n  all:\n    observables: {x: {range: [-1, 3]%s}, y: {range: [0.5, 2]%[1]s}, tag: {values: [-1, 1]}}\n    samples: {one: {yield: 5, shape: %q}}"
		f, binned := densityOf(modeltest.Build(t, fmt.Sprintf(model, "", shape))), modeltest.Build(t, fmt.Sprintf(model, ", bins: 2", shape))
		expected, _ := binned.Predict(binned.Values())
		total := 0.0
		for bin, got := range expected.Bins[0] {
			x, y, tag := float64(bin/4*2-1), 0.5+0.75*float64(bin/2%2), float64(bin%2*2-1)
			want := integral(func(x float64) float64 {
				return integral(func(y float64) float64 { return f(x, y, tag) }, y, y+0.75, 4)
			}, x, x+2, 4)
			if total += want; math.Abs(got/want-1) > 1e-7 {
				t.Errorf("%s: bin %d expects %.9g, but the density holds %.9g there", shape, bin, got, want)
			}
		}
		if math.Abs(total-5) > 1e-7 {
			t.Errorf("%s holds %.9g events, not 5", shape, total)
		}
	}
}

const valid = `parameters:
  beta: {value: 1, range: [0, 5]}
  scale: 2
measurements:
  n: {follows: poisson(scale * beta), observed: 3}
channels:
  decays:
    observables:
      c: {range: [-1, 1]}
    samples:
      all: {yield: 10, shape: 1 + beta * c^2}
    data: [0.1, -0.5, 7]
`

func TestAShapeWithASlantedEdgeIsNormalised(t *testing.T) {
	f := densityOf(modeltest.Build(t, "parameters: {}\nchannels: {c: {observables: {x: {range: [0, 1]}, y: {range: [0, 1]}}, events: 1, shape: (x + y < 1) * (1 + 3 * x)}}"))
	if inside, outside := f(0.2, 0.3), f(0.6, 0.5); math.Abs(inside-1.6) > 1e-9 || outside != 0 { // the formula integrates to 1
		t.Errorf("the density is %g inside, and %g outside", inside, outside)
	}
}

func TestBadModelsAreRefusedWithPlaceAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"scale * beta", "scale * bta", `:5:32: unknown name "bta"; did you mean "beta"?`},
		{"range: [0", "rnage: [0", `:2:20: unknown key "rnage"; did you mean "range"?`},
		{"  scale: 2", "  scale: 2\n  scale: 3", `:4:3: the key "scale" is repeated`},
		{"  scale: 2", "  scale: 2\n  spare: {value: 1}", ":4:3: nothing depends on the free parameter spare"},
		{"  scale: 2", "  scale:", "`scale` has no value"},
		{"  scale: 2", "  scale: 2,5", "write decimals with a point"},
		{"  scale: 2", "  scale:\u00a02", ":3:9: a no-break space follows"},
		{"  scale: 2", "\tscale: 2", ":3:1: this line is indented with a tab"},
		{"  scale: 2", "define: {scale: u, u: 1 + scale}", "circle: scale → u → scale"},
		{"value: 1,", "value: 6,", "the value 6 of beta is outside its range"},
		{"value: 1,", "value: 1,5,", "a comma cuts off"},
		{"[0, 5]", "[5, 0]", "low below high"},
		{"poisson(", "poison(", `did you mean "poisson"?`},
		{"observed: 3", "observed: -3", "cannot be observed as -3"},
		{"1 + beta * c^2", "1 + beta c^2", ":11:40: expected an operator"},
		{"1 + beta * c^2", "'gaussian(c, 0, beta) + c^2'", "only one side of this sum is a density"},
		{"1 + beta * c^2", "'gaussian(2 * c, 0, beta)'", "must be an observable"},
		{"1 + beta * c^2", "'gaussian(c, beta)'", "write gaussian(x, mean, sigma)"},
		{"1 + beta * c^2", strings.Repeat("(", 300) + "beta" + strings.Repeat(")", 300), "past the limit of 200 levels"},
		{"[-1, 1]}", "[-1, 1], bins: 1e7}", "the limit is 1 to 1000000"},
		{"[0.1, -0.5, 7]", "[3, 7]", "check their units"},
		{"[0.1, -0.5, 7]", "[0.1, null]", "has no value"},
		{"[0.1, -0.5, 7]", "absent.csv", "there is no file"},
		{"[0.1, -0.5, 7]", "{counts: [1, 2]}", "is unbinned"},
		{"  scale: 2", "  scale: &a [*a]", "past the limit"},
	} {
		_, err := modeltest.Try(t, strings.Replace(valid, c[0], c[1], 1))
		var bad *spec.Error
		if !errors.As(err, &bad) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.40q the error is %v; want it to hold %q", c[1], err, c[2])
		}
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameModel(t *testing.T) {
	describe := func(m *models.Model) string {
		data, _ := m.Observed()
		expected, _ := m.Predict(m.Values())
		return fmt.Sprint(m.Values(), m.Parameters[0].High, data.Values, data.Tables[0].Columns[0][:data.Tables[0].N], *expected, densityOf(m)(0.5))
	}
	want := describe(modeltest.Build(t, valid))
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(valid, "\n", "\r\n"),
		"---\n" + strings.NewReplacer("value: 1,", "value: '1.0e0',", "[0, 5]", "[0, 0_5]", "c^2", "c**2", "-0.5", "−0.5").Replace(valid) + "---\n",
		strings.Replace(valid, "poisson(scale * beta)", "poisson(max(scale, 1) * beta)", 1),
		strings.Replace(valid, "[0.1, -0.5, 7]", "{file: events.csv, columns: {c: cos}, cut: pt > scale}", 1),
	} {
		if got := describe(modeltest.Build(t, text, "events.csv", "pt;cos\n3;0,1\n1;0,9\n4;-0,5\n5;7\n")); got != want {
			t.Errorf("this file gives %s, not %s:\n%s", got, want, text)
		}
	}
}

func FuzzStudyFile(f *testing.F) {
	f.Add(valid)
	f.Add("parameters: {a: {value: 1, prior: 1/a, range: [1, 2]}}\nmeasurements: {y: {follows: 'gaussian([a, a], 1)', correlation: [[1, .5], [.5, 1]]}}")
	f.Add("parameters: {mu: {value: 1}}\nchannels: {c: {observables: {x: {edges: [0, 1, 3]}}, samples: {s: {template: [1, 2], scale: mu, systematics: {j: {up: 1.1, down: [1, 1]}}}}, data: [0.5]}}")
	f.Fuzz(func(t *testing.T, text string) {
		var bad *spec.Error
		m, err := modeltest.Try(t, text)
		if err == nil {
			_, err = m.NewPredictor().Asimov(m.Values())
		}
		if err != nil && !errors.As(err, &bad) {
			t.Errorf("%v is not reported as bad input", err)
		}
	})
}
