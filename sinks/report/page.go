package report

import (
	"bytes"
	"embed"
	"encoding/xml"
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"

	"toymc/engine/result"
	"toymc/sinks/text"
)

//go:embed page.html page.css
var templates embed.FS

// A table of more than foldAbove rows is folded, below a preview of its first.
const (
	foldAbove   = 25
	previewRows = 10
)

// A page is what the template sees.
type page struct {
	result.Page
	Sheets []sheet
	Plots  []figure
	Dir    string
}

// A sheet is a table with what the page needs to show it.
type sheet struct {
	result.Table
	File    string
	Numeric []bool
}

type figure struct {
	File, Caption string
	Formats       []string
	SVG           template.HTML
	Width         int // in points
}

func newPage(dir string, p result.Page, figures []figure) page {
	v := page{Page: p, Plots: figures, Dir: dir}
	for i, file := range text.TableFiles(p.Tables) {
		v.Sheets = append(v.Sheets, sheet{p.Tables[i], file, text.NumericColumns(p.Tables[i])})
	}
	return v
}

// Preview returns the top of a long table, and nil for one that is shown whole.
func (s sheet) Preview() *sheet {
	if len(s.Rows) <= foldAbove {
		return nil
	}
	s.Rows = s.Rows[:previewRows]
	return &s
}

// newFigure trusts svg as markup: package plots has escaped all text in it.
func newFigure(file, caption string, formats []string, svg []byte) (figure, error) {
	f := figure{File: file, Caption: caption, Formats: formats, SVG: template.HTML(svg)}
	var root struct {
		Width string `xml:"width,attr"`
	}
	err := xml.NewDecoder(bytes.NewReader(svg)).Decode(&root)
	if err == nil {
		f.Width, err = strconv.Atoi(strings.TrimSuffix(root.Width, "pt"))
	}
	return f, err
}

// Wide reports whether the figure needs a row of the page to itself.
func (f figure) Wide() bool { return f.Width > 600 }

// LeastWidth is the width in pixels below which the figure scrolls, as its text would be too small.
func (f figure) LeastWidth() int { return f.Width * 7 / 10 }

func (p page) render(w io.Writer) error {
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"count": count, "share": share, "replay": replay, "upper": strings.ToUpper,
		"prose": func(cell string) bool { return len([]rune(cell)) > 45 },
	}).ParseFS(templates, "page.html", "page.css")
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// count groups the digits of n in threes.
func count(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// share writes n with its percentage of all, which is never rounded to none or all.
func share(n, all int64) string {
	if n == 0 || all == 0 {
		return count(n)
	}
	switch percent := 100 * float64(n) / float64(all); {
	case percent < 0.01:
		return count(n) + " (< 0.01%)"
	case percent > 99.9 && n < all:
		return count(n) + " (> 99.9%)"
	case percent < 1:
		return fmt.Sprintf("%s (%.2f%%)", count(n), percent)
	default:
		return fmt.Sprintf("%s (%.1f%%)", count(n), percent)
	}
}
