package sampler

import (
	"toymc/models"
)

// A point is a model at one set of parameter values, prepared for drawing. It may be shared.
type point struct {
	model        *models.Model
	prediction   models.Prediction
	measurements []poisson
	channels     [][]poisson // one for each bin, or for the total
	envelopes    []*envelope
}

// prepare sets the point to theta. One that serves a single toy gets a coarse envelope, which is quicker to make.
func (p *point) prepare(m *models.Model, predictor *models.Predictor, theta []float64, singleToy bool) (err error) {
	if p.model == nil {
		*p = point{model: m, measurements: make([]poisson, len(m.Measurements)),
			channels: make([][]poisson, len(m.Channels)), envelopes: make([]*envelope, len(m.Channels))}
	}
	predictor.Predict(theta, &p.prediction)
	if err := m.Check(theta, &p.prediction); err != nil {
		return err
	}
	for i := range m.Measurements {
		if m.Measurements[i].Law == models.Poisson {
			p.measurements[i] = newPoisson(p.prediction.Args[i][0])
		}
	}
	for i, c := range m.Channels {
		means := p.prediction.Bins[i]
		if c.Bins == 0 {
			means = p.prediction.Totals[i:][:1]
		}
		p.channels[i] = p.channels[i][:0]
		for k := 0; k < len(means) && !c.Template; k++ {
			p.channels[i] = append(p.channels[i], newPoisson(means[k]))
		}
		if c.Bins > 0 || means[0] == 0 {
			continue
		}
		cells := 256
		if singleToy {
			cells = 32
		}
		if len(c.Observables) > 1 {
			cells *= 8
		}
		if p.envelopes[i], err = newEnvelope(m.Region(i), theta, cells); err != nil {
			return err
		}
	}
	return nil
}

// drawBuffers are one goroutine's buffers for one model.
type drawBuffers struct {
	normals []float64
	events  []eventBuffers
}

// draw fills d with one pseudo-experiment. Everything that was measured fluctuates.
func (p *point) draw(s *Stream, d *models.Data, b *drawBuffers) error {
	for i := range p.model.Measurements {
		switch x, a := &p.model.Measurements[i], &p.prediction.Args[i]; {
		case x.Law == models.Poisson:
			d.Values[i] = p.measurements[i].draw(s)
		case x.Mixing != nil:
			b.normals = append(b.normals[:len(x.Mixing)-1], s.NormFloat64())
			z := 0.0
			for j, share := range x.Mixing {
				z += share * b.normals[j]
			}
			d.Values[i] = a[0] + a[1]*z
		default:
			d.Values[i] = draw(s, x.Law, *a)
		}
	}
	for i, c := range p.model.Channels {
		switch {
		case c.Template:
		case c.Bins > 0:
			p.drawBins(s, i, d.Counts(c))
		default:
			n := c.Events
			if n == 0 {
				n = int(p.channels[i][0].draw(s))
			}
			if d.Tables[c.Index].N = 0; n > 0 {
				if err := p.envelopes[i].draw(s, n, &d.Tables[c.Index], &b.events[i]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *point) drawBins(s *Stream, channel int, counts []float64) {
	bins, left := p.channels[channel], float64(p.model.Channels[channel].Events)
	if left == 0 {
		for k := range bins {
			counts[k] = bins[k].draw(s)
		}
		return
	}
	// A multinomial is a chain of binomials. Taking them from the last bin back, each needs the sum of the bins before it.
	sum := 0.0
	for k := range bins {
		sum += bins[k].mean
		counts[k] = sum
	}
	for k := len(bins) - 1; k >= 0; k-- {
		counts[k] = binomial(s, left, bins[k].mean/counts[k])
		left -= counts[k]
	}
}
