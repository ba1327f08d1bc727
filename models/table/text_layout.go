package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A layout is what the first rows of a text file say about all of it.
//
// Inferring it cannot lose data in silence. Only lines above the header are
// passed over, a wrong header lacks the names that the caller asks for, and
// every later row must fit the header.
type layout struct {
	dialect
	header row
	marks  decimalMarks
}

// sampleRows is how many rows are looked at, the title's included.
const sampleRows = 200

// Commas come after tabs and semicolons, beside which they are decimal marks.
var delimiters = []rune{'\t', ';', ',', '|', ' ', oneColumn}

// A sample is the first rows of a file as one dialect splits them.
type sample struct {
	dialect
	rows     []row
	quoteErr error // of the first row that could not be split
}

func findLayout(path string, data *io.SectionReader) (layout, error) {
	samples, err := takeSamples(path, data, 0)
	if err != nil {
		return layout{}, err
	}
	if l, ok := bestLayout(samples); ok {
		return l, nil
	}
	// numpy.savetxt writes its header as a comment, directly above the numbers.
	if line := firstLine(samples); line > 1 {
		commented, err := takeSamples(path, data, line-1)
		if err != nil {
			return layout{}, err
		}
		if l, ok := bestLayout(commented); ok {
			return l, nil
		}
	}
	return plainLayout(path, samples)
}

func takeSamples(path string, data *io.SectionReader, commentedHeader int) ([]sample, error) {
	samples := make([]sample, len(delimiters))
	for i, delimiter := range delimiters {
		samples[i].dialect = dialect{delimiter, commentedHeader}
		if err := samples[i].fill(path, rewind(data)); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

func (s *sample) fill(path string, r io.Reader) error {
	// Enough for sampleRows of any real table, and a bound for the others.
	const maxFields = 1 << 18
	rows := newRowReader(path, r, s.dialect, 1)
	for n, fields := 0, 0; n < sampleRows && (n < 3 || fields < maxFields); n++ {
		r, err := rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errQuote): // The title or a wrong delimiter may be why.
			if s.quoteErr == nil {
				s.quoteErr = err
			}
		case err != nil:
			return err
		default:
			s.rows = append(s.rows, row{r.line, trimAll(r.fields)})
			fields += len(r.fields)
		}
	}
	return nil
}

func trimAll(fields []string) []string {
	trimmed := make([]string, len(fields))
	for i, field := range fields {
		trimmed[i] = strings.TrimSpace(field)
	}
	return trimmed
}

// firstLine returns the line of the first row, or 0 if there is none.
func firstLine(samples []sample) int {
	first := 0
	for _, s := range samples {
		if len(s.rows) > 0 && (first == 0 || s.rows[0].line < first) {
			first = s.rows[0].line
		}
	}
	return first
}

// bestLayout picks, among the dialects that show a header, the one that leaves
// the largest share of numbers below it.
func bestLayout(samples []sample) (best layout, ok bool) {
	top := 0.0
	for _, s := range samples {
		if ok && s.delimiter == oneColumn {
			break // "1,2" is two numbers if two names stand above it.
		}
		for i := range s.rows {
			if !s.isHeader(i) {
				continue
			}
			if share := numericShare(s.rows[i+1:]); share > top {
				best, top, ok = s.layoutAt(i), share, true
			}
			break
		}
	}
	return best, ok
}

// isHeader reports whether row i has a name directly above a value, and as
// many columns as at least half of the rows below.
func (s sample) isHeader(i int) bool {
	header, below := s.rows[i], s.rows[i+1:]
	if len(below) == 0 || !s.splits(header) || !nameAboveValue(header.fields, below[0].fields) {
		return false
	}
	fitting, columns := 0, header.width()
	for _, r := range below {
		if r.fits(columns) {
			fitting++
		}
	}
	return 2*fitting >= len(below)
}

// splits reports whether the header bears out the sample's delimiter.
func (s sample) splits(header row) bool {
	if s.delimiter == oneColumn {
		return !strings.ContainsAny(header.fields[0], "\t;,|")
	}
	return len(header.fields) > 1
}

func nameAboveValue(upper, lower []string) bool {
	for i := range min(len(upper), len(lower)) {
		if upper[i] != "" && !looksLikeValue(upper[i]) && looksLikeValue(lower[i]) {
			return true
		}
	}
	return false
}

func numericShare(rows []row) float64 {
	values, all := 0, 0
	for _, r := range rows {
		for _, field := range r.fields {
			if looksLikeValue(field) {
				values++
			}
			if field != "" {
				all++
			}
		}
	}
	return float64(values) / float64(all)
}

// plainLayout takes the first row with a delimiter as the header of a file
// that shows no better one. The file has no events or is faulty, and reading
// it will say where.
func plainLayout(path string, samples []sample) (layout, error) {
	for _, s := range samples {
		i := slices.IndexFunc(s.rows, func(r row) bool {
			return r.width() > 1 || s.delimiter == oneColumn && r.width() > 0
		})
		if i < 0 || s.delimiter == ' ' && i > 0 {
			continue
		}
		if !slices.ContainsFunc(s.rows[i].fields, looksLikeValue) {
			return s.layoutAt(i), nil
		}
		if s.quoteErr != nil {
			return layout{}, s.quoteErr
		}
		return layout{}, fmt.Errorf("%s:%d: no header: this row holds numbers, and no row above it names as many columns; add a line with one name per column, with the same delimiter as the rows", path, s.rows[i].line)
	}
	if err := samples[len(samples)-1].quoteErr; err != nil {
		return layout{}, err
	}
	return layout{}, fmt.Errorf("%s: no header and no rows, only empty lines or comments; give a line of column names, then one line per event", path)
}

func (s sample) layoutAt(i int) layout {
	header := s.rows[i]
	header.fields = header.fields[:header.width()]
	return layout{s.dialect, header, marksOf(s.rows[i+1:], s.delimiter)}
}
