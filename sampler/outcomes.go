package sampler

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/models"
)

// MaxOutcomes limits an exact sum.
const MaxOutcomes = 50_000_000

// Outcomes lists every data set of a counting model that is not vanishingly unlikely.
type Outcomes struct {
	Count   int64
	Omitted float64 // a bound on the probability of all others
	model   *models.Model
	counts  []count
	terms   []outcomeTerm
	size    int // the number of hypotheses
}

// A count is one measurement or bin, and the values that it runs through.
type count struct{ first, size int }

// An outcomeTerm is a hypothesis or, if priors are summed over, one point of their quadrature.
type outcomeTerm struct {
	hypothesis  int
	weight      float64
	laws        []countLaw
	probability [][]float64 // by count and value
}

type countLaw struct{ mean, trials float64 } // Poisson if trials is negative

func (l countLaw) logProbability(k float64) float64 {
	if l.trials < 0 {
		return LogPoisson(k, l.mean)
	}
	if k > l.trials {
		return math.Inf(-1)
	}
	return logBinomial(k, l.trials, l.mean/max(l.trials, 1))
}

// Enumerate makes the source list its outcomes. The error says why they cannot be summed.
func (s *Source) Enumerate() error {
	m := s.Model
	for _, x := range m.Measurements {
		if !x.Law.Discrete() {
			return fmt.Errorf("%s follows a %s distribution, whose outcomes are continuous", x.Name, x.Law)
		}
	}
	for _, c := range m.Channels {
		if c.Bins == 0 || c.Events > 0 {
			return fmt.Errorf("channel %s is unbinned or of fixed size, so its outcomes are not independent counts", c.Name)
		}
	}
	o := &Outcomes{model: m, size: len(s.Hypotheses)}
	values, weights, err := s.priorPoints()
	if err != nil {
		return err
	}
	predictor := m.NewPredictor()
	for h, theta := range s.Hypotheses {
		for j, point := range values {
			theta = slices.Clone(theta)
			for k, i := range s.Priors {
				theta[i] = point[k]
			}
			var p models.Prediction
			predictor.Predict(theta, &p)
			if err := m.Check(theta, &p); err != nil {
				return err
			}
			o.terms = append(o.terms, outcomeTerm{hypothesis: h, weight: weights[j], laws: countLaws(m, &p)})
		}
	}
	// Far tails are kept while that is cheap.
	if o.span(1e-30) > 1e5 && o.span(1e-16) > 1e6 && o.span(1e-10) > MaxOutcomes {
		return fmt.Errorf("there are %.2g outcomes, past the limit of %d", o.span(1e-10), MaxOutcomes)
	}
	table := 0
	for _, c := range o.counts {
		table += c.size * len(o.terms)
	}
	if table > MaxOutcomes/2 {
		return fmt.Errorf("their %d sets of parameter values need %.2g probabilities, past the limit of %d", len(o.terms), float64(table), MaxOutcomes/2)
	}
	o.tabulate()
	s.Outcomes = o
	return nil
}

func countLaws(m *models.Model, p *models.Prediction) (laws []countLaw) {
	for i, x := range m.Measurements {
		law := countLaw{p.Args[i][0], -1}
		if x.Law == models.Binomial {
			law = countLaw{p.Args[i][0] * p.Args[i][1], p.Args[i][0]}
		}
		laws = append(laws, law)
	}
	for i, c := range m.Channels {
		for k := 0; k < c.Bins && !c.Template; k++ {
			laws = append(laws, countLaw{p.Bins[i][k], -1})
		}
	}
	return laws
}

// span lets each count run as far as its probability is above the cut, and returns the number of outcomes.
func (o *Outcomes) span(cut float64) float64 {
	o.counts = o.counts[:0]
	outcomes := 1.0
	for i := range o.terms[0].laws {
		low, high := math.Inf(1), 0.0
		for _, t := range o.terms {
			law := t.laws[i]
			step := math.Ceil(math.Sqrt(law.mean)/8 + 1e-9)
			low, high = min(low, math.Floor(law.mean)), max(high, math.Floor(law.mean))
			for low > 0 && law.logProbability(low-1) > math.Log(cut) {
				low = max(low-step, 0)
			}
			for law.logProbability(high+1) > math.Log(cut) {
				high += step
			}
		}
		o.counts, outcomes = append(o.counts, count{int(low), int(high-low) + 1}), outcomes*(high-low+1)
	}
	o.Count, o.Omitted = int64(min(outcomes, MaxOutcomes)), 100*cut
	return outcomes
}

func (o *Outcomes) tabulate() {
	for j := range o.terms {
		t := &o.terms[j]
		for i, c := range o.counts {
			p := make([]float64, c.size)
			for k := range p {
				p[k] = math.Exp(t.laws[i].logProbability(float64(c.first + k)))
			}
			t.probability = append(t.probability, p)
		}
	}
}

// fill sets d to the outcome with that index, and appends its probability under each hypothesis to weights.
func (o *Outcomes) fill(index int64, d *models.Data, weights []float64) []float64 {
	weights = append(weights, make([]float64, o.size)...)
	for _, t := range o.terms {
		p, rest := t.weight, int(index)
		for i, c := range o.counts {
			p, rest = p*t.probability[i][rest%c.size], rest/c.size
		}
		weights[t.hypothesis] += p
	}
	counts, rest := o.counts, int(index)
	set := func(values []float64) {
		for i := range values {
			values[i], rest = float64(counts[i].first+rest%counts[i].size), rest/counts[i].size
		}
		counts = counts[len(values):]
	}
	set(d.Values)
	for _, c := range o.model.Channels {
		if !c.Template {
			set(d.Counts(c))
		}
	}
	return weights
}

// Index returns the index of the outcome that d is, or -1 if it is not listed.
func (o *Outcomes) Index(d *models.Data) (index int64) {
	values := slices.Clip(d.Values)
	for _, c := range o.model.Channels {
		if !c.Template {
			values = append(values, d.Counts(c)...)
		}
	}
	for i, c := range slices.Backward(o.counts) {
		k := values[i] - float64(c.first)
		if !(0 <= k && k < float64(c.size)) || k != math.Floor(k) {
			return -1
		}
		index = index*int64(c.size) + int64(k)
	}
	return index
}

// Probabilities returns that of each outcome, given what the model predicts. It reuses a buffer.
func (o *Outcomes) Probabilities(p *models.Prediction, buffer []float64) []float64 {
	all, filled := slices.Grow(buffer[:0], int(o.Count))[:o.Count], 1
	all[0] = 1
	for i, law := range countLaws(o.model, p) {
		law.mean = max(law.mean, 0)
		for k := o.counts[i].size - 1; k >= 0; k-- {
			floats.ScaleTo(all[k*filled:][:filled], math.Exp(law.logProbability(float64(o.counts[i].first+k))), all[:filled])
		}
		filled *= o.counts[i].size
	}
	return all
}
