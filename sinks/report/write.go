// Package report writes a study's result as one self-contained web page, with
// its plots and tables beside it as files for an analysis note.
package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"toymc/engine/result"
	"toymc/sinks/plots"
	"toymc/sinks/text"
)

// Write writes dir/report.html, dir/tables/NAME.csv and NAME.tex, and
// dir/plots/NAME.svg with a copy in each of formats, "pdf" or "png". It replaces
// files of these names and leaves others alone. The page's replay commands name dir as given.
func Write(dir string, p result.Page, formats []string) error {
	formats = slices.Compact(slices.Sorted(slices.Values(append([]string{"svg"}, formats...))))
	for _, format := range formats {
		if format != "svg" && format != "pdf" && format != "png" {
			return fmt.Errorf("unknown plot format %q; use pdf or png", format)
		}
	}
	if err := writeTables(filepath.Join(dir, "tables"), p.Tables); err != nil {
		return err
	}
	figures, err := writeFigures(filepath.Join(dir, "plots"), p.Figures, formats)
	if err != nil {
		return err
	}
	_, err = save(filepath.Join(dir, "report.html"), newPage(dir, p, figures).render)
	return err
}

func writeTables(dir string, tables []result.Table) error {
	for i, name := range text.TableFiles(tables) {
		for ext, write := range map[string]func(io.Writer, result.Table) error{".csv": text.CSV, ".tex": text.LaTeX} {
			if _, err := save(filepath.Join(dir, name+ext), func(w io.Writer) error { return write(w, tables[i]) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFigures(dir string, figures []result.Figure, formats []string) ([]figure, error) {
	names := make([]string, len(figures))
	for i, f := range figures {
		names[i] = f.Name
	}
	drawn := make([]figure, len(figures))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range text.FileNames(names, "plot") {
		for _, format := range formats {
			group.Go(func() error {
				data, err := save(filepath.Join(dir, name+"."+format), func(w io.Writer) error {
					return plots.Draw(w, figures[i], format)
				})
				if err == nil && format == "svg" {
					drawn[i], err = newFigure(name, figures[i].Caption, formats, data)
				}
				return err
			})
		}
	}
	return drawn, group.Wait()
}

// save renders in memory first, so that a failure leaves an earlier file whole.
func save(path string, render func(io.Writer) error) ([]byte, error) {
	var b bytes.Buffer
	if err := render(&b); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return b.Bytes(), os.WriteFile(path, b.Bytes(), 0o666)
}
