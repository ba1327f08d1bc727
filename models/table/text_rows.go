package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A dialect says how lines are split into fields.
type dialect struct {
	delimiter       rune // a space stands for any run of spaces and tabs
	commentedHeader int  // the line of a header that begins with #, or 0
}

// oneColumn is a delimiter that does not occur, which leaves commas in numbers.
const oneColumn = '\x1f'

type row struct {
	line   int
	fields []string
}

// width counts the fields, without the empty ones that trailing delimiters add.
func (r row) width() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

// fits reports whether the row has the given number of columns.
func (r row) fits(columns int) bool {
	return len(r.fields) == columns || len(r.fields) > columns && r.width() <= columns
}

type rowReader struct {
	path string
	csv  *csv.Reader
}

// newRowReader reads rows from line first on.
func newRowReader(path string, r io.Reader, d dialect, first int) rowReader {
	// LazyQuotes stays off: with it, one unclosed quote swallows all later rows.
	c := csv.NewReader(newLineFilter(path, r, d, first))
	c.Comma = d.delimiter
	c.FieldsPerRecord = -1
	c.ReuseRecord = true
	c.TrimLeadingSpace = d.delimiter != '\t' // It would eat the tab of an empty field.
	return rowReader{path, c}
}

// next returns the next row that is not empty, valid until the following call.
func (rr rowReader) next() (row, error) {
	for {
		fields, err := rr.csv.Read()
		if err != nil {
			return row{}, rr.explain(err)
		}
		line, _ := rr.csv.FieldPos(0)
		// A lone "" is not an empty row: it is how pandas writes a NaN in a
		// table of one column.
		if r := (row{line, fields}); r.width() > 0 || rr.csv.Comma == oneColumn {
			return r, nil
		}
	}
}

var errQuote = errors.New(`a quote is unclosed or misplaced; put quotes around a whole field, and write a quote inside it as ""`)

func (rr rowReader) explain(err error) error {
	if e, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %w", rr.path, e.StartLine, errQuote)
	}
	return err
}
