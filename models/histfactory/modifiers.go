package histfactory

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/models/template"
)

// declare adds the set's parameters and their constraints to the model.
func (s *set) declare(model *template.Model, setting Setting) error {
	for _, n := range []int{len(setting.Inits), len(setting.Bounds), len(setting.Auxdata), len(setting.Sigmas), len(setting.Factors)} {
		if n != 0 && n != s.size {
			return fmt.Errorf("a setting has %d values but the parameter has %d; give one for each", n, s.size)
		}
	}
	if s.kind == "lumi" && (setting.Sigmas == nil || setting.Auxdata == nil) {
		return errors.New("a lumi modifier needs `auxdata` and `sigmas` in the measurement")
	}
	for i := range s.size {
		p, c := s.defaults(i)
		override := func(to *float64, values []float64) {
			if len(values) > 0 {
				*to = values[i]
			}
		}
		override(&p.Value, setting.Inits)
		override(&c.Observed, setting.Auxdata)
		if c.Law == "poisson" {
			override(&c.Scale, setting.Factors)
		} else if c.Law == "gaussian" && s.kind != kinds["normsys"] {
			override(&c.Widths[0], setting.Sigmas)
		}
		if len(setting.Bounds) > 0 {
			p.Low, p.High, p.DefaultHigh = setting.Bounds[i][0], setting.Bounds[i][1], false
		}
		if setting.Fixed != nil {
			p.Fixed = *setting.Fixed
		}
		if model.Parameters = append(model.Parameters, p); c.Law != "" {
			model.Constraints = append(model.Constraints, c)
		}
	}
	return nil
}

func (s *set) defaults(i int) (template.Parameter, template.Constraint) {
	p := template.Parameter{Name: s.component("", i), Value: 1, High: 10, DefaultHigh: true}
	c := template.UnitGaussian(p.Name)
	switch s.kind {
	case "normfactor", "shapefactor":
		return p, template.Constraint{}
	case kinds["normsys"]:
		p.Value, p.Low, p.High = 0, -5, 5
		return p, c
	case "lumi":
		return p, c
	}
	relative := math.Sqrt(s.error[i]) / s.rate[i]
	p.Low, p.Fixed, c.Observed = 1e-10, s.rate[i] <= 0 || s.error[i] == 0, 1
	if p.Fixed {
		relative = 1
	}
	if c.Widths[0] = relative; s.kind == "shapesys" {
		count := 1 / (relative * relative)
		c = template.Constraint{Parameter: p.Name, Law: "poisson", Scale: count, Observed: count}
	}
	return p, c
}

// rates returns (nominal + shifts) × factors for each bin of a sample.
func rates(scope template.Scope, channel string, s Sample, sets map[string]*set) []*graph.Node {
	bins, common, exponent := make([]*graph.Node, len(s.Data)), scope.Const(1), scope.Const(0)
	for b, nominal := range s.Data {
		bins[b] = scope.Const(nominal)
	}
	for _, m := range s.Modifiers {
		switch m.Type {
		case "histosys": // interpolation code 4p
			a := scope.Parameter(m.Name)
			bend := a.Mul(template.SmoothSign(a))
			for b, nominal := range s.Data {
				bins[b] = template.Shift(bins[b], a, bend, m.Data.HiData[b]-nominal, m.Data.LoData[b]-nominal)
			}
		case "normsys":
			factor, logarithm := code4(scope.Parameter(m.Name), *m.Data.Hi, *m.Data.Lo)
			common, exponent = common.Mul(factor), exponent.Add(logarithm)
		case "normfactor", "lumi":
			common = common.Mul(scope.Parameter(m.Name))
		}
	}
	common = common.Mul(exponent.Exp())
	for b := range bins {
		for _, m := range s.Modifiers {
			if set := sets[m.Name]; set.perBin() {
				bins[b] = bins[b].Mul(scope.Parameter(set.component(channel, b)))
			}
		}
		bins[b] = bins[b].Mul(common)
	}
	return bins
}

// code4 is hiᵃ above a = 1 and lo⁻ᵃ below -1. Between them it is the polynomial of
// sixth degree that is 1 at 0 and meets both in value, slope and curvature.
// It comes as a factor and the logarithm of another, since the derivatives of a long sum are much shorter than those of a product.
func code4(a *graph.Node, hi, lo float64) (factor, logarithm *graph.Node) {
	up, down := math.Log(hi), math.Log(lo)
	// The even and odd parts of the value, the slope and the curvature at a = 1.
	e0, e1, e2 := (hi+lo)/2-1, (hi*up+lo*down)/2, (hi*up*up+lo*down*down)/2
	o0, o1, o2 := (hi-lo)/2, (hi*up-lo*down)/2, (hi*up*up-lo*down*down)/2
	c := []float64{1, (15*o0 - 7*o1 + o2) / 8, (24*e0 - 9*e1 + e2) / 8, (-10*o0 + 10*o1 - 2*o2) / 8, (-24*e0 + 14*e1 - 2*e2) / 8, (3*o0 - 3*o1 + o2) / 8, (8*e0 - 5*e1 + e2) / 8}
	inside, polynomial, power := a.AtLeast(-1).AtMost(1), a.Graph.Const(1), a.Graph.Const(1)
	for _, coefficient := range c[1:] {
		power = power.Mul(inside) // shared by all samples, unlike the steps of Horner's rule
		polynomial = polynomial.Add(power.Scale(coefficient))
	}
	logarithm = a.Plus(-1).AtLeast(0).Scale(up).Add(a.From(-1).AtLeast(0).Scale(down))
	if !staysPositive(c) {
		return polynomial, logarithm
	}
	return a.Graph.Const(1), polynomial.Log().Add(logarithm)
}

// staysPositive reports whether a polynomial keeps well above zero between -1 and 1, as that of an extreme variation may not.
func staysPositive(c []float64) bool {
	const steps = 64
	for k := -steps; k <= steps; k++ {
		value := 0.0
		for _, coefficient := range slices.Backward(c) {
			value = value*float64(k)/steps + coefficient
		}
		if !(value > 0.1) {
			return false
		}
	}
	return true
}
