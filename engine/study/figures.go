package study

import (
	"math"
	"slices"

	"toymc/engine/result"
	"toymc/models"
)

// A trend is one point's part of a figure over the scan.
type trend struct {
	figure, title string
	y             result.Axis
	marks         []result.Mark
	series        string
	value         result.Estimate
	band          []float64 // the five expected values, in place of a value
}

func (s *study) trendFigures() (figures []result.Figure) {
	if len(s.grid.Names) == 0 || len(s.grid.Names) > 2 || len(s.points) != len(s.grid.Points) || len(s.points) < 2 {
		return nil
	}
	for k, first := range s.points[0].trends {
		var trends []trend
		for _, p := range s.points {
			if k < len(p.trends) {
				trends = append(trends, p.trends[k])
			}
		}
		if len(trends) < len(s.points) {
			continue
		}
		if len(s.grid.Names) == 2 {
			figures = append(figures, s.trendMap(trends))
			continue
		}
		i := slices.IndexFunc(figures, func(f result.Figure) bool { return f.Name == first.figure })
		if i < 0 {
			i, figures = len(figures), append(figures, result.Figure{Name: first.figure, Title: first.title, X: s.scanAxis(0), Panel: result.Panel{Y: first.y, Marks: first.marks}})
		}
		figures[i].Series = append(figures[i].Series, trendSeries(s.grid.Axes[0], trends, figures[i].Series)...)
	}
	return figures
}

func (s *study) scanAxis(k int) result.Axis {
	if m := s.points[0].model; m.Index(s.grid.Names[k]) >= 0 {
		return result.Axis{Label: m.Parameters[m.Index(s.grid.Names[k])].Title()}
	}
	return result.Axis{Label: s.grid.Names[k]}
}

// rising returns the positions of values in rising order.
func rising(values []float64) (order []int) {
	for _, v := range slices.Sorted(slices.Values(values)) {
		order = append(order, slices.Index(values, v))
	}
	return order
}

func trendSeries(x []float64, trends []trend, before []result.Series) []result.Series {
	var xs []float64
	var values []result.Estimate
	var bands [][]float64
	for _, i := range rising(x) {
		xs, values, bands = append(xs, x[i]), append(values, trends[i].value), append(bands, trends[i].band)
	}
	if trends[0].band != nil {
		return expectedBands(xs, bands)
	}
	colour := result.Colour(0)
	for _, s := range before {
		colour = max(colour, s.Colour+1)
	}
	if len(before) > 0 && before[0].Colour == result.Yellow {
		colour = result.Black
	}
	return curve(trends[0].series, colour, xs, values)
}

// curve joins estimates by a line, and shows their errors as bars or, if they are many, as a band.
func curve(label string, colour result.Colour, x []float64, values []result.Estimate) []result.Series {
	line := result.Series{Label: label, Style: result.Line, Colour: colour, X: x}
	errors := result.Series{Style: result.Points, Colour: colour, X: x}
	for _, v := range values {
		line.Y, errors.YLow, errors.YHigh = append(line.Y, v.Value), append(errors.YLow, v.Value-v.Error), append(errors.YHigh, v.Value+v.Error)
	}
	if len(x) <= 40 {
		errors.Y = line.Y
		return []result.Series{line, errors}
	}
	errors.Style = result.Band
	return []result.Series{errors, line}
}

// expectedBands draws the median and the 1σ and 2σ bands.
func expectedBands(x []float64, bands [][]float64) []result.Series {
	at := func(k int) (values []float64) {
		for _, b := range bands {
			values = append(values, b[k])
		}
		return values
	}
	return []result.Series{
		{Label: "expected ± 2σ", Style: result.Band, Colour: result.Yellow, X: x, YLow: at(0), YHigh: at(4)},
		{Label: "expected ± 1σ", Style: result.Band, Colour: result.Green, X: x, YLow: at(1), YHigh: at(3)},
		{Label: "median expected", Style: result.Dashed, Colour: result.Black, X: x, Y: at(2)},
	}
}

// gridMap returns the map of values on a grid whose second axis varies fastest.
func gridMap(label string, axes [][]float64, value func(point int) float64) *result.Map {
	m := &result.Map{Label: label, X: slices.Sorted(slices.Values(axes[0])), Y: slices.Sorted(slices.Values(axes[1]))}
	columns := rising(axes[0])
	for _, j := range rising(axes[1]) {
		for _, i := range columns {
			m.Z = append(m.Z, value(i*len(axes[1])+j))
		}
	}
	return m
}

func (s *study) trendMap(trends []trend) result.Figure {
	t := trends[0]
	m := gridMap(t.y.Label, s.grid.Axes, func(i int) float64 {
		if t.band != nil {
			return trends[i].band[2]
		}
		return trends[i].value.Value
	})
	if len(t.marks) == 1 && !t.y.Log {
		m.Centre = &t.marks[0].At
	}
	return result.Figure{Name: t.figure + "-" + t.series, Title: t.title + ": " + t.series, X: s.scanAxis(0), Panel: result.Panel{Y: s.scanAxis(1), Map: m}}
}

// span returns the range that holds all but the farthest toys of the distributions, and the marks.
func span(distributions []distribution, marks ...float64) (low, high float64) {
	low, high = inf, -inf
	for _, d := range distributions {
		far := 1e-4
		if d.ensemble.Source.Weighted() {
			far = 1e-7
		}
		marks = append(marks, d.Quantile(1e-4), d.Quantile(1-far))
	}
	for _, x := range marks {
		if math.Abs(x) < inf {
			low, high = min(low, x), max(high, x)
		}
	}
	switch {
	case low > high:
		return 0, 1
	case low == high:
		return low - 0.5, high + 0.5
	}
	return low, high + 0.04*(high-low)
}

// binEdges returns about 50 bins over a range. Counts get bins that hold equally many of them.
func binEdges(d distribution, low, high float64) []float64 {
	const bins = 50
	if slices.ContainsFunc(d.Most, func(x float64) bool { return x != math.Round(x) }) || high-low < 2 {
		return models.EqualEdges(low, high, bins)
	}
	width, from := math.Ceil((high-low)/bins), math.Floor(low)-0.5
	n := math.Ceil((high - from) / width)
	return models.EqualEdges(from, from+n*width, int(n))
}

// bars returns a histogram of the probability in each bin, given the probability of each value or more.
func bars(label string, style result.Style, colour result.Colour, edges []float64, tail func(float64) float64) result.Series {
	s := result.Series{Label: label, Style: style, Colour: colour, X: edges}
	for i := range edges[1:] {
		s.Y = append(s.Y, max(tail(edges[i])-tail(edges[i+1]), 0))
	}
	return s
}

func (d distribution) above(x float64) float64 {
	sum, _ := d.AtLeast(x)
	return sum / d.Total()
}

// A comparison is the distributions of a statistic, with what they are compared to.
type comparison struct {
	name, title, x string
	labels         []string
	distributions  []distribution
	observed       float64 // NaN if none
	opposed        bool    // the second distribution is shaded below the observed value, not above
	mirrored       bool    // both tails are shaded, beyond the observed size
	asymptotic     func(float64) float64
	asymptoticName string
}

// figure draws them on a logarithmic scale, with the tails shaded.
func (c comparison) figure() result.Figure {
	low, high := span(c.distributions, c.observed)
	edges := binEdges(c.distributions[0], low, high)
	f := result.Figure{Name: c.name, Title: c.title, X: result.Axis{Label: c.x}}
	f.Y = result.Axis{Label: "Probability / " + result.Within(edges[1]-edges[0], 10*(edges[1]-edges[0])), Log: true}
	least := 1.0
	for k, d := range c.distributions {
		if !math.IsNaN(c.observed) {
			f.Series = append(f.Series, bars("", result.Filled, result.Colour(k), edges, func(x float64) float64 {
				if cut := c.observed; c.opposed && k > 0 {
					return d.above(min(x, cut+1e-9*math.Abs(cut)))
				}
				if size := math.Abs(c.observed); c.mirrored {
					return d.above(max(x, size)) + d.above(min(x, -size))
				}
				return d.above(max(x, c.observed))
			}))
		}
		f.Series = append(f.Series, bars(c.labels[k], result.Steps, result.Colour(k), edges, d.above))
		for _, y := range f.Series[len(f.Series)-1].Y {
			if y > 0 {
				least = min(least, y)
			}
		}
	}
	if f.Y.Min, f.Y.Max = max(least/3, 1e-14), 1.5; c.asymptotic != nil {
		law := bars(c.asymptoticName, result.Dashed, result.Black, edges, c.asymptotic)
		law.X = centres(edges)
		f.Series = append(f.Series, law)
	}
	if f.Caption = "The distribution over the toys."; !math.IsNaN(c.observed) {
		f.Marks, f.Caption = []result.Mark{{Label: "observed", At: c.observed, Vertical: true}}, f.Caption+" A shaded area is a p-value."
	}
	return f
}

func centres(edges []float64) (x []float64) {
	for i := range edges[1:] {
		x = append(x, (edges[i]+edges[i+1])/2)
	}
	return x
}
