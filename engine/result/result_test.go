package result_test

import (
	"fmt"
	"math"
	"strings"

	"toymc/engine/result"
)

func ExamplePlusMinus() {
	for _, c := range [][2]float64{{0.827, 0.119}, {0.827, 0.354}, {0.827, 0.367}, {0.827, 0.97}, {9413.98, 111.2}, {-0.001, 0.5}, {1.9105e-7, 4.1e-9}, {3.2e9, 5e7}, {0.25, 0}} {
		fmt.Println(result.PlusMinus(c[0], c[1]))
	}
	// Output:
	// 0.83 ± 0.12
	// 0.83 ± 0.35
	// 0.8 ± 0.4
	// 0.8 ± 1.0
	// 9410 ± 110
	// 0.0 ± 0.5
	// (1.91 ± 0.04)e-7
	// (3.20 ± 0.05)e9
	// 0.25
}

func ExampleErrors() {
	fmt.Println(result.Errors(10.02, 1.04, 0.51, 0.22))
	fmt.Println(result.Errors(1.9712, 0, 0.612, 0.331))
	// Output:
	// 10.0 ± 1.0 +0.5 −0.2
	// 1.97 +0.61 −0.33
}

func ExampleObject() {
	text, _ := result.Of("z", []float64{1, math.Inf(1)}, "a", result.Undefined("no toys")).MarshalJSON()
	fmt.Println(strings.ReplaceAll(string(text), "\n", ""))
	// Output: {"z":[1,null],"a":{"value":null,"error":null,"reason":"no toys"}}
}
