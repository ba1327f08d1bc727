package histfactory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toymc/internal/graph"
	"toymc/models/template"
)

// A set is the parameters that the modifiers of one name share.
type set struct {
	name, kind  string // normsys and histosys are one kind
	size        int
	offset      map[string]int // of each channel's bins, for a staterror
	rate, error []float64      // summed over samples, the errors in quadrature
}

func (s *set) perBin() bool {
	return s.kind == "shapesys" || s.kind == "staterror" || s.kind == "shapefactor"
}

// component names the parameter that acts on a bin.
func (s *set) component(channel string, bin int) string {
	if !s.perBin() {
		return s.name
	}
	return fmt.Sprintf("%s[%d]", s.name, s.offset[channel]+bin)
}

var kinds = map[string]string{"normfactor": "normfactor", "shapefactor": "shapefactor", "lumi": "lumi",
	"normsys": "normsys or histosys", "histosys": "normsys or histosys", "shapesys": "shapesys", "staterror": "staterror"}

// Lower turns channels into a template model. Parameters are ordered as they first appear in the sorted channels.
func Lower(channels []Channel, observations []Observation, measurement Measurement) (*template.Model, error) {
	model := &template.Model{Interest: measurement.Config.POI}
	sets := map[string]*set{}
	var order []*set
	channels = slices.SortedStableFunc(slices.Values(channels), func(a, b Channel) int { return cmp.Compare(a.Name, b.Name) })
	for i, c := range channels {
		if i > 0 && c.Name == channels[i-1].Name {
			return nil, fmt.Errorf("two channels are named %q; rename one", c.Name)
		}
		if len(c.Samples) == 0 || len(c.Samples[0].Data) == 0 {
			return nil, fmt.Errorf("channel %q has no samples or no bins; remove it", c.Name)
		}
		c.Samples = lastOfEach(c.Samples, func(s Sample) string { return s.Name })
		out := template.Channel{Name: c.Name, Bins: len(c.Samples[0].Data)}
		for j := range c.Samples {
			s := &c.Samples[j]
			s.Modifiers = lastOfEach(s.Modifiers, func(m Modifier) string { return m.Type + "/" + m.Name })
			if len(s.Data) != out.Bins {
				return nil, fmt.Errorf("sample %q has %d bins but channel %q has %d; give one yield per bin", s.Name, len(s.Data), c.Name, out.Bins)
			}
			for _, m := range s.Modifiers {
				if sets[m.Name] == nil {
					sets[m.Name] = &set{name: m.Name, kind: kinds[m.Type], offset: map[string]int{}}
					order = append(order, sets[m.Name])
				}
				if err := sets[m.Name].add(c.Name, s.Data, m); err != nil {
					return nil, fmt.Errorf("channel %q, sample %q, modifier %q: %w", c.Name, s.Name, m.Name, err)
				}
			}
		}
		if k := slices.IndexFunc(observations, func(o Observation) bool { return o.Name == c.Name }); k >= 0 {
			if out.Observed = observations[k].Data; len(out.Observed) != out.Bins {
				return nil, fmt.Errorf("channel %q has %d bins but %d observed counts; give one per bin", c.Name, out.Bins, len(out.Observed))
			}
		} else if k := slices.IndexFunc(observations, func(o Observation) bool {
			return !slices.ContainsFunc(channels, func(c Channel) bool { return c.Name == o.Name })
		}); k >= 0 {
			return nil, fmt.Errorf("channel %q has no observation, and the observation %q no channel; give them one name", c.Name, observations[k].Name)
		}
		out.Rates = func(scope template.Scope) ([]template.Sample, []*graph.Node, error) {
			var samples []template.Sample
			for _, s := range c.Samples {
				samples = append(samples, template.Sample{Name: s.Name, Bins: rates(scope, c.Name, s, sets)})
			}
			return samples, template.Total(scope.Graph, samples, out.Bins), nil
		}
		model.Channels = append(model.Channels, out)
	}
	settings := map[string]Setting{}
	for _, s := range measurement.Config.Parameters {
		if _, repeated := settings[s.Name]; repeated {
			return nil, fmt.Errorf("measurement %q sets parameter %q twice; keep one", measurement.Name, s.Name)
		}
		settings[s.Name] = s
	}
	// Names that no modifier has are normal in a background-only workspace, but not those that differ from one in case alone.
	for _, name := range append(slices.Sorted(maps.Keys(settings)), model.Interest) {
		if k := slices.IndexFunc(order, func(s *set) bool { return strings.EqualFold(s.name, name) }); k >= 0 && sets[name] == nil {
			return nil, fmt.Errorf("measurement %q names the parameter %q, which no modifier has; did you mean %q?", measurement.Name, name, order[k].name)
		}
	}
	for _, s := range order {
		if err := s.declare(model, settings[s.name]); err != nil {
			return nil, fmt.Errorf("measurement %q, parameter %q: %w", measurement.Name, s.name, err)
		}
	}
	if s := sets[model.Interest]; s == nil { // a background-only workspace
		model.Interest = ""
	} else {
		model.Interest = s.component("", 0)
	}
	return model, nil
}

// lastOfEach sorts items by name. Of several with one name the last counts, as in pyhf.
func lastOfEach[T any](items []T, name func(T) string) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
}

// add records one use of the set.
func (s *set) add(channel string, nominal []float64, m Modifier) error {
	bins, d := len(nominal), m.Data
	switch {
	case kinds[m.Type] == "":
		return fmt.Errorf("the type %q is unknown; use normfactor, shapefactor, normsys, histosys, shapesys, staterror or lumi", m.Type)
	case kinds[m.Type] != s.kind:
		return fmt.Errorf("the name is also that of a %s; rename one", s.kind)
	case m.Type == "normsys" && (d.Hi == nil || d.Lo == nil || *d.Hi <= 0 || *d.Lo <= 0):
		return fmt.Errorf("a normsys needs positive factors `hi` and `lo`")
	case m.Type == "histosys" && (len(d.HiData) != bins || len(d.LoData) != bins):
		return fmt.Errorf("its variations have %d and %d bins but the sample has %d; give one value per bin", len(d.HiData), len(d.LoData), bins)
	case (m.Type == "shapesys" || m.Type == "staterror") && len(d.Errors) != bins:
		return fmt.Errorf("it has %d errors but the sample has %d bins; give one per bin", len(d.Errors), bins)
	case m.Type == "shapesys" && s.size > 0:
		return fmt.Errorf("a shapesys belongs to one sample; rename this one")
	case m.Type == "shapefactor" && s.size > 0 && s.size != bins:
		return fmt.Errorf("it is shared with a channel of %d bins, not %d; rename one", s.size, bins)
	case m.Type == "shapefactor":
		s.size = bins
	case !s.perBin():
		s.size = 1
	default:
		if _, known := s.offset[channel]; !known {
			s.offset[channel], s.size = s.size, s.size+bins
			s.rate, s.error = append(s.rate, make([]float64, bins)...), append(s.error, make([]float64, bins)...)
		}
		for b, e := range d.Errors {
			if m.Type == "shapesys" {
				e = max(e, 0)
			}
			s.rate[s.offset[channel]+b] += nominal[b]
			s.error[s.offset[channel]+b] += e * e
		}
	}
	return nil
}
