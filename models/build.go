package models

import (
	"cmp"
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/models/formula"
	"toymc/models/spec"
	"toymc/models/template"
)

// Options are what a study needs of a model beyond its description.
type Options struct {
	// Varied holds the values that the study gives to parameters. A constant named here becomes a setting.
	Varied map[string][]float64
	// Estimator replaces the likelihood by a χ²: "least-squares" with the observed counts as variances, "pearson" with the expected ones.
	Estimator string
	// Bayesian frees the fixed parameters that have a prior, and adds all priors to the likelihood.
	Bayesian bool
	// Priors replace those of the description.
	Priors map[string]spec.Formula
	// Fixed names free parameters that the study holds at its own values.
	Fixed []string
	// Open lifts an import's upper bound on its parameter of interest, so that a limit can pass it.
	Open bool
	// Generating marks a model that is only drawn from, so that it may have idle parameters.
	Generating bool
}

// A builder holds what is needed to turn formulas into nodes.
type builder struct {
	spec.Problems
	Options
	graph     *graph.Graph
	model     *Model
	source    *spec.Model
	files     *spec.Files
	names     map[string]node
	defines   map[string]spec.Formula
	columns   map[node]uint32 // memo: the observables that a node depends on
	top       *space
	templates map[string]*Channel     // the template channels of the description
	scales    map[string]spec.Formula // of their samples, by the name of the normfactor that stands in
	nll       node
	walls     node // the sum of the squares of what must not be negative, where it is
	mistakes  node // the sum of the relative errors of the quadratures
}

// Build checks a model's description and lowers it. All its errors are bad input.
func Build(files *spec.Files, source *spec.Model, options Options) (*Model, error) {
	g := graph.New()
	b := &builder{Options: options, graph: g, source: source, files: files, model: &Model{}, names: map[string]node{},
		defines: map[string]spec.Formula{}, columns: map[node]uint32{}, nll: g.Const(0), walls: g.Const(0), mistakes: g.Const(0)}
	m := b.model
	m.builder, m.observed, b.top = b, &Data{}, &space{}
	imported, err := b.imports()
	if err != nil {
		return nil, err
	}
	if b.declare(imported); len(m.Parameters) > MaxParameters {
		return nil, source.Pos.Errorf("%d parameters are past the limit of %d; prune or fix some", len(m.Parameters), MaxParameters)
	}
	b.addImported(imported)
	for _, e := range source.Measurements {
		b.addMeasurement(e)
	}
	for _, e := range source.Channels {
		if !isTemplate(e.Value) {
			b.addChannel(e)
		}
	}
	b.addPriors()
	b.checkDefines()
	if len(m.Measurements)+len(m.Channels) == 0 && b.Err() == nil {
		b.Addf(source.Pos, "the model measures nothing; give it `measurements`, `channels` or an `import`")
	}
	if b.Err() == nil {
		b.checkUse()
		b.findConstraints()
		b.findIdle()
	}
	m.prepare()
	return m, b.Err()
}

// declare gathers the parameters and gives each name its node.
func (b *builder) declare(imported *template.Model) {
	m := b.model
	var all []Parameter
	index := map[string]int{}
	for _, p := range imported.Parameters {
		if p.Name == imported.Interest && (p.DefaultHigh || b.Open) {
			p.High = math.Inf(1)
		}
		index[p.Name] = len(all)
		all = append(all, Parameter{Name: p.Name, Pos: b.source.At("import"), Value: p.Value, Low: p.Low, High: p.High, Fixed: p.Fixed, imported: true})
	}
	for _, e := range b.source.Parameters {
		i, known := index[e.Name]
		if !known {
			i, all = len(all), append(all, Parameter{Name: e.Name, Low: math.Inf(-1), High: math.Inf(1)})
			b.checkName(e.Pos, e.Name)
		}
		b.describe(&all[i], e)
	}
	all = append(all, b.choiceParameters()...)
	var settings []Parameter
	for _, p := range all {
		if prior, ok := b.Priors[p.Name]; ok {
			p.prior = prior
		}
		p.Fixed = p.Fixed && (!b.Bayesian || !p.prior.Given()) || slices.Contains(b.Fixed, p.Name)
		if _, varied := b.Varied[p.Name]; !p.Fixed {
			m.Parameters = append(m.Parameters, p)
		} else if varied || p.prior.Given() || b.isChoice(p.Name) {
			settings = append(settings, p)
		} else {
			m.Constants, b.names[p.Name] = append(m.Constants, p), b.graph.Const(p.Value)
		}
		if !(p.Low <= p.Value && p.Value <= p.High) && (!p.Fixed || !p.imported) {
			b.Addf(p.Pos, "the value %g of %s is outside its range [%g, %g]; change one of them", p.Value, p.Name, p.Low, p.High)
		}
	}
	m.Free, m.Parameters, m.Interest, m.Groups = len(m.Parameters), append(m.Parameters, settings...), imported.Interest, imported.Groups
	for i, p := range m.Parameters {
		class, lowest := graph.PerStep, slices.Min(append([]float64{p.Low}, b.Varied[p.Name]...))
		if p.Fixed {
			class = graph.Static
		}
		if b.names[p.Name] = b.graph.Input(i, class); lowest >= 0 {
			b.names[p.Name].Assume()
		}
	}
	for _, e := range b.source.Define {
		if b.checkName(e.Pos, e.Name); b.names[e.Name] != nil {
			b.Addf(e.Pos, "%q is both a parameter and a definition; rename one", e.Name)
		}
		b.defines[e.Name] = e.Value
	}
}

func (b *builder) checkName(at spec.Pos, name string) {
	if !formula.IsName(name) {
		b.Addf(at, "a formula cannot refer to %q; use letters, digits and _, and start with a letter", name)
	}
}

// describe applies a parameter's entry, over what an import may have said.
func (b *builder) describe(p *Parameter, e spec.Entry[spec.Parameter]) {
	s := e.Value
	p.Pos, p.Label, p.Unit, p.Blind, p.prior = e.Pos, s.Label, s.Unit, s.Blind, s.Prior
	if s.Has("value") {
		p.Value = s.Value
	} else if !p.imported {
		b.Addf(e.Pos, "parameter %s needs a `value`: the truth that toys are drawn from", e.Name)
	}
	if s.Has("fixed") || s.Bare() {
		p.Fixed = s.Fixed || s.Bare()
	}
	if s.Has("range") {
		p.Low, p.High = b.interval(s.At("range"), e.Name, s.Range)
	}
	if s.Has("start") {
		if p.Start = &s.Start; s.Start < p.Low || s.Start > p.High {
			b.Addf(s.At("start"), "the start %g of %s is outside its range [%g, %g]; change one of them", s.Start, e.Name, p.Low, p.High)
		}
	}
}

func (b *builder) interval(at spec.Pos, name string, ends []float64) (low, high float64) {
	if len(ends) != 2 || !(ends[0] < ends[1]) {
		b.Addf(at, "the range of %s must be [low, high] with low below high, not %v; write decimals with a point", name, ends)
		return math.Inf(-1), math.Inf(1)
	}
	return ends[0], ends[1]
}

// checkDefines finds the mistakes in definitions that nothing uses.
func (b *builder) checkDefines() {
	anywhere := &space{names: map[string]node{}, unchecked: true}
	for _, c := range b.model.Channels {
		for _, o := range c.Observables {
			anywhere.names[o.Name] = b.graph.Const(1)
		}
	}
	for _, e := range b.source.Define {
		b.lookup(anywhere, e.Pos, e.Name)
	}
}

// freeUnder returns the indices of the free parameters that the nodes depend on.
func freeUnder(nodes ...node) (indices []int) {
	for _, n := range graph.Walk(nodes...) {
		if n.Op == graph.Input && n.Class == graph.PerStep {
			indices = append(indices, n.Index)
		}
	}
	slices.Sort(indices)
	return indices
}

func (b *builder) checkUse() {
	used := freeUnder(b.nll, b.walls)
	for i, p := range b.model.Parameters[:b.model.Free] {
		_, found := slices.BinarySearch(used, i)
		if !found && !b.Generating && (!p.imported || p.Name == b.model.Interest) {
			b.Addf(p.Pos, "nothing depends on the free parameter %s; use it, fix it or remove it", p.Name)
		}
	}
}

func (b *builder) findConstraints() {
	for i := range b.model.Measurements {
		x := &b.model.Measurements[i]
		_, mean := x.args[0].Coefficient()
		if x.Constrains = -1; mean.Op == graph.Input && mean.Class == graph.PerStep && !x.InBin {
			x.Constrains = mean.Index
		}
	}
}

// Title returns the parameter's name in plots, with its unit.
func (p Parameter) Title() string { return title(cmp.Or(p.Label, p.Name), p.Unit) }

// Title returns the observable's name in plots, with its unit.
func (o Observable) Title() string { return title(cmp.Or(o.Label, o.Name), o.Unit) }

func title(label, unit string) string {
	if unit == "" {
		return label
	}
	return label + " [" + unit + "]"
}
