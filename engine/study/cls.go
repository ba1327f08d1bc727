package study

import (
	"math"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/models"
)

// A background is the Asimov data without a signal that asymptotic CLs measures against, and their free fit.
type background struct {
	*toys.Batch
	free []fit.Job
}

// backgrounds returns one for each toy, at its own fit without a signal if nuisances are profiled.
func (c *construction) backgrounds(b *toys.Batch) (background, error) {
	none := c.at(noSignal)
	out := background{Batch: &toys.Batch{Worker: b.Worker, Status: b.Status, OnBound: make([]bool, len(b.Toys))}}
	var fits []fit.Job
	if c.calibration() == "profiled" {
		fits = c.fitting.fit(b, none, c.forDrawing())
	}
	var data *models.Data
	var held []int
	if low, _ := c.bounds(); low > noSignal { // the Asimov data are measured against their own truth, whatever the range
		held = none.index
	}
	for i, toy := range b.Toys {
		theta := none.on(c.theta)
		if fits != nil && fits[i].Status == fit.Converged {
			theta = fits[i].X
		} else if fits != nil && fits[i].Status != fit.Impossible {
			b.Fail(i, fits[i].Status)
		}
		if data == nil || fits != nil {
			var err error
			if data, err = c.asimov(b.Worker, theta); err != nil {
				return out, err
			}
		}
		toy.Data = data
		out.Toys, out.free = append(out.Toys, toy), append(out.free, c.fitting.job(b, data, theta, hypothesis{}, held, 0))
	}
	b.Fitter(c.problem).Fit(c.fitting.ref, out.free)
	return out, nil
}

// calibration says where a method draws its own toys, or builds its Asimov data.
func (c *construction) calibration() string {
	switch {
	case c.Kind != "coverage":
		return c.nuisances()
	case c.Calibrate == "":
		return "profiled"
	}
	return c.Calibrate
}

// qTilde returns q̃ for one toy of a batch.
func (c *construction) qTilde(b *toys.Batch, free []fit.Job, toy int, value float64) float64 {
	out := []float64{0}
	statistic{fitting: c.fitting, name: "qtilde"}.against(b.Only(toy), free[toy:][:1], c.at(value), nil, out)
	return out[0]
}

func asymptoticPValue(c *construction, b *toys.Batch, free []fit.Job, h hypothesis, out []float64) error {
	typical, err := c.backgrounds(b)
	if err != nil {
		return err
	}
	s, asimov := statistic{fitting: c.fitting, name: "qtilde"}, b.Arena.Numbers(len(out))
	s.against(b, free, h, nil, out)
	s.against(typical.Batch, typical.free, h, nil, asimov)
	for i, q := range out {
		out[i] = math.Exp(logCLs(c.deficitOf(q, asimov[i], h.value[0]), asimov[i]))
	}
	return nil
}

// clsLimit returns the value at which ln CLs falls to that of the method's size.
func (c *construction) clsLimit(m method, logCLs func(value float64) float64) float64 {
	low, high := c.bounds()
	target := math.Sqrt(-math.Log(1 - m.level)) // the root of -ln CLs is nearly linear
	return solve(max(low, noSignal), 2*c.fitting.ref.Spread(c.interest[0]), high, 1e-5, func(value float64) float64 {
		if value <= noSignal {
			return -target
		}
		return math.Sqrt(max(-logCLs(value), 0)) - target
	})
}

func asymptoticLimits(c *construction, m method, b *toys.Batch, free []fit.Job) (out []limits, _ error) {
	typical, err := c.backgrounds(b)
	low, _ := c.bounds()
	for i := 0; i < len(free) && err == nil; i++ {
		out = append(out, limits{low, c.clsLimit(m, func(value float64) float64 {
			asimov := c.qTilde(typical.Batch, typical.free, i, value)
			return logCLs(c.deficitOf(c.qTilde(b, free, i, value), asimov, value), asimov)
		})})
	}
	return out, err
}

// expectedBackground returns the background of the observed data or, if they are unseen, of the declared values.
func (c *construction) expectedBackground() (background, error) {
	return c.backgrounds(c.batch(c.careful, c.observed))
}
