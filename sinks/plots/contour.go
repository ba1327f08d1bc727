package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"toymc/engine/result"
)

// contourPen tells levels apart by dashes, and also by colour where the map has none.
func contourPen(m *result.Map, i int) draw.LineStyle {
	dashes := [][]vg.Length{nil, {6, 3}, {1.7, 2.3}, {7, 2.5, 1.7, 2.5}}
	if coloured(m) {
		return pen(rgb(0), 1.7, dashes[i%len(dashes)]...)
	}
	return pen(colourOf(result.Colour(i)), 1.7, dashes[i%len(dashes)]...)
}

func (p *panel) paintContours(s surface) {
	for i, c := range p.Map.Contours {
		var lines [][]vg.Point
		for _, chain := range isolines(p.Map, c.Level) {
			points := make([]vg.Point, len(chain))
			for k, e := range chain {
				points[k] = p.crossing(e, c.Level)
			}
			lines = append(lines, points)
		}
		p.strokeClipped(s, contourPen(p.Map, i), lines...)
	}
}

// crossing interpolates on the page, so that a contour is smooth on a log axis too.
func (p *panel) crossing(e edge, level float64) vg.Point {
	m := p.Map
	node := func(k int) vg.Point { return p.at(m.X[k%len(m.X)], m.Y[k/len(m.X)]) }
	a, b := m.Z[e[0]]/2, m.Z[e[1]]/2 // halved against overflow
	t := (level/2 - a) / (b - a)
	if !finite(t) {
		t = 0.5
	}
	return between(node(e[0]), node(e[1]), vg.Length(t))
}

// An edge joins two neighbouring nodes of a map, as rising indices into Z.
type edge [2]int

// isolines returns the edges that each line of the level crosses, in order, by
// marching squares. gonum's Contour joins pieces by their coordinates, and can
// panic where a node lies on the level, as is usual for fractions of toys.
func isolines(m *result.Map, level float64) [][]edge {
	next := map[edge]edge{}
	entered := map[edge]bool{}
	var starts []edge
	for j := 0; j+1 < len(m.Y); j++ {
		for i := 0; i+1 < len(m.X); i++ {
			k, up := j*len(m.X)+i, len(m.X)
			for _, piece := range cellPieces(m.Z, [4]int{k, k + 1, k + up + 1, k + up}, level) {
				next[piece[0]], entered[piece[1]] = piece[1], true
				starts = append(starts, piece[0])
			}
		}
	}
	// Open lines go first, each from its beginning; what is left are loops.
	open := slices.DeleteFunc(slices.Clone(starts), func(e edge) bool { return entered[e] })
	var chains [][]edge
	for _, e := range append(open, starts...) {
		chain := []edge{e}
		for to, ok := next[e]; ok; to, ok = next[e] {
			delete(next, e)
			chain, e = append(chain, to), to
		}
		if len(chain) > 1 {
			chains = append(chains, chain)
		}
	}
	return chains
}

// cellPieces goes round the corners of a cell and joins each edge that rises
// through the level to the next that falls. All pieces thus keep the high ground
// on the same side, and one cell's exit is its neighbour's entry.
func cellPieces(z []float64, corners [4]int, level float64) [][2]edge {
	var high [4]bool
	for c, k := range corners {
		if !finite(z[k]) {
			return nil
		}
		high[c] = z[k] >= level
	}
	side := func(c int) edge {
		a, b := corners[c%4], corners[(c+1)%4]
		return edge{min(a, b), max(a, b)}
	}
	var pieces [][2]edge
	for c := range corners {
		if !high[c] && high[(c+1)%4] {
			last := c + 1
			for high[(last+1)%4] {
				last++
			}
			pieces = append(pieces, [2]edge{side(c), side(last)})
		}
	}
	return pieces
}
