// Package columnar writes tables as Parquet, Arrow IPC or CSV.
package columnar

import (
	"encoding/csv"
	"io"
	"strconv"
)

// Formats lists the formats, which are also the files' extensions.
var Formats = []string{"parquet", "arrow", "csv"}

// Kind is the type of a column.
type Kind int

// The types.
const (
	Float Kind = iota
	Integer
	Text
)

// Column holds the rows of a column that wait to be written, in the field for its kind.
type Column struct {
	Name     string
	Kind     Kind
	Floats   []float64
	Integers []int64
	Texts    []string
}

func (c *Column) rows() int { return len(c.Floats) + len(c.Integers) + len(c.Texts) }

type encoder interface {
	write(columns []Column) error
	close() error
}

// Writer writes a table in groups of rows. Append to its columns, and call Flush now and then.
type Writer struct {
	Columns []Column
	encoder encoder
	out     *sticky
}

// sticky keeps the first error of a writer from the libraries, which panic on some. Flush and Close report it.
type sticky struct {
	io.Writer
	err error
}

func (s *sticky) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.Writer.Write(p)
	}
	return len(p), nil
}

// NewWriter starts a table in one of the Formats.
func NewWriter(out io.Writer, format string, columns []Column) (w *Writer, err error) {
	w = &Writer{Columns: columns, out: &sticky{Writer: out}}
	switch format {
	case "arrow":
		w.encoder, err = newArrow(w.out, columns)
	case "csv":
		w.encoder, err = newCSV(w.out, columns)
	default:
		w.encoder, err = newParquet(w.out, columns)
	}
	return w, err
}

// Flush writes the waiting rows if they make a group.
func (w *Writer) Flush() error {
	const groupRows, groupValues = 1 << 16, 1 << 21
	if rows := w.Columns[0].rows(); rows < groupRows && rows*len(w.Columns) < groupValues {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.Columns[0].rows() == 0 {
		return w.out.err
	}
	if err := w.encoder.write(w.Columns); err != nil {
		return err
	}
	for i := range w.Columns {
		c := &w.Columns[i]
		c.Floats, c.Integers, c.Texts = c.Floats[:0], c.Integers[:0], c.Texts[:0]
	}
	return w.out.err
}

// Close writes the rest, and the table's end.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.encoder.close(); err != nil {
		return err
	}
	return w.out.err
}

type csvEncoder struct{ *csv.Writer }

func newCSV(out io.Writer, columns []Column) (encoder, error) {
	var header []string
	for _, c := range columns {
		header = append(header, c.Name)
	}
	e := csvEncoder{csv.NewWriter(out)}
	return e, e.Write(header)
}

func (e csvEncoder) write(columns []Column) error {
	record := make([]string, len(columns))
	for row := range columns[0].rows() {
		for i, c := range columns {
			switch c.Kind {
			case Float:
				record[i] = strconv.FormatFloat(c.Floats[row], 'g', -1, 64)
			case Integer:
				record[i] = strconv.FormatInt(c.Integers[row], 10)
			case Text:
				record[i] = c.Texts[row]
			}
		}
		if err := e.Write(record); err != nil {
			return err
		}
	}
	return nil
}

func (e csvEncoder) close() error { e.Flush(); return e.Error() }
