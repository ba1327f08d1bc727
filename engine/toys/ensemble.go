// Package toys runs ensembles of toys. Threads, shards, resuming and merging are written once, here, underneath all studies.
//
// A study plans ensembles, says how to turn a batch of toys into rows, and
// gets a tally of the rows back. It may do so in several rounds.
package toys

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/internal/program"
	"toymc/sampler"
	"toymc/sampler/tally"
)

// Ensemble is a set of toys and what is measured on each.
type Ensemble struct {
	// Name is the role and the declared hypothesis. It keys the random streams and the stored parts.
	Name     string
	Point    int
	Toys     int64
	Source   *sampler.Source
	Profiled bool // the source's values were fitted to the observed data
	Weak     bool // its fits are of a kind that often has several minima
	// Columns names the values of a toy. Those without a name are tallied but not written.
	Columns []string
	Plan    tally.Plan
	Measure func(*Batch) error
	Cost    float64 // nanoseconds for a toy, estimated without a clock
	Events  float64 // in a toy

	Tally *tally.Tally // set by a run
}

// Column adds a column and returns its index.
func (e *Ensemble) Column(name string) int {
	e.Columns = append(e.Columns, name)
	return len(e.Columns) - 1
}

// blockSize is the number of toys that a worker takes at a time.
func (e *Ensemble) blockSize(starts int) int64 {
	const nanoseconds, most = 4e7, 8192
	// A few fits in each batch take many steps, so without events to fill the lanes, batches should be large.
	least := max(min(float64(e.batchSize()), 5e8/e.cost(starts)), 1)
	return 1 << int(math.Log2(min(max(nanoseconds/e.cost(starts), least), most)))
}

func (e *Ensemble) cost(starts int) float64 { return e.Cost * float64(1+2*starts) }

// batchSize is the number of toys that are in memory together.
func (e *Ensemble) batchSize() int { return int(min(max((1<<16)/(1+e.Events), 1), 512)) }

// Rows is the rows of successive toys.
type Rows struct {
	tally.Rows
	Status []fit.Status
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (r *Rows) resize(e *Ensemble, first int64, n int) {
	r.First, r.Status, r.Failed, r.OnBound = first, resize(r.Status, n), resize(r.Failed, n), resize(r.OnBound, n)
	clear(r.Status)
	clear(r.OnBound)
	if r.Columns = resize(r.Columns, len(e.Columns)); e.Source.Weighted() {
		r.Weights = resize(r.Weights, len(e.Source.Hypotheses))
	} else {
		r.Weights = nil
	}
	for _, columns := range [][][]float64{r.Columns, r.Weights} {
		for k := range columns {
			columns[k] = resize(columns[k], n)
		}
	}
}

// Batch is some toys, and the room for their rows.
type Batch struct {
	*Worker
	First   int64
	Toys    []sampler.Toy
	Columns [][]float64
	Status  []fit.Status
	OnBound []bool
	// Shared is what one step of the measurement leaves for the next. Each batch begins without.
	Shared any
}

// Only returns the batch of one of the toys, without columns.
func (b *Batch) Only(toy int) *Batch {
	return &Batch{Worker: b.Worker, Toys: b.Toys[toy:][:1], Status: b.Status[toy:][:1], OnBound: b.OnBound[toy:][:1]}
}

// Fail records the first reason why a toy has no result.
func (b *Batch) Fail(toy int, status fit.Status) {
	if b.Status[toy] == fit.Converged {
		b.Status[toy] = status
	}
}

// Worker holds what one goroutine needs, so that steady work allocates nothing.
type Worker struct {
	Arena  fit.Arena // reset for each batch
	Starts int
	Tight  bool
	Done   <-chan struct{} // see fit.Fitter
	Trace  func(x []float64, nll float64)

	batch   Batch
	fitters []*fit.Fitter
	deepest int // of the fitters that were let go
	owned   map[any]any
}

// Own returns the worker's private value for a key, and makes it on first use.
func Own[T any](w *Worker, key any, create func() T) T {
	if w.owned[key] == nil {
		if w.owned == nil {
			w.owned = map[any]any{}
		}
		w.owned[key] = create()
	}
	return w.owned[key].(T)
}

// Fitter returns the worker's fitter for a problem.
func (w *Worker) Fitter(p *fit.Problem) *fit.Fitter {
	f := Own(w, p, func() *fit.Fitter {
		w.fitters = append(w.fitters, p.NewFitter())
		return w.fitters[len(w.fitters)-1]
	})
	f.Starts, f.Tight, f.Done, f.Trace = w.Starts, w.Tight, w.Done, w.Trace
	return f
}

// Machine returns the worker's machine for a program.
func (w *Worker) Machine(p *program.Program) *program.Machine { return Own(w, p, p.NewMachine) }

// Deepest returns the highest number of a start at which the worker's fits have found a lower minimum.
func (w *Worker) Deepest() int {
	deepest := w.deepest
	for _, f := range w.fitters {
		deepest = max(deepest, f.Deepest)
	}
	return deepest
}

// Empty lets go of the worker's buffers. They are made again when needed.
func (w *Worker) Empty() { w.deepest, w.fitters, w.owned, w.Arena = w.Deepest(), nil, nil, fit.Arena{} }

// Draw returns toys of an ensemble. The next call reuses them.
func (w *Worker) Draw(e *Ensemble, key sampler.Key, first int64, n int) ([]sampler.Toy, error) {
	return Own(w, e.Source.Generator, e.Source.NewDrawer).Draw(e.Source, key, first, n)
}

// fill draws and measures the toys from..to of rows.
func (w *Worker) fill(e *Ensemble, key sampler.Key, rows *Rows, from, to int) (err error) {
	b := &w.batch
	*b = Batch{Worker: w, First: rows.First + int64(from), Columns: b.Columns[:0], Status: rows.Status[from:to], OnBound: rows.OnBound[from:to]}
	if b.Toys, err = w.Draw(e, key, b.First, to-from); err != nil {
		return err
	}
	for _, c := range rows.Columns {
		b.Columns = append(b.Columns, c[from:to])
	}
	w.Arena.Reset()
	if err := e.Measure(b); err != nil {
		return err
	}
	for i := range b.Toys {
		for h, weight := range b.Toys[i].Weights {
			if rows.Weights[h][from+i] = weight; !(weight < math.Inf(1)) {
				rows.Weights[h][from+i], b.Status[i] = 0, fit.Undefined
			}
		}
		rows.Failed[from+i] = b.Status[i] != fit.Converged
	}
	return nil
}
