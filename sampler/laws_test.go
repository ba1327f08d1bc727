package sampler_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"toymc/models/modeltest"
)

// A wrong constant in the rejection step moves probabilities by about a percent, which takes millions of draws to see.
func TestMillionsOfPoissonCountsFollowTheirLaw(t *testing.T) {
	const bins, toys = 1000, 2000
	for _, mean := range []int{10, 45, 700} {
		m := modeltest.Build(t, fmt.Sprintf("parameters: {}\nchannels: {c: {observables: {x: {range: [0, 1], bins: %d}}, samples: {s: {yield: %d, shape: uniform(x)}}}}", bins, bins*mean))
		counts, expected := make([]float64, 2*mean+30), make([]float64, 2*mean+30)
		for _, toy := range draw(t, m, 1, 0, toys) {
			for _, k := range toy.Data.Counts(m.Channels[0]) {
				counts[int(k)]++
			}
		}
		for k := range expected {
			expected[k] = bins * toys * distuv.Poisson{Lambda: float64(mean)}.Prob(float64(k))
		}
		agree(t, fmt.Sprint("the mean ", mean), counts, expected)
	}
}
