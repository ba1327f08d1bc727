package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// textTable reads delimited text.
type textTable struct {
	path string
	data *io.SectionReader
	layout
}

func openText(path string, data *io.SectionReader) (source, error) {
	l, err := findLayout(path, data)
	if err != nil {
		return nil, err
	}
	return &textTable{path, data, l}, nil
}

func (t *textTable) names() []string { return t.header.fields }

func (t *textTable) read(positions []int) ([][]float64, error) {
	lines, err := countLines(t.path, rewind(t.data))
	if err != nil {
		return nil, err
	}
	// A row takes at least a byte per column, which bounds a file of blank lines.
	columns := newColumns(len(positions), min(lines, t.data.Size()/int64(len(t.names()))))
	parsers := make([]numberParser, len(positions))
	if err := t.readRows(positions, parsers, columns); err != nil {
		return nil, err
	}
	for i, p := range parsers {
		if line, err := p.ambiguity(t.marks); err != nil {
			return nil, t.cellError(line, positions[i], err)
		}
	}
	return columns, nil
}

func (t *textTable) readRows(positions []int, parsers []numberParser, columns [][]float64) error {
	rows := newRowReader(t.path, rewind(t.data), t.dialect, t.header.line)
	if _, err := rows.next(); err != nil { // the header
		return err
	}
	for {
		r, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !r.fits(len(t.names())) {
			return t.widthError(r)
		}
		for i, p := range positions {
			v, err := parsers[i].parse(r.fields[p], r.line)
			if err != nil {
				return t.valueError(r, p, err)
			}
			columns[i] = append(columns[i], v)
		}
		if err := checkRows(t.path, int64(len(columns[0]))); err != nil {
			return err
		}
	}
}

func (t *textTable) valueError(r row, position int, cause error) error {
	if strings.TrimSpace(r.fields[position]) == t.names()[position] {
		cause = errors.New("the header is repeated; remove this line")
	}
	return t.cellError(r.line, position, cause)
}

func (t *textTable) cellError(line, position int, cause error) error {
	return fmt.Errorf("%s:%d: column %q: %w", t.path, line, t.names()[position], cause)
}

func (t *textTable) widthError(r row) error {
	names := t.names()
	place := fmt.Sprintf("%s:%d", t.path, r.line)
	if n := len(r.fields); n < len(names) {
		return fmt.Errorf("%s: too few fields, %d where the header on line %d has %d, so column %s is missing; complete the row, or start it with # if it is not data",
			place, n, t.header.line, len(names), quote(names[n]))
	}
	advice := "name every column, and quote text that holds the delimiter"
	if t.delimiter == ',' {
		advice += "; decimal commas need quotes, or semicolons between the fields"
	}
	return fmt.Errorf("%s: too many fields, %d where the header on line %d has %d; %s", place, r.width(), t.header.line, len(names), advice)
}

// countLines costs little beside parsing. It sizes the columns once, and
// refuses an oversized file before any memory is spent on it.
func countLines(path string, r io.Reader) (int64, error) {
	buf := make([]byte, 1<<16)
	var lines int64
	for {
		n, err := r.Read(buf)
		lines += int64(bytes.Count(buf[:n], []byte{'\n'}))
		if err := checkRows(path, lines-1); err != nil {
			return 0, err
		}
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return 0, cannotOpen(path, err)
		}
	}
}

// rewind returns an independent reader at the start of data.
func rewind(data *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(data, 0, data.Size())
}
