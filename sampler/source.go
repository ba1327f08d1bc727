package sampler

import (
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"toymc/internal/program"
	"toymc/models"
)

// Generator is a model that toys are drawn from. It may be shared.
type Generator struct {
	Model *models.Model
	// Fitted and Adapter are set if another model is fitted to the toys.
	Fitted  *models.Model
	Adapter *models.Adapter

	density func() *program.Program
	priors  []func() (*envelope, error)
}

// NewGenerator returns the generator of a model.
func NewGenerator(m *models.Model) *Generator {
	g := &Generator{Model: m, Fitted: m, density: sync.OnceValue(func() *program.Program {
		nll, walls, _ := m.Likelihood()
		return m.Compile(nll, walls)
	})}
	for _, p := range m.Parameters {
		g.priors = append(g.priors, sync.OnceValues(func() (*envelope, error) {
			if p.Prior.Region == nil {
				return nil, p.Pos.Errorf("%s is drawn from a prior that is a formula, so it needs a finite `range`", p.Name)
			}
			return newEnvelope(p.Prior.Region, m.Values(), 256)
		}))
	}
	return g
}

// Source says where the toys of an ensemble come from: one hypothesis, or a
// mixture of several. Each toy of a mixture gets one weight for each hypothesis,
// that hypothesis' density over the mixture's, so it serves them all without bias
// and no weight exceeds the inverse of a share (Hesterberg, Technometrics 37 (1995) 185).
type Source struct {
	*Generator
	Hypotheses [][]float64 // the parameters' values
	Shares     []float64   // in proportion; equal if nil
	Priors     []int       // the parameters that each toy draws anew from their priors
	WidePriors bool        // a mixture also samples the far tails of those priors, and weights them back
	Outcomes   *Outcomes   // if set, the toys are all possible outcomes, weighted by their probabilities

	once       sync.Once
	shares     []float64
	cumulative []float64
	points     atomic.Pointer[[]sharedPoint]
}

type sharedPoint struct {
	point
	once sync.Once
	err  error
}

// Weighted reports whether the source's toys carry weights.
func (s *Source) Weighted() bool { return len(s.Hypotheses) > 1 || s.Outcomes != nil }

// LargestWeight returns the bound on the weights for a hypothesis.
func (s *Source) LargestWeight(hypothesis int) float64 {
	s.once.Do(s.prepare)
	weight := s.cumulative[len(s.cumulative)-1] / s.shares[hypothesis]
	if s.WidePriors {
		return 2 * weight
	}
	return weight
}

func (s *Source) prepare() {
	if s.shares = s.Shares; s.shares == nil {
		s.shares = slices.Repeat([]float64{1}, len(s.Hypotheses))
	}
	sum := 0.0
	for _, share := range s.shares {
		sum += share
		s.cumulative = append(s.cumulative, sum)
	}
	s.Release()
}

// Release frees what drawing has prepared. It is made again if needed.
func (s *Source) Release() { s.points.Store(new(make([]sharedPoint, len(s.Hypotheses)))) }

// Cost estimates the nanoseconds that a toy takes, given the rows of its tables.
func (s *Source) Cost(rows []float64) float64 {
	cost := 100 + 20*float64(len(s.Model.Measurements))
	for _, c := range s.Model.Channels {
		if c.Bins == 0 {
			cost += 4 * rows[c.Index] * float64(len(c.Observables))
		} else if !c.Template {
			cost += 20 * float64(c.Bins)
		}
	}
	if len(s.Hypotheses) > 1 {
		cost += float64(len(s.Hypotheses)) * (30 + s.density().Cost(rows))
	}
	return cost
}

// Toy is one pseudo-experiment.
type Toy struct {
	Data       *models.Data
	Hypothesis int       // which it was drawn from
	Theta      []float64 // at which values; not to be changed
	Weights    []float64 // one for each hypothesis; empty if they are 1

	drawn  *models.Data // as the generating model has it
	priors []float64
	weight float64 // that they give it
}

// Drawer draws toys of one generator in one goroutine.
type Drawer struct {
	*Generator
	stream    *Stream
	predictor *models.Predictor
	machine   *program.Machine
	buffers   drawBuffers
	single    point
	prior     []eventBuffers
	row       program.Rows
	theta     []float64
	toys      []Toy
}

// NewDrawer returns a drawer.
func (g *Generator) NewDrawer() *Drawer {
	return &Drawer{Generator: g, stream: NewStream(), predictor: g.Model.NewPredictor(), prior: make([]eventBuffers, len(g.priors)),
		buffers: drawBuffers{events: make([]eventBuffers, len(g.Model.Channels))}, row: program.Rows{Columns: make([][]float64, 1)}}
}

// Draw returns n toys from the index `first` on. The next call reuses them.
func (d *Drawer) Draw(s *Source, key Key, first int64, n int) ([]Toy, error) {
	s.once.Do(s.prepare)
	for len(d.toys) < n {
		t := Toy{drawn: d.Model.NewData()}
		if t.Data = t.drawn; d.Adapter != nil {
			t.Data = d.Fitted.NewData()
		}
		d.toys = append(d.toys, t)
	}
	toys := d.toys[:n]
	for i := range toys {
		t := &toys[i]
		t.Hypothesis, t.Theta, t.Weights, t.weight = 0, s.Hypotheses[0], t.Weights[:0], 1
		if s.Outcomes != nil {
			t.Weights = s.Outcomes.fill(first+int64(i), t.drawn, t.Weights)
		} else {
			d.stream.Start(key, first+int64(i))
			if err := d.drawOne(s, t); err != nil {
				return nil, err
			}
		}
		if d.Adapter != nil {
			d.Adapter.Convert(t.drawn, t.Data)
		}
	}
	if len(s.Hypotheses) > 1 && s.Outcomes == nil {
		d.weigh(s, toys)
	}
	return toys, nil
}

func (d *Drawer) drawOne(s *Source, t *Toy) error {
	if len(s.Hypotheses) > 1 {
		t.Hypothesis = sort.SearchFloat64s(s.cumulative, d.stream.Uniform()*s.cumulative[len(s.cumulative)-1])
		t.Theta = s.Hypotheses[t.Hypothesis]
	}
	if len(s.Priors) == 0 {
		p := &(*s.points.Load())[t.Hypothesis]
		if p.once.Do(func() { p.err = p.prepare(d.Model, d.predictor, t.Theta, false) }); p.err != nil {
			return p.err
		}
		return p.draw(d.stream, t.drawn, &d.buffers)
	}
	t.priors = append(t.priors[:0], t.Theta...)
	t.Theta = t.priors
	var err error
	if t.weight, err = d.drawPriors(s, t.Theta); err == nil {
		err = d.single.prepare(d.Model, d.predictor, t.Theta, true)
	}
	if err != nil {
		return err
	}
	return d.single.draw(d.stream, t.drawn, &d.buffers)
}

func (d *Drawer) weigh(s *Source, toys []Toy) {
	if d.machine == nil {
		d.machine = d.density().NewMachine()
	}
	nll, walls := d.machine.Output(0), d.machine.Output(1)
	d.Model.Each(d.machine, len(toys)*len(s.Hypotheses), func(job int) ([]float64, *models.Data) {
		t := &toys[job%len(toys)]
		d.theta = append(d.theta[:0], s.Hypotheses[job/len(toys)]...)
		for _, i := range s.Priors {
			d.theta[i] = t.Theta[i]
		}
		return d.theta, t.drawn
	}, func(job, lane int) {
		t, value := &toys[job%len(toys)], nll[lane]
		if math.IsNaN(value) || walls[lane] > models.WallGive {
			value = math.Inf(1)
		}
		t.Weights = append(t.Weights, value)
	})
	for _, t := range toys {
		least, mixture := slices.Min(t.Weights), 0.0
		for k, nll := range t.Weights {
			t.Weights[k] = math.Exp(least - nll)
			mixture += s.shares[k] * t.Weights[k]
		}
		for k := range t.Weights {
			t.Weights[k] *= t.weight * s.cumulative[len(s.cumulative)-1] / mixture
		}
	}
}
