package toys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"toymc/sampler"
	"toymc/sampler/tally"
)

// Mode says what a runner does about toys that are not stored.
type Mode int

// The modes.
const (
	Compute Mode = iota // computes them, or its shard's share of them
	Merge               // refuses if the first round has gaps; computes later rounds
	Partial             // goes on without them
	Prepare             // stores the plan, and stops
	Inspect             // stops
)

// ErrPending ends a study whose toys are not all there: a shard has done its share, or a runner only inspects.
var ErrPending = errors.New("the round is not complete")

// MissingError lists what a merge lacks.
type MissingError struct {
	Pieces  []Piece
	Damaged []error
	Plan    Plan
}

func (e *MissingError) Error() string {
	var toys int64
	for _, p := range e.Pieces {
		toys += p.Size()
	}
	return errors.Join(append(e.Damaged, fmt.Errorf("%d toys are missing, the first of them toy %d of %q", toys, e.Pieces[0].From, e.Pieces[0].Ensemble))...).Error()
}

// Progress is told how far a round is.
type Progress interface {
	Begin(toys int64)
	Add(toys, failed int64)
}

// Runner runs the rounds of one study. The zero Runner uses one goroutine and stores nothing.
type Runner struct {
	Seed     uint64
	Workers  int
	Shard    sampler.Shard
	Mode     Mode
	Store    Store
	Progress Progress
	Warn     func(string)

	// Starts is the number of further starts for each fit. The first round raises it if a pilot finds lower minima.
	Starts int
	// Ensembles holds those of all rounds so far, and Used the names of the parts that count.
	Ensembles []*Ensemble
	Used      []string
	Rounds    int
	Plan      Plan  // of the last round
	Lacking   int64 // the toys that a partial result went without

	piloting sync.Mutex
	workers  []*Worker
	done     map[*Ensemble]int64
	columns  []string
}

// Run runs one round, and sets each ensemble's Tally. An ensemble of an earlier round may come again with more toys.
func (r *Runner) Run(ctx context.Context, ensembles []*Ensemble) error {
	if r.Rounds++; r.Rounds == 1 {
		if err := r.begin(ctx, ensembles); err != nil {
			return err
		}
	}
	for _, e := range ensembles {
		if e.Tally == nil {
			r.Ensembles = append(r.Ensembles, e)
		}
	}
	round, err := r.newRound(ensembles)
	if err != nil {
		return err
	}
	r.Plan = round.plan
	if err := round.complete(ctx); err != nil {
		return err
	}
	for _, e := range ensembles {
		r.done[e] = e.Toys
	}
	return nil
}

func (r *Runner) begin(ctx context.Context, ensembles []*Ensemble) error {
	r.done = map[*Ensemble]int64{}
	for _, e := range ensembles {
		for _, name := range e.Columns {
			if name != "" && !slices.Contains(r.columns, name) {
				r.columns = append(r.columns, name)
			}
		}
	}
	return r.lookForMinima(ctx, ensembles)
}

// A round is the state of one call of Run.
type round struct {
	*Runner
	byName  map[string]*Ensemble
	plan    Plan
	wanted  []Piece
	have    cover
	seen    cover // also the toys of parts that were passed over as repeats
	damaged []error
}

func (r *Runner) newRound(ensembles []*Ensemble) (*round, error) {
	out := &round{Runner: r, byName: map[string]*Ensemble{}, plan: Plan{Round: r.Rounds, Starts: r.Starts}, have: cover{}, seen: cover{}}
	for _, e := range ensembles {
		if out.byName[e.Name] != nil {
			return nil, fmt.Errorf("two ensembles are named %q", e.Name)
		}
		if out.byName[e.Name] = e; e.Tally == nil {
			e.Tally = e.Plan.New(len(e.Source.Hypotheses))
		}
		out.plan.Entries = append(out.plan.Entries, Entry{Piece: Piece{e.Name, sampler.Span{From: r.done[e], To: e.Toys}}, Cost: e.Cost, DrawnAt: e.Source.Hypotheses})
	}
	out.wanted = out.plan.Share(sampler.Shard{})
	return out, nil
}

func (r *round) complete(ctx context.Context) error {
	mine := r.plan.Share(r.Shard)
	if r.Store != nil && r.Mode != Inspect {
		if err := r.Store.Plan(r.plan); err != nil {
			return err
		}
	}
	if err := r.load(mine); err != nil {
		return err
	}
	missing := r.have.without(r.wanted)
	switch absent := r.seen.without(r.wanted); {
	case len(missing) == 0:
		return nil
	case r.Mode == Inspect || r.Mode == Prepare:
		return ErrPending
	case r.Mode == Merge && r.Rounds == 1 && len(absent) > 0:
		return &MissingError{absent, r.damaged, r.plan}
	case r.Mode == Partial:
		r.Lacking += Part{Pieces: missing}.Size()
		return nil
	}
	for _, err := range r.damaged {
		if r.Warn != nil {
			r.Warn(fmt.Sprintf("%v; its toys are computed again", err))
		}
	}
	if r.Shard.Count == 0 {
		return r.compute(ctx, missing, r.wanted, r.Store)
	}
	if err := r.compute(ctx, r.seen.without(mine), mine, r.Store); err != nil {
		return err
	}
	return ErrPending
}

// load merges the stored parts, each toy once. While a round has gaps, a shard reads only those of its own share.
func (r *round) load(mine []Piece) error {
	if r.Store == nil {
		return nil
	}
	parts, err := r.Store.List()
	if err != nil {
		return err
	}
	if parts = within(parts, r.wanted); r.Shard.Count > 0 && len(Missing(parts, r.wanted)) > 0 {
		own := cover{}
		own.add(mine...)
		parts = slices.DeleteFunc(parts, func(p Part) bool { return !own.touches(p) })
	}
	for _, part := range parts {
		if r.have.touches(part) {
			r.seen.add(part.Pieces...)
			continue
		}
		tallies, err := r.Store.Read(part)
		if err != nil {
			r.damaged = append(r.damaged, err)
			continue
		}
		if err := r.take(part, tallies); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) take(part Part, tallies []*tally.Tally) error {
	for i, p := range part.Pieces {
		into := r.byName[p.Ensemble].Tally
		if !into.Fits(tallies[i]) {
			return fmt.Errorf("part %s was made by another plan of this study; run it afresh in another folder", part.Name)
		}
		into.Merge(tallies[i])
	}
	r.have.add(part.Pieces...)
	r.seen.add(part.Pieces...)
	if part.Name != "" {
		r.Used = append(r.Used, part.Name)
	}
	return nil
}
