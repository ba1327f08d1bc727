package density_test

import (
	"fmt"

	"toymc/internal/graph"
	"toymc/models/density"
)

// Nodes of constants fold to numbers. Here 1 + T₁(u)/2 on [0, 4] is normalised at x = 3.
func ExampleLookup() {
	chebyshev, _ := density.Lookup("chebyshev")
	g := graph.New()
	x := density.Axis{X: g.Const(3), Low: 0, High: 4}
	shape := chebyshev.Build(x, []*graph.Node{g.Const(0.5)})
	area := shape.Integral(x.Whole())
	fmt.Println(chebyshev.Usage)
	fmt.Println(shape.Value.Value, "/", area.Value, "=", shape.Value.Div(area).Value)
	// Output:
	// chebyshev(x, c1, ...)
	// 1.25 / 4 = 0.3125
}
