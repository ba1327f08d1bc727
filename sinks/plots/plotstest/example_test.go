package plotstest_test

import (
	"fmt"

	"toymc/sinks/plots/plotstest"
)

func ExampleGallery() {
	fmt.Println(plotstest.Gallery()[0].Title)
	// Output: Fit to B⁰ → J/ψ K⁰ₛ, 140 fb⁻¹
}
