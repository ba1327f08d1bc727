package models

import (
	"slices"

	"toymc/internal/program"
	"toymc/internal/vec"
	"toymc/models/spec"
)

// Adapter shows one model's data to another, matching measurements, channels and observables by name.
// The other model may use fewer of them, narrower ranges, or bins where the first has events.
type Adapter struct {
	from, to     *Model
	measurements []int
	channels     []*Channel
	columns      [][]int
}

// NewAdapter returns the adapter from the model that draws to the model that is fitted.
func NewAdapter(from, to *Model, at spec.Pos) (*Adapter, error) {
	a := &Adapter{from: from, to: to}
	for _, x := range to.Measurements {
		i := slices.IndexFunc(from.Measurements, func(y Measurement) bool { return y.Name == x.Name })
		if a.measurements = append(a.measurements, i); i < 0 && !x.InBin {
			return nil, at.Errorf("the fitted model measures %s, so the model that draws the toys must too; add it there", x.Name)
		}
	}
	for _, c := range to.Channels {
		i := slices.IndexFunc(from.Channels, func(d *Channel) bool { return d.Name == c.Name })
		if i < 0 {
			return nil, at.Errorf("the fitted model has the channel %s, so the model that draws the toys must too; add it there", c.Name)
		}
		source := from.Channels[i]
		var columns []int
		for k, o := range c.Observables {
			j := slices.IndexFunc(source.Observables, func(p Observable) bool { return p.Name == o.Name })
			sameBins := source.Bins == c.Bins && k < len(source.Observables) && slices.Equal(source.Observables[k].Edges, o.Edges)
			if source.Bins > 0 && !sameBins || source.Bins == 0 && (j < 0 || o.Low < source.Observables[j].Low || o.High > source.Observables[j].High) {
				return nil, at.Errorf("the toys of channel %s must have the observable %s, with the same bins, or unbinned over at least its range", c.Name, o.Name)
			}
			columns = append(columns, j)
		}
		a.channels, a.columns = append(a.channels, source), append(a.columns, columns)
	}
	return a, nil
}

// Convert fills out, a data set of the fitted model.
func (a *Adapter) Convert(in, out *Data) {
	for i, j := range a.measurements {
		if j >= 0 {
			out.Values[i] = in.Values[j]
		}
	}
	for i, c := range a.to.Channels {
		switch source := a.channels[i]; {
		case source.Bins > 0:
			copy(out.Counts(c), in.Counts(source))
		case c.Bins > 0:
			events := program.Rows{Columns: make([][]float64, len(c.Observables))}
			a.selectEvents(i, in.Tables[source.Index], &events)
			clear(out.Counts(c))
			c.Fill(out.Counts(c), events)
		default:
			a.selectEvents(i, in.Tables[source.Index], &out.Tables[c.Index])
		}
	}
}

func (a *Adapter) selectEvents(channel int, in program.Rows, out *program.Rows) {
	observables, columns := a.to.Channels[channel].Observables, a.columns[channel]
	out.N, out.Weights = 0, out.Weights[:0]
	for row := range in.N {
		inside := true
		for k, o := range observables {
			x := in.Columns[columns[k]][row]
			out.Columns[k] = append(out.Columns[k][:out.N], x)
			inside = inside && o.Low <= x && x <= o.High && (o.Values == nil || slices.Contains(o.Values, x))
		}
		if inside {
			if out.N++; in.Weights != nil {
				out.Weights = append(out.Weights, in.Weights[row])
			}
		}
	}
	if in.Weights != nil {
		out.Weights = append(out.Weights, make([]float64, vec.Padded(out.N)-out.N)...)
	}
	for k := range out.Columns {
		out.Columns[k] = program.Pad(out.Columns[k][:out.N])
	}
}
