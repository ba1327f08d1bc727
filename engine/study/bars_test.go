package study

import (
	"math"
	"testing"
)

func TestPoissonBarsMatchThePublishedTables(t *testing.T) {
	for style, rows := range map[string][][2]float64{
		"babar":   {{0, 1.15}, {0, 2.36}, {0, 3.52}, {0.86, 4.73}, {1.70, 5.98}, {2.51, 7.21}, {3.32, 8.42}, {4.14, 9.61}}, // BaBar report, table 13.1
		"garwood": {{0, 1.841}, {0.173, 3.300}, {0.708, 4.638}, {1.367, 5.918}},                                            // Gehrels, ApJ 303 (1986) 336
	} {
		for n, want := range rows {
			if low, high := poissonBar(float64(n), style); math.Abs(low-want[0]) > 0.01 || math.Abs(high-want[1]) > 0.01 {
				t.Errorf("the %s bar of %d is [%.3f, %.3f], not %v", style, n, low, high, want)
			}
		}
	}
}
