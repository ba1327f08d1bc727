package study

import (
	"fmt"
	"math"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
)

const exclusionMethods = `CLs (Read, J. Phys. G 28 (2002) 2693) is the probability of data at least as unlike the signal as
those observed, with the signal, divided by the same without it. Expected values are quantiles over data without a
signal. Asymptotic values follow arXiv:1007.1727. Toys were drawn with and without the signal, and each was weighted to both.`

func runExclusion(p *point) error {
	test, err := p.tested()
	if err != nil {
		return err
	}
	if err := p.refuseIgnoredPriors(); err != nil {
		return err
	}
	if len(test.index) != 1 || test.index[0] >= p.model.Free || test.value[0] <= noSignal {
		return p.At("test").Errorf("`test` must give one free parameter a value above 0, as in test: {mu: 1}")
	}
	theta, err := p.drawnAt(test)
	if err != nil {
		return err
	}
	c, err := p.newConstruction(test.index, theta, "cls-asymptotic")
	if err != nil {
		return err
	}
	observed := math.NaN()
	if c.limit.h0 = test; p.seen() != nil {
		if observed, err = p.of(c.limit, p.careful, p.seen()); err != nil {
			return err
		}
	}
	p.note("statistic", c.limit.name, "observed", observed)
	p.table("cls", "CLs for "+p.describe(test), "The bands are expected without a signal.", append([]string{"method", "observed", "excluded"}, bandNames...)...)
	methods, sentences := result.Object{}, []string{}
	for k, m := range c.methods {
		cls, band, err := c.exclude(k, test, observed)
		if err != nil {
			return err
		}
		var excluded any
		word, sentence := "", fmt.Sprintf("the median expected CLs is %s by %s", band[2], m.name)
		if cls.Defined() {
			excluded = cls.Value <= 1-m.level
			word = map[any]string{true: "yes", false: "no"}[excluded]
			sentence = fmt.Sprintf("CLs = %s by %s, so it is %sexcluded at %s", cls, m.name, map[any]string{false: "not "}[excluded], result.Percent(m.level))
		}
		methods, sentences = methods.With(m.name, result.Of("level", m.level, "cls", cls, "excluded", excluded, "expected", band)), append(sentences, sentence)
		p.row(m.name, cls, word, band[0], band[1], band[2], band[3], band[4])
		t := trend{figure: "cls-" + m.name, title: "CLₛ by " + m.name, y: result.Axis{Label: "CLₛ"}, marks: []result.Mark{{Label: result.Percent(m.level) + " CL", At: 1 - m.level}}}
		expected := t
		expected.series, expected.band, t.series, t.value = "expected", values(band), "observed", cls
		p.trends = append(p.trends, expected, t)
		p.figure(bandFigure(t, band))
	}
	p.note("methods", methods)
	p.answer = "For " + p.describe(test) + ", " + strings.Join(sentences, "; ") + "."
	return nil
}

// bandFigure draws the observed value of one point in its expected bands.
func bandFigure(t trend, band []result.Estimate) result.Figure {
	series := append(expectedBands([]float64{-0.3, 0.3}, [][]float64{values(band), values(band)}),
		result.Series{Label: "observed", Style: result.Points, Colour: result.Black, X: []float64{0}, Y: []float64{t.value.Value}})
	return result.Figure{Name: "bands-" + t.figure, Title: t.title, X: result.Axis{Names: []string{"the tested value"}}, Panel: result.Panel{Y: t.y, Marks: t.marks, Series: series}}
}

// exclude returns the observed and the expected CLs by one method.
func (c *construction) exclude(k int, test hypothesis, observed float64) (cls result.Estimate, band []result.Estimate, err error) {
	cls = result.Undefined("nothing was observed, or it is blind")
	switch c.methods[k].name {
	case "cls-asymptotic":
		typical, err := c.expectedBackground()
		if err != nil {
			return cls, nil, err
		}
		asimov := c.qTilde(typical.Batch, typical.free, 0, test.value[0])
		if c.seen() != nil {
			q, err := c.of(statistic{fitting: c.fitting, name: "qtilde", h0: test}, c.careful, c.seen())
			if cls = (result.Estimate{Value: math.Exp(logCLs(c.deficitOf(q, asimov, test.value[0]), asimov))}); err != nil {
				return cls, nil, err
			}
		}
		return cls, asymptoticBand(asimov), c.explain(fit.Job{Data: typical.Toys[0].Data, X: c.theta, Status: typical.Status[0]})
	case "cls":
		count := c.count()
		if !c.exact() {
			count *= 2 // one mixture takes the place of two ensembles
		}
		s, err := c.newSurvey("main", []hypothesis{test}, count, withDistributions)
		if err != nil {
			return cls, nil, err
		}
		x := s.entries[0][0]
		if err := c.runTo(s.Ensemble, func() float64 {
			p := s.pValue(0, k)
			if c.seen() == nil {
				p = s.expected(0, k)[2]
			}
			return nanAs(p.Error/p.Value, inf)
		}); err != nil {
			return cls, nil, err
		}
		if c.noteDraw("drawn_at", s.Ensemble); c.seen() != nil {
			if cls = c.trust("CLs", s.Ensemble, s.pValue(0, k)); !s.reaches(k) && x.nullBeyond.share().Value < 1e-3 {
				cls = result.Undefined(tooFarBelow)
			} else if cls.Value == 0 {
				cls = quotient(c.pValue("CLs", x.beyond), c.pValue("CLs", x.nullBeyond))
			}
		}
		label := c.limit.label()
		if x.sign < 0 {
			label, observed = "−("+label+")", -observed
		}
		c.figure(comparison{name: "statistic", title: "The test statistic", x: label, labels: []string{c.describe(test), "no signal"},
			distributions: []distribution{x.own.distribution(), x.null.distribution()}, observed: observed}.figure())
		band = s.expected(0, k)
		for i := range band {
			if band[i].Value == 0 {
				band[i] = result.Estimate{Value: min(3*s.Source.LargestWeight(0)/float64(s.Tally.Toys)/normalTail(bandSigmas[i]), 1), UpperBound: true}
			}
		}
		return cls, band, nil
	}
	return cls, nil, c.At("methods").Errorf("an exclusion study takes the methods cls and cls-asymptotic, not %s; use an interval study", c.methods[k].name)
}
