package sampler

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Span is the toys from From up to, but without, To.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Size returns the number of toys.
func (s Span) Size() int64 { return s.To - s.From }

// Overlaps reports whether the spans share a toy.
func (s Span) Overlaps(t Span) bool { return s.From < t.To && t.From < s.To }

// Without returns what is left of s when the spans are taken out.
func (s Span) Without(spans []Span) (left []Span) {
	for _, t := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if s.From < min(t.From, s.To) {
			left = append(left, Span{s.From, min(t.From, s.To)})
		}
		s.From = max(s.From, t.To)
	}
	if s.From < s.To {
		left = append(left, s)
	}
	return left
}

// Shard is one of several equal shares of the work. The zero Shard is all of it.
type Shard struct{ Index, Count int }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Share returns the shard's toys of each ensemble, given their numbers and what one toy of each costs.
// The ensembles are laid end to end and cut into pieces of equal cost.
func (s Shard) Share(toys []int64, costs []float64) []Span {
	total := 0.0
	for i, n := range toys {
		total += float64(n) * costs[i]
	}
	spans, before := make([]Span, len(toys)), 0.0
	for i, n := range toys {
		cut := func(k int) int64 {
			if k >= s.Count {
				return n
			}
			return int64(min(max(math.Round((total*float64(k)/float64(s.Count)-before)/costs[i]), 0), float64(n)))
		}
		if spans[i] = (Span{0, n}); s.Count > 0 {
			spans[i] = Span{cut(s.Index), cut(s.Index + 1)}
		}
		before += float64(n) * costs[i]
	}
	return spans
}
