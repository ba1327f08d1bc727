package datacard

import (
	"fmt"
	"math"

	"toymc/models/template"
)

// autoStats is an autoMCStats line: the Barlow–Beeston treatment of finite templates.
type autoStats struct{ threshold, includeSignal, mode float64 }

func (c *card) setAutoStats(l line) (err error) {
	s := autoStats{mode: 1}
	for i, to := range []*float64{&s.threshold, &s.includeSignal, &s.mode} {
		if i == 0 || 2+i < len(l.words) {
			if *to, err = l.number(2 + i); err != nil {
				return err
			}
		}
	}
	if s.mode != 1 && s.mode != 2 {
		return l.at.Errorf("the hist-mode %g of autoMCStats is not supported; use 1 or 2", s.mode)
	}
	found := false
	for _, channel := range c.channels {
		if matches(l.words[0], channel) {
			c.autoStats[channel], found = s, true
		}
	}
	if !found {
		return l.at.Unknown("channel", l.words[0], c.channels)
	}
	return nil
}

// A binError is the parameter for one bin's statistical error: of all samples together, or of one.
type binError struct {
	parameter   string
	bin, sample int     // sample is -1 for all
	count       float64 // if above 0, the parameter is a Poisson mean with this count
}

func (c *card) declareStats(channel string, samples []*sample, stats *autoStats) (errs []binError) {
	if stats == nil || stats.threshold < 0 {
		return nil
	}
	add := func(e binError) {
		if errs = append(errs, e); e.count == 0 {
			c.add(template.Parameter{Name: e.parameter, Low: -7, High: 7}, template.UnitGaussian(e.parameter))
			return
		}
		c.add(template.Parameter{Name: e.parameter, Value: e.count, High: e.count + 30 + 8*math.Sqrt(e.count)},
			template.Constraint{Parameter: e.parameter, Law: "poisson", Scale: 1, Observed: e.count})
	}
	for b := range samples[0].Contents {
		name := fmt.Sprintf("prop_bin%s_bin%d", channel, b)
		var sum, variance float64
		for _, s := range samples {
			if !s.signal || stats.includeSignal != 0 {
				sum, variance = sum+s.Contents[b], variance+s.Errors[b]*s.Errors[b]
			}
		}
		if variance == 0 {
			continue
		}
		if math.Round(sum*sum/variance) > stats.threshold {
			add(binError{parameter: name, bin: b, sample: -1})
			continue
		}
		for i, s := range samples {
			v, e := s.Contents[b], s.Errors[b]
			if e <= 0 || v < 0 {
				continue
			}
			own := binError{parameter: name + "_" + s.name, bin: b, sample: i}
			if n := math.Round(v * v / (e * e)); v >= 0.999*e && n <= stats.threshold {
				own.count = n
			}
			add(own)
		}
	}
	return errs
}

// applyStats returns the total of each bin. Combine floors it; here the fit's walls keep it from going negative.
func applyStats(scope template.Scope, errs []binError, samples []*sample, rates []template.Sample, norms []node) []node {
	for _, e := range errs {
		if e.sample < 0 {
			continue
		}
		x, bin := scope.Parameter(e.parameter), &rates[e.sample].Bins[e.bin]
		if e.count > 0 {
			*bin = (*bin).Mul(x).Scale(1 / e.count)
		} else {
			*bin = (*bin).Add(x.Mul(norms[e.sample]).Scale(samples[e.sample].Errors[e.bin]))
		}
	}
	total := template.Total(scope.Graph, rates, len(rates[0].Bins))
	for _, e := range errs {
		if e.sample >= 0 {
			continue
		}
		variance := scope.Const(1e-30)
		for i, s := range samples {
			variance = variance.Add(norms[i].Scale(s.Errors[e.bin]).Square())
		}
		total[e.bin] = total[e.bin].Add(scope.Parameter(e.parameter).Mul(variance.Sqrt()))
	}
	return total
}
