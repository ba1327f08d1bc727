package histfactory_test

import (
	"fmt"

	"toymc/models/histfactory"
	"toymc/models/spec"
)

// A shapesys of 40 ± 4 and 20 ± 5 events becomes Poisson constraints with the counts (yield/error)².
func ExampleImport() {
	model, err := histfactory.Import(&spec.Files{}, &spec.Model{Import: "testdata/workspace.json"})
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Interest, model.Channels[0].Name, model.Channels[0].Observed)
	for _, c := range model.Constraints {
		fmt.Printf("%s: %s, observed %.0f\n", c.Parameter, c.Law, c.Observed)
	}
	// Output:
	// mu sr [44 25]
	// rate[0]: poisson, observed 100
	// rate[1]: poisson, observed 16
}
