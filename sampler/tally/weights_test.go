package tally_test

import (
	"fmt"
	"testing"
)

// All numbers are short binary fractions, so the sums are exact.
func TestMergedWeightsAreTheSumsOverTheToys(t *testing.T) {
	values, weights := []float64{0.5, 2, -4, 2, 3}, []float64{4, 0.5, 3, 0.25, 2} // the third toy fails
	all := plan.New(1)
	for i := range values {
		part, r := plan.New(1), rows(i, values[i:i+1], weights[i:i+1])
		r.OnBound[0] = i < 3
		plan.Add(part, r)
		all.Merge(part)
	}
	powers := all.Moments[0].Powers
	for _, c := range [][3]string{
		{"toys, failed and on a bound", fmt.Sprint(all.Toys, all.Failed, all.OnBound), "5 1 2"},
		{"kept", fmt.Sprint(all.Kept[0].Totals()), "6.75 20.3125"},
		{"lost", fmt.Sprint(all.Lost[0].Totals()), "3 9"},
		{"share from 1", fmt.Sprint(all.Shares[0].Totals()), "2.75 4.3125"},
		{"histogram from 1", fmt.Sprint(all.Histograms[0].Distribution().AtLeast(1)), "2.75 4.3125"},
		{"powers", fmt.Sprint(powers[0].Value(), powers[1].Value(), powers[2].Value(), powers[3].Value()), "9.5 22 60.5 174.25"},
	} {
		if c[1] != c[2] {
			t.Errorf("%s: %s, not %s", c[0], c[1], c[2])
		}
	}
}
