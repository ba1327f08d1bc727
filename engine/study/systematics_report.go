package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"toymc/engine/result"
)

func (r *systematicsStudy) report() error {
	x, value, total := r.model.Parameters[r.of], r.fitted.X[r.of], r.fitted.Errors[r.of]
	var constrained []int
	for _, s := range r.sources {
		if s.constrained {
			constrained = append(constrained, s.parameter)
		}
	}
	statistical, err := r.without(constrained)
	if err != nil {
		return err
	}
	plus, minus, err := r.variances()
	if err != nil {
		return err
	}
	r.table("errors", "The errors on "+x.Title(), "Each is one standard deviation.", "part", "error")
	r.row("statistical", result.Within(statistical, 10*total))
	symmetric, extra := 0.0, result.Object{}
	add := func(key, name string, size float64) {
		symmetric, extra = symmetric+size*size, extra.With(key, size)
		r.row(name, result.Within(size, 10*total))
	}
	if len(constrained) > 0 {
		// The Hessian gives their size, and their shifts how that leans to one side.
		size := math.Sqrt(max(total*total-statistical*statistical, 0))
		var up, down float64
		for _, s := range r.sources {
			if s.constrained {
				up, down = math.Hypot(up, max(s.up, s.down, 0)), math.Hypot(down, min(s.up, s.down, 0))
			}
		}
		lean := nanAs((up-down)/(up+down), 0)
		up, down = size*(1+lean), size*(1-lean)
		plus, minus, extra = plus+up*up, minus+down*down, extra.With("constrained", size)
		r.row("all constrained parameters", result.Within(size, 10*total))
	}
	if err := r.reportGroups(total); err != nil {
		return err
	}
	if r.Alternatives != nil {
		results, spread, err := r.alternatives()
		if err != nil {
			return err
		}
		add("alternatives", fmt.Sprintf("the spread of %d %s models", len(results), r.Alternatives.Are), spread)
		r.note("alternatives", results)
	}
	if r.Has("bias") {
		add("bias", "the bias in simulation", math.Abs(r.Bias))
	}
	plus, minus = math.Sqrt(plus+symmetric), math.Sqrt(minus+symmetric)
	r.row("systematic, in all", "+"+result.Within(plus, 10*total)+" −"+result.Within(minus, 10*total))
	text := result.Errors(value, statistical, plus, minus)
	if r.blind {
		value, text = math.NaN(), "blind"+strings.TrimPrefix(result.Errors(0, statistical, plus, minus), strings.Fields(result.Errors(0, statistical, plus, minus))[0])+", as expected at the declared values"
	}
	r.note("parameter", x.Name, "value", value, "statistical", statistical, "systematic", append(result.Of("plus", plus, "minus", minus), extra...), "text", text)
	r.answer = fmt.Sprintf("%s = %s, where the first error is statistical and the second systematic, each of one standard deviation.", x.Title(), text)
	if value <= x.Low || value >= x.High {
		r.answer = fmt.Sprintf("%s = %s lies on a bound of its range, which hides how far the sources would move it; widen the range to see that.", x.Title(), result.Number(value))
		r.warn("The estimate of %s lies on a bound, so its errors and the shifts are understated or undefined.", x.Name)
	}
	r.trends = append(r.trends, trend{figure: "value", title: "The result, with its total error", y: result.Axis{Label: x.Title()}, value: result.Estimate{Value: value, Error: math.Hypot(statistical, max(plus, minus))}})
	r.reportSources()
	r.reportProfile()
	return nil
}

func (r *systematicsStudy) reportGroups(total float64) error {
	groups := result.Object{}
	for _, g := range r.model.Groups {
		var members []int
		for _, name := range g.Members {
			if i := r.model.Index(name); i >= 0 && i < r.model.Free && i != r.of {
				members = append(members, i)
			}
		}
		rest, err := r.without(members)
		if err != nil {
			return err
		}
		size := math.Sqrt(max(total*total-rest*rest, 0))
		groups = groups.With(g.Name, size)
		r.row("of which the group "+g.Name, result.Within(size, 10*total))
	}
	if len(groups) > 0 {
		r.note("groups", groups)
	}
	return nil
}

func (r *systematicsStudy) reportSources() {
	const mostDrawn = 25
	x, sources := r.model.Parameters[r.of], result.Object{}
	r.table("sources", "The shift of "+x.Name+" when each source moves by 1σ", "A pull is (fit − constraint) ± error, in units of the constraint's width.", "source", "up", "down", "pull")
	f := result.Figure{Name: "impacts", Title: "The largest impacts on " + x.Name, X: result.Axis{Label: "Shift of " + x.Title()}, Panel: result.Panel{Marks: []result.Mark{{Vertical: true}}}}
	up, down := result.Series{Label: "source up by 1σ", Style: result.Bars}, result.Series{Label: "source down by 1σ", Style: result.Bars, Colour: 1}
	pulls := result.Figure{Name: "constraints", Title: "The pulls of the leading constrained parameters", X: result.Axis{Label: "(fit − constraint) / width"},
		Panel: result.Panel{Marks: []result.Mark{{At: -1, Vertical: true}, {Vertical: true}, {At: 1, Vertical: true}}, Series: []result.Series{{Style: result.Points, Colour: result.Black}}}}
	for k, s := range r.sources {
		fields, pull := result.Of("up", s.up, "down", s.down), ""
		if s.constrained {
			fields, pull = fields.With("pull", s.pull, "pull_error", s.width), result.PlusMinus(s.pull, s.width)
		}
		sources = sources.With(s.name, fields)
		if r.row(s.name, result.Within(s.up, r.sources[0].size()), result.Within(s.down, r.sources[0].size()), pull); k >= mostDrawn {
			continue
		}
		f.Y.Names, up.X, down.X, up.Y = append(f.Y.Names, s.name), append(up.X, s.up), append(down.X, s.down), append(up.Y, float64(k))
		if p := &pulls.Series[0]; s.constrained {
			p.X, p.Y, p.XLow, p.XHigh = append(p.X, s.pull), append(p.Y, float64(len(p.Y))), append(p.XLow, s.pull-s.width), append(p.XHigh, s.pull+s.width)
			pulls.Y.Names = append(pulls.Y.Names, s.name)
		}
	}
	r.note("sources", sources)
	down.Y, f.Series = up.Y, []result.Series{up}
	f.Series = append(f.Series, down)
	for _, figure := range []result.Figure{f, pulls} {
		if figure.Y.Names != nil {
			r.figure(figure)
		}
	}
}

// reportProfile exports the profile likelihood, and flags it if the errors would misstate it at 2σ by over a tenth.
func (r *systematicsStudy) reportProfile() {
	x, best, sigma := r.model.Parameters[r.of], r.fitted.X[r.of], r.fitted.Errors[r.of]
	values := r.fitted.around(r.of, 3, 25)
	rises := r.profile(r.fitted.fitting, r.fitted.Job, product([]int{r.of}, [][]float64{append(slices.Clip(values), best-2*sigma, best+2*sigma)}))
	parabolic := best-2*sigma >= x.Low && best+2*sigma <= x.High
	for _, rise := range rises[len(values):] {
		parabolic = parabolic && math.Abs(rise/4-1) < 0.1
	}
	rises = rises[:len(values)]
	r.note("parabolic", parabolic, "profile", result.Of("values", values, "twice_delta_nll", rises))
	if r.figure(profileFigure(x, values, rises)); parabolic {
		return
	}
	r.warn("The profile likelihood of %s is not parabolic, so its errors do not scale to other levels; publish the table of the profile with them.", x.Name)
	r.table("profile", "The profile likelihood", "", x.Name, "−2ΔlnL")
	for k, value := range values {
		r.row(value, rises[k])
	}
}
