package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"toymc/engine/fit"
)

// oneSided has a dozen systematics whose variations both go one way, on few events.
func oneSided() string {
	r := rand.New(rand.NewPCG(3, 3))
	text := `parameters: {mu: {value: 1, range: [0, 20]}}
channels:
  c:
    observables: {x: {range: [0, 1], bins: 3}}
    samples:
      signal: {scale: mu, template: [0.2, 0.5, 3]}
      rest:
        template: [1, 1.5, 2]
        systematics:
`
	for k := range 12 {
		up, down, bin, size := []float64{1, 1.5, 2}, []float64{1, 1.5, 2}, k%3, 0.7+0.6*r.Float64()
		up[bin], down[bin] = up[bin]+size, down[bin]+size*(0.4+0.3*r.Float64())
		text += fmt.Sprintf("          s%d: {up: [%g, %g, %g], down: [%g, %g, %g]}\n", k, up[0], up[1], up[2], down[0], down[1], down[2])
	}
	return text
}

// In twisted, an excess is explained by either of two poorly known samples, which one systematic moves in opposite ways.
const twisted = `parameters: {g: {value: 1, range: [0, 10]}, h: {value: 1, range: [0, 10]}}
measurements: {of_g: poisson(g), of_h: poisson(1.2 * h)}
channels:
  c:
    observables: {x: {edges: [0, 1]}}
    samples:
      a: {scale: g, template: [1], systematics: {shift: {up: 2, down: 0.5}}}
      b: {scale: h, template: [1.3], systematics: {shift: {up: 0.55, down: 1.8}}}
      rest: {template: [0.5]}`

// higher counts the fits that end above those of a tight search from 32 starts.
func higher(f *fit.Fitter, ref *fit.Reference, jobs []fit.Job, tried ...*fit.Reference) []int {
	fitAll := func(ref *fit.Reference) []fit.Job {
		own := slices.Clone(jobs)
		for i := range own {
			own[i].X, own[i].Errors = slices.Clone(ref.Start), nil
		}
		f.Fit(ref, own)
		return own
	}
	f.Tight, f.Starts = true, 32
	best, counts := fitAll(ref), make([]int, len(tried))
	f.Tight, f.Starts = false, 0
	for k, ref := range tried {
		for i, job := range fitAll(ref) {
			if job.Status != fit.Converged || 2*(job.NLL-best[i].NLL) > 1e-3 {
				counts[k]++
			}
		}
	}
	return counts
}

func TestLeadsFindWhatManyStartsFind(t *testing.T) {
	for name, text := range map[string]string{"corners": oneSided(), "a twist": twisted} {
		f, ref, jobs := prepare(t, text, 5000)
		if counts := higher(f, ref, jobs, ref, ref.WithoutLeads()); counts[0] > 0 || counts[1] < 10 {
			t.Errorf("with %s, %d fits of 5000 end too high, and %d without leads", name, counts[0], counts[1])
		}
	}
}

// Both variations raise the count, so an excess has a minimum on each side. The fit starts beside the higher one.
func TestAOneSidedSystematicIsTriedFromBothSides(t *testing.T) {
	job := fitObserved(t, `parameters: {shift: {value: 0, start: 0.5}}
channels:
  c:
    observables: {x: {edges: [0, 1]}}
    samples: {all: {template: [100], systematics: {shift: {up: [115], down: [120]}}}}
    data: {counts: [140]}`, 0)
	if job.X[0] > -1 {
		t.Errorf("the fit ends at %v", job.X)
	}
}

// The wall forbids a between -0.2 and 1. As it stiffens it pushes a fit to 1, but the other side is lower.
func TestFurtherStartsCountAtAWall(t *testing.T) {
	const model = `parameters: {a: {value: 1.5, range: [-4, 4]}}
measurements:
  n: {follows: "poisson(0.15 * (a - 1) * (a + 0.2) * exp(-1.5 * a))", observed: 0}
  x: {follows: "gaussian(a, 1)", observed: 0.33}`
	if job := fitObserved(t, model, 0); math.Abs(job.X[0]-1) > 0.01 {
		t.Fatalf("a single fit ends at %v, so the model shows nothing", job.X)
	}
	if job := fitObserved(t, model, 16); job.Status != fit.Converged || math.Abs(job.X[0]+0.2) > 1e-3 {
		t.Errorf("the fit ends %s at %v, not at -0.2", job.Status, job.X)
	}
}
