package folder_test

import (
	"fmt"
	"log"

	"toymc/sinks/folder"
)

// A folder tells how far its run is without drawing a toy.
func Example() {
	f, err := folder.Open("testdata/format-1")
	if err != nil {
		log.Fatal(err)
	}
	s, err := f.Status()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Record.Resolved["study.kind"], s.Stored, "of", s.Toys, "toys; shards done:", s.Done, "merged:", s.Merged)
	// Output: pulls 60 of 60 toys; shards done: [0 1] merged: true
}
