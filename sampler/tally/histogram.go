package tally

import (
	"maps"
	"math"
	"slices"
	"sort"
)

// HistogramOf asks for a column's distribution. Within Scale of Centre there
// are 2^Bits equal bins on each side; beyond, as many for each doubling.
type HistogramOf struct {
	Column, Weight int
	Centre, Scale  float64
	Bits           int
	Only           *ShareOf // restricts it to some toys
}

// key reads the bin off the exponent and the leading bits of 1 + |x|. The centre has a bin to itself.
func (h *HistogramOf) key(x float64) int64 {
	if x = (x - h.Centre) / h.Scale; x == 0 {
		return 0
	}
	key := 1 + int64(math.Float64bits(1+math.Abs(x))-math.Float64bits(1))>>(52-h.Bits)
	if x < 0 {
		return -key
	}
	return key
}

// Histogram holds the bins that are not empty.
type Histogram struct{ Bins map[int64]*Bin }

// Bin remembers its least and greatest value, so a discrete value stays exact.
type Bin struct {
	Least, Most  float64
	Sum, Squares Fixed
}

func (h *Histogram) add(key int64, b Bin) {
	old := h.Bins[key]
	if old == nil {
		if h.Bins == nil {
			h.Bins = map[int64]*Bin{}
		}
		old = &Bin{Least: b.Least, Most: b.Most}
		h.Bins[key] = old
	}
	old.Least, old.Most = min(old.Least, b.Least), max(old.Most, b.Most)
	old.Sum.add(b.Sum)
	old.Squares.add(b.Squares)
}

func (h *Histogram) addAll(of HistogramOf, rows *Rows, weights []float64) {
	b := Bin{Sum: toFixed(1), Squares: toFixed(1)}
	for i, x := range rows.Columns[of.Column] {
		if math.IsNaN(x) || rows.Failed[i] || of.Only != nil && !(of.Only.Low <= rows.Columns[of.Only.Column][i] && rows.Columns[of.Only.Column][i] <= of.Only.High) {
			continue
		}
		if b.Least, b.Most = x, x; weights != nil {
			if b.Sum, b.Squares = toFixed(weights[i]), toFixed(weights[i]*weights[i]); b.Sum == (Fixed{}) {
				continue
			}
		}
		h.add(of.key(x), b)
	}
}

func (h *Histogram) merge(g Histogram) {
	for key, b := range g.Bins {
		h.add(key, *b)
	}
}

// Distribution is a histogram in order, for look-ups. Within a bin it takes the values as evenly spread.
type Distribution struct {
	Least, Most    []float64 // of each bin
	above, squares []float64 // Σw and Σw² from each bin on
}

// Distribution sorts the histogram.
func (h Histogram) Distribution() *Distribution {
	keys := slices.Sorted(maps.Keys(h.Bins))
	n := len(keys)
	d := &Distribution{make([]float64, n), make([]float64, n), make([]float64, n+1), make([]float64, n+1)}
	var sum, squares Fixed
	for i := n - 1; i >= 0; i-- {
		b := h.Bins[keys[i]]
		sum.add(b.Sum)
		squares.add(b.Squares)
		d.Least[i], d.Most[i], d.above[i], d.squares[i] = b.Least, b.Most, sum.value(), squares.value()
	}
	return d
}

// Total returns the sum of all weights.
func (d *Distribution) Total() float64 { return d.above[0] }

// AtLeast returns Σw and Σw² of the toys whose value is x or more.
func (d *Distribution) AtLeast(x float64) (sum, squares float64) {
	i := sort.SearchFloat64s(d.Most, x)
	if i == len(d.Most) || x <= d.Least[i] {
		return d.above[i], d.squares[i]
	}
	share := (d.Most[i] - x) / (d.Most[i] - d.Least[i])
	return d.above[i+1] + share*(d.above[i]-d.above[i+1]), d.squares[i+1] + share*(d.squares[i]-d.squares[i+1])
}

// bin returns the first bin at whose end the share p of the weight is reached.
func (d *Distribution) bin(p float64) int {
	return sort.Search(len(d.Most)-1, func(i int) bool { return d.above[i+1] <= (1-p)*d.Total()*(1+1e-12) })
}

// Quantile returns the least value at or below which the share p of the weight lies.
func (d *Distribution) Quantile(p float64) float64 {
	if len(d.Most) == 0 {
		return math.NaN()
	}
	i := d.bin(p)
	if d.Least[i] == d.Most[i] {
		return d.Most[i]
	}
	share := (d.above[i] - (1-p)*d.Total()) / (d.above[i] - d.above[i+1])
	return d.Least[i] + min(max(share, 0), 1)*(d.Most[i]-d.Least[i])
}

// Critical is the quantile rounded up to a value that occurred, so that a cut there keeps at least the share p.
func (d *Distribution) Critical(p float64) float64 {
	if len(d.Most) == 0 {
		return math.NaN()
	}
	return d.Most[d.bin(p)]
}
