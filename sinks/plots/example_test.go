package plots_test

import (
	"fmt"
	"log"
	"strings"

	"toymc/engine/result"
	"toymc/sinks/plots"
)

func ExampleDraw() {
	f := result.Figure{
		Title: "Profile likelihood",
		X:     result.Axis{Label: "μ"},
		Panel: result.Panel{
			Y:      result.Axis{Label: "−2ΔlnL"},
			Series: []result.Series{{Style: result.Line, X: []float64{0, 1, 2}, Y: []float64{4, 0, 4}}},
			Marks:  []result.Mark{{Label: "1σ", At: 1}},
		},
	}
	var svg strings.Builder
	if err := plots.Draw(&svg, f, "svg"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Split(svg.String(), "\n")[1])
	// Output: <title>Profile likelihood</title>
}
