package text

import (
	"strings"
	"unicode"

	"toymc/engine/result"
)

// width is the number of cells in the longest row.
func width(t result.Table) int {
	n := len(t.Header)
	for _, row := range t.Rows {
		n = max(n, len(row))
	}
	return n
}

// grid returns a copy of the header, if there is one, and the rows, all of one length.
func grid(t result.Table) [][]string {
	rows := t.Rows
	if len(t.Header) > 0 {
		rows = append([][]string{t.Header}, rows...)
	}
	n := width(t)
	padded := make([][]string, len(rows))
	for i, row := range rows {
		padded[i] = make([]string, n)
		copy(padded[i], row)
	}
	return padded
}

// NumericColumns reports, for each column of t, whether most of its cells start
// with a number, and so are best set flush right. The first names the row and never is.
func NumericColumns(t result.Table) []bool {
	votes := make([]int, width(t))
	for _, row := range t.Rows {
		for i, cell := range row {
			switch first := strings.IndexFunc(cell, isAlphanumeric); {
			case first < 0:
			case unicode.IsDigit(rune(cell[first])):
				votes[i]++
			default:
				votes[i]--
			}
		}
	}
	numeric := make([]bool, len(votes))
	for i, v := range votes {
		numeric[i] = i > 0 && v > 0
	}
	return numeric
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
