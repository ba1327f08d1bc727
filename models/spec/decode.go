package spec

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Where tells where a mapping and its keys stand. Structs of the study file embed it.
type Where struct {
	Pos  Pos
	keys map[string]Pos
}

// Has reports whether the file gives the key.
func (w Where) Has(key string) bool { _, ok := w.keys[key]; return ok }

// At returns the place of a key's value, or of the mapping if the key is absent.
func (w Where) At(key string) Pos {
	if p, ok := w.keys[key]; ok {
		return p
	}
	return w.Pos
}

// Entry is one item of a mapping whose keys the user chooses.
type Entry[T any] struct {
	Name  string
	Pos   Pos
	Value T
}

// Named is such a mapping, in the file's order.
type Named[T any] []Entry[T]

// Names returns the keys.
func (n Named[T]) Names() (names []string) {
	for _, e := range n {
		names = append(names, e.Name)
	}
	return names
}

// Get returns the value of a key.
func (n Named[T]) Get(name string) (value T, ok bool) {
	if i := slices.IndexFunc(n, func(e Entry[T]) bool { return e.Name == name }); i >= 0 {
		return n[i].Value, true
	}
	return value, false
}

func (Named[T]) named() {}

type namer interface{ named() }

// A shorthand is a struct that may be written as the value of one of its keys:
// the one tagged short:"scalar" or short:"list".
func shorthand(t reflect.Type, s shape) string {
	for field := range t.Fields() {
		if tag := field.Tag.Get("short"); tag == "scalar" && s == scalar || tag == "list" && s == list {
			return field.Tag.Get("key")
		}
	}
	return ""
}

type decoder struct{ Problems }

// decode fills v from t. Struct fields are tagged with their key, and with
// `of` where only some words are allowed.
func (d *decoder) decode(t *tree, v reflect.Value, key string, tag reflect.StructTag) {
	if t.shape == empty {
		d.Addf(t.pos, "`%s` has no value; give one or remove it", key)
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Formula:
		if d.expect(t, scalar, key) {
			var err error
			*target, err = NewFormula(t.pos, t.text)
			d.Add(err)
		}
	case *Count:
		if d.expect(t, scalar, key) {
			d.Add(target.parse(t.pos, key, t.text, tag.Get("of")))
		}
	case namer:
		if d.expect(t, mapping, key) {
			v.Set(reflect.MakeSlice(v.Type(), len(t.items), len(t.items)))
			for i, k := range t.keys {
				v.Index(i).Field(0).SetString(k.text)
				v.Index(i).Field(1).Set(reflect.ValueOf(k.pos))
				d.decode(t.items[i], v.Index(i).Field(2), k.text, tag)
			}
		}
	default:
		d.decodeKind(t, v, key, tag)
	}
}

func (d *decoder) decodeKind(t *tree, v reflect.Value, key string, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(t, v.Elem(), key, tag)
	case reflect.Struct:
		d.decodeStruct(t, v, key)
	case reflect.Slice:
		items := t.items
		if t.shape != list { // one item needs no brackets
			items = []*tree{t}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), key, tag)
		}
	default:
		if d.expect(t, scalar, key) {
			d.decodeScalar(t, v, key, tag)
		}
	}
}

func (d *decoder) decodeScalar(t *tree, v reflect.Value, key string, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.String:
		if of := strings.Fields(tag.Get("of")); len(of) > 0 && !slices.Contains(of, t.text) {
			d.Unknown(t.pos, "value of `"+key+"`", t.text, of)
		}
		v.SetString(t.text)
	case reflect.Bool:
		i := slices.Index([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(t.text))
		if i < 0 {
			d.Addf(t.pos, "`%s` is true or false, not %q", key, t.text)
		}
		v.SetBool(i%2 == 0)
	case reflect.Float64:
		x, ok := parseNumber(t.text)
		if !ok && strings.Contains(t.text, ",") {
			d.Addf(t.pos, "`%s` needs a number, not %q; write decimals with a point and lists in [ ]", key, t.text)
		} else if !ok || math.IsInf(x, 0) && key != "range" {
			d.Addf(t.pos, "`%s` needs a finite number, not %q", key, t.text)
		}
		v.SetFloat(x)
	}
}

var numberSpellings = strings.NewReplacer("_", "", "−", "-", ".inf", "inf")

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(numberSpellings.Replace(strings.ToLower(text)), 64)
	return x, err == nil && !math.IsNaN(x)
}

func (d *decoder) expect(t *tree, s shape, key string) bool {
	if t.shape != s {
		names := [...]string{scalar: "a single value", list: "a list", mapping: "`key: value` pairs"}
		d.Addf(t.pos, "`%s` takes %s, not %s", key, names[s], names[t.shape])
	}
	return t.shape == s
}

// checkCompany refuses a key that would be ignored: without the one that it `needs`, or beside one that it goes `without`.
func (d *decoder) checkCompany(t, key *tree, tag reflect.StructTag) {
	if needed := tag.Get("needs"); needed != "" && t.get(needed) == nil {
		d.Addf(key.pos, "`%s` means nothing without `%s`; add that, or remove it", key.text, needed)
	}
	for other := range strings.FieldsSeq(tag.Get("without")) {
		if t.get(other) != nil {
			d.Addf(key.pos, "`%s` and `%s` do not go together; keep one of them", key.text, other)
		}
	}
}

func (d *decoder) decodeStruct(t *tree, v reflect.Value, key string) {
	where := Where{Pos: t.pos, keys: map[string]Pos{}}
	if short := shorthand(v.Type(), t.shape); short != "" {
		t = &tree{shape: mapping, keys: []*tree{{text: short}}, items: []*tree{t}}
		where.keys["short"] = where.Pos
	}
	if !d.expect(t, mapping, key) {
		return
	}
	var valid []string
	fields := map[string]reflect.StructField{}
	for field := range v.Type().Fields() {
		if name := field.Tag.Get("key"); name != "" {
			valid, fields[name] = append(valid, name), field
			if field.Tag.Get("required") != "" && t.get(name) == nil {
				d.Addf(where.Pos, "`%s` needs the key `%s`: %s", key, name, field.Tag.Get("doc"))
			}
		}
	}
	for i, k := range t.keys {
		field, ok := fields[k.text]
		if _, number := parseNumber(k.text); number && t.items[i].shape == empty {
			d.Addf(k.pos, "a comma cuts off %q here; write decimals with a point and lists in [ ]", k.text)
		} else if !ok {
			d.Unknown(k.pos, "key", k.text, valid)
		} else {
			where.keys[k.text] = t.items[i].pos
			d.decode(t.items[i], v.FieldByIndex(field.Index), k.text, field.Tag)
			d.checkCompany(t, k, field.Tag)
		}
	}
	v.FieldByName("Where").Set(reflect.ValueOf(where))
}
