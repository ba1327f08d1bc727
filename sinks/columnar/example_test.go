package columnar_test

import (
	"os"

	"toymc/sinks/columnar"
)

func ExampleWriter() {
	w, err := columnar.NewWriter(os.Stdout, "csv", []columnar.Column{{Name: "toy", Kind: columnar.Integer}, {Name: "pull"}})
	if err != nil {
		panic(err)
	}
	for toy, pull := range []float64{0.25, -1.5} {
		w.Columns[0].Integers = append(w.Columns[0].Integers, int64(toy))
		w.Columns[1].Floats = append(w.Columns[1].Floats, pull)
		if err := w.Flush(); err != nil {
			panic(err)
		}
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	// Output:
	// toy,pull
	// 0,0.25
	// 1,-1.5
}
