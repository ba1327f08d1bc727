package folder

import (
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"toymc/engine/toys"
	"toymc/sampler/tally"
	"toymc/sinks/columnar"
)

type partWriter struct {
	folder  *Folder
	names   []string
	draft   *draft // nil if no rows are kept
	table   *columnar.Writer
	point   int
	started bool
	of      *toys.Ensemble
	sources []int // of each of the names among its columns, or -1
}

// The columns that every table of toys begins with.
var leading = []columnar.Column{{Name: "ensemble", Kind: columnar.Text}, {Name: "point", Kind: columnar.Integer},
	{Name: "toy", Kind: columnar.Integer}, {Name: "weight"}, {Name: "status", Kind: columnar.Text}}

// Create implements toys.Store.
func (f *Folder) Create(names []string) (toys.PartWriter, error) {
	w := &partWriter{folder: f, names: names}
	if f.file.Study.Keep == "none" {
		return w, nil
	}
	columns := slices.Clone(leading)
	for _, name := range names {
		if slices.ContainsFunc(leading, func(c columnar.Column) bool { return c.Name == name }) {
			name += "_value"
		}
		columns = append(columns, columnar.Column{Name: name})
	}
	var err error
	if w.draft, err = newDraft(f.Path("toys")); err == nil {
		w.table, err = columnar.NewWriter(w.draft, f.Record.Rows, columns)
	}
	return w, err
}

func (w *partWriter) Write(e *toys.Ensemble, rows *toys.Rows) error {
	if !w.started {
		w.point, w.started = e.Point, true
	}
	if w.table == nil {
		return nil
	}
	if w.folder.file.Study.Keep != "failed" {
		w.append(e, rows, 0, len(rows.Status))
	}
	for i := 0; i < len(rows.Failed) && w.folder.file.Study.Keep == "failed"; i++ {
		if rows.Failed[i] {
			w.append(e, rows, i, i+1)
		}
	}
	if err := w.table.Flush(); err != nil {
		return fmt.Errorf("writing to %s: %w; make room, and run the same command again", w.folder.Path("toys"), err)
	}
	return nil
}

func repeat[T any](s []T, value T, n int) []T {
	s = slices.Grow(s, n)[:len(s)+n]
	for i := len(s) - n; i < len(s); i++ {
		s[i] = value
	}
	return s
}

func (w *partWriter) append(e *toys.Ensemble, rows *toys.Rows, from, to int) {
	c, n := w.table.Columns, to-from
	c[0].Texts, c[1].Integers = repeat(c[0].Texts, e.Name, n), repeat(c[1].Integers, int64(e.Point), n)
	for i := from; i < to; i++ {
		c[2].Integers, c[4].Texts = append(c[2].Integers, rows.First+int64(i)), append(c[4].Texts, rows.Status[i].String())
	}
	if rows.Weights == nil {
		c[3].Floats = repeat(c[3].Floats, 1, n)
	} else {
		c[3].Floats = append(c[3].Floats, rows.Weights[0][from:to]...)
	}
	if w.of != e {
		w.of, w.sources = e, w.sources[:0]
		for _, name := range w.names {
			w.sources = append(w.sources, slices.Index(e.Columns, name))
		}
	}
	for k, i := range w.sources {
		if column := &c[len(leading)+k]; i >= 0 {
			column.Floats = append(column.Floats, rows.Columns[i][from:to]...)
		} else {
			column.Floats = repeat(column.Floats, math.NaN(), n)
		}
	}
}

// Commit names the part for the toys that it holds, so that a repeated job replaces it. The tally comes last, and makes it count.
func (w *partWriter) Commit(pieces []toys.Piece, tallies []*tally.Tally) (toys.Part, error) {
	part := toys.Part{Name: fmt.Sprintf("%05d-%012d-%s", w.point, pieces[0].From, digest(pieces)), Pieces: pieces}
	for _, t := range tallies {
		part.Failed += t.Failed
	}
	h := header{Pieces: pieces, Failed: part.Failed, HasRows: w.table != nil}
	if h.HasRows {
		if err := w.table.Close(); err != nil {
			return part, fmt.Errorf("writing %s: %w; make room, and run the same command again", w.folder.rowsPath(part.Name), err)
		}
		if err := w.draft.publish(w.folder.rowsPath(part.Name), os.Rename); err != nil {
			return part, err
		}
		h.Checksum = w.draft.sum.Sum32()
	}
	return part, writeFile(w.folder.tallyPath(part.Name), os.Rename, func(out io.Writer) error {
		sum := newChecksum()
		both := io.MultiWriter(out, sum)
		return errors.Join(json.NewEncoder(both).Encode(h), gob.NewEncoder(both).Encode(tallies), binary.Write(out, binary.BigEndian, sum.Sum32()))
	})
}

func (w *partWriter) Abort() {
	if w.draft != nil {
		w.draft.discard()
	}
}
