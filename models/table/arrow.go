package table

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// arrowTable reads the Arrow IPC file format, also called Feather version 2.
type arrowTable struct {
	path   string
	size   int64
	reader *ipc.FileReader
	fields []arrow.Field
}

func openArrow(path string, data *io.SectionReader) (source, error) {
	if err := checkArrowFile(path, data); err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(data, ipc.WithAllocator(new(boundedAllocator)))
	if err != nil {
		return nil, damaged(path, err)
	}
	return &arrowTable{path, data.Size(), reader, reader.Schema().Fields()}, nil
}

func (t *arrowTable) names() []string { return fieldNames(t.fields) }

func (t *arrowTable) read(positions []int) ([][]float64, error) {
	for _, p := range positions {
		if err := checkNumeric(t.path, t.fields[p]); err != nil {
			return nil, err
		}
	}
	columns := newColumns(len(positions), 0)
	for batch := range t.reader.NumRecords() {
		record, err := t.reader.Record(batch)
		if err != nil {
			return nil, damaged(t.path, err)
		}
		if batch == 0 { // The footer has no row count, but batches tend to be equal.
			columns = newColumns(len(positions), min(t.size, record.NumRows()*int64(t.reader.NumRecords())))
		}
		if err := t.appendRecord(columns, positions, record); err != nil {
			return nil, err
		}
	}
	for i, p := range positions {
		if err := checkFinite(t.path, t.fields[p].Name, columns[i]); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (t *arrowTable) appendRecord(columns [][]float64, positions []int, record arrow.Record) (err error) {
	rows := int64(len(columns[0])) + record.NumRows()
	if err := checkRows(t.path, rows); err != nil {
		return err
	}
	for i, p := range positions {
		name := t.fields[p].Name
		if columns[i], err = appendArray(t.path, name, columns[i], record.Column(p)); err != nil {
			return err
		}
		if int64(len(columns[i])) != rows {
			return damaged(t.path, fmt.Errorf("column %q has %d of %d rows", name, len(columns[i]), rows))
		}
	}
	return nil
}
