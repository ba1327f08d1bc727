package fit

import (
	"math"
	"slices"

	"toymc/models"
)

// A twist is a loosely determined factor on a sample that other parameters change too. An excess may
// then have one minimum in which the factor and the sample both grow, and one in which other samples do. See leads.go.
type twist struct {
	parameter int
	spread    float64
	count     int     // the measurement that is its Poisson constraint, or -1
	others    []shift // of one standard deviation in all, in the direction in which the sample grows
	bins      []shift // what the two moves together add to a bin, beyond their sum
	size      float64 // of those, in standard deviations of the counts
}

func (f *Fitter) findTwists(ref *Reference, theta []float64, asimov *models.Data) []twist {
	const loosest, least, reach = 0.15, 0.03, 2
	m, n := f.Model, f.Model.Free
	var twists []twist
	for i, x := range theta[:n] {
		if f.low[i] >= 0 && ref.Spread(i) > loosest*x {
			count := slices.IndexFunc(m.Measurements, func(x models.Measurement) bool { return x.Constrains == i && x.Law == models.Poisson })
			twists = append(twists, twist{parameter: i, spread: ref.Spread(i), count: count})
		}
	}
	if twists == nil {
		return nil
	}
	// With empty bins the likelihood is the sum of their means, so its Hessian holds their mixed derivatives.
	empty, s := &models.Data{Values: slices.Clone(asimov.Values), Tables: asimov.Tables}, f.solver(false)
	clear(empty.Values[:m.TemplateBins()])
	s.derivatives(&Job{Data: empty, X: theta}, 0, make([]float64, n))
	for k := range twists {
		t, row, norm := &twists[k], s.matrix[twists[k].parameter*n:][:n], 0.0
		row[t.parameter] = 0
		for i, h := range row {
			norm = math.Hypot(norm, h*ref.Spread(i))
		}
		for i, h := range row {
			if share := h * ref.Spread(i) / norm; math.Abs(share) > 0.01 {
				t.others = append(t.others, shift{i, share * ref.Spread(i)})
			}
		}
	}
	twists = slices.DeleteFunc(twists, func(t twist) bool { return t.others == nil })
	// The others go far, since a sample may grow exponentially.
	f.eachLine(len(twists), 6, theta, func(k, point int, x []float64) {
		x[twists[k].parameter] += float64(point%2) * twists[k].spread
		for _, s := range twists[k].others {
			x[s.index] = f.clip(s.index, x[s.index]+float64(point/2-1)*reach*s.by)
		}
	}, func(k int, rows [][]float64) {
		for j, mean := range rows[2] {
			slope := rows[3][j] - mean
			by := (rows[5][j] - rows[4][j] - slope) / reach
			if below := (slope - rows[1][j] + rows[0][j]) / reach; math.Abs(below) > math.Abs(by) {
				by = below
			}
			if t := &twists[k]; math.Abs(by) > least/10*countSpread(mean) {
				t.bins, t.size = append(t.bins, shift{j, by}), math.Hypot(t.size, by/countSpread(mean))
			}
		}
	})
	return slices.DeleteFunc(twists, func(t twist) bool { return !(t.size > least) })
}

// propose appends a lead to each side, if the twist's bins pull hard enough. Those of a strong one are followed unchecked.
func (t *twist) propose(leads []lead, from *Job, pulls []float64, p *Problem) (_ []lead, strong bool) {
	const (
		tabled, predicted = 4, 2.2   // as for a corner
		far, along        = 1.5, 2.2 // the errors by which the factor moves, and the others
		mostLoose         = 3
	)
	pull, x := 0.0, from.X[t.parameter]
	for _, b := range t.bins {
		pull += pulls[b.index] * b.by
	}
	// A Poisson constraint holds a factor the less, the larger that is, and not at all if its count is zero.
	loose, step, barrier := 1.0, far*t.spread, t.count >= 0 && from.Data.Values[t.count] > 0
	if barrier {
		loose = min(max(x/math.Sqrt(from.Data.Values[t.count])/t.spread, 1), mostLoose)
		step *= loose
	} else if t.count >= 0 {
		loose = mostLoose
	}
	large := t.size > 0.4 // it may change the pulls themselves
	strong = large || math.Abs(pull)*loose > 0.5
	if !(strong || tabled*math.Abs(pull)*loose > 1) {
		return leads, false
	}
	for _, side := range [...]float64{-1, 1} {
		by := side * step
		if barrier && side < 0 {
			by = x * math.Expm1(by/x)
		}
		to := p.clip(t.parameter, x+by)
		if share, own := (to-x)/by, step/t.spread/loose; share > 0.02 {
			cost := (own*own + along*along) / 2 / predicted
			if strong {
				cost = math.Inf(-1)
			}
			l := lead{parameter: t.parameter, to: to, others: t.others, along: -side * math.Copysign(along*share, pull), cost: cost * share * share}
			if leads = append(leads, l); large {
				l.along = -l.along
				leads = append(leads, l)
			}
		}
	}
	return leads, strong
}
