package formula_test

import (
	"fmt"

	"toymc/models/formula"
)

func ExampleParse() {
	_, good := formula.Parse("mu * s + b")
	_, bad := formula.Parse("mu * (s + b")
	fmt.Println(good == nil, bad == nil)
	// Output: true false
}
