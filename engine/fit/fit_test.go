package fit_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"toymc/engine/fit"
	"toymc/models"
	"toymc/models/modeltest"
	"toymc/sampler"
)

func prepare(t testing.TB, text string, toys int) (*fit.Fitter, *fit.Reference, []fit.Job) {
	t.Helper()
	m := modeltest.Build(t, text)
	f := fit.NewProblem(m).NewFitter()
	ref, err := f.Reference(m.Values())
	if err != nil {
		t.Fatal(err)
	}
	source := &sampler.Source{Generator: sampler.NewGenerator(m), Hypotheses: [][]float64{m.Values()}}
	drawn, err := source.NewDrawer().Draw(source, sampler.NewKey(1, "main"), 0, toys)
	if err != nil {
		t.Fatal(err)
	}
	var jobs []fit.Job
	for _, toy := range drawn {
		jobs = append(jobs, fit.Job{Data: toy.Data, X: slices.Clone(ref.Start), Errors: make([]float64, m.Free)})
	}
	return f, ref, jobs
}

// checkDerivatives compares a fit with finite differences of the likelihood alone, along its covariance:
// the slope must vanish and the curvature be the inverse variance.
func checkDerivatives(t *testing.T, what string, f *fit.Fitter, ref *fit.Reference, job fit.Job) {
	t.Helper()
	const step = 0.005
	n := f.Model.Free
	jobs := []fit.Job{{Data: job.Data, X: job.X, Errors: job.Errors, Covariance: make([]float64, n*n)}}
	f.Tight = true
	if f.Fit(ref, jobs); jobs[0].Status != fit.Converged {
		t.Fatalf("%s: %s", what, jobs[0].Status.Why())
	}
	for i, sigma := range job.Errors {
		probes := []fit.Job{{Data: job.Data, X: slices.Clone(job.X)}, {Data: job.Data, X: slices.Clone(job.X)}, {Data: job.Data, X: job.X}}
		f.Follow(&jobs[0], probes[0].X, i, job.X[i]+step*sigma)
		f.Follow(&jobs[0], probes[1].X, i, job.X[i]-step*sigma)
		f.Evaluate(probes)
		slope, curvature := (probes[0].NLL-probes[1].NLL)/(2*step), (probes[0].NLL+probes[1].NLL-2*probes[2].NLL)/(step*step)
		if !(math.Abs(slope) < 2e-3 && math.Abs(curvature-1) < 0.01 && math.Abs(probes[2].NLL-jobs[0].NLL) < 1e-7) {
			t.Errorf("%s: along parameter %d the slope is %.2g and the curvature %.5f, in units of its error", what, i, slope, curvature)
		}
	}
}

func TestEveryShapeHasTheRightDerivatives(t *testing.T) {
	for _, s := range modeltest.Shapes {
		for _, bins := range []int{0, 300} {
			if bins == 0 && (strings.Contains(s.Formula, "abs(") || s.Formula == "argus(x, a, b)") {
				continue // the unbinned likelihood has a kink at each event
			}
			f, ref, jobs := prepare(t, s.YAML(100_000, bins), 1)
			if slices.ContainsFunc(ref.Error, math.IsNaN) {
				continue // the range hides one side of the shape
			}
			checkDerivatives(t, fmt.Sprint(s.Formula, s.Values, " in ", bins, " bins"), f, ref, jobs[0])
		}
	}
}

func TestAVoigtianWithoutResolutionIsABreitWigner(t *testing.T) {
	fitted := func(formula string, data *models.Data) fit.Job {
		f, ref, jobs := prepare(t, modeltest.Shape{Formula: formula, Low: 60, High: 120, Values: []float64{91.2, 2.5}}.YAML(3000, 0), 1)
		jobs[0].Data = cmp.Or(data, jobs[0].Data)
		f.Fit(ref, jobs)
		return jobs[0]
	}
	want := fitted("breit_wigner(x, a, b)", nil)
	for _, sigma := range []string{"0", "1e-7", "1e-4"} {
		got := fitted("voigt(x, a, b, "+sigma+")", want.Data)
		if !floats.EqualApprox(got.X, want.X, 1e-6) || !floats.EqualApprox(got.Errors, want.Errors, 1e-5) {
			t.Errorf("at σ = %s the fit is %v ± %v, not %v ± %v", sigma, got.X, got.Errors, want.X, want.Errors)
		}
	}
}

// A lifetime far below the resolution only shifts the Gaussian, so its error is σ/√n, on the bound too.
func TestALifetimeMayVanish(t *testing.T) {
	f, ref, jobs := prepare(t, `parameters: {tau: {value: 1e-4, range: [0, 5]}}
channels: {c: {observables: {t: {range: [-20, 20]}}, events: 10000, shape: "smeared_decay(t, tau, 0, 2)"}}`, 20)
	f.Fit(ref, jobs)
	for _, job := range jobs {
		if job.Status != fit.Converged || !(math.Abs(job.Errors[0]/0.02-1) < 0.03) {
			t.Errorf("the lifetime is %g ± %g (%v), not ± 0.02", job.X[0], job.Errors[0], job.Status)
		}
	}
	if !slices.ContainsFunc(jobs, func(job fit.Job) bool { return job.OnBound }) {
		t.Error("no fit has reached zero")
	}
}

// A short decay to both sides adds 2τ² to a unit variance, so at τ = 0 the NLL has the curvature 2Σ(1 - t²).
func TestATwoSidedLifetimeMayVanish(t *testing.T) {
	f, ref, jobs := prepare(t, `parameters: {tau: {value: 0.05, range: [0, 5]}}
channels: {c: {observables: {t: {range: [-9, 9]}}, events: 2000, shape: "smeared_mixing(t, tau, 0.5, 0.3, 0, 0, 1)"}}`, 20)
	f.Fit(ref, jobs)
	checked := 0
	for _, job := range jobs {
		events := job.Data.Tables[0].Columns[0][:2000]
		if curvature := 2 * (2000 - floats.Dot(events, events)); curvature > 40 {
			if checked++; job.X[0] > 1e-3 || !(math.Abs(job.Errors[0]*math.Sqrt(curvature)-1) < 0.03) {
				t.Errorf("the lifetime is %g ± %g, not 0 ± %g", job.X[0], job.Errors[0], 1/math.Sqrt(curvature))
			}
		}
	}
	if checked == 0 {
		t.Error("no toy is narrower than its resolution")
	}
}

func TestEveryLawHasTheRightDerivatives(t *testing.T) {
	f, ref, jobs := prepare(t, `parameters: {a: {value: 2}, b: {value: 0.3}, c: {value: 1.5}}
measurements:
  n: poisson(400 * a * b)
  k: binomial(5000, b)
  l: lognormal(a, c)
  s: split_gaussian(c, 0.01 * a, 0.05)
  g: {follows: "gaussian([a, b * c], [0.1 * c, 0.02])", correlation: [[1, 0.5], [0.5, 1]]}`, 1)
	checkDerivatives(t, "the laws", f, ref, jobs[0])
}

// templates returns a model with many systematics, and so many events in each bin.
func templates(bins, systematics int, events float64) string {
	r := rand.New(rand.NewPCG(7, 7))
	list := func(value func(bin int) float64) string {
		var parts []string
		for bin := range bins {
			parts = append(parts, fmt.Sprintf("%.4g", value(bin)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	nominal := func(bin int) float64 { return events * (1.5 - float64(bin)/float64(bins)) }
	text := fmt.Sprintf("parameters: {mu: {value: 1, range: [0, 50]}}\nchannels:\n  sr:\n    observables: {x: {range: [0, 1], bins: %d}}\n    samples:\n", bins)
	text += "      signal: {scale: mu, template: " + list(func(bin int) float64 { return math.Sqrt(events) * float64(bin) / float64(bins) }) + "}\n"
	text += "      rest:\n        template: {counts: " + list(nominal) + ", errors: " + list(func(bin int) float64 { return 0.05 * nominal(bin) }) + "}\n        systematics:\n"
	for k := range systematics {
		shifts := make([]float64, bins)
		up := list(func(bin int) float64 { shifts[bin] = 0.03 * r.NormFloat64(); return nominal(bin) * (1 + shifts[bin]) })
		text += fmt.Sprintf("          s%d: {up: %s, down: %s}\n          n%d: {up: 1.02, down: 0.985}\n", k, up, list(func(bin int) float64 { return nominal(bin) * (1 - 0.8*shifts[bin]) }), k)
	}
	return text
}

// With 20 bins the large model steps on its Gauss–Newton matrix, with 130 on the Asimov Hessian, and with 70 on both in turn.
func TestLargeModelsReachTheMinimum(t *testing.T) {
	for _, size := range []struct {
		bins, systematics int
		events            float64
	}{{20, 40, 1.5}, {20, 40, 500}, {70, 12, 1.5}, {130, 12, 500}} {
		events := size.events
		f, ref, jobs := prepare(t, templates(size.bins, size.systematics, events), 64)
		f.Fit(ref, jobs)
		tight := slices.Clone(jobs)
		for i := range tight {
			tight[i].X, tight[i].Errors = slices.Clone(ref.Start), nil
		}
		f.Tight, f.Starts = true, 2
		f.Fit(ref, tight)
		for i, job := range jobs {
			if job.Status != fit.Converged || math.Abs(job.NLL-tight[i].NLL) > 1e-4 {
				t.Errorf("toy %d of %g events ends %s at %.6f, a tight fit at %.6f", i, events, job.Status, job.NLL, tight[i].NLL)
			}
		}
		if f.Starts = 0; events > 100 {
			checkDerivatives(t, "templates", f, ref, jobs[slices.IndexFunc(jobs, func(j fit.Job) bool { return !j.OnBound })])
		}
	}
}

// The parameters of single bins share their products with the Hessian: here two in each bin, unless one acts on further bins.
func TestErrorsOfALargeModelWithLocalParameters(t *testing.T) {
	parameters, measurements := "parameters:\n  alone: {value: 1}\n", "measurements:\n  of_alone: gaussian(alone, 0.3)\n"
	shared := "0"
	for k := range 30 {
		parameters += fmt.Sprintf("  s%d: {value: 0}\n  a%[1]d: {value: 1}\n  b%[1]d: {value: 2}\n", k)
		shared += fmt.Sprintf(" + 0.01 * s%d * sin(%[1]d * BIN)", k)
	}
	for k := range 30 {
		measurements += fmt.Sprintf("  n%d: poisson(exp(%s) * (900 * a%[1]d * b%[1]d + 50 * b%[3]d))\n", k, strings.ReplaceAll(shared, "BIN", fmt.Sprint(k+1)), k/4*4)
		measurements += fmt.Sprintf("  of_s%d: gaussian(s%[1]d, 1)\n  of_a%[1]d: poisson(300 * a%[1]d)\n  of_b%[1]d: gaussian(b%[1]d, 0.05)\n", k)
	}
	f, ref, jobs := prepare(t, parameters+measurements, 1)
	if products := f.HessianProducts(); products == 0 || products > 30+8+2 {
		t.Errorf("the Hessian takes %d products", products)
	}
	checkDerivatives(t, "local parameters", f, ref, jobs[0])
}

// The narrowest peak falls within one cell of any stand-in.
func TestAStandInChangesNoResult(t *testing.T) {
	const model = `parameters:
  ns: {value: %g, range: [0, 1e5]}
  nb: {value: 2e4, range: [0, 1e5]}
  m: {value: 4, range: [3, 5]}
  w: {value: %g, range: [1e-4, 2]}
  k: {value: -0.2}
channels: {c: {observables: {x: {range: [0, 10]}}, samples: {s: {yield: ns, shape: "johnson(x, m, w, 0.3, 1.5)"}, b: {yield: nb, shape: "exponential(x, k)"}}}}`
	for _, peak := range [][2]float64{{5000, 0.3}, {300, 0.02}, {300, 0.002}} {
		f, ref, jobs := prepare(t, fmt.Sprintf(model, peak[0], peak[1]), 12)
		exact := slices.Clone(jobs)
		for i := range exact {
			exact[i].X, exact[i].Errors = slices.Clone(ref.Start), make([]float64, 5)
		}
		steps := 0
		f.Trace = func([]float64, float64) { steps++ }
		if f.Fit(ref, jobs); peak[1] == 0.3 && steps > 15 {
			t.Errorf("12 fits of a broad peak take %d steps on the events", steps)
		}
		f.Tight = true
		f.Fit(ref.WithoutStandIns(), exact)
		for i, job := range jobs {
			for k, sigma := range exact[i].Errors {
				if !(math.Abs(job.X[k]-exact[i].X[k]) < 2e-3*sigma && math.Abs(job.Errors[k]/sigma-1) < 5e-3 && math.Abs(job.NLL-exact[i].NLL) < 1e-4) {
					t.Errorf("peak %v, toy %d: parameter %d is %g ± %g, and without a stand-in %g ± %g", peak, i, k, job.X[k], job.Errors[k], exact[i].X[k], sigma)
				}
			}
		}
	}
}

func TestAStandInWithSeveralObservablesChangesNoResult(t *testing.T) {
	for _, c := range []struct{ observables, shape string }{
		{"tag: {values: [-1, 1]}, x: {range: [0, 10]}, kind: {values: [0, 2, 5]}", "(1 + 0.1 * kind) * gaussian(x, 5 + a * tag, b)"},
		{"x: {range: [0, 10]}, y: {range: [1, 2]}", "gaussian(x, 4 + a * y, b * y) * exponential(y, -a)"},
	} {
		f, ref, jobs := prepare(t, fmt.Sprintf(`parameters: {a: {value: 0.5}, b: {value: 1.2, range: [0.1, 9]}}
channels: {c: {observables: {%s}, events: 400000, shape: "%s"}}`, c.observables, c.shape), 3)
		steps := 0
		f.Trace = func([]float64, float64) { steps++ }
		if f.Fit(ref, jobs); steps > len(jobs) {
			t.Errorf("%d fits of %s take %d steps on the events", len(jobs), c.shape, steps)
		}
		for _, job := range jobs {
			checkDerivatives(t, c.shape, f, ref.WithoutStandIns(), job)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	var want []float64
	for _, unit := range []float64{1, 1e-13, 1e9} {
		f, ref, jobs := prepare(t, fmt.Sprintf(`parameters: {tau: {value: %g, range: [0, .inf]}, size: {value: %g}}
channels: {c: {observables: {t: {range: [0, %g]}}, samples: {s: {yield: size * %g, shape: "exponential(t, -1 / tau)"}, b: {yield: 10, shape: "uniform(t)"}}}}`, 1.5*unit, 40/unit, 10*unit, unit), 50)
		f.Fit(ref, jobs)
		for i, job := range jobs {
			got := []float64{job.X[0] / unit, job.Errors[0] / unit, job.X[1] * unit}
			if want = append(want, got...); !(math.Abs(got[0]/want[3*i]-1)+math.Abs(got[1]/want[3*i+1]-1)+math.Abs(got[2]/want[3*i+2]-1) < 1e-6) {
				t.Fatalf("in units of %g toy %d gives %v, not %v", unit, i, got, want[3*i:][:3])
			}
		}
	}
}

func TestAFitDoesNotDependOnTheOthers(t *testing.T) {
	for _, text := range []string{modeltest.Shapes[7].YAML(700, 0), templates(20, 40, 1.5), templates(20, 40, 500)} {
		f, ref, jobs := prepare(t, text, 80)
		f.Fit(ref, jobs)
		alone := []fit.Job{{Data: jobs[77].Data, X: slices.Clone(ref.Start), Errors: slices.Clone(jobs[77].Errors)}}
		if f.NewFitter().Fit(ref, alone); alone[0].NLL != jobs[77].NLL || !slices.Equal(alone[0].X, jobs[77].X) {
			t.Errorf("a fit ends at %v alone, and at %v among others", alone[0].NLL, jobs[77].NLL)
		}
	}
}

func fitObserved(t *testing.T, text string, starts int) fit.Job {
	f, ref, _ := prepare(t, text, 1)
	data, _ := f.Model.Observed()
	jobs := []fit.Job{{Data: data, X: slices.Clone(ref.Start)}}
	f.Starts = starts
	f.Fit(ref, jobs)
	return jobs[0]
}

func TestAwkwardMinima(t *testing.T) {
	for _, c := range []struct {
		why, model string
		starts     int
		want       []float64
		onBound    bool
	}{
		{"a bound", "{s: {value: 2, range: [0, 9]}}\nmeasurements: {n: {follows: poisson(s + 3), observed: 1}}", 0, []float64{0}, true},
		{"an expectation at zero", "{s: {value: 2}, b: {value: 3}}\nmeasurements: {n: {follows: poisson(s + b), observed: 0}, m: {follows: poisson(2 * b), observed: 8}}", 0, []float64{-4, 4}, true},
		{"a density at zero", "{a: {value: 0}}\nchannels: {c: {observables: {x: {range: [-1, 1]}}, shape: 1 + a * x, data: [0.2, 0.5, 0.9]}}", 0, []float64{1}, true},
		{"the end of a uniform", "{w: {value: 5, range: [0.1, 9]}}\nmeasurements: {x: {follows: 'uniform(0, w)', observed: 2}}", 0, []float64{2}, true},
		{"an impossible start", "{s: {value: 0, range: [0, 90]}}\nmeasurements: {n: {follows: poisson(s), observed: 7}}", 0, []float64{7}, false},
		{"a saddle", "{a: {value: 0, range: [0, 9]}}\nmeasurements: {x: {follows: 'gaussian(a^2, 1)', observed: 4}}", 2, []float64{2}, false},
		{"a maximum", "{a: {value: 0}}\nmeasurements: {x: {follows: 'gaussian(a^2, 1)', observed: 9}}", 0, []float64{3}, false},
		{"a kink", "{m: {value: 0}}\nchannels: {c: {observables: {x: {range: [-30, 30]}}, shape: exp(-abs(x - m)), data: [-1, 0.3, 0.7, 1.5, 4]}}", 0, []float64{0.7}, false},
		{"a distant peak", "{m: {value: 2, range: [1, 9]}}\nchannels: {c: {observables: {x: {range: [0, 10]}}, shape: '0.5 * gaussian(x, m, 0.2) + 0.5 * uniform(x)', data: [2, 7.9, 8, 8.1]}}", 32, []float64{8}, false},
	} {
		job := fitObserved(t, "parameters: "+c.model, c.starts)
		if job.Status != fit.Converged || job.OnBound != c.onBound || !slices.EqualFunc(job.X, c.want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			t.Errorf("at %s the fit ends %s at %v, on a bound: %v; want %v", c.why, job.Status, job.X, job.OnBound, c.want)
		}
	}
}

func TestAFitGivesUpOnceItIsDone(t *testing.T) {
	f, ref, jobs := prepare(t, templates(20, 40, 500), 1)
	done := make(chan struct{})
	close(done)
	f.Done = done
	if f.Fit(ref, jobs); jobs[0].Status == fit.Converged {
		t.Error("the fit has gone on")
	}
}

func TestAHugeCountLosesNoPrecision(t *testing.T) {
	job := fitObserved(t, "parameters: {g: {value: 1}}\nmeasurements: {n: {follows: poisson(1.9e11 * g), observed: 1.9e11}, x: {follows: 'gaussian(g, 1)', observed: 2}}", 0)
	if math.Abs(job.NLL-0.5) > 1e-8 {
		t.Errorf("the minimum is %.10f, not 0.5", job.NLL)
	}
}

func ExampleCrossing() {
	f := func(x float64) float64 { return x*x - 2 }
	c := fit.NewCrossing(0, f(0), 0.1, math.Inf(1), 1e-9)
	for !c.Done {
		c.Tell(f(c.At))
	}
	fmt.Printf("%.6f\n", c.At)
	// Output: 1.414214
}

// BenchmarkDensities draws and fits 10,000 events of each shape.
func BenchmarkDensities(b *testing.B) {
	for i, s := range modeltest.Shapes {
		if name, _, _ := strings.Cut(s.Formula, "("); i == 0 || !strings.HasPrefix(modeltest.Shapes[i-1].Formula, name+"(") && !strings.Contains(name, " ") && name != "" {
			b.Run(name, func(b *testing.B) { benchmarkShape(b, s) })
		}
	}
}

func benchmarkShape(b *testing.B, s modeltest.Shape) {
	const events = 10_000
	f, ref, jobs := prepare(b, s.YAML(events, 0), 1)
	source := &sampler.Source{Generator: sampler.NewGenerator(f.Model), Hypotheses: [][]float64{f.Model.Values()}}
	drawer, key := source.NewDrawer(), sampler.NewKey(1, "main")
	for toy := int64(0); b.Loop(); toy++ {
		drawn, _ := drawer.Draw(source, key, toy, 1)
		jobs[0].Data = drawn[0].Data
		copy(jobs[0].X, ref.Start)
		f.Fit(ref, jobs)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/events, "ns/event")
}
