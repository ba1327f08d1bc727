package plots

import (
	"image"
	"image/color"
	"math"
	"sort"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

const (
	barGap   vg.Length = 10
	barWidth vg.Length = 13
	blank              = shades // the palette's entry for no value
)

// A heatMap is a map in colour, with its bar. It is drawn as an image: as shapes,
// a fine grid would take megabytes and show seams.
type heatMap struct {
	*result.Map
	z       axis
	palette color.Palette
}

func coloured(m *result.Map) bool { return m != nil && m.Label != "" && len(m.Z) > 0 }

func newHeatMap(m *result.Map, height vg.Length, fonts *typesetter) *heatMap {
	zs := newExtent(result.Axis{Label: m.Label})
	zs.touch(m.Z...)
	palette := viridis()
	if m.Centre != nil {
		zs.touch(2**m.Centre-zs.all.lo, 2**m.Centre-zs.all.hi)
		palette = diverging()
	}
	z := zs.scale(false)
	z.to = height
	return &heatMap{m, newAxis(z, fonts, true), append(palette, color.White)}
}

func (h *heatMap) shade(z float64) uint8 {
	if !finite(z) {
		return blank
	}
	return uint8(min(max(h.z.fraction(z)*shades, 0), shades-1))
}

// cellEdges returns the bounds of the cells around centres, halfway along the axis.
func cellEdges(centres []float64, log bool) []float64 {
	n := len(centres)
	if n == 0 {
		return nil
	}
	// along goes the fraction t of the way from a to b.
	along := func(a, b, t float64) float64 {
		if log && a > 0 && b > 0 {
			return a * math.Pow(b/a, t)
		}
		return a + t*(b-a)
	}
	if c := centres[0]; c == centres[n-1] {
		return loneCell(c, n, log)
	}
	edges := []float64{along(centres[0], centres[1], -0.5)}
	for i := 1; i < n; i++ {
		edges = append(edges, along(centres[i-1], centres[i], 0.5))
	}
	return append(edges, along(centres[n-2], centres[n-1], 1.5))
}

// loneCell gives a width to n cells that are all at c.
func loneCell(c float64, n int, log bool) []float64 {
	half := max(0.5, 1e-3*math.Abs(c))
	edges := []float64{c - half}
	if log {
		edges[0], half = c/2, c
	}
	for range n {
		edges = append(edges, c+half)
	}
	return edges
}

// cellsOf returns the cell under each pixel along s, from s.from on, or −1.
func cellsOf(centres []float64, s scale) []int {
	edges := cellEdges(centres, s.Log)
	cells := make([]int, int(s.length()*pixelsPerPoint))
	for i := range cells {
		f := (float64(i) + 0.5) / float64(len(cells))
		cells[i] = sort.Search(len(edges), func(k int) bool { return s.fraction(edges[k]) > f }) - 1
		if cells[i] == len(centres) {
			cells[i] = -1
		}
	}
	return cells
}

func (h *heatMap) paint(s surface, p *panel) {
	columns, rows := cellsOf(h.X, p.x.scale), cellsOf(h.Y, p.y.scale)
	cells := make([]uint8, len(h.Z))
	for k, z := range h.Z {
		cells[k] = h.shade(z)
	}
	img := image.NewPaletted(image.Rect(0, 0, len(columns), len(rows)), h.palette)
	for y, j := range rows {
		if !p.y.named() { // an image runs downwards, as names do
			y = len(rows) - 1 - y
		}
		for x, i := range columns {
			shade := uint8(blank)
			if i >= 0 && j >= 0 {
				shade = cells[j*len(h.X)+i]
			}
			img.SetColorIndex(x, y, shade)
		}
	}
	s.image(p.frame.Rectangle, img)
	if p.x.namesEach(h.X) && p.y.namesEach(h.Y) {
		h.paintValues(s, p)
	}
}

// paintValues writes a matrix's values in its cells, if they all fit.
func (h *heatMap) paintValues(s surface, p *panel) {
	cell := p.at(1, 0).Sub(p.at(0, 1))
	places := min(max(2-decade(max(math.Abs(h.z.lo), math.Abs(h.z.hi))), 0), 6)
	size := min(smallSize, cell.X/3)
	if size < 7.5 || cell.Y < size {
		return
	}
	values := make([]line, len(h.Z))
	for k, z := range h.Z {
		if values[k] = p.fonts.set(decimal(z, places), size); values[k].width > cell.X {
			return
		}
	}
	for k, z := range h.Z {
		if at := p.at(h.X[k%len(h.X)], h.Y[k/len(h.X)]); finite(z) {
			values[k].paintCentred(s, at, pose{anchor: middle, white: isDark(h.palette[h.shade(z)])})
		}
	}
}

func (h *heatMap) barRoom() vg.Length { return barGap + barWidth + h.z.breadth() }

// paintBar draws the colour bar in the room to the right of x.
func (h *heatMap) paintBar(s surface, x, bottom vg.Length) {
	z := h.z
	z.from, z.to = bottom, bottom+z.length()
	left, right := x+barGap, x+barGap+barWidth
	// At full resolution, as smoothing would fade the edges of a stretched image.
	size := image.Pt(int(barWidth*pixelsPerPoint), int(z.length()*pixelsPerPoint))
	img := image.NewPaletted(image.Rectangle{Max: size}, h.palette)
	for i := range img.Pix {
		img.Pix[i] = uint8(shades - 1 - i/size.X*shades/size.Y)
	}
	s.image(vg.Rectangle{Min: vg.Point{X: left, Y: z.from}, Max: vg.Point{X: right, Y: z.to}}, img)
	s.stroke(framePen(), append(z.tickLines(right, -0.6, true), box(left, z.from, right, z.to))...)
	z.paintBeside(s, right+gap, start, right+z.breadth()-z.title.height())
}
