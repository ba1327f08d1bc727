package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/models"
)

// A corner is a Gaussian-constrained parameter whose effect on the bins is not linear, as when both variations of a
// template raise it. The likelihood may have a minimum on each side. See leads.go.
type corner struct {
	parameter     int
	centre, width float64 // of its constraint
	size          float64 // of its curvature, in standard deviations of the counts
	bins          []int
	// For each of those: its mean on the grid, its largest curvature within a width of the centre,
	// and one over the variance of its count, with that from the other parameters.
	means               [gridPoints][]float64
	curvatures, weights []float64
}

// The grid of a corner, in widths from its centre.
const gridStep, gridCentre, gridPoints = 0.2, 12, 2*gridCentre + 1

func (c *corner) at(g int) float64 { return c.centre + float64(g-gridCentre)*gridStep*c.width }

// eachLine shows what the templates expect at so many points on each of some lines. The next call of `see` reuses the rows.
func (f *Fitter) eachLine(lines, points int, theta []float64, move func(line, point int, x []float64), see func(line int, rows [][]float64)) {
	x, rows := slices.Clone(theta), make([][]float64, points)
	f.Predictor().EachTemplate(lines*points, func(k int) []float64 {
		copy(x, theta)
		move(k/points, k%points, x)
		return x
	}, func(k int, means []float64) {
		if rows[k%points] = append(rows[k%points][:0], means...); k%points == points-1 {
			see(k/points, rows)
		}
	})
}

// countSpread is the standard deviation of a count, but not much under one event.
func countSpread(mean float64) float64 { return math.Sqrt(max(mean, 0.5)) }

// findCorners also reports whether a bin's mean is compatible with zero. Its wall can pull much harder than its count, which no lead foresees.
func (f *Fitter) findCorners(theta []float64) (corners []corner, nearWall bool) {
	const leastOfAll, leastOfBin = 0.03, 3e-3 // as for size
	const mostBins = 1 << 15                  // in all tables; only the largest corners get one
	var constrained []corner
	var expected models.Prediction
	f.Predictor().Predict(theta, &expected)
	for k, x := range f.Model.Measurements {
		if i := x.Constrains; i >= 0 && x.Law == models.Gaussian {
			constrained = append(constrained, corner{parameter: i, centre: f.Model.Parameters[i].Value, width: expected.Args[k][1]})
		}
	}
	spreads, variances := make([]float64, f.Model.TemplateBins()), make([]float64, f.Model.TemplateBins())
	for j := range spreads {
		spreads[j] = countSpread(expected.Args[j][0])
	}
	reach := make([]int, f.Model.Free) // in bins
	f.eachLine(len(constrained), 3, theta, func(k, side int, x []float64) {
		x[constrained[k].parameter] = constrained[k].centre + float64(side-1)*constrained[k].width
	}, func(k int, rows [][]float64) {
		c := &constrained[k]
		for j, spread := range spreads {
			slope, curvature := (rows[2][j]-rows[0][j])/2, (rows[2][j]+rows[0][j]-2*rows[1][j])/spread
			if variances[j] += slope * slope; curvature != 0 {
				c.size, reach[c.parameter] = math.Hypot(c.size, curvature), reach[c.parameter]+1
			}
		}
	})
	slices.SortStableFunc(constrained, func(a, b corner) int { return cmp.Compare(b.size, a.size) })
	for bins := 0; len(constrained) > 0 && constrained[0].size > leastOfAll && bins < mostBins; constrained = constrained[1:] {
		corners, bins = append(corners, constrained[0]), bins+reach[constrained[0].parameter]
	}
	f.eachLine(len(corners), gridPoints, theta, func(k, g int, x []float64) {
		x[corners[k].parameter] = f.clip(corners[k].parameter, corners[k].at(g))
	}, func(k int, rows [][]float64) {
		const width = 1 / gridStep
		for j, spread := range spreads {
			curvature := 0.0
			for g := gridCentre - int(width); g <= gridCentre+width; g++ {
				curvature = max(curvature, math.Abs(rows[g-1][j]+rows[g+1][j]-2*rows[g][j])*width*width)
			}
			if c := &corners[k]; curvature > leastOfBin*spread {
				for g, row := range rows {
					c.means[g] = append(c.means[g], row[j])
				}
				own := (rows[gridCentre+width][j] - rows[gridCentre-width][j]) / 2
				c.bins, c.curvatures, c.weights = append(c.bins, j), append(c.curvatures, curvature), append(c.weights, 1/(spread*spread+max(variances[j]-own*own, 0)))
			}
		}
	})
	for j, variance := range variances {
		nearWall = nearWall || f.hasWalls && expected.Args[j][0] < math.Sqrt(variance)
	}
	return corners, nearWall
}

// propose appends a lead to each point of the grid at which the gain comes nearest to the cost.
// Under a strong twist the samples are too far from the table to trust it, so the other side gets a lead in any case.
func (c *corner) propose(leads []lead, from *Job, pulls, scratch []float64, twisted bool) []lead {
	const (
		tabled    = 5    // the margin on a gain from the table, which was made at other values
		predicted = 1.5  // and on a predicted one, to which other parameters may add
		sure      = 0.25 // the share of the counts' own cost that other parameters cannot take away
	)
	most, own := 0.0, scratch[:len(c.bins)]
	for k, j := range c.bins {
		own[k], most = pulls[j], most+math.Abs(pulls[j])*c.curvatures[k]
	}
	if !(tabled*most > 1 || twisted) {
		return leads
	}
	u := (from.X[c.parameter] - c.centre) / c.width
	here := int(min(max(math.Round(u/gridStep)+gridCentre, 1), gridPoints-2))
	var sums, costs [gridPoints]float64
	for g := range sums {
		sums[g] = floats.Dot(own, c.means[g])
	}
	var ratios [gridPoints + 2]float64 // of the gain to the cost, from index 1
	for g := range sums {
		steps := float64(g - here)
		gain, cost := steps*(sums[here+1]-sums[here-1])/2-sums[g]+sums[here], steps*steps*gridStep*gridStep/2
		if math.Abs(steps) < 2 || tabled*gain < cost {
			continue
		}
		for k, weight := range c.weights {
			d := c.means[g][k] - c.means[here][k]
			costs[g] += sure * weight * d * d / 2
		}
		ratios[g+1] = gain / (cost + costs[g])
	}
	before := len(leads)
	for g := range sums {
		if r := ratios[g+1]; tabled*r > 1 && r > ratios[g] && r >= ratios[g+2] {
			d := float64(g-gridCentre)*gridStep - u
			leads = append(leads, lead{parameter: c.parameter, to: c.at(g), cost: (d*d/2 + costs[g]) / predicted})
		}
	}
	if twisted && len(leads) == before {
		d := -math.Copysign(0.6, u) - u
		leads = append(leads, lead{parameter: c.parameter, to: c.centre + (u+d)*c.width, cost: d * d / 2 / predicted})
	}
	return leads
}
