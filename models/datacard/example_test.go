package datacard_test

import (
	"fmt"

	"toymc/models/datacard"
	"toymc/models/spec"
)

// The card has one bin, an lnN on the signal, and a background from 24 events in a sideband.
func ExampleImport() {
	model, err := datacard.Import(&spec.Files{}, &spec.Model{Import: "testdata/counting.txt"})
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Interest, model.Channels[0].Name, model.Channels[0].Observed)
	for _, c := range model.Constraints {
		fmt.Printf("%s: %s, observed %g\n", c.Parameter, c.Law, c.Observed)
	}
	// Output:
	// r sr [11]
	// lumi: gaussian, observed 0
	// side: poisson, observed 24
}
