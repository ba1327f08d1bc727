package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
)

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
				} else if k < 0 && slices.Contains(d.declared.index, i) && !slices.ContainsFunc(g.Constants, func(c models.Parameter) bool { return c.Name == x.Name && c.Value == theta[i] }) {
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
