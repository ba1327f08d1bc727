package plots

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// column is less than the width of any line, so what is merged within one cannot be seen.
const column vg.Length = 0.6

func cellOf(v, size vg.Length) int { return int(math.Floor(float64(v / size))) }

// thinLine keeps the ends of a line and, of each stretch within one column, the
// lowest and highest points. Spikes therefore survive.
func thinLine(points []vg.Point) []vg.Point {
	if len(points) < 500 {
		return points
	}
	kept := []vg.Point{points[0]}
	for i := 0; i < len(points); {
		low, high, here := i, i, cellOf(points[i].X, column)
		for ; i < len(points) && cellOf(points[i].X, column) == here; i++ {
			if points[i].Y < points[low].Y {
				low = i
			}
			if points[i].Y > points[high].Y {
				high = i
			}
		}
		kept = append(kept, points[min(low, high)], points[max(low, high)])
	}
	return slices.Compact(append(kept, points[len(points)-1]))
}

// thinPoints keeps one marker in each cell of a grid, which coarsens until few
// enough are left. Outliers have cells of their own, and stay.
func thinPoints(points []vg.Point) []vg.Point {
	const most = 4000
	for size := column; ; size *= 1.4 {
		taken := map[[2]int]bool{}
		var kept []vg.Point
		for _, p := range points {
			if cell := [2]int{cellOf(p.X, size), cellOf(p.Y, size)}; !taken[cell] {
				taken[cell] = true
				kept = append(kept, p)
			}
		}
		if points = kept; len(points) <= most {
			return points
		}
	}
}

// thinBars joins the error bars that overlap within a column.
func thinBars(bars []errorBar) []errorBar {
	slices.SortStableFunc(bars, func(a, b errorBar) int {
		return cmp.Or(cmp.Compare(cellOf(a.at, column), cellOf(b.at, column)), cmp.Compare(a.lo, b.lo))
	})
	var kept []errorBar
	for _, b := range bars {
		if n := len(kept) - 1; n >= 0 && cellOf(kept[n].at, column) == cellOf(b.at, column) && b.lo <= kept[n].hi {
			kept[n].hi = max(kept[n].hi, b.hi)
		} else {
			kept = append(kept, b)
		}
	}
	return kept
}
