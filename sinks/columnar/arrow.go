package columnar

import (
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

type arrowEncoder struct {
	*ipc.FileWriter
	schema *arrow.Schema
}

// position is a writer that can tell where it is, which is all that the library seeks for.
type position struct {
	io.Writer
	at int64
}

func (p *position) Write(b []byte) (int, error) { p.at += int64(len(b)); return p.Writer.Write(b) }

func (p *position) Seek(int64, int) (int64, error) { return p.at, nil }

func newArrow(out io.Writer, columns []Column) (encoder, error) {
	var fields []arrow.Field
	for _, c := range columns {
		fields = append(fields, arrow.Field{Name: c.Name, Type: [...]arrow.DataType{arrow.PrimitiveTypes.Float64, arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String}[c.Kind]})
	}
	e := &arrowEncoder{schema: arrow.NewSchema(fields, nil)}
	var err error
	e.FileWriter, err = ipc.NewFileWriter(&position{Writer: out}, ipc.WithSchema(e.schema))
	return e, err
}

// wrap makes numbers into Arrow data without copying them.
func wrap(kind arrow.DataType, n int, bytes []byte) arrow.ArrayData {
	return array.NewData(kind, n, []*memory.Buffer{nil, memory.NewBufferBytes(bytes)}, nil, 0, 0)
}

func (e *arrowEncoder) write(columns []Column) error {
	var arrays []arrow.Array
	for i, c := range columns {
		switch kind := e.schema.Field(i).Type; c.Kind {
		case Float:
			arrays = append(arrays, array.MakeFromData(wrap(kind, c.rows(), arrow.Float64Traits.CastToBytes(c.Floats))))
		case Integer:
			arrays = append(arrays, array.MakeFromData(wrap(kind, c.rows(), arrow.Int64Traits.CastToBytes(c.Integers))))
		case Text:
			texts := array.NewStringBuilder(memory.DefaultAllocator)
			texts.AppendValues(c.Texts, nil)
			arrays = append(arrays, texts.NewArray())
		}
	}
	return e.Write(array.NewRecord(e.schema, arrays, int64(columns[0].rows())))
}

func (e *arrowEncoder) close() error { return e.Close() }
