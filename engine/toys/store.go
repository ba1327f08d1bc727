package toys

import (
	"cmp"
	"slices"

	"toymc/sampler"
	"toymc/sampler/tally"
)

// Piece is some successive toys of an ensemble.
type Piece struct {
	Ensemble string `json:"ensemble"`
	sampler.Span
}

// Plan lists the toys of one round.
type Plan struct {
	Round   int     `json:"round"` // from 1
	Starts  int     `json:"further_starts"`
	Entries []Entry `json:"ensembles"`
}

// Entry is the new toys of one ensemble in a round.
type Entry struct {
	Piece
	Cost    float64     `json:"cost"`
	DrawnAt [][]float64 `json:"drawn_at,omitempty"`
}

// Share returns a shard's toys.
func (p Plan) Share(shard sampler.Shard) (pieces []Piece) {
	var toys []int64
	var costs []float64
	for _, e := range p.Entries {
		toys, costs = append(toys, e.Size()), append(costs, e.Cost)
	}
	for i, span := range shard.Share(toys, costs) {
		if e := p.Entries[i]; span.Size() > 0 {
			pieces = append(pieces, Piece{e.Ensemble, sampler.Span{From: e.From + span.From, To: e.From + span.To}})
		}
	}
	return pieces
}

// Shards returns which of so many shards hold any of the pieces.
func (p Plan) Shards(count int, pieces []Piece) (indices []int) {
	wanted := cover{}
	wanted.add(pieces...)
	for i := range count {
		if wanted.touches(Part{Pieces: p.Share(sampler.Shard{Index: i, Count: count})}) {
			indices = append(indices, i)
		}
	}
	return indices
}

// Part is a stored unit of work.
type Part struct {
	Name   string
	Pieces []Piece
	Failed int64
}

// Store keeps the rows and the tallies of a run.
type Store interface {
	// Plan records what a round is to compute.
	Plan(Plan) error
	// List returns the stored parts.
	List() ([]Part, error)
	// Read checks a part and returns a tally for each of its pieces. An error means that it is damaged.
	Read(Part) ([]*tally.Tally, error)
	// Create begins a part whose rows have these columns.
	Create(columns []string) (PartWriter, error)
}

// PartWriter writes one part. Nothing of it is visible before Commit.
type PartWriter interface {
	Write(*Ensemble, *Rows) error
	Commit([]Piece, []*tally.Tally) (Part, error)
	Abort()
}

// Size returns the number of toys in the part.
func (p Part) Size() (toys int64) {
	for _, piece := range p.Pieces {
		toys += piece.Size()
	}
	return toys
}

// A cover holds the toys that are accounted for, by ensemble.
type cover map[string][]sampler.Span

func (c cover) add(pieces ...Piece) {
	for _, p := range pieces {
		c[p.Ensemble] = append(c[p.Ensemble], p.Span)
	}
}

func (c cover) touches(part Part) bool {
	return slices.ContainsFunc(part.Pieces, func(p Piece) bool { return slices.ContainsFunc(c[p.Ensemble], p.Overlaps) })
}

// without returns the toys of the pieces that c lacks.
func (c cover) without(pieces []Piece) (left []Piece) {
	for _, p := range pieces {
		for _, span := range p.Without(c[p.Ensemble]) {
			left = append(left, Piece{p.Ensemble, span})
		}
	}
	return left
}

// within returns the parts that lie inside the wanted pieces, the largest first, so that it is the repeats which are passed over.
func within(parts []Part, wanted []Piece) []Part {
	spans := map[string]sampler.Span{}
	for _, p := range wanted {
		spans[p.Ensemble] = p.Span
	}
	parts = slices.DeleteFunc(parts, func(part Part) bool {
		return slices.ContainsFunc(part.Pieces, func(p Piece) bool { return p.From < spans[p.Ensemble].From || p.To > spans[p.Ensemble].To })
	})
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Or(cmp.Compare(b.Size(), a.Size()), cmp.Compare(a.Name, b.Name)) })
	return parts
}

// Missing returns the toys of the wanted pieces that no part holds.
func Missing(parts []Part, wanted []Piece) []Piece {
	have := cover{}
	for _, part := range parts {
		have.add(part.Pieces...)
	}
	return have.without(wanted)
}
