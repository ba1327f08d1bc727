package study

import (
	"toymc/engine/result"
	"toymc/engine/toys"
)

// relativeError returns the largest relative error among p-values; infinite if one has no toy.
func relativeError(tails []tail) (worst float64) {
	for _, t := range tails {
		if p := t.share(); t.count() < 20 && p.Value != 1 {
			return inf
		} else if p.Value > leastSampled {
			worst = max(worst, p.Error/p.Value)
		}
	}
	return worst
}

// runTo runs an ensemble, beside any others. If the study asks for a precision, a pilot sets the number of toys,
// and further rounds add to them until relative() is small enough, or more toys would take too long.
func (p *point) runTo(e *toys.Ensemble, relative func() float64, others ...*toys.Ensemble) error {
	const pilotTime, blindTime, mostTime, mostRounds = 2e8, 2e10, 1.2e12, 6
	if p.Precision == 0 {
		return p.run(append(others, e)...)
	}
	// more returns the toys that the precision should take, judging by those so far.
	more := func() int64 {
		r := relative() / p.Precision
		if r == inf {
			return max(min(10*e.Toys, affordable(e, blindTime, 1000, 1e7)), e.Toys)
		}
		return min(int64(min(1.15*r*r, 1e6)*float64(e.Toys))+1, affordable(e, mostTime, 1000, 1e9))
	}
	name := e.Name
	e.Name, e.Toys = "pilot "+name, affordable(e, pilotTime/float64(len(p.points)), 500, 10000)
	if err := p.runner.Pilot(p.ctx, e); err != nil {
		return err
	}
	e.Toys = max(more(), 1000)
	e.Name, e.Tally = name, nil
	for round := 1; ; round++ {
		if err := p.run(append(others, e)...); err != nil {
			return err
		}
		if relative() <= p.Precision {
			return nil
		}
		wanted := more()
		if wanted <= e.Toys || round == mostRounds || p.runner.Lacking > 0 {
			p.warn("The precision of %s was not reached with %d toys of %q; the results show the errors that they have.", result.Percent(p.Precision), e.Toys, e.Name)
			p.note("precision_reached", false)
			return nil
		}
		e.Toys, others = wanted, nil
	}
}
