package table_test

import (
	"fmt"

	"toymc/models/table"
)

// The file has a title, semicolons, decimal commas and a column of text.
func ExampleOpen() {
	file, err := table.Open("testdata/example.csv", "")
	if err != nil {
		panic(err)
	}
	defer func() { _ = file.Close() }()
	columns, err := file.Read([]string{"pt", "mass"})
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Columns())
	fmt.Println(columns)
	// Output:
	// [mass pt trigger]
	// [[21.5 8 34.25] [5.28 5.31 5.19]]
}
