package spec

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The limits on a study file, far above real use.
const (
	MaxYAMLBytes = 32 << 20
	MaxNesting   = 50
	MaxValues    = 2_000_000 // after aliases are expanded
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// A tree is a YAML value without aliases, and with the text of its scalars as they were typed.
type tree struct {
	shape shape
	pos   Pos
	text  string
	keys  []*tree
	items []*tree
}

func (t *tree) find(key string) int {
	return slices.IndexFunc(t.keys, func(k *tree) bool { return k.text == key })
}

func (t *tree) get(key string) *tree {
	if i := t.find(key); i >= 0 {
		return t.items[i]
	}
	return nil
}

func parseYAML(file string, text []byte) (*tree, error) {
	at := Pos{File: file}
	if len(text) > MaxYAMLBytes {
		return nil, at.Errorf("the file is past the limit of %d MB for YAML; keep events in a data file", MaxYAMLBytes>>20)
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, at.Errorf("the file is empty; `toymc example` lists studies to start from")
	} else if err != nil {
		return nil, syntaxError(at, text, err)
	}
	if err := decoder.Decode(&second); err == nil && second.Content[0].ShortTag() != "!!null" {
		return nil, Pos{file, second.Line, 1}.Errorf("a second YAML document starts here; keep one study in a file")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(at, text, err)
	}
	c := converter{file: file}
	t := c.convert(first.Content[0], 0)
	return t, c.Err()
}

var tabIndent = regexp.MustCompile(`(?m)^ *\t\s*[^#\s]`)

func syntaxError(at Pos, text []byte, err error) error {
	if tab := tabIndent.FindIndex(text); tab != nil {
		at.Line, at.Column = 1+bytes.Count(text[:tab[0]], []byte("\n")), 1
		return at.Errorf("this line is indented with a tab, which YAML forbids; use spaces")
	}
	if before, _, found := bytes.Cut(text, []byte(":\u00a0")); found {
		at.Line, at.Column = 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')+1
		return at.Errorf("a no-break space follows this colon, as in text pasted from a web page; type a plain space")
	}
	var load *yaml.LoadError
	if errors.As(err, &load) {
		at.Line, at.Column = load.Mark.Line, load.Mark.Column
		err = errors.New(load.Message)
	}
	return at.Errorf("not valid YAML: %w; check the indentation, put a space after each colon, save as UTF-8, and quote a formula that holds [ ] or starts with a sign", err)
}

type converter struct {
	Problems
	file   string
	values int
}

func (c *converter) convert(n *yaml.Node, depth int) *tree {
	t := &tree{pos: Pos{c.file, n.Line, n.Column}}
	if c.values++; c.values == MaxValues {
		c.Addf(t.pos, "the file is past the limit of %d values, aliases expanded; keep events in a data file", MaxValues)
	} else if depth > MaxNesting {
		c.Addf(t.pos, "the file is past the limit of %d levels of nesting; does an alias hold itself?", MaxNesting)
		c.values = MaxValues
	}
	if c.values >= MaxValues {
		return t
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.convert(n.Alias, depth+1)
	case yaml.ScalarNode:
		if n.ShortTag() != "!!null" {
			t.shape, t.text = scalar, strings.TrimSpace(n.Value)
		}
		if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			t.pos.Column++
		}
	case yaml.SequenceNode:
		t.shape = list
		for _, item := range n.Content {
			if v := c.convert(item, depth+1); !t.rejoin(v) {
				t.items = append(t.items, v)
			}
		}
	case yaml.MappingNode:
		c.convertMapping(t, n, depth)
	}
	return t
}

func (c *converter) convertMapping(t *tree, n *yaml.Node, depth int) {
	t.shape = mapping
	var inherited []*tree
	seen := map[string]*tree{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := c.convert(n.Content[i], depth+1), c.convert(n.Content[i+1], depth+1)
		switch {
		case value.shape == empty && t.rejoin(key):
		case key.text == "<<" && value.shape == list:
			inherited = append(inherited, value.items...)
		case key.text == "<<":
			inherited = append(inherited, value)
		case seen[key.text] != nil:
			c.Addf(key.pos, "the key %q is repeated from line %d; keep one", key.text, seen[key.text].pos.Line)
		default:
			seen[key.text] = key
			t.keys, t.items = append(t.keys, key), append(t.items, value)
		}
	}
	for _, parent := range inherited {
		for i, key := range parent.keys {
			if seen[key.text] == nil {
				seen[key.text] = key
				t.keys, t.items = append(t.keys, key), append(t.items, parent.items[i])
			}
		}
	}
}

// rejoin mends {follows: gaussian(mu, 1)}, which YAML splits at the comma: a
// piece belongs to the last value if that left a parenthesis open on the same line.
func (t *tree) rejoin(piece *tree) bool {
	if len(t.items) == 0 || piece.shape != scalar {
		return false
	}
	last := t.items[len(t.items)-1]
	if last.pos.Line != piece.pos.Line || strings.Count(last.text, "(") <= strings.Count(last.text, ")") {
		return false
	}
	last.text += ", " + piece.text
	return true
}

// flatten lists the scalars under t by their dotted paths.
func (t *tree) flatten(path string, into map[string]string) {
	var scalars []string
	for i, item := range t.items {
		switch {
		case t.shape == mapping:
			item.flatten(strings.TrimPrefix(path+"."+t.keys[i].text, "."), into)
		case item.shape == scalar && len(scalars) == i:
			scalars = append(scalars, item.canonical())
		default:
			item.flatten(path+"."+strconv.Itoa(i), into)
		}
	}
	if t.shape == scalar {
		into[path] = t.canonical()
	} else if scalars != nil {
		into[path] = "[" + strings.Join(scalars, ", ") + "]"
	} else if len(t.keys) > 1 && slices.Contains(ordered, path[strings.LastIndex(path, ".")+1:]) {
		for _, k := range t.keys {
			into[path] += k.text + " "
		}
	}
}

// ordered lists the mappings whose order decides which random numbers go where, or the order of results.
var ordered = []string{"parameters", "measurements", "channels", "observables", "samples", "shapes", "scan", "search", "belt"}

func (t *tree) canonical() string {
	if x, err := strconv.ParseFloat(t.text, 64); err == nil {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return t.text
}
