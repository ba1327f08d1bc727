package table

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

// batches splits x and y in three, with nothing in the middle part.
func batches(x, y []float64) []arrow.Record {
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.PrimitiveTypes.Float64, Nullable: true}}, nil)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	var records []arrow.Record
	for _, span := range [][2]int{{0, len(x) / 2}, {0, 0}, {len(x) / 2, len(x)}} {
		b.Field(0).(*array.Float64Builder).AppendValues(x[span[0]:span[1]], nil)
		b.Field(1).(*array.Float64Builder).AppendValues(y[span[0]:span[1]], nil)
		records = append(records, b.NewRecord())
	}
	return records
}

func create(tb testing.TB, name string) *os.File {
	f, err := os.Create(writeFile(tb, name, nil))
	must(tb, err)
	return f
}

func writeParquet(tb testing.TB, records []arrow.Record) string {
	f := create(tb, "events.parquet")
	props := parquet.NewWriterProperties(parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Snappy))
	w, err := pqarrow.NewFileWriter(records[0].Schema(), f, props, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	must(tb, err)
	for _, r := range records {
		must(tb, w.Write(r))
	}
	must(tb, w.Close())
	return f.Name()
}

func writeArrow(tb testing.TB, records []arrow.Record) string {
	f := create(tb, "events.arrow")
	w, err := ipc.NewFileWriter(f, ipc.WithSchema(records[0].Schema()))
	must(tb, err)
	for _, r := range records {
		must(tb, w.Write(r))
	}
	must(tb, w.Close())
	must(tb, f.Close())
	return f.Name()
}

func TestArrowTypes(t *testing.T) {
	p := arrow.PrimitiveTypes
	for _, c := range []struct {
		dtype arrow.DataType
		json  string
		want  []float64
		fault string
	}{
		{p.Int8, "[-128, 1]", []float64{-128, 1}, ""},
		{p.Int16, "[-300, 1]", []float64{-300, 1}, ""},
		{p.Int32, "[-70000, 1]", []float64{-70000, 1}, ""},
		{p.Int64, "[-5000000000, 1]", []float64{-5e9, 1}, ""},
		{p.Uint8, "[255, 1]", []float64{255, 1}, ""},
		{p.Uint16, "[65535, 1]", []float64{65535, 1}, ""},
		{p.Uint32, "[4000000000, 1]", []float64{4e9, 1}, ""},
		{p.Uint64, `["10000000000000000000", 1]`, []float64{1e19, 1}, ""},
		{p.Float32, "[1.5, -2]", []float64{1.5, -2}, ""},
		{arrow.FixedWidthTypes.Float16, "[1.5, -2]", []float64{1.5, -2}, ""},
		{arrow.FixedWidthTypes.Boolean, "[true, false]", []float64{1, 0}, ""},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["0.07", "-2.30"]`, []float64{0.07, -2.3}, ""},
		{&arrow.DictionaryType{IndexType: p.Int8, ValueType: p.Float64}, "[5, 6, 5]", []float64{5, 6, 5}, ""},
		{p.Float64, "[1, null]", nil, "row 2 (index 1)"},
		{arrow.BinaryTypes.String, `["a"]`, nil, "holds text"},
		{arrow.ListOf(p.Float64), "[[1], []]", nil, "type list"},
	} {
		t.Run(c.dtype.String(), func(t *testing.T) {
			a, _, err := array.FromJSON(memory.DefaultAllocator, c.dtype, strings.NewReader(c.json))
			must(t, err)
			schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: c.dtype, Nullable: true}}, nil)
			records := []arrow.Record{array.NewRecord(schema, []arrow.Array{a}, int64(a.Len()))}
			for _, path := range []string{writeParquet(t, records), writeArrow(t, records)} {
				if c.fault == "" {
					wantValues(t, path, []string{"v"}, c.want)
					continue
				}
				_, err := readFile(path, "", "v")
				wantError(t, err, path, `column "v"`, c.fault)
			}
		})
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{0: 0, 1: 0x1p-24, 0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := fromHalf(bits); got != want {
			t.Errorf("%#x: got %g, want %g", bits, got, want)
		}
	}
}

func TestParquetFooterIsHeldToThePages(t *testing.T) {
	for want, spoil := range map[string]func(*parquetTable){
		"10 of the footer's 11 rows": func(p *parquetTable) { p.meta.NumRows++ },
		"BYTE_STREAM_SPLIT":          func(p *parquetTable) { p.meta.RowGroups[0].Columns[0].MetaData.Encodings[0] = 9 },
		"LZ4":                        func(p *parquetTable) { p.meta.RowGroups[0].Columns[0].MetaData.Codec = 7 },
	} {
		f, err := Open(writeParquet(t, batches(events(10))), "")
		must(t, err)
		spoil(f.src.(*parquetTable))
		_, err = f.Read(xy)
		wantError(t, err, want)
		must(t, f.Close())
	}
}

// The footer's lengths have no checksum, so each of its bytes is tried.
func TestArrowFooterDamage(t *testing.T) {
	path := writeArrow(t, batches(events(10)))
	content, err := os.ReadFile(path)
	must(t, err)
	for at := len(content) - 300; at < len(content); at++ {
		original := content[at]
		for _, content[at] = range []byte{0, 1, 0x7f} {
			must(t, os.WriteFile(path, content, 0o600))
			if got, err := readFile(path, "", "x"); err == nil && len(got[0]) != 10 {
				t.Errorf("byte %d = %d: read %d of 10 rows", at, content[at], len(got[0]))
			}
		}
		content[at] = original
	}
}
