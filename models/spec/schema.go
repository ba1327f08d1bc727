package spec

import (
	"reflect"
	"strings"
)

type object = map[string]any

// Schema returns the JSON Schema of a study file. It is made from the same struct tags that the decoder reads.
func Schema() map[string]any {
	definitions := object{}
	schema := structSchema(reflect.TypeFor[File](), definitions)
	schema["$schema"], schema["title"], schema["$defs"] = "https://json-schema.org/draft/2020-12/schema", "toymc study file", definitions
	return schema
}

func anyOf(schemas ...any) object { return object{"anyOf": schemas} }

func typeSchema(t reflect.Type, tag reflect.StructTag, definitions object) object {
	// YAML 1.1 parsers take 1e6 and inf for text.
	number := anyOf(object{"type": "number"}, object{"type": "string", "pattern": `^[-+]?(\.?inf|[0-9_.]+([eE][-+]?[0-9]+)?)$`})
	words := strings.Fields(tag.Get("of"))
	switch {
	case t == reflect.TypeFor[Count]() && len(words) > 0:
		return anyOf(number, object{"enum": words})
	case t == reflect.TypeFor[Count]() || t.Kind() == reflect.Float64:
		return number
	case t.Kind() == reflect.String && len(words) > 0:
		return object{"enum": words}
	case t == reflect.TypeFor[Formula]() || t.Kind() == reflect.String:
		return object{"type": []string{"string", "number"}}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case t.Kind() == reflect.Pointer:
		return typeSchema(t.Elem(), tag, definitions)
	case t.Implements(reflect.TypeFor[namer]()):
		return object{"type": "object", "additionalProperties": typeSchema(t.Elem().Field(2).Type, tag, definitions)}
	case t.Kind() == reflect.Slice:
		item := typeSchema(t.Elem(), tag, definitions)
		return anyOf(object{"type": "array", "items": item}, item)
	}
	if definitions[t.Name()] == nil {
		definitions[t.Name()] = structSchema(t, definitions)
	}
	return object{"$ref": "#/$defs/" + t.Name()}
}

func structSchema(t reflect.Type, definitions object) object {
	properties, required := object{}, []string{}
	var short []any
	for field := range t.Fields() {
		key := field.Tag.Get("key")
		if key == "" {
			continue
		}
		schema := typeSchema(field.Type, field.Tag, definitions)
		schema["description"] = field.Tag.Get("doc")
		properties[key] = schema
		if field.Tag.Get("required") != "" {
			required = append(required, key)
		}
		if field.Tag.Get("short") != "" {
			short = append(short, schema)
		}
	}
	schema := object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
	if short != nil {
		return anyOf(append(short, schema)...)
	}
	return schema
}
