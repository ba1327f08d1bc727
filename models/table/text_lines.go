package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineFilter prepares text for encoding/csv. It empties title and comment
// lines instead of dropping them, so that line numbers stay those of the file.
type lineFilter struct {
	dialect
	path    string
	scanner *bufio.Scanner
	first   int            // lines before this one are the title
	padding *regexp.Regexp // spaces between a quote and a delimiter

	line   int  // the last one scanned
	quoted bool // a quoted field is still open
	start  int  // the line on which the current row began
	length int  // of the current row so far
	out    bytes.Buffer
	err    error
}

func newLineFilter(path string, r io.Reader, d dialect, first int) *lineFilter {
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLine+len("\r\n"))
	scanner.Split(scanLine)
	sep := regexp.QuoteMeta(string(d.delimiter))
	padding := regexp.MustCompile(`(") +(` + sep + `|$)`)
	if d.delimiter == '\t' {
		padding = regexp.MustCompile(`(") +(\t|$)|(^|\t) +(")`)
	}
	return &lineFilter{dialect: d, path: path, scanner: scanner, first: first, padding: padding}
}

// scanLine ends a line at LF, CRLF or the lone CR of Excel's Macintosh CSV.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	for i, c := range data {
		if c > '\r' {
			continue
		}
		switch {
		case c == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil, nil // An LF may follow.
		case c == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2, data[:i], nil
		case c == '\r' || c == '\n':
			return i + 1, data[:i], nil
		case c == 0:
			return 0, nil, errNotText
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

var errNotText = errors.New("a zero byte, so this is not text (a compressed file, a spreadsheet, or UTF-16 without a byte-order mark?); save it as CSV in UTF-8, or give it the extension .parquet, .arrow or .root if it is one of those")

func (f *lineFilter) Read(p []byte) (int, error) {
	for f.out.Len() < len(p) && f.err == nil {
		f.err = f.advance()
	}
	if f.out.Len() == 0 {
		return 0, f.err
	}
	return f.out.Read(p)
}

func (f *lineFilter) advance() error {
	f.line++
	if !f.scanner.Scan() {
		return f.scanError()
	}
	text := f.scanner.Bytes()
	if !f.quoted {
		f.start, f.length = f.line, 0
		text = f.uncomment(text)
	}
	if f.length += len(text) + 1; f.length > maxLine {
		return f.tooLong()
	}
	if quotes := bytes.Count(text, []byte{'"'}); quotes > 0 {
		f.quoted = f.quoted != (quotes%2 == 1)
		text = f.unpad(text)
	}
	if f.delimiter == ' ' {
		text = tabsToSpaces(bytes.TrimSpace(text))
	}
	f.out.Write(text)
	return f.out.WriteByte('\n')
}

// spreadsheetError matches the cells that begin with # but are missing values.
// Taken for comments, they would lose their rows in silence.
var spreadsheetError = regexp.MustCompile(`^#(N/A|NV|NAME\?|[A-Z/0]+!)($|[\s,;|])`)

// uncomment returns what a line adds to the table.
func (f *lineFilter) uncomment(text []byte) []byte {
	trimmed := bytes.TrimLeft(text, " ")
	switch {
	case f.line < f.first || len(trimmed) == 0:
		return nil
	case trimmed[0] != '#' || spreadsheetError.Match(trimmed):
		return text
	case f.line == f.commentedHeader:
		return bytes.TrimLeft(trimmed, "# ")
	}
	return nil
}

// unpad removes the spaces around quoted fields that encoding/csv refuses.
func (f *lineFilter) unpad(text []byte) []byte {
	if !bytes.Contains(text, []byte(`" `)) && (f.delimiter != '\t' || !bytes.Contains(text, []byte(` "`))) {
		return text
	}
	// Twice, because padding on both sides of a tab makes matches overlap.
	for range 2 {
		text = f.padding.ReplaceAll(text, []byte("$1$2$3$4"))
	}
	return text
}

func tabsToSpaces(text []byte) []byte {
	for i, c := range text {
		if c == '\t' {
			text[i] = ' '
		}
	}
	return text
}

func (f *lineFilter) scanError() error {
	switch err := f.scanner.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		if !f.quoted {
			f.start = f.line
		}
		return f.tooLong()
	default:
		return fmt.Errorf("%s:%d: %w", f.path, f.line, err)
	}
}

func (f *lineFilter) tooLong() error {
	return fmt.Errorf("%s:%d: the row is longer than the limit of %d bytes; put each event on a line of its own, and close every quote", f.path, f.start, maxLine)
}
