package models

import "math"

// A Bend is a constrained parameter whose effect on the counts has a corner, as
// when both variations of a template raise it. The likelihood may have a minimum on each side.
type Bend struct {
	Parameter     int
	Centre, Width float64
	Size          float64 // of the counts' second difference over ±Width, in their standard deviations
}

// Bends lists the Gaussian-constrained parameters that act on the bins of templates in any way but linearly.
func (m *Model) Bends() (bends []Bend) {
	predictor, theta := m.NewPredictor(), m.Values()
	var here, up, down Prediction
	predictor.Predict(theta, &here)
	for k, constraint := range m.Measurements {
		i := constraint.Constrains
		if i < 0 || constraint.Law != Gaussian {
			continue
		}
		b := Bend{Parameter: i, Centre: theta[i], Width: here.Args[k][1]}
		theta[i] = b.Centre + b.Width
		predictor.Predict(theta, &up)
		theta[i] = b.Centre - b.Width
		predictor.Predict(theta, &down)
		theta[i] = b.Centre
		for j, x := range m.Measurements {
			if x.InBin {
				b.Size = math.Hypot(b.Size, (up.Args[j][0]+down.Args[j][0]-2*here.Args[j][0])/math.Sqrt(max(here.Args[j][0], 0.5)))
			}
		}
		if b.Size > 1e-6 {
			bends = append(bends, b)
		}
	}
	return bends
}
