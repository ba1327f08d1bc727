package script_test

import (
	"fmt"

	"toymc/sinks/text/script"
)

func ExampleSplit() {
	for _, r := range "b⁻¹ₛ" {
		plain, level := script.Split(r)
		fmt.Println(string(plain), level)
	}
	// Output:
	// b 0
	// − 1
	// 1 1
	// s -1
}
