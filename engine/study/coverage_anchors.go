package study

import (
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
)

// An anchor is a conditional fit at the truth and, for CLs, a fit without a signal.
type anchor struct{ own, null []float64 }

const mostAnchors = 16

// conditionalFits returns the anchor of each toy of a pilot.
func (r *coverageStudy) conditionalFits(d draw) ([]anchor, error) {
	d.role = "anchors"
	e, err := r.ensemble(d)
	if err != nil {
		return nil, err
	}
	var anchors []anchor
	e.Measure = func(b *toys.Batch) error { // one worker runs a sample, in order
		own := r.fitting.fit(b, r.truth, r.forDrawing())
		null := own
		if needsNull(r.tests()) {
			null = r.fitting.fit(b, r.at(noSignal), r.forDrawing())
		}
		for i := range own {
			if anchors = append(anchors, anchor{}); own[i].Status == fit.Converged && null[i].Status <= fit.Impossible {
				anchors[len(anchors)-1] = anchor{slices.Clone(own[i].X), slices.Clone(null[i].X)}
			}
		}
		return nil
	}
	_, err = r.sample(e)
	return anchors, err
}

func (r *coverageStudy) distance(a, b []float64) (sum float64) {
	for i, scale := range r.fitting.ref.Scale {
		sum += (a[i] - b[i]) * (a[i] - b[i]) / (scale * scale)
	}
	return sum
}

// nearest returns the anchor nearest to x among those further than some distance from it.
func (r *coverageStudy) nearest(anchors [][]float64, x []float64, beyond float64) (best int) {
	least := inf
	for k, a := range anchors {
		if d := r.distance(a, x); beyond < d && d < least {
			best, least = k, d
		}
	}
	return best
}

// spreadOut picks anchors greedily: each is the one that most shortens the fits' distances to their nearest anchor.
func (r *coverageStudy) spreadOut(all [][]float64) (chosen [][]float64) {
	distances, nearest := make([]float64, 0, len(all)*len(all)), slices.Repeat([]float64{1e100}, len(all))
	for _, a := range all {
		for _, b := range all {
			distances = append(distances, r.distance(a, b))
		}
	}
	for least := inf; len(chosen) < min(mostAnchors, len(all)); {
		best := -1
		for k := range all {
			sum := 0.0
			for i, d := range distances[k*len(all):][:len(all)] {
				sum += min(d, nearest[i])
			}
			if sum < least-1e-6 {
				best, least = k, sum
			}
		}
		if best < 0 {
			break
		}
		for i, d := range distances[best*len(all):][:len(all)] {
			nearest[i] = min(d, nearest[i])
		}
		chosen = append(chosen, all[best])
	}
	return chosen
}

// chooseAnchors reduces the fits with a signal and those without, each set by itself.
func (r *coverageStudy) chooseAnchors(all []anchor) (chosen []anchor) {
	own, null := split(slices.DeleteFunc(all, func(a anchor) bool { return a.own == nil }))
	own, null = r.spreadOut(own), r.spreadOut(null)
	for k := range max(len(own), len(null)) {
		chosen = append(chosen, anchor{own[k%len(own)], null[k%len(null)]})
	}
	return chosen
}

func split(anchors []anchor) (own, null [][]float64) {
	for _, a := range anchors {
		own, null = append(own, a.own), append(null, a.null)
	}
	return own, null
}
