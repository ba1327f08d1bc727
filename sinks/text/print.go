// Package text writes a study's result as text: for the terminal, as CSV and as LaTeX.
package text

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"toymc/engine/result"
)

const (
	columns  = 100 // of wrapped prose
	mostRows = 60
)

// Print writes the title, answer and tables of p for a terminal. Warnings are
// left to the caller, as they belong on standard error.
func Print(w io.Writer, p result.Page) error { return printPage(w, p, mostRows) }

// PrintAll is Print for tables that are not stored elsewhere: it cuts none.
func PrintAll(w io.Writer, p result.Page) error { return printPage(w, p, math.MaxInt) }

func printPage(w io.Writer, p result.Page, mostRows int) error {
	parts := []string{wrap(p.Title), wrap(p.Answer)}
	for i, name := range TableFiles(p.Tables) {
		parts = append(parts, table(p.Tables[i], name, mostRows))
	}
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(part)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func table(t result.Table, file string, mostRows int) string {
	var rest string
	if n := len(t.Rows) - mostRows; n > 0 {
		rest = fmt.Sprintf("  … and %d more: all %d rows are in tables/%s.csv\n", n, len(t.Rows), file)
		t.Rows = t.Rows[:mostRows]
	}
	return wrap(t.Title) + align(t) + rest + wrap(t.Note)
}

// align pads by the width on screen, as text/tabwriter would count the hat of μ̂.
func align(t result.Table) string {
	rows := grid(t)
	widths := make([]int, width(t))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	var b strings.Builder
	numeric := NumericColumns(t)
	for r, row := range rows {
		b.WriteString(alignRow(row, widths, numeric))
		if r == 0 && len(t.Header) > 0 {
			rule := make([]string, len(widths))
			for i, w := range widths {
				rule[i] = strings.Repeat("─", w)
			}
			b.WriteString(alignRow(rule, widths, numeric))
		}
	}
	return b.String()
}

func alignRow(row []string, widths []int, right []bool) string {
	var line string
	for i, cell := range row {
		pad := strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(cell)))
		if right[i] {
			line += "  " + pad + cell
		} else {
			line += "  " + cell + pad
		}
	}
	return strings.TrimRight(line, " ") + "\n"
}

// oneLine blanks control characters, so that a label cannot steer the terminal.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}

// wrap breaks s at spaces and ends every line. A word too long for a line stays whole.
func wrap(s string) string {
	var b strings.Builder
	used := 0
	for word := range strings.FieldsSeq(oneLine(s)) {
		n := uniseg.StringWidth(word)
		switch {
		case b.Len() == 0:
		case used+1+n > columns:
			b.WriteByte('\n')
			used = 0
		default:
			b.WriteByte(' ')
			used++
		}
		b.WriteString(word)
		used += n
	}
	if b.Len() > 0 {
		b.WriteByte('\n')
	}
	return b.String()
}
