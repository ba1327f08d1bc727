package sampler

import (
	"context"
	"iter"

	"golang.org/x/sync/errgroup"
)

// InOrder does jobs on several goroutines, and hands their results to `take` on
// one, in the jobs' order. Only a few results wait at a time, so memory does not grow with the jobs.
func InOrder[Job, Result any](ctx context.Context, workers int, jobs iter.Seq[Job],
	do func(ctx context.Context, worker int, job Job) (Result, error), take func(Job, Result) error) error {
	type ticket struct {
		job    Job
		result Result
		err    error
		done   chan struct{}
	}
	group, ctx := errgroup.WithContext(ctx)
	work, queue := make(chan *ticket, 2*workers), make(chan *ticket, 3*workers)
	group.Go(func() error {
		defer close(work)
		defer close(queue)
		for job := range jobs {
			t := &ticket{job: job, done: make(chan struct{})}
			select {
			case queue <- t:
				work <- t
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	for worker := range workers {
		group.Go(func() error {
			for t := range work {
				if t.err = ctx.Err(); t.err == nil {
					t.result, t.err = do(ctx, worker, t.job)
				}
				close(t.done)
			}
			return nil
		})
	}
	group.Go(func() error { // errors come in order too, so the one reported does not depend on the workers
		for t := range queue {
			if <-t.done; t.err != nil {
				return t.err
			}
			if err := take(t.job, t.result); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
