package study

import (
	"fmt"
	"math"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/sampler/tally"
)

const coverageMethods = `Coverage is the share of pseudo-experiments whose interval holds the true value. All methods saw the
same pseudo-experiments. Methods that need a calibration got it from an exact sum over the outcomes, or else from independent
pseudo-experiments, whose error is part of the quoted one.`

// A tallyOfMisses counts the verdicts of one method.
type tallyOfMisses struct {
	covered, below, above tail
	length                moments
	narrower              *moments // the length in a belt that is narrower by its error
}

type coverageStudy struct {
	*construction
	truth       hypothesis
	main        *toys.Ensemble
	counts      []tallyOfMisses // by method
	ratio       histogram       // of -2ΔlnL at the truth
	calibrated  *calibrated
	lengthError float64                                     // from the steps of the belt
	steps       []func(b *toys.Batch, free []fit.Job) error // of the measurement
}

func runCoverage(p *point) error {
	interest, err := p.interest()
	if err != nil {
		return err
	}
	r := &coverageStudy{}
	for _, i := range interest {
		r.truth = r.truth.with(i, p.theta[i])
	}
	if p.Length && len(interest) > 1 {
		return p.At("length").Errorf("a region has no length; remove `length`, or name one parameter")
	}
	theta, err := p.drawnAt(r.truth)
	if err != nil {
		return err
	}
	if r.construction, err = p.newConstruction(interest, theta, "likelihood"); err != nil {
		return err
	}
	fits := 1 + float64(len(r.methods))
	if p.Length || r.bayes != nil {
		fits *= 30
	}
	d := p.plainDraw("main", r.truth, theta, fits)
	if r.main, err = p.ensemble(d); err != nil {
		return err
	}
	if err := r.plan(d); err != nil {
		return err
	}
	ensembles := []*toys.Ensemble{r.main}
	if r.calibrated != nil {
		ensembles = append(ensembles, r.calibrated.Ensemble)
	}
	if err := p.run(ensembles...); err != nil {
		return err
	}
	r.report()
	return nil
}

func (r *coverageStudy) plan(d draw) error {
	e := r.main
	for _, i := range r.interest {
		r.eachToy(e.Column(r.model.Parameters[i].Name), func(job *fit.Job) float64 { return job.X[i] })
	}
	r.counts = make([]tallyOfMisses, len(r.methods))
	for k, m := range r.methods {
		if m.tests != nil {
			continue
		}
		verdict, length := r.countMisses(k), -1
		if r.Length {
			length = r.countLength(k)
		}
		if m.name == "likelihood" {
			r.planLikelihood(m, verdict)
		}
		if m.name != "likelihood" || r.Length {
			r.steps = append(r.steps, func(b *toys.Batch, free []fit.Job) error {
				if length < 0 {
					return r.verdicts(m, b, free, r.truth, b.Columns[verdict], nil)
				}
				return r.verdicts(m, b, free, r.truth, b.Columns[verdict], b.Columns[length])
			})
		}
	}
	e.Measure = func(b *toys.Batch) error {
		free := r.freeFits(b)
		for i := len(r.steps) - 1; i >= 0; i-- { // the estimates last, since a conditional fit may improve them
			if err := r.steps[i](b, free); err != nil {
				return err
			}
		}
		judge(b, free)
		return nil
	}
	if len(r.tests()) == 0 {
		return nil
	}
	return r.planCalibrated(d)
}

func (r *coverageStudy) eachToy(column int, value func(*fit.Job) float64) {
	r.steps = append(r.steps, func(b *toys.Batch, free []fit.Job) error {
		for i := range free {
			b.Columns[column][i] = value(&free[i])
		}
		return nil
	})
}

// planLikelihood keeps -2ΔlnL itself, whose quantile is the step that would cover.
func (r *coverageStudy) planLikelihood(m method, verdict int) {
	column, step := r.main.Column("likelihood_ratio"), chiSquareQuantile(m.level, len(r.interest))
	r.ratio, r.main.Plan.Extreme = histogramOf(r.main, tally.HistogramOf{Column: column, Scale: 1, Bits: 7}), column
	r.steps = append(r.steps, func(b *toys.Batch, free []fit.Job) error {
		r.fitting.rise(b, free, r.truth, bothSides, nil, b.Columns[column])
		for i, t := range b.Columns[column] {
			b.Columns[verdict][i] = r.verdict(t <= step, false, &free[i], r.truth)
		}
		return nil
	})
}

func (r *coverageStudy) countMisses(k int) (column int) {
	column = r.main.Column(r.methods[k].name + "_miss")
	r.counts[k].covered = between(r.main, column, 0, covers, covers)
	r.counts[k].below, r.counts[k].above = between(r.main, column, 0, liesBelow, liesBelow), between(r.main, column, 0, liesAbove, liesAbove)
	return column
}

func (r *coverageStudy) countLength(k int) (column int) {
	column = r.main.Column(r.methods[k].name + "_length")
	r.counts[k].length = momentsOf(r.main, column, 0, r.fitting.ref.Spread(r.interest[0]))
	return column
}

func (r *coverageStudy) report() {
	r.noteDraw("drawn_at", r.main)
	header := []string{"method", "level", "coverage", "lies below", "lies above", "−2ΔlnL that covers"}
	if r.Length {
		header = append(header, "mean length")
	}
	r.table("coverage", "How often each interval holds the truth", "An interval that misses lies below or above the truth.", header...)
	methods, sentences := result.Object{}, []string{}
	for k, m := range r.methods {
		var coverage, below, above result.Estimate
		if c := r.counts[k]; c.covered.Ensemble != nil {
			coverage, below, above = c.covered.share(), c.below.share(), c.above.share()
		} else {
			coverage, below, above = r.calibrated.coverage(k)
		}
		if lost := 1 - coverage.Value - below.Value - above.Value; m.wants&withErrors != 0 && len(r.interest) == 1 && lost > 0.01 {
			r.warn("In over 1%% of the toys of some point the Hessian gives no error, so %s has no interval; those count as misses.", m.name)
		}
		coverage = r.trust("the coverage of "+m.name, r.main, coverage)
		fields, row := result.Of("level", m.level, "coverage", coverage, "below", below, "above", above), []any{m.name, result.Percent(m.level), coverage, below, above, ""}
		if m.name == "likelihood" {
			critical := r.ratio.distribution().quantile(m.level)
			fields, row[5] = fields.With("critical", critical), critical
		}
		if c := r.counts[k].length; r.Length {
			length, _ := c.summary()
			if c := r.counts[k].narrower; c != nil {
				narrower, _ := c.summary()
				length.Error = math.Hypot(math.Hypot(length.Error, r.lengthError), length.Value-narrower.Value)
			}
			if c.defined() < c.Tally.Toys-c.Tally.Failed {
				length = result.Undefined("some intervals are open on one side")
			}
			fields, row = fields.With("length", length), append(row, length)
		}
		r.row(row...)
		methods, r.coverage = methods.With(m.name, fields), append(r.coverage, methodCoverage{m, coverage})
		sentences = append(sentences, fmt.Sprintf("the %s %s interval covers with the probability %s", result.Percent(m.level), m.name, coverage))
		r.trends = append(r.trends, trend{figure: fmt.Sprintf("coverage-%.0f", 100*m.level), title: "Coverage at the level " + result.Percent(m.level),
			y: result.Axis{Label: "Coverage"}, marks: []result.Mark{{Label: "nominal", At: m.level}}, series: m.name, value: coverage})
	}
	r.note("methods", methods)
	r.answer = "At " + r.describe(r.truth) + ", " + strings.Join(sentences, "; ") + "."
	if r.ratio.Ensemble != nil && r.drawn() {
		r.figure(comparison{name: "likelihood-ratio", title: "−2ΔlnL at the truth", x: "−2ΔlnL", labels: []string{"toys"}, distributions: []distribution{r.ratio.distribution()}, observed: math.NaN(),
			asymptotic: func(t float64) float64 { return chiSquareTail(t, len(r.interest)) }, asymptoticName: fmt.Sprintf("χ² with %d d.o.f.", len(r.interest))}.figure())
	}
}

type methodCoverage struct {
	method
	result.Estimate
}

// finishCoverage finds each method's worst point. A shortfall counts only if chance would give it at any of the points in under 1% of such scans.
func finishCoverage(s *study) {
	table := result.Table{Name: "verdicts", Title: "The worst point of each method", Note: "A verdict allows for the Monte Carlo errors and the number of points.",
		Header: []string{"method", "level", "lowest coverage", "at", "verdict"}}
	verdicts, sentences := result.Object{}, []string{}
	single := result.Figure{Name: "coverage", Title: "Coverage by method", X: result.Axis{Label: "Coverage"},
		Panel: result.Panel{Series: []result.Series{{Label: "coverage", Style: result.Points}, {Label: "nominal level", Style: result.Points, Colour: result.Grey}}}}
	for k, first := range s.points[0].coverage {
		worst, short := s.points[0], 0
		for _, p := range s.points {
			c := p.coverage[k]
			if !(c.Value >= worst.coverage[k].Value) && c.Defined() {
				worst = p
			}
			if c.Value < c.level-normalZ(0.01/float64(len(s.points)))*c.Error-1e-9 {
				short++
			}
		}
		lowest, verdict := worst.coverage[k].Estimate, "no undercoverage found"
		if short > 0 {
			verdict = fmt.Sprintf("undercovers at %d of %d points", short, len(s.points))
		}
		if short > 0 && len(s.points) == 1 {
			verdict = "undercovers"
		}
		verdicts = verdicts.With(first.name, result.Of("at", worst.at, "coverage", lowest, "undercovers", short > 0, "verdict", verdict))
		table.Rows = append(table.Rows, []string{first.name, result.Percent(first.level), lowest.String(), worst.place(), verdict})
		sentences = append(sentences, fmt.Sprintf("%s at the level %s: %s, the lowest being %s", first.name, result.Percent(first.level), verdict, lowest))
		found, nominal := &single.Series[0], &single.Series[1]
		single.Y.Names, found.X, found.Y = append(single.Y.Names, first.name), append(found.X, lowest.Value), append(found.Y, float64(k))
		found.XLow, found.XHigh = append(found.XLow, lowest.Value-lowest.Error), append(found.XHigh, lowest.Value+lowest.Error)
		nominal.X, nominal.Y = append(nominal.X, first.level), found.Y
	}
	s.extra, s.Page.Tables = s.extra.With("worst", verdicts), append(s.Page.Tables, table)
	if len(s.points) > 1 {
		s.Page.Answer = "How often the intervals hold the true value. " + strings.Join(sentences, "; ") + "."
	} else {
		s.Page.Figures = append(s.Page.Figures, single)
	}
}
