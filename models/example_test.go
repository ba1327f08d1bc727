package models_test

import (
	"fmt"

	"toymc/models"
	"toymc/models/spec"
)

func ExampleBuild() {
	files := &spec.Files{}
	file, err := spec.Load(files, "../configs/on-off-coverage.yaml")
	if err != nil {
		panic(err)
	}
	model, err := models.Build(files, &file.Model, models.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Names()[:model.Free])
	// Output: [s b]
}
