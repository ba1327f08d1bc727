// Package tally reduces the rows of toys to sums. All sums are exact, so a
// tally is the same, to the last bit, however its toys were grouped and merged.
package tally

import (
	"cmp"
	"math"
	"slices"
)

// Plan says what to keep of an ensemble's rows. Each item names a column, and the hypothesis whose weights it uses.
type Plan struct {
	Shares     []ShareOf
	Moments    []MomentsOf
	Histograms []HistogramOf
	Extreme    int // the column whose largest sizes mark the toys worth a look
}

// ShareOf asks for the share of toys with Low ≤ value ≤ High.
type ShareOf struct {
	Column, Weight int
	Low, High      float64
}

// MomentsOf asks for the first four moments of (value - Centre)/Scale, among the toys where it is defined.
type MomentsOf struct {
	Column, Weight int
	Centre, Scale  float64
}

// Rows is a batch of toys.
type Rows struct {
	First   int64
	Columns [][]float64
	Weights [][]float64 // by hypothesis; nil if all are 1
	Failed  []bool
	OnBound []bool
}

// Tally is the reduction of some toys. Failed toys enter only Toys, Failed, Lost and FirstFailed.
type Tally struct {
	Toys, Failed, OnBound int64
	Kept, Lost            []Weight // by hypothesis
	Shares                []Weight
	Moments               []Moments
	Histograms            []Histogram
	FirstFailed, Extremes []Marked
}

// Weight sums the weights of some toys.
type Weight struct {
	Count        int64
	Sum, Squares Sum // empty if the weights are 1
}

// Totals returns Σw and Σw².
func (w Weight) Totals() (sum, squares float64) {
	if len(w.Sum) == 0 {
		return float64(w.Count), float64(w.Count)
	}
	return w.Sum.Value(), w.Squares.Value()
}

func (w *Weight) add(weights []float64, i int) {
	if w.Count++; weights != nil {
		w.Sum.Add(weights[i])
		w.Squares.Add(weights[i] * weights[i])
	}
}

func (w *Weight) merge(v Weight) {
	w.Count += v.Count
	w.Sum.Merge(v.Sum)
	w.Squares.Merge(v.Squares)
}

// Moments sums w·xᵏ for k = 1 to 4.
type Moments struct {
	Weight
	Powers [4]Sum
}

// Marked is a toy and its value.
type Marked struct {
	Toy   int64
	Value float64
}

const mostMarked = 3

func mark(list []Marked, more ...Marked) []Marked {
	list = append(list, more...)
	slices.SortFunc(list, func(a, b Marked) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)), cmp.Compare(a.Toy, b.Toy))
	})
	return list[:min(len(list), mostMarked)]
}

// New returns an empty tally for toys that have weights for so many hypotheses.
func (p *Plan) New(hypotheses int) *Tally {
	return &Tally{Kept: make([]Weight, hypotheses), Lost: make([]Weight, hypotheses), Shares: make([]Weight, len(p.Shares)),
		Moments: make([]Moments, len(p.Moments)), Histograms: make([]Histogram, len(p.Histograms))}
}

// Add adds rows to t.
func (p *Plan) Add(t *Tally, rows *Rows) {
	weights := func(hypothesis int) []float64 {
		if rows.Weights == nil {
			return nil
		}
		return rows.Weights[hypothesis]
	}
	t.Toys += int64(len(rows.Failed))
	for i, failed := range rows.Failed {
		into := t.Kept
		if failed {
			into, t.Failed, t.FirstFailed = t.Lost, t.Failed+1, mark(t.FirstFailed, Marked{Toy: rows.First + int64(i)})
		} else if x := rows.Columns[p.Extreme][i]; !math.IsNaN(x) && (len(t.Extremes) < mostMarked || math.Abs(x) > math.Abs(t.Extremes[mostMarked-1].Value)) {
			t.Extremes = mark(t.Extremes, Marked{rows.First + int64(i), x})
		}
		for h := range into {
			into[h].add(weights(h), i)
		}
		if rows.OnBound[i] && !failed {
			t.OnBound++
		}
	}
	for k, s := range p.Shares {
		w := weights(s.Weight)
		for i, x := range rows.Columns[s.Column] {
			if s.Low <= x && x <= s.High && !rows.Failed[i] {
				t.Shares[k].add(w, i)
			}
		}
	}
	for k, m := range p.Moments {
		t.Moments[k].addAll(m, rows.Columns[m.Column], weights(m.Weight), rows.Failed)
	}
	for k, h := range p.Histograms {
		t.Histograms[k].addAll(h, rows, weights(h.Weight))
	}
}

func (m *Moments) addAll(of MomentsOf, values, weights []float64, failed []bool) {
	for i, x := range values {
		if x = (x - of.Centre) / of.Scale; failed[i] || !(math.Abs(x) < 1e70) {
			continue
		}
		m.add(weights, i)
		power := 1.0
		if weights != nil {
			power = weights[i]
		}
		for k := range m.Powers {
			power = float64(power * x) // the conversion forbids fusing it with the addition
			m.Powers[k].Add(power)
		}
	}
}

// Merge adds a tally of other toys, made by the same plan.
func (t *Tally) Merge(u *Tally) {
	t.Toys, t.Failed, t.OnBound = t.Toys+u.Toys, t.Failed+u.Failed, t.OnBound+u.OnBound
	for h := range u.Kept {
		t.Kept[h].merge(u.Kept[h])
		t.Lost[h].merge(u.Lost[h])
	}
	for k := range u.Shares {
		t.Shares[k].merge(u.Shares[k])
	}
	for k, m := range u.Moments {
		t.Moments[k].merge(m.Weight)
		for i := range m.Powers {
			t.Moments[k].Powers[i].Merge(m.Powers[i])
		}
	}
	for k := range u.Histograms {
		t.Histograms[k].merge(u.Histograms[k])
	}
	t.FirstFailed, t.Extremes = mark(t.FirstFailed, u.FirstFailed...), mark(t.Extremes, u.Extremes...)
}

// Fits reports whether u has the shape of t, as a tally of the same plan has.
func (t *Tally) Fits(u *Tally) bool {
	return len(t.Kept) == len(u.Kept) && len(t.Lost) == len(u.Lost) && len(t.Shares) == len(u.Shares) &&
		len(t.Moments) == len(u.Moments) && len(t.Histograms) == len(u.Histograms)
}
