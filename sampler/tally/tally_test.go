package tally_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"toymc/sampler/tally"
)

func TestSumIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sum tally.Sum
		exact := new(big.Rat)
		for _, x := range rapid.SliceOfN(rapid.Float64Range(-1e100, 1e100), 1, 60).Draw(t, "terms") {
			sum.Add(x)
			exact.Add(exact, new(big.Rat).SetFloat64(x))
		}
		if want, _ := exact.Float64(); sum.Value() != want {
			t.Fatalf("the sum is %v, not %v", sum.Value(), want)
		}
	})
}

var plan = tally.Plan{Shares: []tally.ShareOf{{Low: 1, High: math.Inf(1)}}, Moments: []tally.MomentsOf{{Scale: 1}}, Histograms: []tally.HistogramOf{{Scale: 1, Bits: 7}}}

func rows(first int, values, weights []float64) *tally.Rows {
	r := &tally.Rows{First: int64(first), Columns: [][]float64{values}, Failed: make([]bool, len(values)), OnBound: make([]bool, len(values))}
	if weights != nil {
		r.Weights = [][]float64{weights}
	}
	for i, x := range values {
		r.Failed[i] = x < -3
	}
	return r
}

func TestGroupingDoesNotChangeATally(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values, weights := make([]float64, 5000), make([]float64, 5000)
	for i := range values {
		values[i], weights[i] = r.NormFloat64(), math.Exp(-30*r.Float64())
	}
	describe := func(size int) string {
		all := plan.New(1)
		for _, block := range r.Perm(len(values) / size) {
			part := plan.New(1)
			plan.Add(part, rows(block*size, values[block*size:][:size], weights[block*size:][:size]))
			all.Merge(part)
		}
		sum, squares := all.Shares[0].Totals()
		lost, _ := all.Lost[0].Totals()
		return fmt.Sprint(all.Toys, all.Failed, sum, squares, lost, all.Moments[0].Powers[3].Value(), *all.Histograms[0].Distribution(), all.FirstFailed, all.Extremes)
	}
	if whole := describe(5000); describe(1) != whole || describe(250) != whole {
		t.Error("the tally depends on how its toys were grouped")
	}
}

func ExampleDistribution() {
	t := plan.New(1)
	plan.Add(t, rows(0, []float64{0, 0, 0, 0.7, 0.7, 2.5, 2.5, 2.5, 2.5, 9, -4}, nil)) // the last toy failed
	d := t.Histograms[0].Distribution()
	tail, _ := d.AtLeast(2.5)
	fmt.Println(d.Quantile(0.3), d.Quantile(0.31), d.Quantile(0.9), d.Quantile(0.95), tail, t.Shares[0].Count, t.Failed)
	// Output: 0 0.7 2.5 9 5 5 1
}
