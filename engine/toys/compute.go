package toys

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"toymc/internal/vec"
	"toymc/sampler"
	"toymc/sampler/tally"
)

// A block is the toys that one worker does at a time.
type block struct {
	ensemble *Ensemble
	sampler.Span
	part  *openPart
	final bool // of its part

	rows  *Rows
	tally *tally.Tally
}

// An openPart is written by a goroutine of its own, so that many workers need not wait for one file.
type openPart struct {
	blocks chan *block
	closed bool
}

func (r *round) cost(pieces []Piece) (nanoseconds float64) {
	for _, p := range pieces {
		nanoseconds += float64(p.Size()) * r.byName[p.Ensemble].cost(r.Starts)
	}
	return nanoseconds
}

// split cuts the pieces into parts. Their size follows from the whole share, not from
// what is left of it, so a repeated job writes parts of the same names.
func (r *round) split(pieces, share []Piece) (parts [][]Piece) {
	const shortest, longest, mostRows, mostValues = 1e9, 6e11, 1 << 20, 1 << 24
	limit, filled := min(max(r.cost(share)/50, shortest), longest), 1.0
	for _, p := range pieces {
		e := r.byName[p.Ensemble]
		size, each := e.blockSize(r.Starts), max(e.cost(r.Starts)/limit, 1.0/mostRows, float64(len(r.columns))/mostValues)
		for p.Size() > 0 {
			if filled >= 1 {
				parts, filled = append(parts, nil), 0
			}
			to := min(p.To, (p.From+int64((1-filled)/each))/size*size+size)
			parts[len(parts)-1] = append(parts[len(parts)-1], Piece{p.Ensemble, sampler.Span{From: p.From, To: to}})
			filled, p.From = filled+float64(to-p.From)*each, to
		}
	}
	return parts
}

// blocks lists the blocks of the parts. It takes them in turn from several parts, one for each few workers.
// Small blocks fill the lanes less well, so they shrink only where a round has too few to go around.
func (r *round) blocks(parts [][]Piece) iter.Seq[*block] {
	type cursor struct {
		part   *openPart
		pieces []Piece
	}
	return func(yield func(*block) bool) {
		var open []*cursor
		each := r.cost(slices.Concat(parts...)) / float64(len(r.workers))
		for turn := 0; len(parts)+len(open) > 0; turn++ {
			for ; len(parts) > 0 && 4*len(open) < len(r.workers); parts = parts[1:] {
				open = append(open, &cursor{&openPart{}, slices.Clone(parts[0])})
			}
			turn %= len(open)
			c := open[turn]
			p := &c.pieces[0]
			b := &block{ensemble: r.byName[p.Ensemble], part: c.part}
			size := b.ensemble.blockSize(r.Starts)
			for size > vec.Lanes && float64(size)*b.ensemble.cost(r.Starts) >= 2*each {
				size /= 2
			}
			b.Span = sampler.Span{From: p.From, To: min(p.To, p.From/size*size+size)}
			if p.From = b.To; p.Size() == 0 {
				c.pieces = c.pieces[1:]
			}
			if b.final = len(c.pieces) == 0; b.final {
				open = slices.Delete(open, turn, turn+1)
			}
			if !yield(b) {
				return
			}
		}
	}
}

// crew returns the workers, which last for all rounds.
func (r *Runner) crew() []*Worker {
	for len(r.workers) < max(r.Workers, 1) {
		r.workers = append(r.workers, &Worker{})
	}
	return r.workers
}

// mostFitters is what a worker keeps. A patchset would give it one for each patch.
const mostFitters = 4

// compute draws, measures and stores the pieces. If it is interrupted, it stores what is finished.
func (r *round) compute(ctx context.Context, pieces, share []Piece, store Store) error {
	if r.Progress != nil {
		r.Progress.Begin(Part{Pieces: pieces}.Size())
	}
	writers, ctx := errgroup.WithContext(ctx)
	spare := sync.Pool{New: func() any { return &Rows{} }}
	var taking sync.Mutex
	var open []*openPart
	err := sampler.InOrder(ctx, len(r.crew()), r.blocks(r.split(pieces, share)), func(ctx context.Context, worker int, b *block) (struct{}, error) {
		w, e := r.workers[worker], b.ensemble
		if len(w.fitters) > mostFitters {
			w.Empty()
		}
		w.Starts, b.rows, b.tally = r.Starts, spare.Get().(*Rows), e.Plan.New(len(e.Source.Hypotheses))
		err := r.measure(ctx, w, e, b.Span, b.rows)
		if err == nil {
			e.Plan.Add(b.tally, &b.rows.Rows)
		}
		return struct{}{}, err
	}, func(b *block, _ struct{}) error {
		if part := b.part; part.blocks == nil {
			part.blocks, open = make(chan *block, 2), append(slices.DeleteFunc(open, func(p *openPart) bool { return p.closed }), part)
			writers.Go(func() error { return r.write(part, store, &spare, &taking) })
		}
		if r.Progress != nil {
			r.Progress.Add(b.Size(), b.tally.Failed)
		}
		if b.To == b.ensemble.Toys && len(r.byName) > 1 {
			b.ensemble.Source.Release()
		}
		select {
		case b.part.blocks <- b:
		case <-ctx.Done():
			return ctx.Err()
		}
		if b.part.closed = b.final; b.final {
			close(b.part.blocks)
		}
		return nil
	})
	for _, part := range open {
		if !part.closed {
			close(part.blocks)
		}
	}
	if failure := writers.Wait(); failure != nil {
		return failure
	}
	return err
}

func (r *Runner) measure(ctx context.Context, w *Worker, e *Ensemble, span sampler.Span, rows *Rows) error {
	key, n := sampler.NewKey(r.Seed, e.Name), int(span.Size())
	rows.resize(e, span.From, n)
	w.Done = ctx.Done()
	for from := 0; from < n; from += e.batchSize() {
		// The context is asked last, so that no fit that it has cut short is kept.
		if err := errors.Join(w.fill(e, key, rows, from, min(n, from+e.batchSize())), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// write stores the blocks of one part as they come, and commits however many there were.
func (r *round) write(open *openPart, store Store, spare *sync.Pool, taking *sync.Mutex) (err error) {
	var writer PartWriter
	if store != nil {
		if writer, err = store.Create(r.columns); err != nil {
			return err
		}
		defer writer.Abort()
	}
	var part Part
	var tallies []*tally.Tally
	for b := range open.blocks {
		if writer != nil {
			if err := writer.Write(b.ensemble, b.rows); err != nil {
				return err
			}
		}
		spare.Put(b.rows)
		if last := len(tallies) - 1; last >= 0 && part.Pieces[last].Ensemble == b.ensemble.Name && part.Pieces[last].To == b.From {
			part.Pieces[last].To = b.To
			tallies[last].Merge(b.tally)
		} else {
			part.Pieces, tallies = append(part.Pieces, Piece{b.ensemble.Name, b.Span}), append(tallies, b.tally)
		}
	}
	if writer != nil && len(tallies) > 0 {
		if part, err = writer.Commit(part.Pieces, tallies); err != nil {
			return err
		}
	}
	taking.Lock()
	defer taking.Unlock()
	return r.take(part, tallies)
}
