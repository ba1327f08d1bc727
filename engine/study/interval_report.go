package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"toymc/engine/result"
)

func (c *construction) reportIntervals(answers []answer) {
	x := c.model.Parameters[c.interest[0]]
	c.table("intervals", "Intervals for "+x.Title(), "A ± on a limit is its numerical error.", "method", "level", "lower", "upper", "remark")
	methods, sentences := result.Object{}, []string{}
	for _, a := range answers {
		fields, lower, upper, remark := c.describeAnswer(a)
		if a.expected != nil {
			fields = fields.With("expected", a.expected)
			c.trends = append(c.trends, trend{figure: "limit-" + a.name, title: "The " + result.Percent(a.level) + " upper limit by " + a.name,
				y: result.Axis{Label: "Upper limit on " + x.Title()}, series: "expected", band: values(a.expected)})
		}
		methods = methods.With(a.name, append(fields, a.extra...))
		text := func(e result.Estimate) string {
			// An end that is only that of the range says nothing of the other's precision.
			if low, high := c.bounds(); e.Error == 0 && a.sides == bothSides && low < lower.Value && upper.Value < high {
				return result.Within(e.Value, (upper.Value-lower.Value)/10)
			}
			return e.String()
		}
		switch c.row(a.name, result.Percent(a.level), text(lower), text(upper), remark); {
		case len(a.ends) == 0 && a.expected != nil:
			sentences = append(sentences, fmt.Sprintf("the median expected limit is %s < %s by %s (%s, %s)", x.Name, a.expected[2], a.name, result.Percent(a.level), a.what))
		case len(a.ends) == 0:
			sentences = append(sentences, a.name+" gives no interval")
		default:
			claim := map[side]string{bothSides: text(lower) + " ≤ " + x.Name + " ≤ " + text(upper), deficit: x.Name + " ≤ " + text(upper), excess: x.Name + " ≥ " + text(lower)}[a.sides]
			sentences = append(sentences, fmt.Sprintf("%s by %s (%s, %s)", claim, a.name, result.Percent(a.level), a.what))
		}
		for k, end := range []result.Estimate{lower, upper} {
			if a.sides != []side{deficit, excess}[k] && c.seen() != nil {
				c.trends = append(c.trends, trend{figure: "limit-" + a.name, title: "The " + result.Percent(a.level) + " limits by " + a.name,
					y: result.Axis{Label: "Limit on " + x.Title()}, series: []string{"observed lower", "observed upper"}[k], value: end})
			}
		}
	}
	c.note("methods", methods)
	c.answer = "The result is " + strings.Join(sentences, "; ") + "."
	c.table("expected", "Upper limits expected without a signal", "", append([]string{"method"}, bandNames...)...)
	for _, a := range answers {
		if e := a.expected; e != nil {
			c.row(a.name, e[0], e[1], e[2], e[3], e[4])
		}
	}
}

func values(estimates []result.Estimate) (out []float64) {
	for _, e := range estimates {
		out = append(out, e.Value)
	}
	return out
}

// describeAnswer says what kind of interval it is: empty, one-sided, cut off or in pieces.
func (c *construction) describeAnswer(a answer) (fields result.Object, lower, upper result.Estimate, remark string) {
	low, high := c.bounds()
	lower, upper, remarks := result.Undefined(a.reason), result.Undefined(a.reason), []string{a.what}
	if len(a.ends) == 0 {
		remarks = append(remarks, a.reason)
	} else {
		lower, upper = a.ends[0], a.ends[len(a.ends)-1]
	}
	cutLow, cutHigh := lower.Value <= low && a.sides != deficit, upper.Value >= high && a.sides != excess
	if cutLow {
		remarks = append(remarks, "it reaches the lower end of the range")
	}
	if cutHigh {
		remarks = append(remarks, "it reaches the upper end of the range")
		c.warn("The %s interval reaches the upper end of the range of %s, so that is no limit; widen the range unless it is physical.", a.name, c.model.Parameters[c.interest[0]].Name)
	}
	for _, end := range []*result.Estimate{&lower, &upper} {
		if math.IsInf(end.Value, 0) {
			end.Reason = "the interval is open on this side"
		}
	}
	segments := append([][]float64{}, slices.Collect(slices.Chunk(values(a.ends), 2))...)
	if len(segments) > 1 {
		remarks = append(remarks, fmt.Sprintf("the envelope of %d separate segments", len(segments)))
	}
	for _, f := range a.extra {
		if x, ok := f.Value.(float64); ok && x > 0 {
			text := map[string]string{"cousins_highland": "the Cousins–Highland formula gives %.4g", "zero_leaves_shortest_interval_at": "zero leaves the shortest interval at a credibility of %.5g"}[f.Key]
			remarks = append(remarks, fmt.Sprintf(text, x))
		}
	}
	return result.Of("level", a.level, "lower", lower, "upper", upper, "segments", segments, "at_bound", cutLow || cutHigh, "empty", len(a.ends) == 0 && c.seen() != nil && !a.unknown),
		lower, upper, strings.Join(remarks, "; ")
}
