package study

import (
	"context"
	"fmt"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models"
	"toymc/models/spec"
)

func firstPoint(ctx context.Context, file *spec.File) (*point, error) {
	if file.Study == nil {
		withStudy := *file
		withStudy.Study, file = &spec.Study{Kind: "fit"}, &withStudy
	}
	s, err := newStudy(ctx, file, &toys.Runner{})
	if err != nil {
		return nil, err
	}
	return s.points[0], nil
}

// Plain returns an ensemble at the declared values that measures nothing, for a file whose study draws no toys.
func Plain(ctx context.Context, file *spec.File, count int64) (*toys.Ensemble, error) {
	p, err := firstPoint(ctx, file)
	if err != nil {
		return nil, err
	}
	d := p.plainDraw("main", hypothesis{}, p.theta, 0)
	d.toys = count
	return p.ensemble(d)
}

// Describe checks a file's model, and lists its parameters and what it expects.
func Describe(ctx context.Context, file *spec.File) (*result.Page, error) {
	p, err := firstPoint(ctx, file)
	if err != nil {
		return nil, err
	}
	m := p.model
	if _, err := m.NewPredictor().Asimov(p.theta); err != nil {
		return nil, err
	}
	p.table("parameters", "Parameters", "", "name", "value", "range", "role")
	for i, x := range append(m.Parameters[:len(m.Parameters):len(m.Parameters)], m.Constants...) {
		role := map[bool]string{true: "free", false: "fixed"}[i < m.Free]
		if x.Prior != nil {
			role += ", prior " + x.Prior.Text
		}
		if i < len(p.theta) {
			x.Value = p.theta[i]
		}
		p.row(x.Name, x.Value, fmt.Sprintf("[%s, %s]", result.Number(x.Low), result.Number(x.High)), role)
	}
	expected, _ := m.Predict(p.theta)
	p.describeYields(expected)
	return &result.Page{Title: file.Title, Tables: p.tables, Warnings: p.Page.Warnings,
		Answer: fmt.Sprintf("The model is valid. Free parameters: %d; channels: %d; single measurements: %d.", m.Free, len(m.Channels), len(p.tables[1].Rows)-len(m.Channels))}, nil
}

func (p *point) describeYields(expected *models.Prediction) {
	observed := func(value func(d *models.Data) float64) any {
		if p.observed == nil || p.blind {
			return ""
		}
		return value(p.observed)
	}
	p.table("yields", "Expected at those values", "", "name", "kind", "expected", "observed")
	for i, c := range p.model.Channels {
		kind := "unbinned"
		if c.Bins > 0 {
			kind = result.Count(c.Bins, "bin")
		}
		p.row(c.Name, kind, expected.Totals[i], observed(func(d *models.Data) float64 {
			if c.Bins > 0 {
				return gathered(d.Counts(c), c.Bins)[0]
			}
			return float64(d.Tables[c.Index].N)
		}))
	}
	for i, x := range p.model.Measurements {
		if centre, width := x.Law.Centre(expected.Args[i]); !x.InBin {
			p.row(x.Name, x.Law, result.PlusMinus(centre, width), observed(func(d *models.Data) float64 { return d.Values[i] }))
		}
	}
}
