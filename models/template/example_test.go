package template_test

import (
	"fmt"

	"toymc/internal/graph"
	"toymc/models/template"
)

// A bin of 50 events has 56 at +1σ and 48 at -1σ. Nodes of constants fold to numbers.
func ExampleShift() {
	g := graph.New()
	for _, sigmas := range []float64{-2, -1, 0, 0.5, 1, 2} {
		a := g.Const(sigmas)
		bin := template.Shift(g.Const(50), a, a.Mul(template.SmoothSign(a)), 56-50, 48-50)
		fmt.Printf("%+.1fσ: %.2f\n", sigmas, bin.Value)
	}
	// Output:
	// -2.0σ: 46.00
	// -1.0σ: 48.00
	// +0.0σ: 50.00
	// +0.5σ: 52.79
	// +1.0σ: 56.00
	// +2.0σ: 62.00
}
