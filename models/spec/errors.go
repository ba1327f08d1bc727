package spec

import (
	"errors"
	"fmt"
	"strings"
)

// Pos is a place in a user's file. Line and Column count from 1; zero means unknown.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is bad input: the user can mend it, and the program exits with status 2.
type Error struct {
	Pos   Pos
	Cause error
}

func (e *Error) Error() string {
	if e.Pos.File == "" {
		return e.Cause.Error()
	}
	return e.Pos.String() + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an *Error at p.
func (p Pos) Errorf(format string, args ...any) error { return &Error{p, fmt.Errorf(format, args...)} }

// Problems collects errors, so that a user sees all of them at once.
type Problems struct {
	unknown, others []error
	seen            map[string]bool
}

// Add records err, unless it is nil or a repeat.
func (p *Problems) Add(err error) { p.add(&p.others, err) }

// Addf records an error at a place.
func (p *Problems) Addf(at Pos, format string, args ...any) { p.Add(at.Errorf(format, args...)) }

// Unknown records a name that is not among the valid ones. These come first, as they often cause the rest.
func (p *Problems) Unknown(at Pos, what, name string, valid []string) {
	p.add(&p.unknown, at.Unknown(what, name, valid))
}

func (p *Problems) add(list *[]error, err error) {
	const most = 40
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	if err != nil && len(*list) < most && !p.seen[err.Error()] {
		p.seen[err.Error()] = true
		*list = append(*list, err)
	}
}

// Err returns the errors, one to a line, or nil.
func (p *Problems) Err() error { return errors.Join(append(p.unknown, p.others...)...) }

// Unknown returns the error for a name that is not among the valid ones, with the nearest spelling.
func (p Pos) Unknown(what, name string, valid []string) error {
	const mostListed, longest = 24, 200
	best, least := "", len(name)/3+2
	for _, v := range valid {
		if len(name) > longest {
			break
		}
		if d := distance([]rune(strings.ToLower(name)), []rune(strings.ToLower(v))); d < least && d < len(v) {
			best, least = v, d
		}
	}
	switch {
	case best != "":
		return p.Errorf("unknown %s %q; did you mean %q?", what, name, best)
	case len(valid) == 0:
		return p.Errorf("unknown %s %q; there is none here", what, name)
	case len(valid) > mostListed:
		valid = append(valid[:mostListed:mostListed], "…")
	}
	return p.Errorf("unknown %s %q; choose from %s", what, name, strings.Join(valid, ", "))
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
