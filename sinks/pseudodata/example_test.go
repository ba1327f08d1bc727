package pseudodata_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/pseudodata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleWriter() {
	file := must(spec.Load(&spec.Files{}, "testdata/count.yaml"))
	model := must(models.Build(file.Files, &file.Model, models.Options{}))
	source := &sampler.Source{Generator: sampler.NewGenerator(model), Hypotheses: [][]float64{model.Values()}}
	e := &toys.Ensemble{Name: "main", Source: source}
	drawn := must(source.NewDrawer().Draw(source, sampler.NewKey(1, e.Name), 0, 2))

	dir := must(os.MkdirTemp("", "pseudodata"))
	defer func() { _ = os.RemoveAll(dir) }()
	w := must(pseudodata.Create(dir, "csv", source.Generator))
	err := errors.Join(w.Write(e, 0, drawn[0]), w.Write(e, 1, drawn[1]))
	if err := errors.Join(err, w.Close(err == nil)); err != nil {
		panic(err)
	}
	fmt.Print(string(must(os.ReadFile(filepath.Join(dir, "toys.csv")))))
	// Output:
	// ensemble,toy,weight,n,mean_true
	// main,0,1,23,20
	// main,1,1,22,20
}
