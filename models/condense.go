package models

import (
	"math"
	"slices"

	"toymc/internal/program"
	"toymc/internal/vec"
)

// A Condenser makes small stand-ins for large data sets, in one goroutine.
//
// The events in each of some equal cells become two weighted points for each continuous observable, with
// their count, mean and covariance. The sum of a smooth function over the points then
// differs from that over the events by the fourth power of a cell's width.
type Condenser struct {
	moments []moments
	tables  [][]program.Rows // for each stand-in and channel
	data    []*Data
	used    int
}

// The sums of 1, u and u², and of v, uv and v², where u and v are the continuous observables in units of a cell.
type moments struct{ count, u, uu, v, uv, vv float64 }

// Axes returns the indices of a channel's continuous observables and of its categories.
func (c *Channel) Axes() (continuous, categories []int) {
	for k, o := range c.Observables {
		if o.Values == nil {
			continuous = append(continuous, k)
		} else {
			categories = append(categories, k)
		}
	}
	return continuous, categories
}

// CondensedRows returns the rows of a stand-in with so many cells along each continuous observable.
// It is +Inf for a channel that has bins, or not one or two such observables.
func (c *Channel) CondensedRows(cells int) float64 {
	continuous, _ := c.Axes()
	if c.Bins > 0 || len(continuous) == 0 || len(continuous) > 2 {
		return math.Inf(1)
	}
	return 2 * float64(len(continuous)*cellsOf(c.Observables)) * math.Pow(float64(cells), float64(len(continuous)))
}

// Reset takes back the stand-ins.
func (c *Condenser) Reset() { c.used = 0 }

// Condense returns a stand-in for d, with so many cells along the observables of each of m's channels. A channel with no cells keeps its rows.
func (c *Condenser) Condense(m *Model, d *Data, cells []int) *Data {
	if c.used == len(c.data) {
		c.data, c.tables = append(c.data, &Data{}), append(c.tables, make([]program.Rows, len(d.Tables)))
	}
	out, own := c.data[c.used], c.tables[c.used]
	c.used++
	out.Values, out.Tables = d.Values, append(out.Tables[:0], d.Tables...)
	for i, channel := range m.Channels {
		if cells[i] > 0 {
			g := newGrid(channel, cells[i])
			size := g.perCategory * cellsOf(channel.Observables)
			c.moments = slices.Grow(c.moments[:0], size)[:size]
			clear(c.moments)
			g.fill(c.moments, d.Tables[channel.Index])
			g.points(c.moments, &own[channel.Index])
			out.Tables[channel.Index] = own[channel.Index]
		}
	}
	return out
}

// A grid is the cells of a channel: so many along each continuous observable, for each combination of categories.
type grid struct {
	*Channel
	continuous, categories []int
	cells, perCategory     int
	low, scale             [2]float64
}

func newGrid(c *Channel, cells int) *grid {
	g := &grid{Channel: c, cells: cells, perCategory: 1}
	g.continuous, g.categories = c.Axes()
	for k, i := range g.continuous {
		o := c.Observables[i]
		g.low[k], g.scale[k], g.perCategory = o.Low, (float64(cells)-1e-6)/(o.High-o.Low), g.perCategory*cells
	}
	return g
}

// fill adds the events to the moments of their cells.
func (g *grid) fill(all []moments, events program.Rows) {
	last, xs, ys := uint(g.cells-1), events.Columns[g.continuous[0]][:events.N], events.Columns[g.continuous[len(g.continuous)-1]]
	if low, scale := g.low[0], g.scale[0]; len(g.Observables) == 1 && events.Weights == nil { // the usual case, at twice the speed
		for _, x := range xs {
			u := (x - low) * scale
			m := &all[min(uint(int(u)), last)]
			m.count, m.u, m.uu = m.count+1, m.u+u, m.uu+u*u
		}
		return
	}
	for row, x := range xs {
		u, v, w, category := (x-g.low[0])*g.scale[0], (ys[row]-g.low[1])*g.scale[1], 1.0, 0
		for _, i := range g.categories {
			values := g.Observables[i].Values
			category = category*len(values) + indexOf(values, events.Columns[i][row])
		}
		if events.Weights != nil {
			w = events.Weights[row]
		}
		m := &all[category*g.perCategory+int(min(uint(int(v)), last))*g.cells+int(min(uint(int(u)), last))]
		m.count, m.u, m.uu, m.v, m.uv, m.vv = m.count+w, m.u+w*u, m.uu+w*u*u, m.v+w*v, m.uv+w*u*v, m.vv+w*v*v
	}
}

// points writes the mean of each cell, moved each way along the columns of its covariance's Cholesky factor.
func (g *grid) points(all []moments, out *program.Rows) {
	each := 2 * len(g.continuous)
	out.Columns = slices.Grow(out.Columns[:0], len(g.Observables))[:len(g.Observables)]
	for k := range out.Columns {
		out.Columns[k] = slices.Grow(out.Columns[k][:0], each*len(all))[:each*len(all)]
	}
	n, weights := 0, slices.Grow(out.Weights[:0], each*len(all))[:each*len(all)]
	us, vs := out.Columns[g.continuous[0]], out.Columns[g.continuous[len(g.continuous)-1]]
	for cell := range all {
		m := &all[cell]
		if m.count == 0 {
			continue
		}
		u, v := m.u/m.count, m.v/m.count
		a := math.Sqrt(max(m.uu/m.count-u*u, 0))
		if each == 4 {
			b := (m.uv/m.count - u*v) / (a + 1e-4)
			d := math.Sqrt(2 * max(m.vv/m.count-v*v-b*b, 0))
			a, b = math.Sqrt2*a, math.Sqrt2*b
			vs[n], vs[n+1], vs[n+2], vs[n+3], us[n+2], us[n+3] = v-b, v+b, v-d, v+d, u, u
		}
		us[n], us[n+1] = u-a, u+a
		for k, stride := len(g.categories)-1, g.perCategory; k >= 0; k-- {
			values := g.Observables[g.categories[k]].Values
			for row := n; row < n+each; row++ {
				out.Columns[g.categories[k]][row] = values[cell/stride%len(values)]
			}
			stride *= len(values)
		}
		for end, weight := n+each, m.count/float64(each); n < end; n++ {
			weights[n] = weight
		}
	}
	for k, i := range g.continuous {
		column, low, high, width := out.Columns[i][:n], g.low[k], g.Observables[i].High, 1/g.scale[k]
		for row, u := range column {
			if column[row] = low + u*width; u < 0 || column[row] > high {
				column[row] = min(max(column[row], low), high)
			}
		}
	}
	for k := range out.Columns {
		out.Columns[k] = program.Pad(out.Columns[k][:n])
	}
	out.N, out.Weights = n, append(weights[:n], make([]float64, vec.Padded(n)-n)...)
}

// indexOf has no branch that depends on the value, since categories come in no order.
func indexOf(values []float64, value float64) (index int) {
	for k, v := range values {
		match := 0
		if v == value {
			match = 1
		}
		index += k * match
	}
	return index
}
