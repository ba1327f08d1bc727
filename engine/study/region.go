package study

import (
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
)

// region tests a grid of two parameters.
func (c *construction) region(best *fit.Job) error {
	if c.seen() == nil {
		return c.At("parameter").Errorf("a region would reveal the blind parameter; unblind it, or study the `coverage`")
	}
	axes, err := c.regionAxes(best)
	if err != nil {
		return err
	}
	grid := product(c.interest, axes)
	c.searchPoints = len(grid)
	chart, err := c.newChart("main", slices.Concat(grid, c.ridges(best, axes)), onlyPValues, best)
	if err != nil {
		return err
	}
	names := []string{c.model.Parameters[c.interest[0]].Name, c.model.Parameters[c.interest[1]].Name}
	c.table("region", fmt.Sprintf("The extent of the region in %s and %s", names[0], names[1]), "That of a construction is interpolated on the grid.", "method", "level", "parameter", "lower", "upper")
	methods := result.Object{}
	for k, m := range c.methods {
		extent, points := result.Object{}, []result.Object{}
		for j, h := range grid {
			points = append(points, result.Of("at", h.value, "p", chart.pValues[k][j], "accepted", chart.pValues[k][j].Value > 1-m.level))
		}
		for axis, name := range names {
			low, high := c.extent(m, best, axes, chart.pValues[k], axis)
			extent = extent.With(name, []float64{low, high})
			c.row(m.name, result.Percent(m.level), name, result.Within(low, high-low), result.Within(high, high-low))
		}
		methods = methods.With(m.name, result.Of("level", m.level, "extent", extent, "region", points))
		picture := gridMap("1 − CL", axes, func(j int) float64 { return chart.pValues[k][j].Value })
		picture.Contours = []result.Contour{{Label: result.Percent(m.level) + " region", Level: 1 - m.level}}
		c.figure(c.regionFigure("region-"+m.name, "The confidence region by "+m.name, "", c.interest, best.X, picture))
	}
	c.note("parameter", names, "estimate", []float64{best.X[c.interest[0]], best.X[c.interest[1]]}, "methods", methods)
	c.answer = fmt.Sprintf("The %s region in %s and %s by %s lies about the best fit (%.4g, %.4g); it was tested on a grid of %d points.",
		result.Percent(c.methods[0].level), names[0], names[1], c.methods[0].name, best.X[c.interest[0]], best.X[c.interest[1]], len(grid))
	return nil
}

func (c *construction) regionAxes(best *fit.Job) ([][]float64, error) {
	if len(c.Belt) > 0 {
		return c.beltGrid()
	}
	return [][]float64{c.regionAxis(best, c.interest[0]), c.regionAxis(best, c.interest[1])}, nil
}

// regionAxis returns values of a parameter that cover the profile likelihood to a standard deviation beyond every method's level.
func (c *construction) regionAxis(best *fit.Job, parameter int) (values []float64) {
	const points = 2 * surveyChunk
	reach := 0.0
	for _, m := range c.methods {
		reach = max(reach, math.Sqrt(chiSquareQuantile(m.level, 2))+1)
	}
	islands, _ := c.islands(c.fitting, best, parameter, reach*reach)
	if len(islands) <= 2 || len(islands) > 8 || islands.length() == inf {
		return stepsAlong(c.landmarks(c.fitting, best, parameter, reach/8, reach), points)
	}
	for ends := range slices.Chunk(islands, 2) {
		values = append(values, equalSteps(ends[0], ends[1], 2*points/len(islands))...)
	}
	return values
}

// ridges returns the best fit at each value of each axis. A thin region may pass between the points of the grid, but not beside these.
func (c *construction) ridges(best *fit.Job, axes [][]float64) (ridge []hypothesis) {
	b := c.batch(c.careful)
	var jobs []fit.Job
	for axis, values := range axes {
		for _, h := range product(c.interest[axis:][:1], [][]float64{values}) {
			jobs = append(jobs, c.fitting.job(b, best.Data, best.X, h, h.index, 0))
		}
	}
	thrifty(b.Fitter(c.problem)).Fit(c.fitting.ref, jobs)
	for _, job := range jobs {
		ridge = append(ridge, c.at(job.X[c.interest[0]], job.X[c.interest[1]]))
	}
	return ridge
}

// extent returns how far a region reaches along one axis. It warns if the grid, and not the range, ends it.
func (c *construction) extent(m method, best *fit.Job, axes [][]float64, pValues []result.Estimate, axis int) (low, high float64) {
	x := c.model.Parameters[c.interest[axis]]
	switch rise := chiSquareQuantile(m.level, 2); m.name {
	case "likelihood":
		islands, _ := c.islands(c.fitting, best, c.interest[axis], rise)
		return islands[0], islands[len(islands)-1]
	case "wald":
		centre, half := best.X[c.interest[axis]], math.Sqrt(rise)*best.Errors[c.interest[axis]]
		return max(centre-half, x.Low), min(centre+half, x.High)
	}
	t, ridge := trace{}, pValues[len(axes[0])*len(axes[1])+axis*len(axes[0]):]
	for i, value := range axes[axis] {
		most := max(nanAs(ridge[i].Value, 0), 1e-300)
		for j := range axes[1-axis] {
			most = max(most, nanAs(pValues[[]int{i*len(axes[1]) + j, j*len(axes[1]) + i}[axis]].Value, 0))
		}
		t.margins = append(t.margins, margin{x: value, value: math.Sqrt(-math.Log(1-m.level)) - math.Sqrt(-math.Log(most))})
	}
	var ends []float64
	for _, z := range t.zones() {
		ends = append(ends, t.crossing(z, true).Value)
	}
	for _, end := range []margin{t.margins[0], t.margins[len(t.margins)-1]} {
		if end.value <= 0 {
			continue
		}
		if ends = append(ends, end.x); x.Low < end.x && end.x < x.High {
			c.warn("The %s region reaches the end of the grid in %s; widen it with `belt`.", m.name, x.Name)
		}
	}
	if len(ends) == 0 {
		return math.NaN(), math.NaN()
	}
	return slices.Min(ends), slices.Max(ends)
}
