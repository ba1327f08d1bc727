// Package formula parses the formulas of a study file.
package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits on a formula, far above real use.
const (
	MaxDepth  = 200
	MaxLength = 1 << 20
)

// Kind is the kind of an expression.
type Kind int

// The kinds. An operator is a Call whose Name is its sign.
const (
	Number Kind = iota
	Name
	Call
	List
)

// Expr is a parsed formula.
type Expr struct {
	Kind   Kind
	Value  float64
	Name   string
	Args   []*Expr
	Offset int // in characters, from the formula's start
}

// Error is a mistake at an offset in a formula.
type Error struct {
	Offset int
	Cause  string
}

func (e *Error) Error() string { return e.Cause }

// Imported parameters of single bins have names such as gamma[3].
var token = regexp.MustCompile(`^(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\pL_][\pL\pN\pM_]*(?:\[\d+\])?|\*\*|[<>=!]=|\S)`)
var name = regexp.MustCompile(`^[\pL_][\pL\pN\pM_]*(?:\[\d+\])?$`)

// IsName reports whether a formula can refer to s.
func IsName(s string) bool { return name.MatchString(s) }

// synonyms are the signs of Python, and those that arrive with text pasted from a paper.
var synonyms = map[string]string{"**": "^", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">="}

// levels lists the left-associative operators, loosest first.
var levels = [][]string{{"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/"}}

type parser struct {
	rest          string
	token         string
	offset, after int
	depth         int
	err           *Error
}

// Parse parses a formula. Its error is an *Error.
func Parse(text string) (*Expr, error) {
	if len(text) > MaxLength {
		return nil, &Error{0, fmt.Sprintf("the formula is past the limit of %d bytes; split it with `define`", MaxLength)}
	}
	p := &parser{rest: text}
	p.next()
	e := p.binary(0)
	switch {
	case p.token == "=":
		p.fail("a formula has no `=`; write `==` to compare")
	case p.token == "&" || p.token == "|" || p.token == "and" || p.token == "or":
		p.fail("a formula has no %q; write (a > 1) * (b > 2) for both, and max(a > 1, b > 2) for either", p.token)
	case p.token == ",":
		p.fail("a comma outside parentheses; write decimals with a point")
	case p.token != "":
		p.fail("expected an operator before %q; a product needs its `*`", p.token)
	}
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

func (p *parser) next() {
	trimmed := strings.TrimSpace(p.rest)
	if trimmed == "" {
		p.token, p.offset = "", p.after
		return
	}
	p.offset = p.after + utf8.RuneCountInString(p.rest[:strings.Index(p.rest, trimmed)])
	p.token = token.FindString(trimmed)
	p.rest, p.after = trimmed[len(p.token):], p.offset+utf8.RuneCountInString(p.token)
	if s, ok := synonyms[p.token]; ok {
		p.token = s
	}
}

// fail records the first error, and ends the input so that parsing unwinds.
func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &Error{p.offset, fmt.Sprintf(format, args...)}
	}
	p.rest, p.token = "", ""
}

func (p *parser) operator(args ...*Expr) *Expr {
	e := &Expr{Kind: Call, Name: p.token, Args: args, Offset: p.offset}
	p.next()
	return e
}

func (p *parser) binary(level int) *Expr {
	if level == len(levels) {
		return p.unary()
	}
	e := p.binary(level + 1)
	for n := 0; slices.Contains(levels[level], p.token); n++ {
		if level == 0 && n > 0 {
			p.fail("comparisons do not chain; write (a < x) * (x < b)")
		}
		e = p.operator(e)
		e.Args = append(e.Args, p.binary(level+1))
	}
	return e
}

func (p *parser) unary() *Expr {
	if p.depth++; p.depth > MaxDepth {
		p.fail("the formula is past the limit of %d levels of nesting; split it with `define`", MaxDepth)
	}
	defer func() { p.depth-- }()
	if p.token == "-" || p.token == "+" {
		e := p.operator(&Expr{Kind: Number})
		e.Args = append(e.Args, p.unary())
		return e
	}
	e := p.operand()
	if p.token == "^" {
		e = p.operator(e)
		e.Args = append(e.Args, p.unary())
	}
	return e
}

func (p *parser) operand() *Expr {
	e := &Expr{Offset: p.offset, Name: p.token}
	value, err := strconv.ParseFloat(p.token, 64)
	switch {
	case IsName(p.token):
		e.Kind = Name
		if p.next(); p.token == "(" {
			e.Kind, e.Args = Call, p.list(")")
		}
	case err == nil:
		e.Value = value
		p.next()
	case p.token == "[":
		e.Kind, e.Args = List, p.list("]")
	case p.token == "(":
		if inside := p.list(")"); len(inside) == 1 {
			return inside[0]
		}
		p.fail("parentheses hold one formula; write decimals with a point")
	case p.token == "":
		p.fail("the formula ends too early; a number or a name must follow")
	default:
		p.fail("expected a finite number, a name or `(`, not %q", p.token)
	}
	return e
}

func (p *parser) list(closing string) (items []*Expr) {
	for p.next(); p.token != closing; p.next() {
		if items = append(items, p.binary(0)); p.token != "," {
			break
		}
	}
	if p.token != closing {
		p.fail("expected `%s` or an operator here", closing)
	}
	p.next()
	return items
}

// Names returns the names that e refers to, in order and with repeats.
func (e *Expr) Names() (names []string) {
	var visit func(*Expr)
	visit = func(e *Expr) {
		if e.Kind == Name {
			names = append(names, e.Name)
		}
		for _, a := range e.Args {
			visit(a)
		}
	}
	visit(e)
	return names
}
