package table

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// checkNumeric refuses a column that appendArray cannot convert.
func checkNumeric(path string, field arrow.Field) error {
	t := field.Type
	if d, ok := t.(*arrow.DictionaryType); ok {
		t = d.ValueType
	}
	switch id := t.ID(); {
	case arrow.IsInteger(id), arrow.IsFloating(id), arrow.IsDecimal(id), id == arrow.BOOL, id == arrow.FLOAT16, id == arrow.NULL:
		return nil
	case arrow.IsBaseBinary(id), id == arrow.STRING_VIEW:
		return notNumeric(path, field.Name, "text")
	}
	return notNumeric(path, field.Name, "values of type "+t.Name())
}

// appendArray appends the values of a, which must have no nulls.
func appendArray(path, column string, dst []float64, a arrow.Array) ([]float64, error) {
	if i := firstNull(a); i >= 0 {
		return nil, badValue(path, len(dst)+i, column, "null (missing)")
	}
	return appendValues(dst, a), nil
}

func firstNull(a arrow.Array) int {
	if a.Len() > 0 && a.DataType().ID() == arrow.NULL {
		return 0 // This type has no bitmap for IsNull to consult.
	}
	d, isDictionary := a.(*array.Dictionary)
	if a.NullN() == 0 && !isDictionary {
		return -1
	}
	for i := range a.Len() {
		if a.IsNull(i) || isDictionary && d.Dictionary().IsNull(d.GetValueIndex(i)) {
			return i
		}
	}
	return -1
}

func appendValues(dst []float64, a arrow.Array) []float64 {
	switch a := a.(type) {
	case *array.Float64:
		return append(dst, a.Float64Values()...)
	case *array.Float32:
		return appendNumbers(dst, a.Float32Values())
	case *array.Int8:
		return appendNumbers(dst, a.Int8Values())
	case *array.Int16:
		return appendNumbers(dst, a.Int16Values())
	case *array.Int32:
		return appendNumbers(dst, a.Int32Values())
	case *array.Int64:
		return appendNumbers(dst, a.Int64Values())
	case *array.Uint8:
		return appendNumbers(dst, a.Uint8Values())
	case *array.Uint16:
		return appendNumbers(dst, a.Uint16Values())
	case *array.Uint32:
		return appendNumbers(dst, a.Uint32Values())
	case *array.Uint64:
		return appendNumbers(dst, a.Uint64Values())
	}
	value := valueFunc(a)
	for i := range a.Len() {
		dst = append(dst, value(i))
	}
	return dst
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32
}

func appendNumbers[T number](dst []float64, values []T) []float64 {
	for _, v := range values {
		dst = append(dst, float64(v))
	}
	return dst
}

// valueFunc converts the types that are not stored as a slice of Go numbers.
func valueFunc(a arrow.Array) func(i int) float64 {
	switch a := a.(type) {
	case *array.Boolean:
		return func(i int) float64 { return fromBool(a.Value(i)) }
	case *array.Float16:
		return func(i int) float64 { return fromHalf(a.Value(i).Uint16()) }
	case *array.Decimal128:
		scale := a.DataType().(arrow.DecimalType).GetScale()
		return func(i int) float64 { return fromDecimal(a.Value(i).BigInt(), scale) }
	case *array.Decimal256:
		scale := a.DataType().(arrow.DecimalType).GetScale()
		return func(i int) float64 { return fromDecimal(a.Value(i).BigInt(), scale) }
	case *array.Dictionary:
		values := appendValues(nil, a.Dictionary())
		return func(i int) float64 { return values[a.GetValueIndex(i)] }
	}
	return nil // Only an empty array of nulls is left.
}

// boundedAllocator panics on a size that only a damaged file asks for. A panic
// can be recovered from; running out of memory cannot.
type boundedAllocator struct{ memory.GoAllocator }

func (b *boundedAllocator) Allocate(size int) []byte {
	checkBuffer(size)
	return b.GoAllocator.Allocate(size)
}

func (b *boundedAllocator) Reallocate(size int, old []byte) []byte {
	checkBuffer(size)
	return b.GoAllocator.Reallocate(size, old)
}

func checkBuffer(size int) {
	if int64(size) > maxBuffer {
		panic(fmt.Sprintf("a buffer of %d bytes is over the limit of %d", size, int64(maxBuffer)))
	}
}
