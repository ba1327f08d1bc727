package columnar

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

type parquetEncoder struct {
	*file.Writer
	codes []int32
}

func newParquet(out io.Writer, columns []Column) (encoder, error) {
	// Dictionaries and compression make random numbers slower to write, and no smaller.
	options := []parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithStats(false), parquet.WithBatchSize(1 << 16), parquet.WithCreatedBy("toymc")}
	var fields schema.FieldList
	for _, c := range columns {
		var node schema.Node
		switch c.Kind {
		case Float:
			node = schema.NewFloat64Node(c.Name, parquet.Repetitions.Required, -1)
		case Integer:
			node = schema.NewInt64Node(c.Name, parquet.Repetitions.Required, -1)
		case Text:
			node = schema.MustPrimitive(schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Required, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1))
			options = append(options, parquet.WithDictionaryFor(c.Name, true), parquet.WithDictionaryPageSizeLimit(1<<30))
		}
		fields = append(fields, node)
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	return &parquetEncoder{Writer: file.NewParquetWriter(out, root, file.WithWriterProps(parquet.NewWriterProperties(options...)))}, nil
}

func (e *parquetEncoder) write(columns []Column) error {
	group := e.AppendRowGroup()
	for _, c := range columns {
		chunk, err := group.NextColumn()
		if err != nil {
			return err
		}
		switch w := chunk.(type) {
		case *file.Float64ColumnChunkWriter:
			_, err = w.WriteBatch(c.Floats, nil, nil)
		case *file.Int64ColumnChunkWriter:
			_, err = w.WriteBatch(c.Integers, nil, nil)
		case *file.ByteArrayColumnChunkWriter:
			err = e.writeTexts(w, c.Texts)
		}
		if err := errors.Join(err, chunk.Close()); err != nil {
			return err
		}
	}
	return group.Close()
}

// writeTexts builds the dictionary itself: texts come in long runs, and the library would hash each one.
func (e *parquetEncoder) writeTexts(w *file.ByteArrayColumnChunkWriter, texts []string) error {
	words, index := array.NewStringBuilder(memory.DefaultAllocator), map[string]int32{}
	e.codes = e.codes[:0]
	code := int32(0)
	for i, text := range texts {
		if i == 0 || text != texts[i-1] {
			known := false
			if code, known = index[text]; !known {
				code, index[text] = int32(len(index)), int32(len(index))
				words.Append(text)
			}
		}
		e.codes = append(e.codes, code)
	}
	dictionary, ok := w.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error })
	if !ok {
		return errors.New("the Parquet library has no dictionary for a column of text")
	}
	if err := dictionary.PutDictionary(words.NewArray()); err != nil {
		return err
	}
	return w.WriteDictIndices(array.NewInt32Data(wrap(arrow.PrimitiveTypes.Int32, len(e.codes), arrow.Int32Traits.CastToBytes(e.codes))), nil, nil)
}

func (e *parquetEncoder) close() error { return e.Close() }
