package text

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"

	"toymc/engine/result"
)

// CSV writes the header and rows of t. A cell that a spreadsheet would run as a
// formula gets an apostrophe in front; signed numbers and their errors do not.
func CSV(w io.Writer, t result.Table) error {
	rows := grid(t)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inert(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func inert(cell string) string {
	s := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if s == "" {
		return cell
	}
	switch []rune(s)[0] {
	case '=', '@', '＝', '＠', '＋', '－':
		return "'" + cell
	case '+', '-':
		if !isQuantity(s) {
			return "'" + cell
		}
	}
	return cell
}

// isQuantity reports whether s is one number, or numbers with signs that no
// formula has, such as ± and the true minus. "+0.5 -0.2" is neither: it gives 0.3.
func isQuantity(s string) bool {
	if _, err := strconv.ParseFloat(strings.TrimRight(s, "% "), 64); err == nil || s == "-" || s == "+" {
		return true
	}
	const signs = "±−×σ∞…⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
	return strings.ContainsAny(s, signs) && strings.Trim(s, signs+"0123456789.eE+-%/() ") == ""
}
