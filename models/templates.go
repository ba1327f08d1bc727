package models

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/models/histfactory"
	"toymc/models/spec"
	"toymc/models/template"
)

func isTemplate(c spec.Channel) bool {
	return slices.ContainsFunc(c.Samples, func(s spec.Entry[spec.Sample]) bool { return s.Value.Template != nil })
}

// addTemplates writes the description's template channels as a workspace, so that they mean what they would there.
func (b *builder) addTemplates(model *template.Model) error {
	var channels []histfactory.Channel
	var observations []histfactory.Observation
	b.templates, b.scales = map[string]*Channel{}, map[string]spec.Formula{}
	for _, e := range b.source.Channels {
		if slices.ContainsFunc(model.Channels, func(c template.Channel) bool { return c.Name == e.Name }) {
			return e.Pos.Errorf("the import has a channel %s too; rename this one", e.Name)
		}
		c := &Channel{Name: e.Name, Pos: e.Pos}
		if !isTemplate(e.Value) || !b.describeObservables(c, e.Value) {
			continue
		}
		if c.Bins == 0 || e.Value.Has("shape") || e.Value.Has("events") {
			return e.Pos.Errorf("channel %s has templates, so it needs `bins` or `edges`, and takes no `events` or `shape`", c.Name)
		}
		out := histfactory.Channel{Name: c.Name}
		for _, s := range e.Value.Samples {
			sample, err := b.templateSample(c, s)
			if err != nil {
				return err
			}
			out.Samples = append(out.Samples, sample)
		}
		if b.templates[c.Name], channels = c, append(channels, out); e.Value.Data != nil {
			observations = append(observations, histfactory.Observation{Name: c.Name, Data: b.observe(c, e.Value).Columns[0][:c.Bins]})
		}
	}
	own, err := histfactory.Lower(channels, observations, histfactory.Measurement{})
	if err != nil {
		return b.source.At("channels").Errorf("%w", err)
	}
	// A systematic that the import has too is one parameter, with one constraint.
	skip := func(name string) bool {
		return b.scales[name].Given() || slices.ContainsFunc(model.Parameters, func(p template.Parameter) bool { return p.Name == name })
	}
	model.Constraints = append(model.Constraints, slices.DeleteFunc(own.Constraints, func(c template.Constraint) bool { return skip(c.Parameter) })...)
	model.Parameters = append(model.Parameters, slices.DeleteFunc(own.Parameters, func(p template.Parameter) bool { return skip(p.Name) })...)
	model.Channels = append(model.Channels, own.Channels...)
	return nil
}

func (b *builder) templateSample(c *Channel, e spec.Entry[spec.Sample]) (out histfactory.Sample, err error) {
	s := e.Value
	if s.Template == nil || s.Has("yield") || s.Has("shape") || s.Has("shapes") {
		return out, e.Pos.Errorf("channel %s has templates, so sample %s takes a `template` and a `scale`, not a `yield` or a `shape`", c.Name, e.Name)
	}
	nominal, errs, err := b.readHistogram(c, *s.Template)
	if err != nil {
		return out, err
	}
	out = histfactory.Sample{Name: e.Name, Data: nominal}
	add := func(name, kind string, data histfactory.ModifierData) {
		out.Modifiers = append(out.Modifiers, histfactory.Modifier{Name: name, Type: kind, Data: data})
	}
	if errs != nil {
		add(c.Name+"_stat", "staterror", histfactory.ModifierData{Errors: errs})
	}
	if s.Has("scale") {
		name := "scale of " + c.Name + " " + e.Name
		b.scales[name] = s.Scale
		add(name, "normfactor", histfactory.ModifierData{})
	}
	for _, v := range s.Systematics {
		b.checkName(v.Pos, v.Name)
		if up, down := v.Value.Up, v.Value.Down; up.Has("factor") && down.Has("factor") {
			add(v.Name, "normsys", histfactory.ModifierData{Hi: &up.Factor, Lo: &down.Factor})
			continue
		}
		var varied [2][]float64
		for i, t := range []spec.Template{v.Value.Up, v.Value.Down} {
			if t.Has("errors") {
				return out, t.At("errors").Errorf("only the nominal template's `errors` count; remove these")
			}
			if t.Has("factor") {
				varied[i] = floats.ScaleTo(make([]float64, c.Bins), t.Factor, nominal)
			} else if varied[i], _, err = b.readHistogram(c, t); err != nil {
				return out, err
			}
		}
		add(v.Name, "histosys", histfactory.ModifierData{HiData: varied[0], LoData: varied[1]})
	}
	return out, nil
}
