package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"toymc/engine/fit"
	"toymc/models"
)

const systematicsMethods = `Each fixed input with a prior was moved by ±1σ and the fit repeated; the shifts keep their sign,
and each side is added in quadrature (BaBar report, 7.3 to 7.5). The impact of a constrained parameter is the shift when it
is held at either end of its own profile interval. The statistical error is that with all constrained parameters held at their fit.`

// A source is one input, and what moving it does to the result.
type source struct {
	name        string
	parameter   int
	up, down    float64
	constrained bool
	pull, width float64 // of a constrained one: fit − constraint, and its error, in units of the constraint's
}

func (s source) size() float64 { return max(math.Abs(s.up), math.Abs(s.down)) }

type systematicsStudy struct {
	*point
	fitted  fitted
	of      int
	sources []source
}

func runSystematics(p *point) error {
	interest, err := p.interest()
	if err != nil {
		return err
	}
	if len(interest) != 1 {
		return p.At("parameter").Errorf("a systematics study is of one parameter; name one")
	}
	r := &systematicsStudy{point: p, of: interest[0]}
	constraints := map[int]int{}
	for k, x := range p.model.Measurements {
		if _, known := constraints[x.Constrains]; x.Constrains >= 0 && x.Constrains != r.of && !known {
			constraints[x.Constrains] = k
		}
	}
	profiled := slices.DeleteFunc(indices(p.model.Free), func(i int) bool { _, is := constraints[i]; return !is && i != r.of })
	data, err := p.model.Observed()
	if p.blind { // observed shifts grow with the blind value and would reveal it, so those of the Asimov data are given
		data, err = p.asimov(p.quick, p.theta)
	}
	if err != nil {
		return err
	}
	if r.fitted, err = p.fitProfiles(data, profiled); err != nil {
		return err
	}
	if err := r.shiftAll(constraints); err != nil {
		return err
	}
	return r.report()
}

// refit repeats the fit with parameters moved or held.
func (r *systematicsStudy) refit(hypotheses []hypothesis, wanted int) ([]fit.Job, error) {
	b, best := r.batch(r.careful), r.fitted
	fitter := thrifty(b.Fitter(r.problem))
	var jobs []fit.Job
	for _, h := range hypotheses {
		jobs = append(jobs, best.job(b, best.Data, best.X, hypothesis{}, r.held(h), wanted))
		if len(h.index) == 1 {
			fitter.Follow(best.Job, jobs[len(jobs)-1].X, h.index[0], h.value[0])
		}
	}
	fitter.Tight = true
	fitter.Fit(best.ref, jobs)
	for k, job := range jobs {
		if err := r.explain(job); err != nil {
			return nil, fmt.Errorf("with %s: %w", r.describe(hypotheses[k]), err)
		}
	}
	return jobs, nil
}

// sigmaPoints returns a fixed input one standard deviation below and above its value.
func (r *systematicsStudy) sigmaPoints(i int) (down, up float64, err error) {
	x, value := r.model.Parameters[i], r.theta[i]
	_, width := x.Prior.Law.Centre(x.Prior.Args)
	down, up = value-width, value+width
	switch a := x.Prior.Args; {
	case !x.Prior.IsLaw:
		low, high, density := r.model.PriorDensity(i)
		if density == nil {
			return 0, 0, x.Pos.Errorf("the prior of %s is a formula, so it needs a finite `range`", x.Name)
		}
		places := centres(models.EqualEdges(low, high, 4000))
		var weights []float64
		for _, place := range places {
			weights = append(weights, density(place))
		}
		width = stat.PopStdDev(places, weights)
		down, up = value-width, value+width
	case x.Prior.Law == models.Lognormal:
		down, up = value/a[1], value*a[1]
	case x.Prior.Law == models.SplitGaussian:
		down, up = value-a[1], value+a[2]
	}
	return max(down, x.Low), min(up, x.High), nil
}

func (r *systematicsStudy) shiftAll(constraints map[int]int) error {
	expected, err := r.model.Predict(r.fitted.X)
	if err != nil {
		return err
	}
	var moves []hypothesis
	for i, x := range r.model.Parameters {
		s := source{name: x.Name, parameter: i}
		var down, up float64
		if k, ok := constraints[i]; ok {
			ends, _ := r.fitted.interval(i)
			centre, width := r.model.Measurements[k].Law.Centre(expected.Args[k])
			s.constrained, down, up = true, nanAs(ends[0], r.fitted.X[i]), nanAs(ends[1], r.fitted.X[i])
			moved, _ := r.model.Predict(hypothesis{}.with(i, up).on(r.fitted.X))
			above, _ := r.model.Measurements[k].Law.Centre(moved.Args[k])
			s.pull, s.width = (centre-r.fitted.Data.Values[k])/width, math.Abs(above-centre)/width*(up-down)/2/(up-r.fitted.X[i])
		} else if !x.Fixed || x.Prior == nil {
			continue
		} else if down, up, err = r.sigmaPoints(i); err != nil {
			return err
		}
		r.sources, moves = append(r.sources, s), append(moves, hypothesis{}.with(i, up), hypothesis{}.with(i, down))
	}
	jobs, err := r.refit(moves, 0)
	for k := 0; k < len(r.sources) && err == nil; k++ {
		r.sources[k].up, r.sources[k].down = jobs[2*k].X[r.of]-r.fitted.X[r.of], jobs[2*k+1].X[r.of]-r.fitted.X[r.of]
	}
	slices.SortStableFunc(r.sources, func(a, b source) int { return cmp.Compare(b.size(), a.size()) })
	return err
}

// without returns the parameter's error with some others held at their fit.
func (r *systematicsStudy) without(parameters []int) (float64, error) {
	if len(parameters) == 0 {
		return r.fitted.Errors[r.of], nil
	}
	var h hypothesis
	for _, i := range parameters {
		h = h.with(i, r.fitted.X[i])
	}
	jobs, err := r.refit([]hypothesis{h}, withErrors)
	if err != nil {
		return 0, err
	}
	return jobs[0].Errors[r.of], nil
}

// variances returns the squares of the upward and the downward error from the fixed inputs, through their correlations.
func (r *systematicsStudy) variances() (plus, minus float64, err error) {
	inputs := slices.DeleteFunc(slices.Clone(r.sources), func(s source) bool { return s.constrained })
	names, matrix := []string{}, make([][]float64, len(inputs))
	for k, s := range inputs {
		names, matrix[k] = append(names, s.name), make([]float64, len(inputs))
		matrix[k][k] = 1
	}
	for _, c := range r.Correlations {
		if len(c.Between) != 2 || c.Between[0] == c.Between[1] || math.Abs(c.Value) > 1 {
			return 0, 0, c.Pos.Errorf("a correlation is {between: [a, b], value: ρ}, with ρ from -1 to 1")
		}
		for _, name := range c.Between {
			if !slices.Contains(names, name) {
				return 0, 0, c.Pos.Unknown("fixed input with a prior", name, names)
			}
		}
		i, j := slices.Index(names, c.Between[0]), slices.Index(names, c.Between[1])
		matrix[i][j], matrix[j][i] = c.Value*(1-1e-9), c.Value*(1-1e-9) // a full correlation is allowed here
	}
	if len(r.Correlations) > 0 {
		if _, err := models.CorrelationFactor(matrix, len(matrix)); err != nil {
			return 0, 0, r.At("correlations").Errorf("%w", err)
		}
	}
	for i, a := range inputs {
		for j, b := range inputs {
			rho := matrix[i][j] * math.Copysign(1, (a.up-a.down)*(b.up-b.down))
			plus, minus = plus+rho*max(a.up, a.down, 0)*max(b.up, b.down, 0), minus+rho*min(a.up, a.down, 0)*min(b.up, b.down, 0)
		}
	}
	return plus, minus, nil
}

// alternatives returns the results of all models, and the error from their spread (BaBar report, 7.2.2).
func (r *systematicsStudy) alternatives() (results []float64, spread float64, err error) {
	results = []float64{r.fitted.X[r.of]}
	name := r.model.Parameters[r.of].Name
	for k := range r.Alternatives.Models {
		source := &r.Alternatives.Models[k]
		x, err := r.build(source, models.Options{})
		if err != nil {
			return nil, 0, err
		}
		if i := x.model.Index(name); i < 0 || i >= x.model.Free {
			return nil, 0, source.Pos.Errorf("this model has no free parameter %s to compare; give it one", name)
		}
		if x.observed == nil || r.blind {
			adapter, err := models.NewAdapter(r.model, x.model, source.Pos)
			if err != nil {
				return nil, 0, err
			}
			x.observed = x.model.NewData()
			adapter.Convert(r.fitted.Data, x.observed)
		}
		_, best, err := r.bestFit(x, x.model.Values(), x.observed)
		if err != nil {
			return nil, 0, err
		}
		results = append(results, best.X[x.model.Index(name)])
	}
	if r.Alternatives.Are == "extreme" {
		return results, (slices.Max(results) - slices.Min(results)) / math.Sqrt(12), nil
	}
	return results, stat.StdDev(results, nil), nil
}
