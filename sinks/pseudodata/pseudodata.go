// Package pseudodata writes the data of toys, for other programs to fit.
package pseudodata

import (
	"bufio"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"toymc/engine/toys"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/columnar"
)

// Writer writes a table of toys, and one of events or bins for each channel.
type Writer struct {
	generator *sampler.Generator
	tables    []table
}

type table struct {
	*columnar.Writer
	file   *os.File
	buffer *bufio.Writer
}

// Create starts the tables in a folder, which must be new or empty.
func Create(dir, format string, g *sampler.Generator) (*Writer, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, spec.Pos{}.Errorf("%s is not empty; choose another folder with --out", dir)
	}
	w, names := &Writer{generator: g}, []string{"weight"}
	for _, x := range g.Fitted.Measurements {
		if !x.InBin {
			names = append(names, x.Name)
		}
	}
	for _, name := range g.Model.Names() {
		names = append(names, name+"_true")
	}
	err := errors.Join(os.MkdirAll(dir, 0o777), w.add(filepath.Join(dir, "toys."+format), format, names))
	for _, c := range g.Fitted.Channels {
		if names = []string{"bin", "count"}; c.Bins == 0 {
			names = nil
			for _, o := range c.Observables {
				names = append(names, o.Name)
			}
		}
		err = errors.Join(err, w.add(filepath.Join(dir, "channel-"+url.PathEscape(c.Name)+"."+format), format, names))
	}
	if err != nil {
		return nil, errors.Join(err, w.Close(false))
	}
	return w, nil
}

func (w *Writer) add(path, format string, names []string) (err error) {
	columns := []columnar.Column{{Name: "ensemble", Kind: columnar.Text}, {Name: "toy", Kind: columnar.Integer}}
	for _, name := range names {
		if slices.ContainsFunc(columns, func(c columnar.Column) bool { return c.Name == name }) {
			name += "_value"
		}
		columns = append(columns, columnar.Column{Name: name})
	}
	var t table
	if t.file, err = os.Create(path); err != nil {
		return err
	}
	t.buffer = bufio.NewWriter(t.file)
	t.Writer, err = columnar.NewWriter(t.buffer, format, columns)
	w.tables = append(w.tables, t)
	return err
}

func (t table) row(ensemble string, toy int64, values ...float64) error {
	c := t.Columns
	c[0].Texts, c[1].Integers = append(c[0].Texts, ensemble), append(c[1].Integers, toy)
	for k, v := range values {
		c[2+k].Floats = append(c[2+k].Floats, v)
	}
	return t.Flush()
}

// Write adds one toy.
func (w *Writer) Write(e *toys.Ensemble, index int64, toy sampler.Toy) error {
	m, values := w.generator.Fitted, append(slices.Clone(toy.Weights), 1)[:1]
	for i, x := range m.Measurements {
		if !x.InBin {
			values = append(values, toy.Data.Values[i])
		}
	}
	if len(toy.Theta) != len(w.generator.Model.Parameters) || len(values)+len(toy.Theta)+2 != len(w.tables[0].Columns) {
		return spec.Pos{}.Errorf("the ensembles of this study come from different models; name one patch, or leave out the calibrated methods")
	}
	err := w.tables[0].row(e.Name, index, append(values, toy.Theta...)...)
	for i, c := range m.Channels {
		for bin := 0; bin < c.Bins && err == nil; bin++ {
			err = w.tables[1+i].row(e.Name, index, float64(bin), toy.Data.Counts(c)[bin])
		}
		for row := 0; c.Bins == 0 && row < toy.Data.Tables[c.Index].N && err == nil; row++ {
			values = values[:0]
			for _, column := range toy.Data.Tables[c.Index].Columns {
				values = append(values, column[row])
			}
			err = w.tables[1+i].row(e.Name, index, values...)
		}
	}
	return err
}

// Close ends the tables. Unless they are whole, it removes them, so that nobody fits half a toy.
func (w *Writer) Close(whole bool) (err error) {
	for _, t := range w.tables {
		if whole {
			err = errors.Join(err, t.Close(), t.buffer.Flush())
		}
		err = errors.Join(err, t.file.Close())
	}
	for _, t := range w.tables {
		if !whole || err != nil {
			_ = os.Remove(t.file.Name())
		}
	}
	return err
}
