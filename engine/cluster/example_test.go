package cluster_test

import (
	"fmt"
	"time"

	"toymc/engine/cluster"
)

// A million toys that take 100 hours of CPU time are cut into jobs of half an hour on four CPUs.
func Example() {
	options := cluster.Options{To: "slurm", JobTime: 30 * time.Minute, CPUs: 4}
	fmt.Println(options.Check(), options.Count(1e6, 100*time.Hour))
	fmt.Println(cluster.Ranges([]int{0, 1, 2, 3, 7}))
	// Output:
	// <nil> 50
	// 0-3,7
}
