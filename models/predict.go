package models

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"toymc/internal/graph"
	"toymc/internal/program"
)

// compiled holds the programs of a model, each made when first needed.
type compiled struct {
	scalars           func() *program.Program
	binned            []func() *program.Function // by channel
	regions, outlines []*Region
}

func (m *Model) prepare() {
	m.scalars = sync.OnceValue(func() *program.Program {
		var outputs []node
		for _, x := range m.Measurements {
			outputs = append(outputs, x.args...)
		}
		for _, c := range m.Channels {
			if !c.Template {
				outputs = append(outputs, c.total)
			}
		}
		return m.Compile(outputs...)
	})
	m.binned, m.regions = make([]func() *program.Function, len(m.Channels)), make([]*Region, len(m.Channels))
	m.outlines = make([]*Region, len(m.Channels))
	for i, c := range m.Channels {
		if c.Bins > 0 {
			m.binned[i] = sync.OnceValue(func() *program.Function { return program.CompileFunction([]node{c.density}, len(m.Parameters)) })
			continue
		}
		var columns []node
		for k := range c.Observables {
			columns = append(columns, m.graph.Column(c.table, k))
		}
		m.regions[i] = m.newRegion(c.Pos, "the density of channel "+c.Name, c.density, columns, c.Observables)
		m.outlines[i] = m.newRegion(c.Pos, "", c.outline, columns, c.Observables)
	}
}

// Compile returns a program for scalar expressions of the model.
func (m *Model) Compile(outputs ...node) *program.Program {
	outputs = graph.Copy(outputs...)
	return program.CompileOnce(outputs, m.Inputs(), outputs[0].Graph.Size())
}

// Likelihood returns three expressions: the negative log-likelihood, up to a
// term in the data alone; the sum of the squares of the expectations that are
// negative; and the sum of the relative errors of the numerical integrals.
func (m *Model) Likelihood() (nll, walls, mistakes *graph.Node) { return m.nll, m.walls, m.mistakes }

// Region returns the density of an unbinned channel.
func (m *Model) Region(channel int) *Region { return m.regions[channel] }

// Prediction is what a model expects at one set of parameter values.
type Prediction struct {
	Args   []Args      // of each measurement
	Totals []float64   // the events of each channel
	Bins   [][]float64 // of each binned channel
}

// Predictor computes predictions for one goroutine.
type Predictor struct {
	model   *Model
	machine *program.Machine
	binned  []*program.Evaluator
	outputs []float64
}

// NewPredictor returns a predictor.
func (m *Model) NewPredictor() *Predictor {
	p := &Predictor{model: m, machine: m.scalars().NewMachine(), binned: make([]*program.Evaluator, len(m.Channels))}
	size := 0
	for _, x := range m.Measurements {
		size += len(x.args)
	}
	for i, c := range m.Channels {
		if c.Template {
			continue
		}
		if size++; c.Bins > 0 {
			p.binned[i] = m.binned[i]().NewEvaluator()
		}
	}
	p.outputs = make([]float64, size)
	return p
}

// Predict fills out with the prediction at theta. A count whose mean is negative
// by no more than a fit's walls allow gets the mean zero.
func (p *Predictor) Predict(theta []float64, out *Prediction) {
	const give = 1e-3
	clip := func(mean *float64) {
		if -give < *mean && *mean < 0 {
			*mean = 0
		}
	}
	m := p.model
	if out.Totals == nil {
		*out = Prediction{make([]Args, len(m.Measurements)), make([]float64, len(m.Channels)), make([][]float64, len(m.Channels))}
	}
	p.machine.Set(0, 0, theta)
	p.machine.Start(0, nil)
	p.machine.Run(1)
	p.machine.Get(0, 0, p.outputs)
	rest := p.outputs
	for i := range m.Measurements {
		if rest = rest[copy(out.Args[i][:len(m.Measurements[i].args)], rest):]; m.Measurements[i].Law == Poisson {
			clip(&out.Args[i][0])
		}
	}
	for i, c := range m.Channels {
		out.Bins[i], out.Totals[i] = out.Bins[i][:0], 0
		if c.Template {
			for _, a := range out.Args[c.Index:][:c.Bins] {
				out.Bins[i], out.Totals[i] = append(out.Bins[i], a[0]), out.Totals[i]+a[0]
			}
			continue
		}
		out.Totals[i], rest = rest[0], rest[1:]
		if clip(&out.Totals[i]); c.Bins > 0 {
			out.Bins[i] = append(out.Bins[i], p.binned[i].At(theta).Rows(c.Bins, c.table.Static...)[0]...)
			for k := range out.Bins[i] {
				clip(&out.Bins[i][k])
			}
		}
	}
}

// TemplateBins returns the number of bins in template channels. They are the first measurements.
func (m *Model) TemplateBins() (bins int) {
	for _, c := range m.Channels {
		if c.Template {
			bins += c.Bins
		}
	}
	return bins
}

// EachTemplate shows what the bins of the templates expect at each of n points. The next call of `see` reuses the means.
func (p *Predictor) EachTemplate(n int, theta func(i int) []float64, see func(i int, means []float64)) {
	means := p.outputs[:p.model.TemplateBins()]
	p.model.Each(p.machine, n, func(i int) ([]float64, *Data) { return theta(i), nil }, func(i, lane int) {
		p.machine.Get(lane, 0, means)
		see(i, means)
	})
}

// Predict returns the prediction at theta, or an error if no data could be drawn from it.
func (m *Model) Predict(theta []float64) (*Prediction, error) {
	p := &Prediction{}
	m.NewPredictor().Predict(theta, p)
	return p, m.Check(theta, p)
}

// Check returns an error if no data could be drawn from the prediction at theta.
func (m *Model) Check(theta []float64, p *Prediction) error {
	for i := range m.Measurements {
		if x := &m.Measurements[i]; x.Law.check(p.Args[i]) != nil {
			return x.Pos.Errorf("%s cannot be drawn%s: %w; change the values or the ranges", x.Name, m.Where(theta), x.Law.check(p.Args[i]))
		}
	}
	for i, c := range m.Channels {
		if bin := slices.IndexFunc(p.Bins[i], func(v float64) bool { return !(v >= 0) || math.IsInf(v, 0) }); bin >= 0 {
			return c.Pos.Errorf("bin %d of channel %s expects %.4g events%s, which is negative or undefined; change the values or the shape", bin, c.Name, p.Bins[i][bin], m.Where(theta))
		}
		if !(p.Totals[i] >= 0) {
			return c.Pos.Errorf("channel %s expects %.4g events%s, which is negative or undefined; change the yields", c.Name, p.Totals[i], m.Where(theta))
		}
		if c.Bins == 0 && p.Totals[i] > MaxEvents {
			return c.Pos.Errorf("channel %s expects %.4g events, past the limit of %d in a toy; give it `bins`", c.Name, p.Totals[i], MaxEvents)
		}
	}
	return nil
}

// Where describes parameter values for a message, if they are few and none is blind.
func (m *Model) Where(theta []float64) string {
	if len(theta) == 0 || len(theta) > 10 || m.Blind() {
		return ""
	}
	var parts []string
	for i, v := range theta {
		parts = append(parts, fmt.Sprintf("%s = %.6g", m.Parameters[i].Name, v))
	}
	return " at " + strings.Join(parts, ", ")
}

// Blind reports whether any parameter is blind.
func (m *Model) Blind() bool {
	return slices.ContainsFunc(m.Parameters, func(p Parameter) bool { return p.Blind })
}

// Asimov returns the data that equal their expectation at theta. Unbinned events become weighted points.
func (p *Predictor) Asimov(theta []float64) (*Data, error) {
	m, expected := p.model, &Prediction{}
	p.Predict(theta, expected)
	err := m.Check(theta, expected)
	if err != nil {
		return nil, err
	}
	d := m.NewData()
	for i, x := range m.Measurements {
		d.Values[i], _ = x.Law.Centre(expected.Args[i])
	}
	for i, c := range m.Channels {
		if c.Bins > 0 {
			copy(d.Counts(c), expected.Bins[i])
		} else if d.Tables[c.Index], err = m.regions[i].weightedPoints(m.outlines[i], theta, expected.Totals[i]); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Impossible explains why the data have no likelihood at theta.
func (m *Model) Impossible(theta []float64, d *Data) error {
	p, err := m.Predict(theta)
	if err != nil {
		return err
	}
	for i, x := range m.Measurements {
		a, n := p.Args[i], d.Values[i]
		if centre, _ := x.Law.Centre(a); x.Law.Discrete() && centre == 0 && n > 0 || x.Law == Binomial && (n > a[0] || a[1] == 1 && n < a[0]) || x.Law == Uniform && (n < a[0] || n > a[1]) {
			return x.Pos.Errorf("%s is observed as %g, which the model cannot give; check the number, or add a background", x.Name, n)
		}
	}
	for i, c := range m.Channels {
		for bin, expected := range p.Bins[i] {
			if n := d.Counts(c)[bin]; expected == 0 && n > 0 {
				return c.Pos.Errorf("bin %d of channel %s holds %g events where none can be expected; check the data, or add a background", bin, c.Name, n)
			}
		}
		if c.Bins == 0 {
			events := d.Tables[c.Index]
			density := m.regions[i].NewEvaluator().At(theta).Rows(events.N, events.Columns...)[0]
			if row := slices.IndexFunc(density, func(f float64) bool { return !(f > 1e-300) }); row >= 0 {
				return c.Pos.Errorf("channel %s has an event at %s = %g, where none can be expected; narrow the range, or add a background", c.Name, c.Observables[0].Name, events.Columns[0][row])
			}
		}
	}
	return m.source.Pos.Errorf("the likelihood of the observed data is undefined%s; start from other values", m.Where(theta))
}
