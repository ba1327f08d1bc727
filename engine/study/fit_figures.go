package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"toymc/engine/result"
	"toymc/models"
)

func equalSteps(from, to float64, n int) []float64 { return models.EqualEdges(from, to, n-1) }

// poissonBar returns the 68.27% error bar of a count: Garwood's, or that of the BaBar report's table 13.1,
// which holds 34.13% of the likelihood on each side, and starts at 0 where there is not so much below.
func poissonBar(n float64, style string) (low, high float64) {
	const half = 0.6827 / 2
	quantile := func(shape, p float64) float64 {
		if shape <= 0 || p <= 0 {
			return 0
		}
		return mathext.GammaIncRegInv(shape, p)
	}
	switch {
	case n > 1e4:
		return n - math.Sqrt(n), n + math.Sqrt(n)
	case style == "babar":
		below := max(mathext.GammaIncReg(n+1, n), half)
		return quantile(n+1, below-half), quantile(n+1, below+half)
	}
	return quantile(n, 0.5-half), quantile(n+1, 0.5+half)
}

// A spectrum is counts in bins, with what each sample expects there.
type spectrum struct {
	edges, counts []float64
	names         []string
	samples       [][]float64
	fine          int // the samples have this many bins in each
}

// drawData draws the observed data with the model at theta.
func (p *point) drawData(theta []float64) {
	const mostChannels, fine = 6, 8
	if len(p.model.Channels) > mostChannels || len(p.model.Channels) > 1 && p.model.Channels[0].Bins == 1 {
		p.drawAllBins(theta)
	}
	for _, c := range p.model.Channels[:min(len(p.model.Channels), mostChannels)] {
		for axis, o := range c.Observables {
			s, bins := spectrum{edges: o.Edges, names: c.Samples, fine: 1}, 0
			if c.Bins == 0 && o.Values == nil {
				s.fine, bins = fine, []int{10, 20, 40, 50, 100}[min(int(math.Log10(float64(p.observed.Tables[c.Index].N+1))), 4)]
				s.edges = models.EqualEdges(o.Low, o.High, bins)
			}
			projection, err := p.model.Project(c, axis, models.EqualEdges(o.Low, o.High, max(bins*fine, 1)))
			if err != nil || c.Bins == 1 && len(p.model.Channels) > 1 {
				continue
			}
			s.samples, s.counts = projection.NewProjector().At(theta), gathered(projection.Counts(p.observed), s.fine)
			x := result.Axis{Label: o.Title()}
			for _, v := range o.Values {
				x.Names, s.edges = append(x.Names, result.Number(v)), models.EqualEdges(-0.5, float64(len(o.Values))-0.5, len(o.Values))
			}
			f := s.figure(x, o.Unit, p.ErrorBars)
			f.Name, f.Title = "data-"+c.Name+"-"+o.Name, "The data of channel "+c.Name+" and the fitted model"
			p.figure(f)
		}
	}
}

// drawAllBins draws the bins of all binned channels side by side.
func (p *point) drawAllBins(theta []float64) {
	s := spectrum{fine: 1, samples: [][]float64{nil}}
	expected, err := p.model.Predict(theta)
	for i, c := range p.model.Channels {
		if c.Bins > 0 && err == nil {
			s.counts, s.samples[0] = append(s.counts, p.observed.Counts(c)...), append(s.samples[0], expected.Bins[i]...)
		}
	}
	if n := len(s.counts); n > 0 {
		s.edges = models.EqualEdges(-0.5, float64(n)-0.5, n)
		f := s.figure(result.Axis{Label: "Bin, through all channels in order"}, "", p.ErrorBars)
		f.Name, f.Title, f.Y.Log = "data", "The data of all channels and the fitted model", true
		p.figure(f)
	}
}

func gathered(values []float64, n int) (sums []float64) {
	for chunk := range slices.Chunk(values, n) {
		sum := 0.0
		for _, v := range chunk {
			sum += v
		}
		sums = append(sums, sum)
	}
	return sums
}

// figure follows section 13.1 of the BaBar report: contents per a common width, and horizontal bars only for unequal bins.
func (s spectrum) figure(x result.Axis, unit, barStyle string) result.Figure {
	bins := len(s.counts)
	width := func(b int) float64 { return s.edges[b+1] - s.edges[b] }
	common, unequal := width(0), false
	for b := range bins {
		common, unequal = min(common, width(b)), unequal || math.Abs(width(b)/width(0)-1) > 1e-6
	}
	total := make([]float64, bins*s.fine)
	f := result.Figure{X: x, Caption: "Error bars hold 68.27%. Below: (data − model)/√model.", Lower: &result.Panel{Y: result.Axis{Label: "Pull"}, Marks: []result.Mark{{}}}}
	if f.Y.Label = strings.TrimSpace(fmt.Sprintf("Events / %.3g %s", common, unit)); x.Names != nil || s.edges[0] == -0.5 && common == 1 {
		f.Y.Label = "Events"
	}
	series := func(label string, style result.Style, colour result.Colour, values []float64) result.Series {
		out := result.Series{Label: label, Style: result.Steps, Colour: colour, X: s.edges}
		if s.fine > 1 {
			out.Style, out.X = style, centres(models.EqualEdges(s.edges[0], s.edges[bins], len(values)))
		}
		for b, v := range values {
			out.Y = append(out.Y, v*float64(s.fine)*common/width(b/s.fine))
		}
		return out
	}
	for k, sample := range s.samples {
		for b, v := range sample {
			total[b] += v
		}
		if len(s.samples) > 1 {
			f.Series = append(f.Series, series(s.names[k], result.Dashed, result.Colour(k+1), sample))
		}
	}
	data := result.Series{Label: "data", Style: result.Points, Colour: result.Black, X: centres(s.edges)}
	pulls := result.Series{Style: result.Points, Colour: result.Black, X: data.X}
	for b, expected := range gathered(total, s.fine) {
		low, high := poissonBar(s.counts[b], barStyle)
		scale := common / width(b)
		data.Y, data.YLow, data.YHigh = append(data.Y, s.counts[b]*scale), append(data.YLow, low*scale), append(data.YHigh, high*scale)
		pulls.Y = append(pulls.Y, (s.counts[b]-expected)/math.Sqrt(expected))
	}
	if unequal {
		data.XLow, data.XHigh = s.edges[:bins], s.edges[1:]
	}
	f.Series, f.Lower.Series = append(f.Series, series("model", result.Line, 0, total), data), []result.Series{pulls}
	return f
}

// drawLikelihood draws profiles, contours and correlations, as far as they are quick to compute.
func (p *point) drawLikelihood(r fitted) {
	const nanoseconds, curvePoints, contourPoints, mostNames = 1e9, 41, 25, 30
	order, affordable := p.leading(), nanoseconds/p.fitCost()
	for _, i := range order[:min(len(order), 4, int(affordable/curvePoints))] {
		values := r.around(i, 3, curvePoints)
		p.figure(profileFigure(p.model.Parameters[i], values, p.profile(r.fitting, r.Job, product([]int{i}, [][]float64{values}))))
	}
	if len(order) < 2 {
		return
	}
	if pair := order[:2]; affordable > contourPoints*contourPoints {
		axes := [][]float64{r.around(pair[0], 3.3, contourPoints), r.around(pair[1], 3.3, contourPoints)}
		rises := p.profile(r.fitting, r.Job, product(pair, axes))
		m := gridMap("", axes, func(k int) float64 { return math.Min(nanAs(rises[k], inf), 100) })
		for _, level := range []float64{0.6827, 0.95} {
			m.Contours = append(m.Contours, result.Contour{Label: result.Percent(level) + " region", Level: chiSquareQuantile(level, 2)})
		}
		p.figure(p.regionFigure("contours", "Likelihood contours", "At −2ΔlnL = 2.30 and 5.99, the levels for two dimensions.", pair, r.X, m))
	}
	order = order[:min(len(order), mostNames)]
	m := &result.Map{Label: "Correlation", Centre: new(0.0), X: equalSteps(0, float64(len(order)-1), len(order))}
	var names []string
	for _, i := range order {
		names = append(names, p.model.Parameters[i].Name)
		for _, j := range order {
			m.Z = append(m.Z, r.coefficient(i, j))
		}
	}
	m.Y = m.X
	title := "The correlations of the parameters"
	if len(order) < p.model.Free {
		title = fmt.Sprintf("The correlations of %d of the %d parameters", len(order), p.model.Free)
	}
	p.figure(result.Figure{Name: "correlation", Title: title,
		X: result.Axis{Names: names}, Panel: result.Panel{Y: result.Axis{Names: names}, Map: m}})
}

func nanAs(x, otherwise float64) float64 {
	if math.IsNaN(x) {
		return otherwise
	}
	return x
}

func (p *point) regionFigure(name, title, caption string, pair []int, best []float64, m *result.Map) result.Figure {
	return result.Figure{Name: name, Title: title, Caption: caption, X: result.Axis{Label: p.model.Parameters[pair[0]].Title()},
		Panel: result.Panel{Y: result.Axis{Label: p.model.Parameters[pair[1]].Title()}, Map: m,
			Series: []result.Series{{Label: "best fit", Style: result.Points, Colour: result.Black, X: []float64{best[pair[0]]}, Y: []float64{best[pair[1]]}}}}}
}

func profileFigure(x models.Parameter, values, rises []float64) result.Figure {
	line := result.Series{Style: result.Line, X: values}
	for _, rise := range rises {
		line.Y = append(line.Y, -rise/2)
	}
	return result.Figure{Name: "profile-" + x.Name, Title: "The profile likelihood of " + x.Name, X: result.Axis{Label: x.Title()}, Panel: result.Panel{
		Y: result.Axis{Label: "ln(L/Lmax)", Min: -5, Max: 0.3}, Series: []result.Series{line}, Marks: []result.Mark{{Label: "1σ", At: -0.5}, {Label: "2σ", At: -2}}}}
}
