package toys_test

import (
	"context"
	"fmt"
	"math"

	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sampler/tally"
)

// A Poisson count with the mean 3 reaches 6 with the probability 0.084.
func ExampleRunner_Run() {
	file, err := spec.Load(&spec.Files{}, "testdata/count.yaml")
	if err != nil {
		panic(err)
	}
	model, err := models.Build(file.Files, &file.Model, models.Options{})
	if err != nil {
		panic(err)
	}
	e := &toys.Ensemble{Name: "main", Toys: 100_000, Cost: 100, Columns: []string{"n"},
		Source: &sampler.Source{Generator: sampler.NewGenerator(model), Hypotheses: [][]float64{model.Values()}},
		Plan:   tally.Plan{Shares: []tally.ShareOf{{Low: 6, High: math.Inf(1)}}},
		Measure: func(b *toys.Batch) error {
			for i, toy := range b.Toys {
				b.Columns[0][i] = toy.Data.Values[0]
			}
			return nil
		}}
	runner := toys.Runner{Seed: 1, Workers: 2}
	if err := runner.Run(context.Background(), []*toys.Ensemble{e}); err != nil {
		panic(err)
	}
	fmt.Printf("P(n ≥ 6) = %.2f\n", float64(e.Tally.Shares[0].Count)/float64(e.Tally.Toys))
	// Output: P(n ≥ 6) = 0.08
}
