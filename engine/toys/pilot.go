package toys

import (
	"context"
	"slices"
	"time"

	"toymc/sampler"
)

// Pilot runs ensembles that shape a plan. Every shard repeats them, and they are not stored.
// Between rounds, several goroutines may call it.
func (r *Runner) Pilot(ctx context.Context, ensembles ...*Ensemble) error {
	r.piloting.Lock()
	defer r.piloting.Unlock()
	progress := r.Progress
	defer func() { r.Progress = progress }()
	r.Progress = nil
	round, err := r.newRound(ensembles)
	if err != nil {
		return err
	}
	return round.compute(ctx, round.wanted, round.wanted, nil)
}

// Rows returns the rows of some toys of an ensemble, computed by one worker and not stored.
func (r *Runner) Rows(ctx context.Context, w *Worker, e *Ensemble, span sampler.Span) (*Rows, error) {
	rows := &Rows{}
	return rows, r.measure(ctx, w, e, span, rows)
}

// MostStarts is the most further starts that a fit tries.
const MostStarts = 32

// lookForMinima refits a sample of toys from other starts. If lower minima turn up, every toy is searched for them.
func (r *Runner) lookForMinima(ctx context.Context, ensembles []*Ensemble) error {
	const nanoseconds, ifWeak, starts = 3e7, 2e9, 8
	sample := slices.Compact([]*Ensemble{ensembles[0], ensembles[len(ensembles)/2], ensembles[len(ensembles)-1]})
	var blocks []*block
	for _, e := range sample {
		pilot := *e
		pilot.Name = "starts " + e.Name
		pilot.Source = &sampler.Source{Generator: e.Source.Generator, Hypotheses: e.Source.Hypotheses, Shares: e.Source.Shares, Priors: e.Source.Priors}
		toys := min(max(nanoseconds/e.cost(starts)/float64(len(sample)), 1), 256)
		if e.Weak {
			toys = max(toys, min(ifWeak/e.cost(starts)/float64(len(sample)), 128))
		}
		size := max(int64(toys)/int64(len(r.crew())), 1)
		for from := int64(0); from < int64(toys); from += size {
			blocks = append(blocks, &block{ensemble: &pilot, Span: sampler.Span{From: from, To: min(from+size, int64(toys))}})
		}
	}
	deepest := 0
	for _, starts := range []int{starts, MostStarts} {
		if err := sampler.InOrder(ctx, len(r.workers), slices.Values(blocks), func(ctx context.Context, worker int, b *block) (int, error) {
			w := r.workers[worker]
			w.Starts = starts
			_, err := r.Rows(ctx, w, b.ensemble, b.Span)
			return w.Deepest(), err
		}, func(_ *block, found int) error {
			deepest = max(deepest, found)
			return nil
		}); err != nil {
			return err
		}
		if 2*deepest <= starts {
			break
		}
	}
	r.Starts = max(r.Starts, StartsFor(deepest))
	return nil
}

// StartsFor returns the starts that fits need if the start of that number has found a lower minimum.
func StartsFor(deepest int) int { return min((deepest+1)/2*4, MostStarts) }

// Time measures a few toys, and returns the time that the last round's plan would take one worker.
func (r *Runner) Time(ctx context.Context) (time.Duration, error) {
	if len(r.Plan.Entries) == 0 {
		return 0, nil
	}
	middle := r.Plan.Entries[len(r.Plan.Entries)/2]
	e := r.Ensembles[slices.IndexFunc(r.Ensembles, func(e *Ensemble) bool { return e.Name == middle.Ensemble })]
	w, span := &Worker{Starts: r.Starts}, sampler.Span{To: min(e.blockSize(r.Starts), e.Toys)}
	var took time.Duration
	for range 2 { // the first pass fills the worker's buffers
		start := time.Now()
		if _, err := r.Rows(ctx, w, e, span); err != nil {
			return 0, err
		}
		took = time.Since(start)
	}
	total := 0.0
	for _, entry := range r.Plan.Entries {
		total += float64(entry.Size()) * entry.Cost
	}
	return time.Duration(min(float64(took)*total/(e.Cost*float64(span.Size())), 1<<62)), nil
}
