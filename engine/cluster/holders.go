package cluster

import (
	"slices"

	"toymc/engine/toys"
	"toymc/sampler"
)

// Holders returns, for each part, the shards among so many whose shares it touches. A part of an earlier round has none.
func Holders(plan toys.Plan, count int, parts []toys.Part) [][]int {
	type share struct {
		sampler.Span
		shard int
	}
	shares := map[string][]share{}
	for i := range count {
		for _, p := range plan.Share(sampler.Shard{Index: i, Count: count}) {
			shares[p.Ensemble] = append(shares[p.Ensemble], share{p.Span, i})
		}
	}
	holders := make([][]int, len(parts))
	for i, part := range parts {
		for _, p := range part.Pieces {
			for _, s := range shares[p.Ensemble] {
				if s.Overlaps(p.Span) && !slices.Contains(holders[i], s.shard) {
					holders[i] = append(holders[i], s.shard)
				}
			}
		}
	}
	return holders
}
