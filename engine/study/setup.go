package study

import (
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/internal/program"
	"toymc/models"
	"toymc/models/histfactory"
	"toymc/models/spec"
	"toymc/sampler"
)

// An experiment is a model, built for a study.
type experiment struct {
	source       *spec.Model
	model        *models.Model
	problem      *fit.Problem
	generator    *sampler.Generator // of the model under `generate`, or else the own one
	ownGenerator *sampler.Generator
	observed     *models.Data // nil if there are none, or if they must stay unseen
	blind        bool
	variants     map[string]*experiment
	formula      *program.Program // the statistic, if it is a formula
}

// declared lists each place where the study gives a parameter a value, with all those values.
func (s *study) declared() (entries spec.Named[[]float64], err error) {
	for _, values := range []spec.Named[float64]{s.Truth, s.Test, s.H0, s.H1} {
		for _, e := range values {
			entries = append(entries, spec.Entry[[]float64]{Name: e.Name, Pos: e.Pos, Value: []float64{e.Value}})
		}
	}
	for _, e := range slices.Concat(s.Scan, s.Search, s.Belt) {
		values, err := e.Value.List()
		if err != nil {
			return nil, err
		}
		entries = append(entries, spec.Entry[[]float64]{Name: e.Name, Pos: e.Pos, Value: values})
	}
	return entries, nil
}

// build returns a model with what the study needs of it.
func (s *study) build(source *spec.Model, options models.Options) (*experiment, error) {
	declared, err := s.declared()
	if err != nil {
		return nil, err
	}
	options.Varied, options.Fixed = map[string][]float64{}, s.Search.Names()
	for _, e := range declared {
		options.Varied[e.Name] = append(options.Varied[e.Name], e.Value...)
	}
	if !s.kind.points { // a scan of an observed result holds the scanned parameters in its fits
		options.Fixed = append(options.Fixed, s.Scan.Names()...)
	}
	for _, name := range s.Parameter {
		options.Varied[name] = slices.Clip(options.Varied[name])
	}
	options.Open = s.Kind == "interval" || s.Kind == "exclusion"
	m, err := models.Build(s.file.Files, source, options)
	if err != nil {
		return nil, err
	}
	x := &experiment{source: source, model: m, problem: fit.NewProblem(m), generator: sampler.NewGenerator(m), blind: m.Blind()}
	x.observed, _ = m.Observed()
	x.ownGenerator = x.generator
	return x, nil
}

// variant returns the experiment built with other options, such as another estimator. Its data sets are the same.
func (p *point) variant(name string, options models.Options) (*experiment, error) {
	if p.variants[name] == nil {
		x, err := p.build(p.source, options)
		if err != nil {
			return nil, err
		}
		if p.variants == nil {
			p.variants = map[string]*experiment{}
		}
		p.variants[name] = x
	}
	return p.variants[name], nil
}

func (s *study) newExperiment(source *spec.Model) (*experiment, error) {
	x, err := s.build(source, models.Options{})
	if err != nil {
		return nil, err
	}
	if s.Generate != nil {
		other, err := s.build(s.Generate, models.Options{Generating: true})
		if err != nil {
			return nil, err
		}
		x.generator = other.generator
		x.generator.Fitted = x.model
		if x.generator.Adapter, err = models.NewAdapter(other.model, x.model, s.At("generate")); err != nil {
			return nil, err
		}
	}
	if !x.blind {
		s.warn(x.model.Notes...)
	}
	return x, s.checkDeclared(x)
}

// checkDeclared refuses values for names that no model has, or outside their ranges.
func (s *study) checkDeclared(x *experiment) error {
	var problems spec.Problems
	declared, _ := s.declared()
	valid := x.model.Names()
	for _, c := range x.model.Constants {
		valid = append(valid, c.Name)
	}
	for _, e := range declared {
		m := x.model
		_, isTruth := s.Truth.Get(e.Name)
		if _, scanned := s.Scan.Get(e.Name); (isTruth || scanned) && x.generator.Model.Index(e.Name) >= 0 {
			m = x.generator.Model
		}
		if m.Index(e.Name) < 0 {
			problems.Unknown(e.Pos, "parameter", e.Name, valid)
			continue
		}
		p := m.Parameters[m.Index(e.Name)]
		if i := slices.IndexFunc(e.Value, func(v float64) bool { return v < p.Low || v > p.High }); i >= 0 {
			problems.Addf(e.Pos, "the value %g of %s is outside its range [%g, %g]; widen the range under `parameters`", e.Value[i], e.Name, p.Low, p.High)
		}
	}
	for _, name := range s.Parameter {
		if x.model.Index(name) < 0 {
			problems.Unknown(s.At("parameter"), "parameter", name, valid)
		}
	}
	return problems.Err()
}

// makePoints lists the points of the scan. With a patchset and no name, a limit is found for every patch.
func (s *study) makePoints() error {
	patches := []string{""}
	if source := &s.file.Model; source.PatchName == "" && (s.Kind == "exclusion" || s.Kind == "interval") {
		names, err := histfactory.PatchNames(s.file.Files, source)
		if err != nil {
			return err
		}
		if names != nil {
			patches = names
		}
	}
	for _, patch := range patches {
		source := s.file.Model
		if patch != "" {
			source.PatchName = patch
		}
		x, err := s.newExperiment(&source)
		if err != nil {
			return err
		}
		careful, quick := &toys.Worker{Tight: true, Done: s.ctx.Done()}, &toys.Worker{Done: s.ctx.Done()}
		for _, values := range s.grid.Points {
			p := s.newPoint(x, patch, values)
			p.careful, p.quick, s.points = careful, quick, append(s.points, p)
		}
	}
	return s.checkNuisances(s.points[0].experiment)
}

// nuisances says where toys are drawn.
func (p *point) nuisances() string {
	switch {
	case p.Nuisances != "":
		return p.Nuisances
	case p.kind.points || p.observed == nil || p.Generate != nil || p.unseen():
		return "nominal"
	}
	return "profiled"
}

// unseen reports whether the observed results of this kind of study would reveal a blind parameter.
func (p *point) unseen() bool {
	return p.blind && !slices.Contains([]string{"fit", "systematics", "goodness-of-fit", "consistency"}, p.Kind)
}

// seen returns the observed data, if results about them may be given.
func (p *point) seen() *models.Data {
	if p.unseen() {
		return nil
	}
	return p.observed
}

func (s *study) checkNuisances(x *experiment) error {
	_, missing := x.model.Observed()
	switch hasPrior := func(p models.Parameter) bool { return p.Prior != nil }; {
	case s.Nuisances == "profiled" && s.Generate != nil:
		return s.At("nuisances").Errorf("the model under `generate` is not fitted to data, so its toys cannot be `profiled`; use nominal or prior")
	case missing != nil && (s.Nuisances == "profiled" || !s.kind.points && x.model.PartlyObserved()):
		return missing
	case s.Nuisances == "prior" && !slices.ContainsFunc(x.generator.Model.Parameters, hasPrior):
		return s.At("nuisances").Errorf("`nuisances: prior` needs a parameter with a `prior`; give one, or use nominal")
	}
	return nil
}

// refuseIgnoredPriors stops a frequentist result that would leave out an uncertainty without a word.
func (p *point) refuseIgnoredPriors() error {
	for _, x := range p.model.Parameters {
		if x.Fixed && x.Prior != nil && p.Nuisances == "" && !slices.Contains(p.Scan.Names(), x.Name) && !slices.Contains(p.Search.Names(), x.Name) {
			return x.Pos.Errorf("%s is fixed and has a prior, which this study would ignore; write `nuisances: prior` to draw it for each toy, or `nuisances: nominal` to ignore it", x.Name)
		}
	}
	return nil
}
