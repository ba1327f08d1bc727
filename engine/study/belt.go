package study

import (
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models/spec"
	"toymc/sampler/tally"
)

// A beltEntry holds what turns a two-sided ordering's critical value into a range of estimates.
type beltEntry struct {
	estimates histogram
	below     []histogram // of each ordering, among the toys whose estimate is below the hypothesis
}

func (s *survey) keepBelt(tests []test, estimate, first int) {
	for j, h := range s.grid {
		sigma := s.fitting.ref.Spread(s.interest[0])
		entry := beltEntry{estimates: histogramOf(s.Ensemble, tally.HistogramOf{Column: estimate, Weight: j, Centre: h.value[0], Scale: sigma, Bits: 7})}
		for k := range tests {
			entry.below = append(entry.below, histogramOf(s.Ensemble, tally.HistogramOf{Column: first + j*len(tests) + k, Weight: j, Scale: 1, Bits: 7,
				Only: &tally.ShareOf{Column: estimate, Low: -inf, High: h.value[0]}}))
		}
		s.belt = append(s.belt, entry)
	}
}

// accepted returns the range of the formula, or else of the estimate, that a method accepts at hypothesis j.
func (s *survey) accepted(j, method int) (low, high float64) {
	low, high = -inf, inf
	for k, x := range s.entries[j] {
		if x.method != method {
			continue
		}
		critical, _ := x.critical()
		switch x.sign {
		case -1:
			low = -critical
		case 1:
			high = critical
		default:
			estimates := s.belt[j].estimates.distribution()
			cut := critical + s.slack(x.ordering, critical)
			below, _ := s.belt[j].below[k].distribution().AtLeast(cut)
			below /= estimates.Total()
			if low = estimates.Quantile(below + 1e-9); x.name == "t" {
				high = estimates.Quantile(1 - max(x.own.distribution().above(cut)-below, 1e-6))
			}
		}
	}
	return low, high
}

// beltGrid returns the hypotheses under `belt`, which must name the parameters of interest.
func (c *construction) beltGrid() (axes [][]float64, err error) {
	grid, err := spec.NewGrid(c.Belt)
	if err != nil {
		return nil, err
	}
	for _, i := range c.interest {
		k := slices.Index(grid.Names, c.model.Parameters[i].Name)
		if k < 0 || len(grid.Names) != len(c.interest) {
			return nil, c.At("belt").Errorf("`belt` must give values for the parameters of interest, and no others")
		}
		axes = append(axes, slices.Sorted(slices.Values(grid.Axes[k])))
	}
	return axes, nil
}

// A chart holds the p-value of each method at each hypothesis of a grid.
type chart struct {
	grid    []hypothesis
	surveys []*survey
	pValues [][]result.Estimate // by method; nil for one that has none
}

const surveyChunk = 12 // hypotheses that share their toys

func (c *construction) newChart(role string, grid []hypothesis, keep int, best *fit.Job) (*chart, error) {
	out := &chart{grid: grid, pValues: make([][]result.Estimate, len(c.methods))}
	count := c.count()
	if c.Precision > 0 { // of the p-value at the edge of each method's interval
		count = 1000
		for _, t := range c.tests() {
			count = max(count, int64(min(2*(1-t.size)/t.size/(c.Precision*c.Precision), 1e9)))
		}
	}
	var ensembles []*toys.Ensemble
	// Values at which the model is not valid are rejected, with no toys.
	valid, place, places := []hypothesis{}, slices.Repeat([]int{-1}, len(grid)), map[[2]float64]int{}
	for j, h := range grid {
		if len(c.tests()) == 0 || len(c.interest) == 1 {
			valid, place[j] = append(valid, h), j
		} else if known, repeated := places[[2]float64(h.value)]; repeated {
			place[j] = known
		} else if c.valid(h) {
			valid, place[j], places[[2]float64(h.value)] = append(valid, h), len(valid), len(valid)
		}
	}
	for chunk := range slices.Chunk(valid, surveyChunk) {
		if len(c.tests()) == 0 {
			break
		}
		s, err := c.newSurvey(role, chunk, count, keep)
		if err != nil {
			return nil, err
		}
		out.surveys, ensembles = append(out.surveys, s), append(ensembles, s.Ensemble)
	}
	if err := c.run(ensembles...); err != nil {
		return nil, err
	}
	for k, m := range c.methods {
		for j := 0; j < len(grid) && c.seen() != nil && (m.tests != nil || m.pValue != nil); j++ {
			if place[j] < 0 {
				out.pValues[k] = append(out.pValues[k], result.Estimate{})
				continue
			}
			if m.tests != nil {
				s := out.surveys[place[j]/surveyChunk]
				p := s.pValue(place[j]%surveyChunk, k)
				if out.pValues[k] = append(out.pValues[k], p); p.Range != nil && p.Range[1] > (1-m.level)/2 {
					c.trust("a p-value of "+m.name, s.Ensemble, p)
				}
				continue
			}
			p := []float64{0}
			if err := m.pValue(c, c.batch(c.quick, best.Data), []fit.Job{*best}, grid[j], p); err != nil {
				return nil, err
			}
			out.pValues[k] = append(out.pValues[k], result.Estimate{Value: p[0]})
		}
	}
	return out, nil
}

func (c *construction) writeBelt(best *fit.Job) error {
	if len(c.Belt) == 0 {
		return nil
	}
	axes, err := c.beltGrid()
	if err != nil {
		return err
	}
	chart, err := c.newChart("belt", product(c.interest, axes), withBelt, best)
	if err != nil {
		return err
	}
	x, belts := c.model.Parameters[c.interest[0]], result.Object{}
	for k, m := range c.methods {
		var points []result.Object
		band := result.Series{Label: "accepted", Style: result.Band, X: axes[0]}
		for j, value := range axes[0] {
			point := result.Of("at", value)
			if chart.pValues[k] != nil {
				point = point.With("p", chart.pValues[k][j])
			}
			if m.tests != nil {
				low, high := chart.surveys[j/surveyChunk].accepted(j%surveyChunk, k)
				point, band.YLow, band.YHigh = point.With("accepted", []float64{low, high}), append(band.YLow, low), append(band.YHigh, high)
			}
			points = append(points, point)
		}
		if len(points[0]) > 1 {
			belts = belts.With(m.name, points)
		}
		if chart.pValues[k] != nil {
			f := c.curveFigure(m, axes[0], values(chart.pValues[k]), nil)
			f.Name, f.Title = "belt-curve-"+m.name, f.Title+", on the belt's grid"
			c.figure(f)
		}
		if m.tests != nil {
			label, observed := "Estimate of "+x.Title(), best.X[c.interest[0]]
			if t := m.tests(c, m)[0]; t.name == byFormula {
				label, observed = c.limit.name, t.sign*chart.surveys[0].entries[0][slices.IndexFunc(c.tests(), func(t test) bool { return t.method == k })].observed
			}
			if c.seen() == nil {
				observed = math.NaN()
			}
			c.figure(beltFigure(m, band, x.Title(), label, observed))
		}
	}
	c.note("belt", belts)
	return nil
}

func beltFigure(m method, band result.Series, x, y string, observed float64) result.Figure {
	if m.sides == deficit { // it is open at the top
		band.YHigh = slices.Repeat([]float64{slices.Max(band.YLow) + (slices.Max(band.YLow)-slices.Min(band.YLow))/5}, len(band.X))
	}
	return result.Figure{Name: "belt-" + m.name, Title: fmt.Sprintf("The %s confidence belt of %s", result.Percent(m.level), m.name),
		Caption: "The interval is where the observed line lies in the belt.", X: result.Axis{Label: "True " + x},
		Panel: result.Panel{Y: result.Axis{Label: y}, Series: []result.Series{band}, Marks: []result.Mark{{Label: "observed", At: observed}}}}
}
