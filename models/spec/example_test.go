package spec_test

import (
	"fmt"

	"toymc/models/spec"
)

func ExampleLoad() {
	file, err := spec.Load(&spec.Files{}, "../../configs/poisson-coverage.yaml", "study.toys=1e4")
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Study.Kind, file.Study.Toys)
	// Output: coverage 10000
}
