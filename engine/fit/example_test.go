package fit_test

import (
	"fmt"

	"toymc/engine/fit"
	"toymc/models"
	"toymc/models/spec"
)

// With 25 events on the peak and 18 in a sideband twice as wide, s is 25 - 18/2 and its variance 25 + 18/4.
func ExampleFitter_Fit() {
	file, err := spec.Load(&spec.Files{}, "testdata/on-off.yaml")
	if err != nil {
		panic(err)
	}
	model, err := models.Build(file.Files, &file.Model, models.Options{})
	if err != nil {
		panic(err)
	}
	data, err := model.Observed()
	if err != nil {
		panic(err)
	}
	fitter := fit.NewProblem(model).NewFitter()
	ref, err := fitter.Reference(model.Values())
	if err != nil {
		panic(err)
	}
	jobs := []fit.Job{{Data: data, X: model.Values(), Errors: make([]float64, model.Free)}}
	fitter.Fit(ref, jobs)
	fmt.Printf("%v: s = %.1f ± %.1f\n", jobs[0].Status, jobs[0].X[0], jobs[0].Errors[0])
	// Output: ok: s = 16.0 ± 5.4
}
