package study

import (
	"math"
	"testing"

	"toymc/engine/toys"
	"toymc/sampler"
	"toymc/sampler/tally"
)

// A weighted share is the mean of w·[in the tail] over all toys, with the error of that mean.
func TestAWeightedShareIsAMeanWithItsError(t *testing.T) {
	e := &toys.Ensemble{Source: &sampler.Source{Hypotheses: make([][]float64, 2)}}
	small, large := between(e, 0, 0, 1, inf), between(e, 0, 0, -inf, 0)
	e.Tally = e.Plan.New(1)
	e.Plan.Add(e.Tally, &tally.Rows{Columns: [][]float64{{0, 0, 1, 1}}, Weights: [][]float64{{2, 1.5, 0.25, 0.75}}, Failed: make([]bool, 4), OnBound: make([]bool, 4)})
	want := math.Sqrt((0.25*0.25 + 0.25*0.25 + 0 + 0.5*0.5) / 4 / 4) // of 0, 0, 0.25 and 0.75 about their mean
	for tail, value := range map[tail]float64{small: 0.25, large: 0.75} {
		if got := tail.share(); got.Value != value || math.Abs(got.Error-want) > 1e-15 {
			t.Errorf("the share is %g ± %g, not %g ± %g", got.Value, got.Error, value, want)
		}
	}
}
