package study

import (
	"slices"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models/spec"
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

	// careful fits observed data, and quick the Asimov data and pilots that shape a plan. Each patch has its own.
	careful, quick *toys.Worker

	// It runs as a coroutine.
	yield  func([]*toys.Ensemble) bool
	resume func() ([]*toys.Ensemble, bool)
	err    error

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
