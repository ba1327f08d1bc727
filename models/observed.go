package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"toymc/internal/graph"
	"toymc/internal/program"
	"toymc/models/spec"
	"toymc/models/table"
)

// Observed returns the observed data, or an error that names what has none.
func (m *Model) Observed() (*Data, error) {
	if len(m.missing) > 0 {
		return nil, errors.Join(m.missing...)
	}
	return m.observed, nil
}

// PartlyObserved reports whether some, but not all, of the model has observed data.
func (m *Model) PartlyObserved() bool {
	return len(m.missing) > 0 && (m.anyObserved || slices.ContainsFunc(m.observed.Values, func(v float64) bool { return !math.IsNaN(v) }))
}

// observe reads a channel's data.
func (b *builder) observe(c *Channel, source spec.Channel) program.Rows {
	rows := program.Rows{Columns: make([][]float64, len(c.Observables))}
	var err error
	counts := make([]float64, c.Bins)
	switch d := source.Data; {
	case d == nil:
		b.model.missing = append(b.model.missing, c.Pos.Errorf("channel %s has no observed data; give it `data`: a file, a list of events or {counts: [...]}", c.Name))
	case d.Has("counts") || d.Has("histogram"):
		err = b.readCounts(c, d, counts)
	default:
		if rows, err = b.readEvents(c, d); err == nil && c.Bins > 0 {
			c.Fill(counts, rows)
		}
	}
	b.model.anyObserved = b.model.anyObserved || source.Data != nil
	if b.Add(err); c.Bins > 0 {
		return program.Rows{N: c.Bins, Columns: [][]float64{program.Pad(counts)}}
	}
	return rows
}

// Fill adds events to the counts of the channel's bins. A bin holds its lower edge, and the last one its upper edge too.
func (c *Channel) Fill(counts []float64, events program.Rows) {
	for row := range events.N {
		bin := 0
		for i, o := range c.Observables {
			bin = bin*o.Cells() + o.Cell(events.Columns[i][row])
		}
		if events.Weights != nil {
			counts[bin] += events.Weights[row]
		} else {
			counts[bin]++
		}
	}
}

// Cell returns the bin or the category that holds x.
func (o Observable) Cell(x float64) int {
	if o.Values != nil {
		return slices.Index(o.Values, x)
	}
	// An edge such as 5.0 + 3·0.1 may lie a rounding error above the 5.3 in a file.
	above, _ := slices.BinarySearch(o.Edges, x+1e-12*(o.High-o.Low)+4e-16*math.Abs(x))
	return min(max(above-1, 0), o.Cells()-1)
}

func (b *builder) readCounts(c *Channel, d *spec.Data, into []float64) error {
	if c.Bins == 0 {
		return d.Pos.Errorf("channel %s is unbinned, so its data are events; give its observables `bins` to fit counts", c.Name)
	}
	counts, _, err := b.readHistogram(c, spec.Template{Where: d.Where, Counts: d.Counts, File: d.File, Histogram: d.Histogram})
	if err == nil && slices.Min(counts) < 0 {
		return d.Pos.Errorf("bin %d of channel %s holds %g; a count cannot be negative", slices.Index(counts, slices.Min(counts)), c.Name, slices.Min(counts))
	}
	copy(into, counts)
	return err
}

// readHistogram returns one value for each bin of the channel, and their errors if known.
func (b *builder) readHistogram(c *Channel, t spec.Template) (contents, errs []float64, err error) {
	contents, errs = t.Counts, t.Errors
	if t.Has("file") {
		in, err := b.files.Locate(t.At("file"), t.File)
		if err != nil {
			return nil, nil, err
		}
		h, err := readHistogramFile(in.Real, t)
		if err != nil {
			return nil, nil, t.At("file").Errorf("%w", err)
		}
		edges := c.Observables[0].Edges
		if h.Edges != nil && !slices.EqualFunc(h.Edges, edges, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(edges[len(edges)-1]-edges[0]) }) {
			return nil, nil, t.Pos.Errorf("histogram %s has the edges %.6g, which are not those of channel %s; copy them to `edges`", t.Histogram, h.Edges, c.Name)
		}
		if contents = h.Contents; errs == nil {
			errs = h.Errors
		}
	}
	if len(contents) != c.Bins || errs != nil && len(errs) != c.Bins {
		return nil, nil, t.Pos.Errorf("there are %d values here but channel %s has %d bins; give one for each bin", max(len(contents), len(errs)), c.Name, c.Bins)
	}
	return contents, errs, nil
}

func readHistogramFile(path string, t spec.Template) (h table.Histogram, err error) {
	if t.Histogram != "" {
		file, err := table.OpenHistograms(path)
		if err != nil {
			return h, err
		}
		defer func() { _ = file.Close() }()
		return file.Get(t.Histogram)
	}
	if t.Column == "" {
		return h, errors.New("name the `histogram` in a ROOT file, or the `column` of a table")
	}
	columns, err := ReadColumns(path, "", []string{t.Column})
	if err == nil {
		h.Contents = columns[0]
	}
	return h, err
}

// ReadColumns reads some columns of a table.
func ReadColumns(path, tree string, names []string) ([][]float64, error) {
	file, err := table.Open(path, tree)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return file.Read(names)
}

func (b *builder) readEvents(c *Channel, d *spec.Data) (program.Rows, error) {
	columns, passes, err := b.eventColumns(c, d)
	if err != nil {
		return program.Rows{Columns: make([][]float64, len(c.Observables))}, err
	}
	all, kept, cut := len(columns[0]), 0, 0
	for row := range all {
		inside := passes == nil || passes[row] != 0
		if !inside {
			cut++
		}
		for i, o := range c.Observables {
			x := columns[i][row]
			if inside && o.Values != nil && !slices.Contains(o.Values, x) {
				return program.Rows{Columns: columns}, d.Pos.Errorf("event %d has %s = %g, which is not among its values %v; add it, or leave it out with `cut`", row+1, o.Name, x, o.Values)
			}
			inside, columns[i][kept] = inside && o.Low <= x && x <= o.High, x
		}
		if inside {
			kept++
		}
	}
	if kept == 0 && all > 0 && cut < all {
		err = d.Pos.Errorf("none of the %d events of channel %s lies inside the ranges; check their units", all, c.Name)
	} else if kept < all {
		b.model.Notes = append(b.model.Notes, fmt.Sprintf("Channel %s uses %d of %d events: %d fail the cut and %d lie outside the ranges.", c.Name, kept, all, cut, all-kept-cut))
	}
	for i := range columns {
		columns[i] = program.Pad(columns[i][:kept])
	}
	return program.Rows{N: kept, Columns: columns}, err
}

// eventColumns returns a column for each observable, and the values of the cut if there is one.
func (b *builder) eventColumns(c *Channel, d *spec.Data) (columns [][]float64, passes []float64, err error) {
	var names []string
	for _, o := range c.Observables {
		names = append(names, o.Name)
	}
	if !d.Has("file") {
		if !d.Has("events") {
			return nil, nil, d.Pos.Errorf("`data` needs a `file`, `counts` or a list of events")
		}
		columns = make([][]float64, len(names))
		for row, event := range d.Events {
			if len(event) != len(names) {
				return nil, nil, d.Pos.Errorf("event %d has %d values but channel %s has the observables %v; give one for each", row+1, len(event), c.Name, names)
			}
			for i, x := range event {
				columns[i] = append(columns[i], x)
			}
		}
		return columns, nil, nil
	}
	wanted := slices.Clone(names)
	for _, e := range d.Columns {
		if !slices.Contains(names, e.Name) {
			return nil, nil, e.Pos.Unknown("observable", e.Name, names)
		}
		wanted[slices.Index(names, e.Name)] = e.Value
	}
	s, events := &space{names: map[string]node{}}, &graph.Table{}
	for i := 0; d.Cut.Given() && i < len(d.Cut.Names()); i++ {
		name := d.Cut.Names()[i]
		if known := b.names[name]; name == "pi" || known != nil && known.Op == graph.Const || s.names[name] != nil {
			continue
		}
		k := slices.Index(names, name)
		if k < 0 {
			k, wanted = len(wanted), append(wanted, name)
		}
		s.names[name] = b.graph.Column(events, k)
	}
	in, err := b.files.Locate(d.At("file"), d.File)
	if err != nil {
		return nil, nil, err
	}
	if columns, err = ReadColumns(in.Real, d.Tree, wanted); err != nil {
		return nil, nil, d.At("file").Errorf("%w", err)
	}
	if n := len(columns[0]); d.Cut.Given() {
		for i := range columns {
			columns[i] = program.Pad(columns[i])[:n]
		}
		cut := b.lower(s, d.Cut, d.Cut.Expr).node
		passes = program.CompileFunction([]node{cut}, 0).NewEvaluator().At(nil).Rows(n, columns...)[0]
		if row := slices.IndexFunc(passes, math.IsNaN); row >= 0 {
			return nil, nil, d.Cut.Pos.Errorf("the cut is undefined for event %d; guard it with if()", row+1)
		}
	}
	return columns[:len(names)], passes, nil
}
