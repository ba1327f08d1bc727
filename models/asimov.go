package models

import (
	"math"

	"toymc/internal/program"
)

// outline returns the sum of a channel's shapes and of the densities within them, whatever their yields and fractions.
func (b *builder) outline(c *Channel, s *space) node {
	sum, seen := b.graph.Const(0), map[node]bool{}
	for _, p := range c.parts {
		for i, shape := range p.shapes {
			v := b.lower(s, shape, shape.Expr)
			sum = sum.Add(v.Mul(p.scales[i]).Abs())
			for _, term := range v.terms {
				for _, f := range term {
					if f.integral != nil && !seen[f.node] && len(v.terms) > 1 {
						sum, seen[f.node] = sum.Add(f.Abs()), true
					}
				}
			}
		}
	}
	return sum
}

// evened halves the cells that are wide, since a fit may move a shape to anywhere.
func (r *Region) evened(cells []Cell) []Cell {
	widest := math.Pow(128, -1/float64(len(r.Axes)))
	for i := 0; i < len(cells); i++ {
		for axis := range r.Axes {
			for r.share(cells[i], axis) > widest {
				cells = append(cells, cells[i].half(axis, 1))
				cells[i] = cells[i].half(axis, 0)
			}
		}
	}
	return cells
}

// weightedPoints returns events whose weights stand for the density: two Gauss points in each cell.
// The cells follow the outline too, or else a signal with no yield at theta would fall between them.
func (r *Region) weightedPoints(outline *Region, theta []float64, total float64) (program.Rows, error) {
	cells, err := r.Divide(theta, 128*len(r.Axes)*len(r.Axes))
	rows := program.Rows{Columns: make([][]float64, len(r.Axes))}
	if err != nil {
		return rows, err
	}
	cells = r.evened(outline.refine(theta, cells, len(cells)+128*len(r.Axes)*len(r.Axes)))
	e, sum := r.NewEvaluator().At(theta), 0.0
	for corner := range 1 << min(len(r.Axes), 3) {
		points := r.at(cells, func(axis int) float64 { return 0.5 + float64(corner>>(axis%3)&1*2-1)/math.Sqrt(12) })
		for i, f := range e.Rows(len(cells), points...)[0] {
			if w := f * cells[i].Volume; w > 1e-14*total && w < math.Inf(1) {
				rows.N, rows.Weights, sum = rows.N+1, append(rows.Weights, w), sum+w
				for k := range points {
					rows.Columns[k] = append(rows.Columns[k], points[k][i])
				}
			}
		}
	}
	for k := range rows.Columns {
		rows.Columns[k] = program.Pad(rows.Columns[k])
	}
	for i := range rows.Weights {
		rows.Weights[i] *= total / sum
	}
	rows.Weights = append(rows.Weights, make([]float64, len(rows.Columns[0])-rows.N)...)
	return rows, nil
}
