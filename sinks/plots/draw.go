// Package plots draws a result.Figure as SVG, PDF or PNG, in the habits of
// particle physics. It does no statistics.
//
// A figure is measured and laid out first, in points with y rising, and then
// painted on a surface. Text never shares room with data: the legend and the
// labels of marks sit outside the frame, and the figure grows to hold them.
package plots

import (
	"fmt"
	"io"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

// Draw writes f to w in the format "svg", "pdf" or "png". It writes nothing if
// the lengths of f's slices do not agree. It is safe for concurrent use.
//
// The SVG has no prologue, ids or style sheet, so several can stand in one HTML page.
func Draw(w io.Writer, f result.Figure, format string) error {
	if err := check(f); err != nil {
		return fmt.Errorf("figure %q: %w", f.Name, err)
	}
	fonts, err := newTypesetter()
	if err != nil {
		return err
	}
	page := arrange(f, fonts)
	s, err := newSurface(format, page.size, f.Title, fonts)
	if err != nil {
		return err
	}
	page.paint(s)
	_, err = s.WriteTo(w)
	return err
}

func newSurface(format string, size vg.Point, title string, fonts *typesetter) (surface, error) {
	switch format {
	case "svg":
		return newSVG(size, title), nil
	case "pdf":
		return newPDF(size, fonts), nil
	case "png":
		return newPNG(size, fonts), nil
	}
	return nil, fmt.Errorf("unknown plot format %q; use svg, pdf or png", format)
}
