package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"toymc/engine/fit"
	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/sampler/tally"
)

const goodnessMethods = `Each statistic compares the data with the fitted model. Its p-value is the share of
pseudo-experiments, each refitted, that agree as badly or worse, so it does not rest on a χ² table. The saturated
statistic is that of Baker and Cousins (NIM 221 (1984) 437), with constraints counted as measurements.`

// A discrepancy is one statistic on one part of the model, or on all of it.
type discrepancy struct {
	statistic, part string
	degrees         int // of a χ² law, or 0
	observed        float64
	tail            tail
	histogram       histogram
}

type goodnessStudy struct {
	*point
	fitting       fitting
	parts         []modelPart
	discrepancies []*discrepancy // for each statistic: the whole, then each part that it applies to
}

func runGoodnessOfFit(p *point) error {
	data, err := p.model.Observed()
	if err != nil {
		return err
	}
	r := &goodnessStudy{point: p}
	f, best, err := p.bestFit(p.experiment, p.theta, data)
	if err != nil {
		return err
	}
	r.fitting = f
	if r.parts, err = p.modelParts(best.X); err != nil {
		return err
	}
	if err := r.listDiscrepancies(); err != nil {
		return err
	}
	theta, err := p.drawnAt(hypothesis{})
	if err != nil {
		return err
	}
	e, err := p.ensemble(p.plainDraw("main", hypothesis{}, theta, 3))
	if err != nil {
		return err
	}
	b := p.batch(p.careful, data)
	for range r.discrepancies {
		b.Columns = append(b.Columns, []float64{0})
	}
	r.measure(b, []fit.Job{*best})
	for k, d := range r.discrepancies {
		d.observed = b.Columns[k][0]
		column := e.Column(strings.TrimSuffix(d.statistic+"_"+d.part, "_"))
		if d.tail = between(e, column, 0, d.observed-max(ratioTies*min(1, math.Abs(d.observed)/10), 1e-8), inf); d.part == "" {
			d.histogram = histogramOf(e, tally.HistogramOf{Column: column, Scale: cmp.Or(min(math.Abs(d.observed)/10, 1), 1), Bits: 7})
		}
	}
	e.Measure = func(b *toys.Batch) error {
		fits := f.fit(b, hypothesis{}, tightly)
		judge(b, fits)
		r.measure(b, fits)
		return nil
	}
	if err := p.run(e); err != nil {
		return err
	}
	r.noteDraw("drawn_at", e)
	if r.report(); !p.blind && p.drawn() {
		p.drawData(best.X)
	}
	return nil
}

func (r *goodnessStudy) listDiscrepancies() error {
	names := r.Statistics
	for _, name := range []string{"saturated", "pearson", "ks", "ad"} {
		if len(r.Statistics) == 0 && slices.ContainsFunc(r.parts, func(p modelPart) bool { return p.takes(name) }) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		whole, before := &discrepancy{statistic: name, degrees: -r.model.Free}, len(r.discrepancies)
		r.discrepancies = append(r.discrepancies, whole)
		for _, part := range r.parts {
			if part.takes(name) {
				r.discrepancies = append(r.discrepancies, &discrepancy{statistic: name, part: part.name})
				whole.degrees += part.terms(name)
			}
		}
		if len(r.discrepancies) == before+1 {
			return r.At("statistics").Errorf("%s does not suit this model: ks and ad need unbinned events, the others need bins or measurements", name)
		}
		// With unbinned channels in the fit, the other parts' χ² has no known law.
		if name != "saturated" && name != "pearson" || slices.ContainsFunc(r.parts, func(p modelPart) bool { return !p.takes(name) }) {
			whole.degrees = 0
		}
	}
	return nil
}

// measure fills a column for each discrepancy. The whole is the largest of its parts for KS, and otherwise their sum.
func (r *goodnessStudy) measure(b *toys.Batch, fits []fit.Job) {
	s := toys.Own(b.Worker, r, func() *partScratch { return &partScratch{} })
	predictor := b.Fitter(r.problem).Predictor()
	for i, job := range fits {
		predictor.Predict(job.X, &s.expected)
		s.forget()
		whole := 0
		for k, d := range r.discrepancies {
			if d.part == "" {
				whole, b.Columns[k][i] = k, 0
				continue
			}
			part := &r.parts[slices.IndexFunc(r.parts, func(p modelPart) bool { return p.name == d.part })]
			value := part.measure(d.statistic, r.model, &job, b.Worker, s)
			if b.Columns[k][i] = value; d.statistic == "ks" {
				b.Columns[whole][i] = max(b.Columns[whole][i], value)
			} else {
				b.Columns[whole][i] += value
			}
			if math.IsNaN(value) {
				b.Fail(i, fit.Undefined)
			}
		}
	}
}

var goodnessNames = map[string]string{"saturated": "the saturated likelihood ratio", "pearson": "Pearson's statistic",
	"ks": "the Kolmogorov–Smirnov distance", "ad": "the Anderson–Darling statistic", "density": "−2 ln of the probability density"}

func (r *goodnessStudy) report() {
	r.table("goodness", "Goodness of fit", "A χ² table holds only for large counts; the toys need no such condition.", "statistic", "part", "observed", "p from toys", "p from a χ² table", "degrees of freedom")
	statistics, sentences := result.Object{}, []string{}
	for k, d := range r.discrepancies {
		if d.part != "" {
			continue
		}
		p, channels := r.pValue("the p-value of "+d.statistic, d.tail), result.Object{}
		fields, row := result.Of("observed", d.observed, "p", p), []any{d.statistic, "all", d.observed, p, "", ""}
		picture := comparison{name: d.statistic, title: "The distribution of " + goodnessNames[d.statistic], x: d.statistic, labels: []string{"toys"}, observed: d.observed}
		if d.degrees > 0 {
			fields, row[4], row[5] = fields.With("degrees_of_freedom", d.degrees, "chi2_p", chiSquareTail(d.observed, d.degrees)), chiSquareTail(d.observed, d.degrees), d.degrees
			picture.asymptotic, picture.asymptoticName = func(x float64) float64 { return chiSquareTail(x, d.degrees) }, fmt.Sprintf("χ² with %d d.o.f.", d.degrees)
		}
		r.row(row...)
		for _, part := range r.discrepancies[k+1:] {
			if part.part == "" {
				break
			}
			own := r.pValue("the p-value of "+d.statistic, part.tail)
			if channels = channels.With(part.part, result.Of("observed", part.observed, "p", own)); len(r.parts) > 1 {
				r.row(d.statistic, part.part, part.observed, own, "", "")
			}
		}
		statistics, sentences = statistics.With(d.statistic, fields.With("channels", channels)), append(sentences, fmt.Sprintf("%s by %s", p, goodnessNames[d.statistic]))
		r.trends = append(r.trends, trend{figure: "p-values", title: "Goodness of fit", y: result.Axis{Label: "p-value", Log: true}, series: d.statistic, value: p})
		picture.distributions = []distribution{d.histogram.distribution()}
		r.figure(picture.figure())
	}
	r.note("statistics", statistics)
	r.answer = "If the model is right, the probability of a fit this bad or worse is " + strings.Join(sentences, ", and ") + "."
}

// modelParts returns the channels, then the single measurements as one more part.
func (p *point) modelParts(theta []float64) (parts []modelPart, err error) {
	expected, err := p.model.Predict(theta)
	if err != nil {
		return nil, err
	}
	for i, c := range p.model.Channels {
		part := modelPart{name: c.Name, channel: c, index: i}
		if c.Bins > 0 {
			part.groups = joinBins(expected.Bins[i], p.leastEvents())
		} else if part.projections, err = p.fineProjections(i, theta); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	singles := modelPart{name: "(measurements)"}
	for i, x := range p.model.Measurements {
		if !x.InBin {
			singles.measurements = append(singles.measurements, i)
		}
	}
	if singles.measurements != nil {
		parts = append(parts, singles)
	}
	return parts, nil
}

func (p *point) leastEvents() float64 {
	if !p.JoinBins && !p.Has("min_events") {
		return 0
	}
	return cmp.Or(p.MinEvents, 7) // BaBar report, 12.2
}

// joinBins returns where each group of neighbouring bins ends, so that each expects at least so many events.
func joinBins(expected []float64, least float64) (ends []int) {
	sum := 0.0
	for bin, v := range expected {
		if sum += v; sum >= least {
			ends, sum = append(ends, bin+1), 0
		}
	}
	return append(ends[:max(len(ends)-1, 0)], len(expected))
}

// fineProjections returns a projection on each continuous observable, with bins that are narrow where the density changes.
func (p *point) fineProjections(channel int, theta []float64) (projections []*models.Projection, err error) {
	c := p.model.Channels[channel]
	cells, err := p.model.Region(channel).Divide(theta, 256)
	for axis := 0; axis < len(c.Observables) && err == nil; axis++ {
		o := c.Observables[axis]
		if o.Values != nil {
			continue
		}
		edges := models.EqualEdges(o.Low, o.High, 64)
		for _, cell := range cells {
			edges = append(edges, cell.Ends[2*axis])
		}
		slices.Sort(edges)
		var projection *models.Projection
		projection, err = p.model.Project(c, axis, slices.CompactFunc(edges, func(a, b float64) bool { return math.Abs(a-b) < 1e-12*(o.High-o.Low) }))
		projections = append(projections, projection)
	}
	return projections, err
}
