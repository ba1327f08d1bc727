package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
)

// A point is the study at one point of its scan.
type point struct {
	*study
	*experiment
	findings
	index  int
	at     result.Object
	values []float64  // of the scanned names
	theta  []float64  // the declared values, with `truth` and the scan applied
	origin []float64  // the same for the model that draws the toys
	given  hypothesis // what `truth` and the scan set
	yield  func([]*toys.Ensemble) bool

	searchPoints int  // how many fits one statistic takes, if many
	weak         bool // some reference of its fits was

	// The last reference, which is often wanted again.
	reference   *fit.Reference
	referenceOf *experiment
	referenceAt []float64
}

func (s *study) newPoint(x *experiment, patch string, values []float64) *point {
	p := &point{study: s, experiment: x, index: len(s.points), values: values, at: result.Object{}, theta: x.model.Values(), origin: x.generator.Model.Values()}
	if patch != "" {
		p.at = p.at.With("patch", patch)
	}
	if s.Generate != nil { // the truth of a fitted parameter is the generating model's value of that name
		for _, g := range slices.Concat(x.generator.Model.Parameters, x.generator.Model.Constants) {
			if i := x.model.Index(g.Name); i >= 0 && i < x.model.Free {
				p.theta[i] = min(max(g.Value, x.model.Parameters[i].Low), x.model.Parameters[i].High)
			}
		}
	}
	set := func(name string, value float64) {
		if i := x.model.Index(name); i >= 0 {
			p.theta[i], p.given = value, p.given.with(i, value)
		}
		if i := x.generator.Model.Index(name); i >= 0 {
			p.origin[i] = value
		}
	}
	for _, e := range s.Truth {
		set(e.Name, e.Value)
	}
	for k, name := range s.grid.Names {
		set(name, values[k])
		p.at = p.at.With(name, values[k])
	}
	return p
}

// A hypothesis gives values to some parameters.
type hypothesis struct {
	index []int
	value []float64
}

// with returns h with one more value, or another for a parameter that it has.
func (h hypothesis) with(i int, value float64) hypothesis {
	h = hypothesis{slices.Clone(h.index), slices.Clone(h.value)}
	if k := slices.Index(h.index, i); k >= 0 {
		h.value[k] = value
		return h
	}
	return hypothesis{append(h.index, i), append(h.value, value)}
}

func (h hypothesis) apply(theta []float64) {
	for k, i := range h.index {
		theta[i] = h.value[k]
	}
}

// on returns a copy of theta with h applied.
func (h hypothesis) on(theta []float64) []float64 {
	theta = slices.Clone(theta)
	h.apply(theta)
	return theta
}

func (x *experiment) hypothesis(values spec.Named[float64]) (h hypothesis) {
	for _, e := range values {
		h = h.with(x.model.Index(e.Name), e.Value)
	}
	return h
}

// held returns the free parameters that h sets.
func (x *experiment) held(h hypothesis) []int {
	return slices.DeleteFunc(slices.Clone(h.index), func(i int) bool { return i >= x.model.Free })
}

func (x *experiment) describe(h hypothesis) string {
	var parts []string
	for k, i := range h.index {
		parts = append(parts, x.model.Parameters[i].Name+" = "+result.Number(h.value[k]))
	}
	return strings.Join(parts, ", ")
}

// interest returns the parameters of interest, which must be free.
func (p *point) interest() (indices []int, err error) {
	names := p.Parameter
	switch {
	case len(names) > 0:
	case p.model.Interest != "":
		names = []string{p.model.Interest}
	case p.model.Free == 1:
		names = p.model.Names()[:1]
	default:
		return nil, p.Pos.Errorf("the study needs a `parameter`, since the model has %d free ones", p.model.Free)
	}
	for _, name := range names {
		if indices = append(indices, p.model.Index(name)); indices[len(indices)-1] < 0 || p.model.Index(name) >= p.model.Free {
			return nil, p.At("parameter").Errorf("%s must be free to be the parameter of interest; give it {value, range}, and do not fix or scan it", name)
		}
	}
	return indices, nil
}

// drawnAt returns the values at which toys of a hypothesis are drawn: the conditional fit to the observed data, or the declared ones.
func (p *point) drawnAt(h hypothesis) ([]float64, error) {
	if p.nuisances() != "profiled" {
		return h.on(p.theta), nil
	}
	all := p.given
	for k, i := range h.index {
		all = all.with(i, h.value[k])
	}
	for i, x := range p.model.Parameters[:p.model.Free] {
		if x.Blind && p.unseen() && !slices.Contains(all.index, i) {
			return nil, p.At("nuisances").Errorf("toys at the fit to the data would reveal the blind %s; give it a value with `truth`, or use `nuisances: nominal`", x.Name)
		}
	}
	f, err := p.fitting(p.theta)
	if err != nil {
		return nil, err
	}
	job := f.fit(p.batch(p.careful, p.observed), all, 0)[0]
	if job.Status == fit.Impossible { // the data exclude it outright, so any values of the others will do
		return h.on(p.theta), nil
	}
	return job.X, p.explain(job)
}

// rows returns the rows that each table of a toy is expected to have.
func (x *experiment) rows(m *models.Model, w *toys.Worker, theta []float64) (rows []float64, events float64) {
	var expected models.Prediction
	toys.Own(w, m, m.NewPredictor).Predict(theta, &expected)
	for i, c := range m.Channels {
		if n := float64(c.Bins); !c.Template {
			if c.Bins == 0 && expected.Totals[i] > 0 {
				n = math.Round(expected.Totals[i])
			}
			rows, events = append(rows, n), events+n
		}
	}
	return rows, events
}

// fitCost estimates the nanoseconds of one fit.
func (p *point) fitCost() float64 {
	rows, _ := p.rows(p.model, p.quick, p.theta)
	for i := 0; p.observed != nil && !p.kind.points && !p.blind && i < len(rows); i++ {
		rows[i] = max(rows[i], float64(p.observed.Tables[i].N))
	}
	return p.problem.Cost(rows)
}

// A draw says where the toys of an ensemble come from.
type draw struct {
	role       string
	declared   hypothesis  // for the ensemble's name
	hypotheses [][]float64 // values of the fitted model's parameters
	shares     []float64
	priors     bool
	wide       bool    // the priors are sampled far into their tails
	own        bool    // from the fitted model, even if the study has another: a method knows no other
	fits       float64 // for each toy, for the estimate of the cost
	toys       int64   // spec.Exact lists the outcomes
}

// count returns the toys that the study asks for in each ensemble.
func (s *study) count() int64 {
	if s.Has("toys") {
		return int64(s.Toys)
	}
	return s.kind.toys
}

func (s *study) exact() bool { return s.Toys == spec.Exact }

// plainDraw returns the draw of the study's toys at one set of values.
func (p *point) plainDraw(role string, h hypothesis, theta []float64, fits float64) draw {
	return draw{role: role, declared: h, hypotheses: [][]float64{theta}, priors: p.nuisances() == "prior", fits: fits, toys: p.count()}
}

// ensemble returns an ensemble without columns or a measurement.
func (p *point) ensemble(d draw) (*toys.Ensemble, error) {
	source := &sampler.Source{Generator: p.generator, Shares: d.shares, WidePriors: d.wide}
	if d.own {
		source.Generator = p.ownGenerator
	}
	g := source.Model
	for _, theta := range d.hypotheses {
		if source.Adapter != nil {
			origin := slices.Clone(p.origin)
			for i, x := range p.model.Parameters {
				if k := g.Index(x.Name); k >= 0 && (theta[i] != p.theta[i] || slices.Contains(d.declared.index, i)) {
					origin[k] = theta[i]
				} else if k < 0 && slices.Contains(d.declared.index, i) {
					return nil, p.At("generate").Errorf("this study sets %s in its toys, so the model under `generate` needs a parameter of that name", x.Name)
				}
			}
			theta = origin
		}
		source.Hypotheses = append(source.Hypotheses, theta)
	}
	declared, _ := p.declared()
	interest, _ := p.interest()
	for i, x := range g.Parameters {
		if _, set := declared.Get(x.Name); d.priors && x.Prior != nil && !set && (p.Kind == "pulls" || !slices.Contains(interest, p.model.Index(x.Name))) {
			source.Priors = append(source.Priors, i)
		}
	}
	e := &toys.Ensemble{Name: p.name(d), Point: p.index, Toys: d.toys, Source: source, Profiled: p.nuisances() == "profiled"}
	if d.toys == int64(spec.Exact) {
		if err := source.Enumerate(); err != nil {
			return nil, p.At("toys").Errorf("the outcomes cannot be summed: %w; give a number of toys", err)
		}
		e.Toys = source.Outcomes.Count
	}
	rows, events := p.rows(g, p.quick, source.Hypotheses[0])
	fitted, _ := p.rows(p.model, p.quick, d.hypotheses[0])
	e.Cost, e.Events = source.Cost(rows)+d.fits*p.problem.Cost(fitted), events
	return e, nil
}

// name names an ensemble by its role and the values that the study declares for it, so that it keeps its toys when a scan grows.
func (p *point) name(d draw) string {
	values := map[string]string{}
	for _, e := range p.Truth {
		values[e.Name] = strconv.FormatFloat(e.Value, 'g', -1, 64)
	}
	for _, f := range p.at {
		values[f.Key] = fmt.Sprint(f.Value)
	}
	for k, i := range d.declared.index {
		values[p.model.Parameters[i].Name] = strconv.FormatFloat(d.declared.value[k], 'g', -1, 64)
	}
	var parts []string
	for name, value := range values {
		parts = append(parts, name+"="+value)
	}
	slices.Sort(parts)
	return strings.Join(append([]string{d.role}, parts...), " ")
}

// sample returns the rows of a pilot, which one worker computes.
func (p *point) sample(e *toys.Ensemble) (*toys.Rows, error) {
	return p.runner.Rows(p.ctx, p.quick, e, sampler.Span{To: e.Toys})
}

// affordable returns how many toys of an ensemble fit into so many nanoseconds, within limits.
func affordable(e *toys.Ensemble, nanoseconds float64, least, most int64) int64 {
	return min(max(int64(nanoseconds/e.Cost), least), most)
}
