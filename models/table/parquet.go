package table

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

// parquetTable reads Parquet a column at a time. pqarrow's ReadTable would be
// shorter, but it decodes in goroutines whose panics cannot be recovered.
type parquetTable struct {
	path   string
	size   int64
	meta   *metadata.FileMetaData
	reader *pqarrow.FileReader
}

func openParquet(path string, data *io.SectionReader) (source, error) {
	mem := new(boundedAllocator)
	pq, err := file.NewParquetReader(data, file.WithReadProps(parquet.NewReaderProperties(mem)))
	if err != nil {
		return nil, damaged(path, err)
	}
	// Parquet's own types suffice. The Arrow schema stored here would be
	// decoded without bounds, and may use types newer than the library.
	meta := pq.MetaData()
	meta.FileMetaData.KeyValueMetadata = nil
	reader, err := pqarrow.NewFileReader(pq, pqarrow.ArrowReadProperties{}, mem)
	if err != nil {
		return nil, damaged(path, err)
	}
	return &parquetTable{path, data.Size(), meta, reader}, checkRows(path, meta.NumRows)
}

func (t *parquetTable) names() []string {
	names := make([]string, len(t.reader.Manifest.Fields))
	for i, f := range t.reader.Manifest.Fields {
		names[i] = f.Field.Name
	}
	return names
}

func (t *parquetTable) read(positions []int) (_ [][]float64, err error) {
	columns := newColumns(len(positions), t.meta.NumRows)
	for i, p := range positions {
		if columns[i], err = t.readColumn(columns[i], p); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (t *parquetTable) readColumn(values []float64, position int) (_ []float64, err error) {
	field := t.reader.Manifest.Fields[position]
	name := field.Field.Name
	if err := checkNumeric(t.path, *field.Field); err != nil {
		return nil, err
	}
	// Given several row groups, the library stops at an empty one.
	for group := range t.meta.RowGroups {
		if values, err = t.appendGroup(values, position, group); err != nil {
			return nil, err
		}
	}
	// A page that fails to decode looks like the end of the column.
	if int64(len(values)) != t.meta.NumRows {
		return nil, damaged(t.path, fmt.Errorf("column %q has %d of the footer's %d rows", name, len(values), t.meta.NumRows))
	}
	return values, checkFinite(t.path, name, values)
}

func (t *parquetTable) appendGroup(values []float64, position, group int) ([]float64, error) {
	const batchRows = 1 << 16
	field := t.reader.Manifest.Fields[position]
	if t.meta.RowGroups[group].NumRows == 0 {
		return values, nil
	}
	if err := t.checkChunk(field, group); err != nil {
		return nil, err
	}
	column, err := t.reader.GetFieldReader(context.Background(), position, map[int]bool{field.ColIndex: true}, []int{group})
	if err != nil {
		return nil, damaged(t.path, err)
	}
	defer column.Release()
	for int64(len(values)) <= t.meta.NumRows {
		batch, err := column.NextBatch(batchRows)
		if err != nil {
			return nil, damaged(t.path, err)
		}
		if batch.Len() == 0 {
			break
		}
		if values, err = t.appendBatch(values, field.Field.Name, batch); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (t *parquetTable) appendBatch(values []float64, name string, batch *arrow.Chunked) (_ []float64, err error) {
	defer batch.Release()
	for _, chunk := range batch.Chunks() {
		if values, err = appendArray(t.path, name, values, chunk); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// checkChunk names what the library cannot decode, which would otherwise be
// reported as damage, and bounds the buffer that it will allocate.
func (t *parquetTable) checkChunk(field pqarrow.SchemaField, group int) error {
	const byteStreamSplit = parquet.Encoding(9)
	chunk, err := t.meta.RowGroup(group).ColumnChunk(field.ColIndex)
	if err != nil {
		return damaged(t.path, err)
	}
	name := field.Field.Name
	if slices.Contains(chunk.Encodings(), byteStreamSplit) {
		return fmt.Errorf("%s: column %q has the BYTE_STREAM_SPLIT encoding, which is not supported; write the file with use_byte_stream_split=False", t.path, name)
	}
	if _, err := compress.GetCodec(chunk.Compression()); err != nil {
		return fmt.Errorf("%s: column %q has a compression that is not supported, such as LZ4 (%w); write the file with snappy, zstd, gzip or brotli", t.path, name, err)
	}
	if chunk.TotalCompressedSize() > t.size {
		return damaged(t.path, fmt.Errorf("column %q is larger than the file", name))
	}
	return nil
}
