// Package models says what an experiment is. YAML formulas, HistFactory
// workspaces and Combine datacards all become one Model: expressions for what is
// expected and for the negative log-likelihood, in one graph.
//
// The graph's inputs are the parameters, then the measurements, then the stiffness of the walls.
package models

import (
	"slices"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/spec"
	"toymc/models/template"
)

type node = *graph.Node

// The limits on a model, far above real use.
const (
	MaxParameters  = 5000
	MaxBins        = 1_000_000
	MaxEvents      = 100_000_000 // in one toy
	MaxObservables = 16
	MaxCategories  = 1024 // combinations of their values in a channel
)

// Model is an experiment, ready to be drawn from and fitted. It may be shared.
type Model struct {
	Parameters   []Parameter // the free ones, then the settings: those that only a study changes
	Free         int
	Constants    []Parameter
	Interest     string // an import's parameter of interest
	Groups       []template.Group
	Measurements []Measurement
	Channels     []*Channel
	Choices      []Choice
	Cusps        []int    // the free parameters that move a corner of an unbinned shape, as a does in abs(x - a)
	Notes        []string // what the user should know about the observed data

	observed    *Data
	missing     []error // why there are no observed data
	anyObserved bool
	*builder
	compiled
}

// Parameter is a parameter of a model.
type Parameter struct {
	Name, Label, Unit string
	Pos               spec.Pos
	Value, Low, High  float64
	Start             *float64
	Fixed, Blind      bool
	Prior             *Prior

	imported bool
	prior    spec.Formula
}

// Measurement is one measured number: a count, a bin of a template, or the centre of a constraint.
type Measurement struct {
	Name       string
	Pos        spec.Pos
	Law        Law
	Constrains int // the free parameter that alone decides its distribution, or -1
	// Mixing is a row of the Cholesky factor of a correlation matrix; it ends
	// at this measurement. It is nil for an independent one.
	Mixing []float64
	InBin  bool // it is a bin of a template channel

	args []node
}

// Channel is a set of events.
type Channel struct {
	Name        string
	Pos         spec.Pos
	Observables []Observable
	Samples     []string
	Events      int  // of a sample of fixed size; 0 if the count is Poisson
	Bins        int  // 0 if unbinned
	Template    bool // its bins are measurements, from Index on
	Index       int  // otherwise, of its table in the data

	table   *graph.Table
	parts   []part
	total   node     // the expected events
	density node     // expected events for each row: in a bin, or per unit volume
	outline node     // see builder.outline
	bins    [][]node // of a template, by sample
}

// Observable is a measured property of an event.
type Observable struct {
	Name, Label, Unit string
	Low, High         float64
	Edges             []float64 // if binned
	Values            []float64 // if a category
}

// Cells returns the number of bins or of a category's values.
func (o Observable) Cells() int { return max(len(o.Edges)-1, len(o.Values)) }

// Choice is a sample with alternative shapes. A setting holds the index of the one in use.
type Choice struct {
	Parameter int
	Shapes    []string
	Penalty   []float64 // on the negative log-likelihood, for each shape
	Idle      [][]int   // the free parameters that only the other shapes use
}

// Data is one data set, observed or drawn.
type Data struct {
	Values []float64      // of the measurements
	Tables []program.Rows // of the channels: a column for each observable, or one of counts
}

// Counts returns the contents of a binned channel.
func (d *Data) Counts(c *Channel) []float64 {
	if c.Template {
		return d.Values[c.Index:][:c.Bins]
	}
	return d.Tables[c.Index].Columns[0][:c.Bins]
}

// NewData returns an empty data set.
func (m *Model) NewData() *Data {
	d := &Data{Values: make([]float64, len(m.Measurements))}
	for _, c := range m.Channels {
		switch {
		case c.Template:
		case c.Bins > 0:
			d.Tables = append(d.Tables, program.Rows{N: c.Bins, Columns: [][]float64{program.Pad(make([]float64, c.Bins))}})
		default:
			d.Tables = append(d.Tables, program.Rows{Columns: make([][]float64, len(c.Observables))})
		}
	}
	return d
}

// Index returns the position of a parameter, or -1.
func (m *Model) Index(name string) int {
	return slices.IndexFunc(m.Parameters, func(p Parameter) bool { return p.Name == name })
}

// Names returns the names of the parameters.
func (m *Model) Names() (names []string) {
	for _, p := range m.Parameters {
		names = append(names, p.Name)
	}
	return names
}

// Values returns the parameters' declared values.
func (m *Model) Values() (values []float64) {
	for _, p := range m.Parameters {
		values = append(values, p.Value)
	}
	return values
}

// Inputs returns the number of the graph's inputs.
func (m *Model) Inputs() int { return len(m.Parameters) + len(m.Measurements) + 1 }

// FewCounts reports whether the data are no more than three counts, so that single outcomes are likely.
func (m *Model) FewCounts() bool {
	counts := len(m.Measurements)
	for _, c := range m.Channels {
		if c.Bins == 0 {
			return false
		} else if !c.Template {
			counts += c.Bins
		}
	}
	return counts <= 3 && !slices.ContainsFunc(m.Measurements, func(x Measurement) bool { return !x.Law.Discrete() })
}
