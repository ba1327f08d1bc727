package study

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"toymc/engine/toys"
	"toymc/sampler"
)

// rounds runs the points in step: each goes on until it needs toys, and the runner gets all their ensembles as one round.
// The points of a scan take turns, as they share a model and its workers. Those of different patches run side by side.
func (s *study) rounds() error {
	for _, p := range s.points {
		var stop func()
		p.resume, stop = iter.Pull(func(yield func([]*toys.Ensemble) bool) {
			p.yield = yield
			p.err = s.kind.run(p)
		})
		defer stop()
	}
	for {
		var round []*toys.Ensemble
		deepest := 0
		err := sampler.InOrder(s.ctx, max(s.runner.Workers, 1), slices.Chunk(s.points, len(s.grid.Points)),
			func(_ context.Context, _ int, points []*point) ([]*toys.Ensemble, error) { return s.advance(points) },
			func(points []*point, ensembles []*toys.Ensemble) error {
				round, deepest = append(round, ensembles...), max(deepest, points[0].careful.Deepest())
				return nil
			})
		if err != nil || len(round) == 0 {
			return err
		}
		if s.runner.Rounds == 0 {
			s.runner.Starts = max(s.runner.Starts, toys.StartsFor(deepest))
		}
		if err := s.runner.Run(s.ctx, round); err != nil {
			return err
		}
	}
}

// advance takes the points of one experiment to their next ensembles, or to their end.
func (s *study) advance(points []*point) (wanted []*toys.Ensemble, _ error) {
	for _, p := range points {
		ensembles, _ := p.resume()
		if err := cmp.Or(s.ctx.Err(), p.err); err != nil {
			return nil, err
		}
		wanted = append(wanted, ensembles...)
	}
	if s.runner.Rounds == 0 && len(wanted) == 0 { // no toy will be fitted or replayed
		for _, p := range points {
			p.release()
		}
	}
	return wanted, nil
}

// release frees the compiled model, of which a patchset has hundreds.
func (p *point) release() {
	p.problem, p.variants, p.reference = nil, nil, nil
	p.careful.Empty()
	p.quick.Empty()
}

// errStopped unwinds a point whose round was not completed.
var errStopped = errors.New("stopped")

// run waits until the ensembles have their tallies.
func (p *point) run(ensembles ...*toys.Ensemble) error {
	for _, e := range ensembles {
		e.Weak = p.weak
	}
	if len(ensembles) > 0 && !p.yield(ensembles) {
		return errStopped
	}
	return nil
}
