package models

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"toymc/models/datacard"
	"toymc/models/histfactory"
	"toymc/models/spec"
	"toymc/models/template"
)

// imports returns the imported model, joined with the template channels of the description.
func (b *builder) imports() (*template.Model, error) {
	s := b.source
	model, allowed := &template.Model{}, []string{}
	var err error
	if strings.EqualFold(filepath.Ext(s.Import), ".json") {
		allowed = []string{"patch", "patch_name", "measurement"}
		model, err = histfactory.Import(b.files, s)
	} else if s.Import != "" {
		allowed = []string{"mass"}
		model, err = datacard.Import(b.files, s)
	}
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"patch", "patch_name", "measurement", "mass"} {
		if s.Has(key) && !slices.Contains(allowed, key) {
			return nil, s.At(key).Errorf("`%s` does not go with this import: `mass` is for datacards, the others for workspaces", key)
		}
	}
	return model, b.addTemplates(model)
}

func (b *builder) addImported(imported *template.Model) {
	scope := template.Scope{Graph: b.graph, Parameter: func(name string) node {
		if scale, ok := b.scales[name]; ok {
			return b.scalar(scale)
		}
		return b.names[name]
	}, Formula: func(text string, names map[string]node) (node, error) {
		f, err := spec.NewFormula(spec.Pos{}, text)
		if err != nil {
			return nil, err
		}
		sub := &builder{graph: b.graph, source: &spec.Model{}}
		return sub.lower(&space{names: names}, f, f.Expr).node, sub.Err()
	}}
	for _, t := range imported.Channels {
		samples, total, err := t.Rates(scope)
		if err != nil {
			b.Add(err)
			continue
		}
		c := b.templateChannel(t)
		for _, s := range samples {
			c.Samples, c.bins = append(c.Samples, s.Name), append(c.bins, s.Bins)
		}
		observed := t.Observed
		if observed == nil {
			observed = slices.Repeat([]float64{math.NaN()}, t.Bins)
			b.model.missing = append(b.model.missing, c.Pos.Errorf("channel %s has no observed data; give it counts", c.Name))
		}
		for bin, rate := range total {
			b.measure(Measurement{Name: fmt.Sprintf("%s[%d]", c.Name, bin), Pos: c.Pos, Law: Poisson, InBin: true, args: []node{rate}}, observed[bin])
		}
	}
	for _, c := range imported.Constraints {
		x := Measurement{Name: constraintName(c.Parameter), Pos: b.source.At("import"), Law: lawNamed(c.Law), args: []node{b.names[c.Parameter].Scale(c.Scale)}}
		for _, w := range c.Widths {
			x.args = append(x.args, b.graph.Const(w))
		}
		if _, overridden := b.source.Measurements.Get(x.Name); !overridden {
			b.measure(x, c.Observed)
		}
	}
}

// constraintName turns jes into jes_aux, and gamma[3] into gamma_aux[3].
func constraintName(parameter string) string {
	if name, index, ok := strings.Cut(parameter, "["); ok {
		return name + "_aux[" + index
	}
	return parameter + "_aux"
}

func (b *builder) templateChannel(t template.Channel) *Channel {
	c := b.templates[t.Name]
	if c == nil {
		o := Observable{Name: "x", Label: t.Name, Edges: t.Edges}
		if t.Edges == nil {
			o.Label, o.Edges = "bin of "+t.Name, EqualEdges(-0.5, float64(t.Bins)-0.5, t.Bins)
		}
		o.Low, o.High = o.Edges[0], o.Edges[t.Bins]
		c = &Channel{Name: t.Name, Pos: b.source.At("import"), Bins: t.Bins, Observables: []Observable{o}}
	}
	c.Template, c.Index = true, len(b.model.Measurements)
	b.model.Channels = append(b.model.Channels, c)
	return c
}
