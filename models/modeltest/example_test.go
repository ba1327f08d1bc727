package modeltest_test

import (
	"fmt"

	"toymc/models/modeltest"
)

// A test passes this text to Build.
func ExampleShape_YAML() {
	shape := modeltest.Shape{Formula: "gaussian(x, a, b)", Low: -3, High: 5, Values: []float64{0.4, 1.2}}
	fmt.Print(shape.YAML(1000, 20))
	// Output:
	// parameters:
	//   a: {value: 0.4}
	//   b: {value: 1.2}
	// channels:
	//   all:
	//     observables: {x: {range: [-3, 5], bins: 20}}
	//     events: 1000
	//     shape: gaussian(x, a, b)
}
