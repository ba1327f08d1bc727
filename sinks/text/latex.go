package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"toymc/engine/result"
	"toymc/sinks/text/script"
)

// LaTeX writes t as a tabular that needs no package, with the title and note as
// comments. The tabular is ASCII; a character that TeX lacks is written as [U+4E2D].
func LaTeX(w io.Writer, t result.Table) error {
	var b strings.Builder
	b.WriteString(comment(t.Title))
	spec := "l"
	for i, numeric := range NumericColumns(t) {
		if numeric {
			spec += "r"
		} else if i > 0 {
			spec += "l"
		}
	}
	fmt.Fprintf(&b, "\\begin{tabular}{%s}\n\\hline\n", spec)
	for r, row := range grid(t) {
		for i, cell := range row {
			row[i] = tex(cell)
		}
		b.WriteString(strings.Join(row, " & ") + " \\\\\n")
		if r == 0 && len(t.Header) > 0 {
			b.WriteString("\\hline\n")
		}
	}
	b.WriteString("\\hline\n\\end{tabular}\n" + comment(t.Note))
	_, err := io.WriteString(w, b.String())
	return err
}

func comment(s string) string {
	var b strings.Builder
	for line := range strings.Lines(wrap(s)) {
		b.WriteString("% " + line)
	}
	return b.String()
}

// An atom is the TeX for one character with its accents.
type atom struct {
	code  string
	math  bool
	level script.Level
}

// tex translates plain text.
func tex(s string) string {
	var b strings.Builder
	atoms := atomsOf(oneLine(s))
	for i := 0; i < len(atoms); {
		first, group := atoms[i], ""
		if first.level == script.Base && !first.math {
			b.WriteString(first.code)
			i++
			continue
		}
		for ; i < len(atoms) && atoms[i].level == first.level && (atoms[i].math || first.level != script.Base); i++ {
			group += atoms[i].inMath()
		}
		fmt.Fprintf(&b, [...]string{"$_{%s}$", "$%s$", "$^{%s}$"}[first.level-script.Sub], group)
	}
	out := b.String()
	if rest := strings.TrimLeft(out, " "); strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "*") {
		return "{}" + out // or the \\ before would take it for an argument
	}
	return out
}

func (a atom) inMath() string {
	switch {
	case a.math, len(a.code) == 1 && !unicode.IsLetter(rune(a.code[0])):
		return a.code
	case len(a.code) == 1:
		return `\mathrm{` + a.code + `}`
	}
	return `\mbox{` + a.code + `}`
}

func atomsOf(s string) []atom {
	var atoms []atom
	runes := decompose(s)
	for i, r := range runes {
		if inText, inMath, ok := texAccent(r); ok && len(atoms) > 0 {
			if a := &atoms[len(atoms)-1]; a.math {
				a.code = inMath + "{" + a.code + "}"
			} else {
				a.code = inText + "{" + a.code + "}"
			}
			continue
		}
		if isMinus(runes, i) {
			r = '−'
		}
		r, level := script.Split(r)
		a := atomOf(r)
		a.level = level
		atoms = append(atoms, a)
	}
	return atoms
}

// decompose parts letters from their accents, and leaves symbols such as ≠ whole.
func decompose(s string) []rune {
	var runes []rune
	for _, r := range s {
		if unicode.IsLetter(r) {
			runes = append(runes, []rune(norm.NFD.String(string(r)))...)
		} else {
			runes = append(runes, r)
		}
	}
	return runes
}

// isMinus tells the sign of a number from a hyphen.
func isMinus(s []rune, i int) bool {
	return s[i] == '-' && i+1 < len(s) && unicode.IsDigit(s[i+1]) && (i == 0 || !isAlphanumeric(s[i-1]))
}

func atomOf(r rune) atom {
	if code, ok := mathSymbols[r]; ok {
		return atom{code: code, math: true}
	}
	if code, ok := textSymbols[r]; ok {
		return atom{code: code}
	}
	if r > unicode.MaxASCII {
		return atom{code: fmt.Sprintf("[%U]", r)}
	}
	return atom{code: string(r)}
}
