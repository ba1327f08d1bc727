package models

import (
	"math"
	"slices"

	"toymc/internal/program"
	"toymc/internal/vec"
)

// A Condenser makes small stand-ins for large data sets, in one goroutine.
//
// The events in each of some equal cells become two weighted points with their
// count, mean and variance. The sum of a smooth function over the points then
// differs from that over the events by the fourth power of a cell's width.
type Condenser struct {
	moments []moments
	tables  [][]program.Rows // for each stand-in and channel
	data    []*Data
	used    int
}

type moments struct{ count, sum, squares float64 }

// Condensable reports whether a channel's events can be condensed: they have one observable, and no bins.
func (c *Channel) Condensable() bool {
	return c.Bins == 0 && len(c.Observables) == 1 && c.Observables[0].Values == nil
}

// Reset takes back the stand-ins.
func (c *Condenser) Reset() { c.used = 0 }

// Condense returns a stand-in for d, with so many cells in each of m's channels. A channel with no cells keeps its rows.
func (c *Condenser) Condense(m *Model, d *Data, cells []int) *Data {
	if c.used == len(c.data) {
		c.data, c.tables = append(c.data, &Data{}), append(c.tables, make([]program.Rows, len(d.Tables)))
	}
	out, own := c.data[c.used], c.tables[c.used]
	c.used++
	out.Values, out.Tables = d.Values, append(out.Tables[:0], d.Tables...)
	for i, channel := range m.Channels {
		if cells[i] > 0 {
			c.condense(channel.Observables[0], d.Tables[channel.Index], cells[i], &own[channel.Index])
			out.Tables[channel.Index] = own[channel.Index]
		}
	}
	return out
}

func (c *Condenser) condense(o Observable, events program.Rows, cells int, out *program.Rows) {
	c.moments = slices.Grow(c.moments[:0], cells)[:cells]
	all, low, scale := c.moments, o.Low, (float64(cells)-1e-6)/(o.High-o.Low)
	clear(all)
	if xs := events.Columns[0][:events.N]; events.Weights == nil {
		for _, x := range xs {
			u := (x - low) * scale
			all[min(uint(int(u)), uint(cells-1))].add(u, 1)
		}
	} else {
		for i, x := range xs {
			u := (x - low) * scale
			all[min(uint(int(u)), uint(cells-1))].add(u, events.Weights[i])
		}
	}
	if out.Columns == nil {
		out.Columns = make([][]float64, 1)
	}
	points, weights := out.Columns[0][:0], slices.Grow(out.Weights[:0], 1)
	for _, m := range all {
		if m.count > 0 {
			mean := m.sum / m.count
			spread := math.Sqrt(max(m.squares/m.count-mean*mean, 0))
			points, weights = append(points, max(low+(mean-spread)/scale, low), min(low+(mean+spread)/scale, o.High)), append(weights, m.count/2, m.count/2)
		}
	}
	out.N, out.Columns[0] = len(points), program.Pad(points)
	out.Weights = append(weights, make([]float64, vec.Padded(out.N)-out.N)...)
}

func (m *moments) add(u, weight float64) {
	m.count, m.sum, m.squares = m.count+weight, m.sum+weight*u, m.squares+weight*u*u
}
