package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// numberLike matches digits under any convention for decimals and thousands.
	numberLike = regexp.MustCompile(`^[-+−]?[.,]?\d+([.,'’_ \x{a0}\x{202f}\x{2009}]\d+)*\.?([eE][-+−]?\d+)?$`)
	// placeholder matches what programs write for a missing or infinite value.
	placeholder = regexp.MustCompile(`^(?i:[-+]?(nan|inf|infinity)|na|n/a|null|none)$`)
)

// looksLikeValue tells the cells of a numeric column from names and text.
func looksLikeValue(s string) bool {
	_, isBool := parseBool(s)
	return isBool || numberLike.MatchString(s) || isPlaceholder(s)
}

func isPlaceholder(s string) bool {
	// "Na" and "nA" could name a quantity.
	return placeholder.MatchString(s) && s != "Na" && s != "nA" && s != "na" || spreadsheetError.MatchString(s)
}

func parseBool(s string) (v float64, ok bool) {
	if strings.EqualFold(s, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(s, "false")
}

// mayBeGrouped reports whether the number s, whose only mark is at i, could be
// an integer with a thousands separator: 1,234 but not 0,234 or 1234,567.
func mayBeGrouped(s string, i int) bool {
	whole := strings.TrimLeft(s[:i], "+-−")
	return len(s)-i == 4 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !strings.ContainsAny(s[i:], "eE")
}

// decimalMarks says which marks a file uses for decimals, going by its first rows.
type decimalMarks struct{ point, comma bool }

func marksOf(rows []row, delimiter rune) decimalMarks {
	var p numberParser
	for _, r := range rows {
		for _, field := range r.fields {
			if numberLike.MatchString(field) {
				_, _ = p.parse(field, r.line) // A bad number is just no evidence.
			}
		}
	}
	// Spreadsheets switch to semicolons when the comma is their decimal mark.
	return decimalMarks{point: p.point.decimal, comma: p.comma.decimal || delimiter == ';' && p.point.line == 0}
}

// markUse records how a column uses the point or the comma.
type markUse struct {
	line    int    // of the first use, or 0
	text    string // the number there
	decimal bool   // some use cannot be a thousands separator
}

func (m *markUse) note(s string, mark byte, line int) {
	if m.decimal {
		return
	}
	if i := strings.IndexByte(s, mark); i >= 0 {
		if m.line == 0 {
			m.line, m.text = line, s
		}
		m.decimal = !mayBeGrouped(s, i)
	}
}

// numberParser converts the cells of one column. It takes a point or a comma
// as the decimal mark; ambiguity then tells whether that was safe.
type numberParser struct{ point, comma markUse }

func (p *numberParser) parse(s string, line int) (float64, error) {
	s = strings.TrimSpace(s)
	// The usual spellings go first, since a failed ParseFloat allocates.
	if v, ok := parseBool(s); ok {
		return v, nil
	}
	use, mark, plain := &p.point, byte('.'), s
	if i := strings.IndexByte(s, ','); i >= 0 && i+1 < len(s) {
		use, mark, plain = &p.comma, ',', s[:i]+"."+s[i+1:]
	}
	v, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		v, err = strconv.ParseFloat(strings.ReplaceAll(plain, "−", "-"), 64)
	}
	if err != nil || !finite(v) {
		return 0, whyNotNumber(s, v)
	}
	use.note(s, mark, line)
	return v, nil
}

func whyNotNumber(s string, parsed float64) error {
	switch {
	case s == "":
		return errors.New("the value is missing; give a number or remove the row")
	case !finite(parsed):
		return fmt.Errorf("%s is not finite; give a finite number or remove the row", quote(s))
	case isPlaceholder(s):
		return fmt.Errorf("%s marks a missing value; give a number or remove the row", quote(s))
	case numberLike.MatchString(s):
		return fmt.Errorf("%s has thousands separators or is several numbers; write one number, like 1234.5", quote(s))
	}
	return fmt.Errorf("%s is not a number; write one like 1234.5 or 1.2e3, without units or remarks", quote(s))
}

// ambiguity reports, once the column is read, the line of a number whose mark
// may be a thousands separator.
func (p numberParser) ambiguity(file decimalMarks) (int, error) {
	point, comma := p.point, p.comma
	switch {
	case point.line > 0 && comma.line > 0:
		odd, other := comma, point
		if comma.decimal && (!point.decimal || point.line > comma.line) {
			odd, other = point, comma
		}
		return odd.line, fmt.Errorf("%s here and %s on line %d mix comma and point; use one decimal mark and no thousands separators",
			quote(odd.text), quote(other.text), other.line)
	case comma.line > 0 && !comma.decimal && (file.point || !file.comma):
		return comma.line, fmt.Errorf("%s is ambiguous: the comma may be a decimal mark or a thousands separator; write %s or %s, and likewise in the other rows",
			quote(comma.text), strings.Replace(comma.text, ",", ".", 1), strings.Replace(comma.text, ",", "", 1))
	case point.line > 0 && !point.decimal && file.comma && !file.point:
		return point.line, fmt.Errorf("%s is ambiguous: the file has decimal commas, so the point may be a thousands separator; write %s or %s, and likewise in the other rows",
			quote(point.text), strings.Replace(point.text, ".", ",", 1), strings.Replace(point.text, ".", "", 1))
	}
	return 0, nil
}
