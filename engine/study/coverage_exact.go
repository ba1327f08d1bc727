package study

import (
	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
	"toymc/sampler"
)

// A summedCalibration tests each counted toy by an exact sum at its own conditional fit.
type summedCalibration struct {
	*coverageStudy
	outcomes  *sampler.Outcomes
	orderings *toys.Rows  // of every outcome, at the truth
	columns   map[int]int // of the verdicts, by method
}

// A summer is one worker's buffers for that. It remembers the verdicts of the outcomes that it has met.
type summer struct {
	of            *summedCalibration
	starts        int // of the fits behind the verdicts: the pilot has its own
	verdicts      map[int64][]float64
	prediction    models.Prediction
	probabilities []float64
}

// planSummed calibrates without anchors, which only set how far the outcomes must reach. A few counts need that: their
// p-values move in steps. It reports false if toys are to calibrate instead, since the outcomes are too many.
func (r *coverageStudy) planSummed(anchors []anchor) (bool, error) {
	const mostBesideToys, mostWork = 50_000, 4e10
	e, err := r.calibrationEnsemble("calibration", anchors, int64(spec.Exact))
	switch {
	case !r.exact() && (err != nil || e.Toys > mostBesideToys):
		return false, nil
	case err != nil:
		return false, err
	case r.exact() && float64(e.Toys)*float64(r.main.Toys) > mostWork:
		return false, r.At("toys").Errorf("the outcomes cannot be summed: each of %d needs a sum of its own; give a number of toys, or `calibrate: nominal`", r.main.Toys)
	}
	c := &summedCalibration{coverageStudy: r, outcomes: e.Source.Outcomes, columns: map[int]int{}}
	for k, m := range r.methods {
		if m.tests != nil {
			c.columns[k] = r.countMisses(k)
		}
	}
	if c.orderings, err = r.sample(e); err != nil {
		return false, err
	}
	c.orderings.Weights, r.steps = nil, append(r.steps, c.measure)
	return true, nil
}

func (c *summedCalibration) measure(b *toys.Batch, free []fit.Job) error {
	const negligible = 1e-11
	s := toys.Own(b.Worker, "summer", func() *summer { return &summer{} })
	if s.of != c || s.starts != b.Starts {
		s.of, s.starts, s.verdicts = c, b.Starts, map[int64][]float64{}
	}
	for i, toy := range b.Toys {
		index := c.outcomes.Index(toy.Data)
		verdicts, known := s.verdicts[index]
		if !known || index < 0 {
			if verdicts = make([]float64, len(c.methods)); len(toy.Weights) == 0 || toy.Weights[0] > negligible {
				c.judge(s, b.Only(i), free[i], verdicts)
			}
			if b.Status[i] == fit.Converged {
				s.verdicts[index] = verdicts
			}
		}
		for k, column := range c.columns {
			b.Columns[column][i] = verdicts[k]
		}
	}
	return nil
}

// judge sets the verdict of each method that rejects the truth for the one toy of a batch.
func (c *summedCalibration) judge(s *summer, b *toys.Batch, free fit.Job, verdicts []float64) {
	tests := c.tests()
	values := make([]float64, len(tests))
	free.X = b.Arena.Copy(free.X)
	estimate := c.order(b, []fit.Job{free}, tests, []hypothesis{c.truth}, func(_, k int) []float64 { return values[k:][:1] })[0].X[c.interest[0]]
	beyond := func(h hypothesis) []float64 {
		job, sums := c.fitting.fit(b, h, 0)[0], make([]float64, len(tests))
		if job.Status > fit.Impossible {
			b.Fail(0, job.Status)
		}
		b.Fitter(c.problem).Predictor().Predict(job.X, &s.prediction)
		s.probabilities = c.outcomes.Probabilities(&s.prediction, s.probabilities)
		for k, t := range tests {
			cut := values[k] - c.slack(t.ordering, values[k])
			for j, x := range c.orderings.Columns[k] {
				if x >= cut && !c.orderings.Failed[j] {
					sums[k] += s.probabilities[j]
				}
			}
		}
		return sums
	}
	own, null := beyond(c.truth), []float64(nil)
	if needsNull(tests) {
		null = beyond(c.at(noSignal))
	}
	for k, t := range tests {
		if t.cls {
			t.size *= null[k]
		}
		if own[k] > t.size {
			continue
		}
		if verdicts[t.method] = liesBelow; t.sign > 0 || t.name == "t" && estimate > c.truth.value[0] {
			verdicts[t.method] = liesAbove
		}
	}
}
