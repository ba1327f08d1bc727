package study

import (
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/models/spec"
)

// planExact calibrates at the conditional fit of every outcome that matters, with no anchors in between.
func (r *coverageStudy) planExact(d draw) error {
	const negligible, chunk, mostWork = 1e-11, 256, 4e9
	anchors, rows, err := r.conditionalFits(d)
	if err != nil {
		return err
	}
	var likely []int
	for i, a := range anchors {
		if a.own != nil && rows.Weights[0][i] > negligible {
			likely = append(likely, i)
		}
	}
	if float64(len(likely))*float64(len(anchors)) > mostWork {
		return r.At("toys").Errorf("the outcomes cannot be summed: each of %d needs a sum of its own; give a number of toys, or `calibrate: nominal`", len(likely))
	}
	verdicts := make([][]float64, len(r.methods))
	for k, m := range r.methods {
		if m.tests != nil {
			verdicts[k] = make([]float64, len(anchors))
			column := r.countMisses(k)
			r.steps = append(r.steps, func(b *toys.Batch, _ []fit.Job) error { copy(b.Columns[column], verdicts[k][b.First:]); return nil })
		}
	}
	for outcomes := range slices.Chunk(likely, chunk) {
		var these []anchor
		for _, i := range outcomes {
			these = append(these, anchors[i])
		}
		e, err := r.calibrationEnsemble("calibration", these, int64(spec.Exact))
		if err != nil {
			return err
		}
		sums, err := r.sample(e)
		if err != nil {
			return err
		}
		for a, i := range outcomes {
			for k, t := range r.tests() {
				beyond := func(hypothesis int) (p float64) {
					cut := rows.Columns[k][i] - r.slack(t.ordering, rows.Columns[k][i])
					for j, x := range sums.Columns[k] {
						if x >= cut && !sums.Failed[j] {
							p += sums.Weights[hypothesis][j]
						}
					}
					return p
				}
				size := t.size
				if t.cls {
					size *= beyond(len(these) + a)
				}
				if beyond(a) > size {
					continue
				}
				if verdicts[t.method][i] = liesBelow; t.sign > 0 || t.name == "t" && rows.Columns[len(rows.Columns)-1][i] > r.truth.value[0] {
					verdicts[t.method][i] = liesAbove
				}
			}
		}
	}
	return nil
}
