package result

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
)

// Object is a JSON object that keeps its keys in order, and writes null for a number that is not finite.
type Object []Field

// Field is a key and its value.
type Field struct {
	Key   string
	Value any
}

// With returns the object with more fields, given as keys and values in turn.
func (o Object) With(pairs ...any) Object {
	o = slices.Clip(o)
	for i := 0; i < len(pairs); i += 2 {
		o = append(o, Field{pairs[i].(string), pairs[i+1]})
	}
	return o
}

// Of returns an object of keys and values in turn.
func Of(pairs ...any) Object { return Object{}.With(pairs...) }

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, f := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		_ = encoder.Encode(f.Key)
		out.WriteByte(':')
		if err := encoder.Encode(finite(f.Value)); err != nil {
			return nil, err
		}
	}
	out.WriteByte('}')
	return out.Bytes(), nil
}

func finite(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		return v + 0 // not -0
	case []float64:
		return each(v)
	case [][]float64:
		return each(v)
	}
	return value
}

func each[T any](values []T) []any {
	out := make([]any, len(values))
	for i, v := range values {
		out[i] = finite(v)
	}
	return out
}

// JSON returns the object as indented text.
func (o Object) JSON() ([]byte, error) {
	compact, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, compact, "", "  ")
	return append(out.Bytes(), '\n'), err
}

// Estimate is a number with its Monte Carlo error, which is 0 if it is exact.
type Estimate struct {
	Value, Error  float64
	UpperBound    bool      // no toy fell in the tail, and Value is the 95% upper bound
	LowerBound    bool      // Value follows from such a bound, and is a lower one
	Reason        string    // why Value is NaN or infinite
	Range         []float64 // over which the failed fits could move it
	EffectiveToys float64   // (Σw)²/Σw² of the weighted toys behind it
}

// Undefined returns an estimate without a value.
func Undefined(reason string) Estimate {
	return Estimate{Value: math.NaN(), Error: math.NaN(), Reason: reason}
}

// Defined reports whether the value is finite.
func (e Estimate) Defined() bool { return finite(e.Value) != nil }

// Fields returns the estimate as it stands in a summary.
func (e Estimate) Fields() Object {
	o := Of("value", e.Value, "error", e.Error)
	if e.UpperBound {
		o = o.With("upper_bound", true)
	}
	if e.LowerBound {
		o = o.With("lower_bound", true)
	}
	if e.Reason != "" {
		o = o.With("reason", e.Reason)
	} else if !e.Defined() {
		o = o.With("reason", "too few toys define it")
	}
	if e.Range != nil {
		o = o.With("failed_range", e.Range)
	}
	if e.EffectiveToys > 0 {
		o = o.With("effective_toys", e.EffectiveToys)
	}
	return o
}

// MarshalJSON implements json.Marshaler.
func (e Estimate) MarshalJSON() ([]byte, error) { return e.Fields().MarshalJSON() }
