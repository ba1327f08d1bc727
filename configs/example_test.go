package configs_test

import (
	"fmt"

	"toymc/configs"
)

func ExampleTitle() {
	fmt.Println(configs.Title("poisson-coverage"))
	// Output: Coverage of intervals for a Poisson mean
}
