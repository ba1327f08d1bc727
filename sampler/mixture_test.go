package sampler_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"toymc/models/modeltest"
	"toymc/sampler"
)

// Each toy draws b from its prior, and both densities are taken at that b.
func TestMixtureWeightsAreDensityRatios(t *testing.T) {
	const n = 4000
	m := modeltest.Build(t, "parameters: {s: {value: 0}, b: {value: 3, range: [1, 5], prior: 'uniform(1, 5)'}}\nmeasurements: {n: poisson(s + b)}")
	source := &sampler.Source{Generator: sampler.NewGenerator(m), Hypotheses: [][]float64{{0, 3}, {6, 3}}, Shares: []float64{1, 3}, Priors: []int{1}}
	toys, err := source.NewDrawer().Draw(source, sampler.NewKey(1, "main"), 0, n)
	if err != nil {
		t.Fatal(err)
	}
	counts := make([]float64, 2)
	for i, toy := range toys {
		counts[toy.Hypothesis]++
		k, b := toy.Data.Values[0], toy.Theta[1]
		p := []float64{distuv.Poisson{Lambda: b}.Prob(k), distuv.Poisson{Lambda: 6 + b}.Prob(k)}
		for h := range p {
			if want := p[h] / (p[0]/4 + 3*p[1]/4); !(math.Abs(toy.Weights[h]/want-1) < 1e-9) {
				t.Fatalf("toy %d has the weight %g for hypothesis %d, not %g", i, toy.Weights[h], h, want)
			}
		}
	}
	agree(t, "the hypotheses", counts, []float64{n / 4, 3 * n / 4})
	if a, b := source.LargestWeight(0), source.LargestWeight(1); a != 4 || b != 4.0/3 {
		t.Errorf("the weights are bounded by %g and %g, not by 4 and 4/3", a, b)
	}
}
