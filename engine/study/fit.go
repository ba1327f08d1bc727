package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/models"
)

const fitMethods = `The parameters were estimated by maximum likelihood, within their ranges and from several starting
points. Errors come from the Hessian. Intervals end where the profile likelihood has fallen by ΔlnL = ½, which is
68.27% confidence in the large-sample limit.`

// A fitted is the fit to the observed data, with its intervals.
type fitted struct {
	fitting
	*fit.Job
	edges []fit.Edge // two for each free parameter
}

// fitProfiles fits data, and profiles some parameters. If a profile leads to a lower minimum, it starts again from there.
func (p *point) fitProfiles(data *models.Data, profiled []int) (r fitted, err error) {
	theta := p.theta
	for range 4 {
		if r.fitting, r.Job, err = p.bestFit(p.experiment, theta, data); err != nil {
			return r, err
		}
		r.edges = r.fitting.edges(p.batch(p.careful, data), []fit.Job{*r.Job}, profiled, 1)
		i := slices.IndexFunc(r.edges, func(e fit.Edge) bool { return e.Better != nil })
		if i < 0 {
			break
		}
		theta = r.edges[i].Better
	}
	return r, nil
}

// interval returns a parameter's profile interval; NaN for an end that was not found.
func (r fitted) interval(parameter int) (ends []float64, cut []bool) {
	for _, e := range r.edges {
		if e.Parameter == parameter {
			if ends, cut = append(ends, e.Value), append(cut, e.Cut); e.Failed {
				ends[len(ends)-1] = math.NaN()
			}
		}
	}
	return ends, cut
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// leading returns the free parameters, those of interest first.
func (p *point) leading() []int {
	first, _ := p.interest()
	return append(first, slices.DeleteFunc(indices(p.model.Free), func(i int) bool { return slices.Contains(first, i) })...)
}

func runFit(p *point) error {
	data, err := p.model.Observed()
	if err != nil {
		return err
	}
	r, err := p.fitProfiles(data, p.leading())
	if err != nil {
		return err
	}
	declared, err := p.fitting(p.theta)
	if err != nil {
		return err
	}
	p.table("parameters", "The fit to the observed data", "Intervals are at ΔlnL = ½ with the other parameters profiled: 68.27%, two-sided.", "parameter", "value ± Hessian error", "profile interval", "remark")
	parameters, answers := result.Object{}, []string{}
	for _, i := range p.leading() {
		x := p.model.Parameters[i]
		if x.Blind {
			parameters = parameters.With(x.Name, result.Of("value", nil, "error", declared.ref.Error[i], "interval", nil, "reason", "it is blind; the error is the one expected at its declared value"))
			p.row(x.Name, "blind", "", "expected error "+result.Within(declared.ref.Error[i], 10*declared.ref.Error[i]))
			continue
		}
		parameters = parameters.With(x.Name, p.reportParameter(r, i))
		answers = append(answers, strings.TrimSpace(x.Name+" = "+result.PlusMinus(r.X[i], r.Errors[i])+" "+x.Unit))
	}
	p.note("parameters", parameters, "correlation", r.correlation())
	if len(answers) > 5 {
		answers = append(answers[:4], fmt.Sprintf("and %d more parameters", len(answers)-4))
	}
	if p.answer = "The maximum-likelihood fit gives " + strings.Join(answers, ", ") + ", with errors of one standard deviation from the Hessian."; len(answers) == 0 {
		p.answer = "The fit has no parameter to show."
	}
	if p.blind {
		return nil
	}
	p.note("nll", r.NLL)
	for _, c := range p.model.Choices {
		name, shape := p.model.Parameters[c.Parameter].Name, c.Shapes[int(r.X[c.Parameter])]
		p.note(name, shape)
		p.row(name, shape, "", "the best of the alternative shapes")
	}
	if err := p.reportDerived(r); err != nil {
		return err
	}
	if p.drawn() {
		p.drawData(r.X)
		p.drawLikelihood(r)
	}
	return nil
}

func (p *point) reportParameter(r fitted, i int) result.Object {
	x := p.model.Parameters[i]
	ends, cut := r.interval(i)
	fields, remark := result.Of("value", r.X[i], "error", r.Errors[i], "interval", ends, "at_bound", cut[0] || cut[1]), ""
	switch {
	case math.IsNaN(r.Errors[i]) && (r.X[i] <= x.Low || r.X[i] >= x.High):
		remark = "on a bound, where no curvature defines an error"
		fields = fields.With("reason", remark)
	case math.IsNaN(r.Errors[i]):
		remark = "the likelihood has no curvature that defines an error"
		fields = fields.With("reason", remark)
	case math.IsNaN(ends[0] + ends[1]):
		remark = "a fit along the profile failed"
		fields = fields.With("reason", remark)
	case r.X[i] <= x.Low || r.X[i] >= x.High:
		remark = "on a bound"
	case cut[0] || cut[1]:
		remark = "the range cuts the interval off"
	}
	p.row(x.Name, result.PlusMinus(r.X[i], r.Errors[i]), result.Errors(r.X[i], 0, ends[1]-r.X[i], r.X[i]-ends[0]), remark)
	if len(p.trends) < 4 {
		p.trends = append(p.trends, trend{figure: "fitted-" + x.Name, title: "The estimate of " + x.Name, y: result.Axis{Label: x.Title()}, value: result.Estimate{Value: r.X[i], Error: r.Errors[i]}})
	}
	return fields
}

func (r fitted) coefficient(i, j int) float64 {
	return r.Covariance[i*r.model.Free+j] / (r.Errors[i] * r.Errors[j])
}

func (r fitted) correlation() result.Object {
	matrix, names := result.Object{}, r.model.Names()[:r.model.Free]
	for i, name := range names {
		row := make(result.Object, len(names))
		for j, other := range names {
			if row[j] = (result.Field{Key: other, Value: r.coefficient(i, j)}); r.model.Parameters[i].Blind || r.model.Parameters[j].Blind {
				row[j].Value = nil
			}
		}
		matrix = append(matrix, result.Field{Key: name, Value: row})
	}
	return matrix
}

func (p *point) reportDerived(r fitted) error {
	derived := result.Object{}
	for _, name := range p.Derived {
		program, err := p.model.Derived(p.At("derived"), name)
		if err != nil {
			return err
		}
		p.derive(p.quick, program, []fit.Job{*r.Job}, func(_ int, value, err float64) {
			derived = derived.With(name, result.Of("value", value, "error", err))
			p.row(name, result.PlusMinus(value, err), "", "derived")
		})
	}
	if len(derived) > 0 {
		p.note("derived", derived)
	}
	return nil
}

// profile returns -2ΔlnL at each of the hypotheses, with the other parameters refitted.
func (p *point) profile(f fitting, best *fit.Job, hypotheses []hypothesis) (rises []float64) {
	b := p.batch(p.careful)
	fitter := thrifty(b.Fitter(f.problem))
	var jobs []fit.Job
	for _, h := range hypotheses {
		jobs = append(jobs, f.job(b, best.Data, best.X, hypothesis{}, h.index, 0))
		fitter.Follow(best, jobs[len(jobs)-1].X, h.index[0], h.value[0])
		h.apply(jobs[len(jobs)-1].X)
	}
	fitter.Fit(f.ref, jobs)
	for _, job := range jobs {
		if rises = append(rises, max(2*(job.NLL-best.NLL), 0)); job.Status > fit.Impossible {
			rises[len(rises)-1] = math.NaN()
		}
	}
	return rises
}

// around returns n values of a parameter that reach so many of its errors to each side, within its range.
func (r fitted) around(i int, errors float64, n int) []float64 {
	x, below, above := r.model.Parameters[i], r.ref.Spread(i), r.ref.Spread(i)
	if ends, cut := r.interval(i); len(ends) == 2 && !math.IsNaN(ends[0]+ends[1]) {
		if !cut[0] {
			below = r.X[i] - ends[0]
		}
		if !cut[1] {
			above = ends[1] - r.X[i]
		}
	}
	return equalSteps(max(r.X[i]-errors*below, x.Low), min(r.X[i]+errors*above, x.High), n)
}

// product returns the hypotheses on a grid of values of some parameters; the last varies fastest.
func product(parameters []int, axes [][]float64) []hypothesis {
	all := []hypothesis{{}}
	for k, values := range axes {
		var next []hypothesis
		for _, h := range all {
			for _, v := range values {
				next = append(next, h.with(parameters[k], v))
			}
		}
		all = next
	}
	return all
}
