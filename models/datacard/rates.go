package datacard

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"toymc/internal/graph"
	"toymc/models/template"
)

type node = *graph.Node

const floor = 1e-9 // of a morphed template

func (c *card) addChannel(index int) error {
	name := c.channels[index]
	out := template.Channel{Name: name}
	var stats *autoStats
	if s, ok := c.autoStats[name]; ok {
		stats = &s
	}
	var samples []*sample
	for _, p := range c.processes {
		if p.channel != name || p.rate == 0 && p.gamma == nil {
			continue
		}
		s, err := c.sample(p, stats)
		if err != nil {
			return err
		}
		if s == nil {
			continue
		}
		if samples = append(samples, s); len(s.Contents) != len(samples[0].Contents) {
			return c.header["process"].at.Errorf("%s has %d bins in channel %s but %s has %d; rebin one", s.name, len(s.Contents), name, samples[0].name, len(samples[0].Contents))
		}
	}
	if samples == nil {
		return c.header["bin"].at.Errorf("channel %s has no process with a rate; remove it", name)
	}
	out.Bins, out.Edges = len(samples[0].Contents), samples[0].Edges
	var err error
	if out.Observed, err = c.observation(index, out.Bins); err != nil {
		return err
	}
	errs := c.declareStats(name, samples, stats)
	out.Rates = func(scope template.Scope) (rates []template.Sample, total []node, err error) {
		var norms []node
		for _, s := range samples {
			norm, err := c.normalisation(scope, s)
			if err != nil {
				return nil, nil, err
			}
			bins := s.morphed(scope, stats == nil)
			for b := range bins {
				bins[b] = bins[b].Mul(norm)
			}
			rates, norms = append(rates, template.Sample{Name: s.name, Bins: bins}), append(norms, norm)
		}
		return rates, applyStats(scope, errs, samples, rates, norms), nil
	}
	c.model.Channels = append(c.model.Channels, out)
	return nil
}

func (c *card) observation(index, bins int) ([]float64, error) {
	name, stated := c.channels[index], -1.0
	if c.observed != nil {
		stated = c.observed[index]
	}
	l, binned := c.shapesLine("data_obs", name)
	if !binned {
		if stated < 0 || bins != 1 {
			return nil, nil
		}
		return []float64{stated}, nil
	}
	h, err := c.histogram(l, "data_obs", name, "")
	if err != nil {
		return nil, err
	}
	if total := integralOf(h.Contents); len(h.Contents) != bins || stated >= 0 && math.Abs(total-stated) > 0.005*stated {
		return nil, l.at.Errorf("data_obs of %s holds %.6g events in %d bins, but the card has %g in %d; write -1 to take the histogram's count", name, total, len(h.Contents), stated, bins)
	}
	return h.Contents, nil
}

// normalisation returns the factor on a sample's nominal histogram.
func (c *card) normalisation(scope template.Scope, s *sample) (node, error) {
	norm := scope.Const(s.rate)
	if s.gamma != nil {
		norm = scope.Parameter(s.gamma.parameter).Scale(s.gamma.up)
	}
	if s.signal {
		norm = norm.Mul(scope.Parameter("r"))
	}
	exponent := scope.Const(0)
	for _, f := range s.factors {
		x := scope.Parameter(f.parameter)
		up, down := math.Log(f.up), math.Log(f.down)
		if math.Abs(up+down) < 1e-14 {
			down = -up
		}
		exponent = template.Shift(exponent, x, x.Mul(template.SmoothSign(x.Scale(2))), up, down)
	}
	for _, name := range s.rateParams {
		x, err := c.rateFactor(scope, name, 0)
		if err != nil {
			return nil, err
		}
		norm = norm.Mul(x)
	}
	return norm.Mul(exponent.Exp()).Scale(1 / integralOf(s.Contents)), nil
}

var (
	argument  = regexp.MustCompile(`@(\d+)|\bx\[(\d+)\]`)
	rootNames = strings.NewReplacer("TMath::Exp", "exp", "TMath::Log", "log", "TMath::Power", "pow", "TMath::Sqrt", "sqrt", "TMath::Abs", "abs",
		"TMath::Min", "min", "TMath::Max", "max", "TMath::Erf", "erf", "TMath::Sin", "sin", "TMath::Cos", "cos", "TMath::Pi()", "pi", "fabs", "abs")
)

func (c *card) rateFactor(scope template.Scope, name string, depth int) (node, error) {
	l, isFormula := c.formulas[name]
	if !isFormula {
		return scope.Parameter(name), nil
	}
	if depth > 8 {
		return nil, l.at.Errorf("the formula of %s refers to itself, or is past the limit of 8 levels; write it in terms of parameters", name)
	}
	names := map[string]node{}
	for i, a := range strings.Split(l.words[5], ",") {
		if c.parameter(a) == nil && c.formulas[a].words == nil {
			return nil, l.at.Unknown("parameter", a, c.names())
		}
		x, err := c.rateFactor(scope, a, depth+1)
		if err != nil {
			return nil, err
		}
		names[a], names[fmt.Sprint("_", i)] = x, x
	}
	x, err := scope.Formula(argument.ReplaceAllString(rootNames.Replace(l.words[4]), "_${1}${2}"), names)
	if err != nil {
		return nil, l.at.Errorf("in the formula of %s: %w", name, err)
	}
	return x, nil
}

// morphed returns the sample's histogram under its shape variations, by vertical interpolation.
func (s *sample) morphed(scope template.Scope, renormalise bool) []node {
	logarithmic := len(s.morphs) > 0 && s.morphs[0].kind == "shapeN"
	integral, lowest, width := integralOf(s.Contents), floor, 1.0
	if renormalise {
		lowest *= integral
	}
	scale := func(v float64) float64 {
		if logarithmic {
			return math.Log(max(v, lowest))
		}
		return v
	}
	for _, m := range s.morphs {
		width = min(width, m.scale)
	}
	bins, sum := make([]node, len(s.Contents)), scope.Const(0)
	for b, nominal := range s.Contents {
		bins[b] = scope.Const(scale(nominal))
		for _, m := range s.morphs {
			y := scope.Parameter(m.parameter).Scale(m.scale)
			bins[b] = template.Shift(bins[b], y, y.Mul(template.SmoothSign(y.Scale(1/width))), scale(m.up[b])-scale(nominal), scale(m.down[b])-scale(nominal))
		}
		if logarithmic {
			bins[b] = bins[b].Exp()
		}
		bins[b] = bins[b].AtLeast(lowest)
		sum = sum.Add(bins[b])
	}
	if renormalise || logarithmic {
		for b := range bins {
			bins[b] = bins[b].Mul(scope.Const(integral).Div(sum))
		}
	}
	return bins
}
