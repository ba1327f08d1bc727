package sampler

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"toymc/models"
)

// widening is the factor on a prior's width in the toys that look for its tails.
const widening = 3

// drawPriors draws the source's priors into theta, and returns the weight that they give the toy.
// With WidePriors, half of the toys take each Gaussian and log-normal one wider.
func (d *Drawer) drawPriors(s *Source, theta []float64) (weight float64, err error) {
	factor, ratio := 1.0, 1.0 // of the wide density to the declared one
	if s.WidePriors && d.stream.Uniform() < 0.5 {
		factor = widening
	}
	for _, i := range s.Priors {
		p := &d.Model.Parameters[i]
		if theta[i], err = d.drawPrior(i, factor); err != nil {
			return 0, err
		}
		if z := standardised(p.Prior); z != nil && s.WidePriors {
			density := func(sigma float64) float64 {
				n := distuv.Normal{Sigma: sigma}
				return n.Prob(z(theta[i])) / (n.CDF(z(p.High)) - n.CDF(z(p.Low)))
			}
			ratio *= density(widening) / density(1)
		}
	}
	return 2 / (1 + ratio), nil
}

// standardised returns the function that makes a unit Gaussian of a prior, or nil if it is of another kind.
func standardised(p *models.Prior) func(float64) float64 {
	switch a := p.Args; {
	case p.IsLaw && p.Law == models.Gaussian:
		return func(x float64) float64 { return (x - a[0]) / a[1] }
	case p.IsLaw && p.Law == models.Lognormal:
		return func(x float64) float64 { return math.Log(max(x, 0)/a[0]) / math.Log(a[1]) }
	}
	return nil
}

func (d *Drawer) drawPrior(i int, factor float64) (float64, error) {
	p := &d.Model.Parameters[i]
	if !p.Prior.IsLaw {
		e, err := d.priors[i]()
		if err == nil {
			err = e.draw(d.stream, 1, &d.row, &d.prior[i])
		}
		if err != nil {
			return 0, err
		}
		return d.row.Columns[0][0], nil
	}
	args := p.Prior.Args
	switch p.Prior.Law {
	case models.Gaussian:
		args[1] *= factor
	case models.Lognormal:
		args[1] = math.Pow(args[1], factor)
	}
	for range 1_000_000 {
		if x := draw(d.stream, p.Prior.Law, args); p.Low <= x && x <= p.High {
			return x, nil
		}
	}
	return 0, p.Pos.Errorf("the prior of %s lies almost wholly outside its range; change one of them", p.Name)
}

// priorPoints returns a product rule over the priors that toys would draw from.
func (s *Source) priorPoints() (values [][]float64, weights []float64, err error) {
	const most = 20_000
	if len(s.Priors) > 2 {
		return nil, nil, errors.New("more than two parameters are drawn from priors")
	}
	values, weights = [][]float64{nil}, []float64{1}
	for _, i := range s.Priors {
		x, w, err := s.priorRule(i)
		if err != nil {
			return nil, nil, err
		}
		if len(values)*len(x) > most {
			return nil, nil, fmt.Errorf("the priors are so wide that they need over %d points", most)
		}
		var nextValues [][]float64
		var nextWeights []float64
		for j := range values {
			for k := range x {
				nextValues, nextWeights = append(nextValues, append(slices.Clip(values[j]), x[k])), append(nextWeights, weights[j]*w[k])
			}
		}
		values, weights = nextValues, nextWeights
	}
	return values, weights, nil
}

// priorRule returns Gauss–Legendre points for one prior. It halves each panel until the prior's
// integral over it has settled, and no expected count moves by over four standard deviations across it.
func (s *Source) priorRule(i int) (x, w []float64, err error) {
	const order, tolerance, negligible, mostPoints = 8, 1e-8, 1e-15, 20_000
	p := s.Model.Parameters[i]
	low, high, density := s.Model.PriorDensity(i)
	if density == nil {
		return nil, nil, fmt.Errorf("the prior of %s is discrete, or a formula without a finite range", p.Name)
	}
	panels := [][]float64{{low, (low + high) / 2}, {(low + high) / 2, high}}
	if !p.Prior.IsLaw { // its cells have found every peak
		cells, err := p.Prior.Region.Divide(s.Model.Values(), 16)
		if panels = nil; err != nil {
			return nil, nil, err
		}
		for _, c := range cells {
			panels = append(panels, c.Ends)
		}
	}
	rule := func(ends ...float64) (x, w []float64) {
		x, w = make([]float64, order), make([]float64, order)
		quad.Legendre{}.FixedLocations(x, w, ends[0], ends[1])
		for k := range x {
			w[k] *= density(x[k])
		}
		return x, w
	}
	mass := func(ends ...float64) float64 { _, w := rule(ends...); return floats.Sum(w) }
	total, moves := 0.0, s.countsMove(i)
	for _, ends := range panels {
		total += mass(ends...)
	}
	for ; len(panels) > 0 && len(x) <= mostPoints; panels = panels[1:] {
		a, b := panels[0][0], panels[0][1]
		whole, halves := mass(a, b), mass(a, (a+b)/2)+mass((a+b)/2, b)
		if total += halves - whole; b-a > 1e-14*(high-low) && (math.Abs(halves-whole) > tolerance*total || halves > negligible*total && moves(a, b) > 4) {
			panels = append(panels, []float64{a, (a + b) / 2}, []float64{(a + b) / 2, b})
			continue
		}
		px, pw := rule(a, b)
		x, w = append(x, px...), append(w, pw...)
	}
	floats.Scale(1/floats.Sum(w), w)
	return x, w, nil
}

// countsMove returns a function that says by how many standard deviations the expected counts move between two values of a parameter.
func (s *Source) countsMove(i int) func(a, b float64) float64 {
	predictor := s.Model.NewPredictor()
	at := func(theta []float64, x float64) []countLaw {
		var p models.Prediction
		theta = slices.Clone(theta)
		theta[i] = x
		predictor.Predict(theta, &p)
		return countLaws(s.Model, &p)
	}
	return func(a, b float64) (most float64) {
		for _, theta := range [][]float64{s.Hypotheses[0], slices.MaxFunc(s.Hypotheses, slices.Compare)} {
			there := at(theta, b)
			for k, here := range at(theta, a) {
				if d := 2 * math.Abs(math.Sqrt(there[k].mean)-math.Sqrt(here.mean)); d > most {
					most = d
				}
			}
		}
		return most
	}
}
