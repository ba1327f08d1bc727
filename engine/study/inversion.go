package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/result"
)

// An inversion finds the values at which the calibrated methods' tests change their verdict. A coarse
// pilot around the likelihood's answer finds them roughly, further pilots close in, and the toys are spent there.
type inversion struct {
	*construction
	traces []trace
	last   *survey
	lowest *float64
}

func (c *construction) invert(best *fit.Job) (*inversion, error) {
	v := &inversion{construction: c}
	for k, m := range c.methods {
		for band := -1; m.tests != nil && band < len(bandSigmas); band++ {
			if band < 0 && c.seen() != nil || band >= 0 && m.name == "cls" {
				v.traces = append(v.traces, trace{method: k, band: band, jagged: m.tests(c, m)[0].name == "t" && c.model.FewCounts()})
			}
		}
	}
	if len(v.traces) == 0 {
		return v, nil
	}
	if err := v.bracket(best); err != nil {
		return nil, err
	}
	stages, points := 3, 5
	if c.exact() {
		stages, points = 6, 9
	}
	for stage := 1; stage <= stages; stage++ {
		before := v.zoneWidth()
		if err := v.pilot(fmt.Sprint("pilot ", stage), v.zoneGrid(points)); err != nil {
			return nil, err
		}
		if v.zoneWidth() > 0.6*before {
			break
		}
	}
	if !c.exact() && slices.ContainsFunc(v.traces, func(t trace) bool { return t.jagged }) {
		points = int(min(max(0.1/cmp.Or(c.Precision, 1), 13), 65))
	}
	grid := v.zoneGrid(points)
	s, err := c.newSurvey("main", grid, c.count(), onlyPValues)
	if err != nil {
		return nil, err
	}
	known := slices.Clone(v.traces)
	update := func() { v.traces = slices.Clone(known); v.take(s) }
	if err := c.runTo(s.Ensemble, func() float64 { update(); return v.relativeError() }); err != nil {
		return nil, err
	}
	update()
	return v, nil
}

// bracket surveys a range that holds every crossing, and widens it for as long as an end is accepted.
func (v *inversion) bracket(best *fit.Job) error {
	low, high := v.bounds()
	level, fromZero := 0.0, false
	for _, t := range v.traces {
		m := v.methods[t.method]
		level, fromZero = max(level, m.level), fromZero || m.name == "cls"
	}
	reach := normalZ((1-level)/2) + 2
	islands, _ := v.islands(v.fitting, best, v.interest[0], reach*reach)
	landmarks := v.landmarks(v.fitting, best, v.interest[0], 0.5, reach)
	from, to, sigma := islands[0], islands[len(islands)-1], v.fitting.ref.Spread(v.interest[0])
	if math.IsInf(from, 0) {
		from = landmarks[0] - 10*sigma
	}
	if math.IsInf(to, 0) {
		to = landmarks[len(landmarks)-1] + 10*sigma
	}
	if fromZero {
		from, to = min(from, max(low, noSignal)), max(to, min(noSignal+to-from, high))
	}
	points := 21
	if v.exact() {
		points = 201
	}
	for stage := 0; stage < 12; stage++ {
		values := v.drawable(from, to, points)
		for k := 0; k < len(islands) && len(islands) > 2; k += 2 {
			values = append(values, v.drawable(max(islands[k], from), min(islands[k+1], to), points)...)
		}
		for i := 1; i < len(landmarks); i++ { // where the likelihood changes much faster than the steps do
			if a, b := landmarks[i-1], landmarks[i]; from < a && a < b && b < to && b-a < (to-from)/float64(points) {
				values = append(values, v.drawable(a, b, 3)...)
			}
		}
		slices.Sort(values)
		if err := v.pilot("pilot 0", product(v.interest, [][]float64{slices.Compact(values)})); err != nil {
			return err
		}
		width, wider := to-from, false
		for _, t := range v.traces {
			first := t.margins[0]
			open := first.state() <= 0 // an upper limit may lie lower still
			if v.methods[t.method].sides == bothSides {
				open = first.state() >= 0
			}
			if open && first.x <= from && from > low {
				from, wider = max(first.x-width, low), true
			}
			if last := t.margins[len(t.margins)-1]; last.state() >= 0 && last.x >= to && to < high {
				to, wider = min(last.x+width, high), true
			}
		}
		if !wider {
			break
		}
	}
	return nil
}

// drawable returns equal steps over a range, less those at which the model has no valid toys.
func (v *inversion) drawable(from, to float64, n int) []float64 {
	return slices.DeleteFunc(equalSteps(from, to, n), func(x float64) bool { return x < to && x < noSignal && !v.valid(v.at(x)) })
}

func (v *inversion) pilot(role string, grid []hypothesis) error {
	count := int64(1)
	if v.exact() {
		count = v.count()
	}
	s, err := v.newSurvey(role, grid, count, onlyPValues)
	if err != nil {
		return err
	}
	if !v.exact() {
		s.Toys = affordable(s.Ensemble, 2e8/math.Sqrt(float64(len(v.points))), 1500, 6000)
	}
	if err := v.runner.Pilot(v.ctx, s.Ensemble); err != nil {
		return err
	}
	v.take(s)
	return nil
}

// take enters a survey's margins. They replace the older ones that lie among them.
func (v *inversion) take(s *survey) {
	if v.last = s; s.Tally.Toys == s.Tally.Failed {
		return
	}
	bands := map[[2]int][]result.Estimate{}
	for k, t := range v.traces {
		var fresh []margin
		for j, h := range s.grid {
			if key := [2]int{j, t.method}; t.band >= 0 && bands[key] == nil {
				bands[key] = s.expected(j, t.method)
			}
			p, size := s.pValue(j, t.method), 1-v.methods[t.method].level
			if t.band >= 0 {
				p = bands[[2]int{j, t.method}][t.band]
			}
			m := margin{h.value[0], math.Log(p.Value / size), p.Error / p.Value}
			if !(p.Value > size*1e-3) {
				m.value, m.err = math.Log(1e-3), min(nanAs(m.err, 1), 1)
			}
			fresh = append(fresh, m)
		}
		old := slices.DeleteFunc(slices.Clone(t.margins), func(m margin) bool {
			i, found := slices.BinarySearchFunc(fresh, m.x, func(f margin, x float64) int { return cmp.Compare(f.x, x) })
			return found || i > 0 && i < len(fresh) && (m.state() == 0 || fresh[i-1].value*fresh[i].value < 0 && m.err > fresh[i].err)
		})
		v.traces[k].margins = slices.SortedFunc(slices.Values(append(old, fresh...)), func(a, b margin) int { return cmp.Compare(a.x, b.x) })
	}
}

func (v *inversion) zoneWidth() (sum float64) {
	for _, t := range v.traces {
		for _, z := range t.zones() {
			sum += t.margins[z[1]].x - t.margins[z[0]].x
		}
	}
	return sum
}

// zoneGrid returns so many values across each zone. Where zones overlap, they share their values.
func (v *inversion) zoneGrid(points int) []hypothesis {
	var values []float64
	for _, t := range v.traces {
		for _, z := range t.zones() {
			steps := equalSteps(t.margins[z[0]].x, t.margins[z[1]].x, points)
			for _, x := range steps {
				if v.exact() || !slices.ContainsFunc(values, func(y float64) bool { return math.Abs(x-y) < 0.45*(steps[1]-steps[0]) }) {
					values = append(values, x)
				}
			}
		}
	}
	if values == nil { // nothing crosses, so the ends decide
		margins := v.traces[0].margins
		values = []float64{margins[0].x, margins[len(margins)-1].x}
	}
	slices.Sort(values)
	return product(v.interest, [][]float64{slices.Compact(values)})
}

// ends returns the ends of the accepted segments of a trace.
func (v *inversion) ends(t trace) (ends []result.Estimate) {
	low, high := v.bounds()
	if t.margins[0].value > 0 {
		if from := t.margins[0].x; v.methods[t.method].sides == bothSides && low < from && low < noSignal {
			low = v.lowestValid(from, low)
		}
		ends = append(ends, result.Estimate{Value: low})
	}
	for _, z := range t.zones() {
		ends = append(ends, t.crossing(z, v.exact()))
	}
	if len(ends)%2 == 1 {
		ends = append(ends, result.Estimate{Value: high})
	}
	return ends
}

// lowestValid returns where the model ends on the way down from a value, as where an expectation reaches zero, or else the bound.
func (v *inversion) lowestValid(from, bound float64) float64 {
	if v.lowest == nil {
		sigma := v.fitting.ref.Spread(v.interest[0])
		v.lowest = new(solve(from, sigma, bound, 0.5, func(x float64) float64 { return map[bool]float64{true: -1, false: math.NaN()}[v.valid(v.at(x))] }))
	}
	return *v.lowest
}

// relativeError returns the largest error of a limit, relative to the size of its interval.
func (v *inversion) relativeError() (worst float64) {
	for _, t := range v.traces {
		ends, size := v.ends(t), 0.0
		for _, e := range ends {
			if e.Defined() && e.Error > 0 {
				size = max(size, math.Abs(e.Value))
			}
		}
		for _, e := range ends {
			if e.Error > 0 {
				worst = max(worst, e.Error/size)
			}
		}
	}
	return worst
}
