package study_test

import (
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/models/modeltest"
	"toymc/models/spec"
)

// A summary is a finished study, as a script would read it.
type summary struct {
	*testing.T
	*study.Outcome
	text string
	root any
}

func try(t *testing.T, runner *toys.Runner, path string, overrides ...string) (summary, error) {
	t.Helper()
	s := summary{T: t}
	file, err := spec.Load(&spec.Files{}, path, overrides...)
	if err != nil {
		return s, err
	}
	if s.Outcome, err = study.Run(context.Background(), file, runner); err != nil {
		return s, err
	}
	text, err := s.Summary.JSON()
	if _, failure := json.Marshal(s.Page); err != nil || failure != nil || len(s.Untrusted) > 0 {
		t.Fatal(err, failure, s.Untrusted)
	}
	s.text = string(text)
	return s, json.Unmarshal(text, &s.root)
}

func run(t *testing.T, text string, overrides ...string) summary {
	t.Helper()
	return runFile(t, modeltest.Write(t, text), overrides...)
}

func runFile(t *testing.T, path string, overrides ...string) summary {
	t.Helper()
	s, err := try(t, &toys.Runner{Workers: 2}, path, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func example(name string) string { return "../../configs/" + name + ".yaml" }

func (s summary) get(path string) any {
	s.Helper()
	node := s.root
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := node.([]any); ok {
			i, _ := strconv.Atoi(key)
			node = list[i]
		} else if node, ok = node.(map[string]any)[key]; !ok {
			s.Fatalf("%s is missing", path)
		}
	}
	return node
}

// value returns a number and its Monte Carlo error.
func (s summary) value(path string) (value, err float64) {
	s.Helper()
	node := s.get(path)
	if estimate, ok := node.(map[string]any); ok {
		node = estimate["value"]
		err, _ = estimate["error"].(float64)
	}
	value, ok := node.(float64)
	if !ok {
		s.Fatalf("%s is %v", path, s.get(path))
	}
	return value, err
}

// near demands a value within a tolerance, plus four of its own errors.
func (s summary) near(path string, want, tolerance float64) {
	s.Helper()
	if value, err := s.value(path); !(math.Abs(value-want) <= tolerance+4*err) || err > 0.2*math.Abs(want)+0.5 {
		s.Errorf("%s is %.7g ± %.2g, not %.7g", path, value, err, want)
	}
}

func (s summary) is(path string, want any) {
	s.Helper()
	if got := s.get(path); got != want {
		s.Errorf("%s is %v, not %v", path, got, want)
	}
}

func poisson(k, mean float64) float64 {
	factorial, _ := math.Lgamma(k + 1)
	if k == 0 {
		return math.Exp(-mean)
	}
	return math.Exp(k*math.Log(mean) - mean - factorial)
}

func poissonTail(from, mean float64) (sum float64) {
	for k := from; k < from+300; k++ {
		sum += poisson(k, mean)
	}
	return sum
}

func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// slow skips a test of many toys on the plain Go kernels and under the race detector.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws many toys")
	}
}

const counting = `model:
  parameters: {s: {value: 1, range: [0, 200]}, b: 3}
  measurements: {n: {follows: poisson(s + b), observed: 2}}
`

const gaussian = `model:
  parameters: {mu: {value: 1, range: [0, .inf]}}
  measurements: {x: {follows: "gaussian(mu, 1)", observed: 1}}
`

const onOff = `model:
  parameters: {s: {value: 4, range: [0, 200]}, b: {value: 2, range: [0, 100]}}
  measurements: {on: {follows: poisson(s + b), observed: 9}, off: {follows: poisson(2 * b), observed: 4}}
`

const lifetime = `model:
  parameters: {tau: {value: 2, range: [0.001, 50]}}
  channels:
    decays: {observables: {t: {range: [0, 2000]}}, events: 5, shape: "exponential(t, -1 / tau)", data: [3, 14, 9, 6, 13]}
`
