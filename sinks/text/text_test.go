package text

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toymc/engine/result"
)

func TestPrintWrapsCutsAndDisarms(t *testing.T) {
	long := result.Table{Name: "Pulls", Header: []string{"ragged"}}
	for i := range 61 {
		long.Rows = append(long.Rows, []string{fmt.Sprint("row", i), "1\n2"})
	}
	var b strings.Builder
	page := result.Page{Title: "a\x1b[2Jb", Answer: strings.Repeat("μμμμ ", 50), Tables: []result.Table{{Name: "pulls"}, long}}
	if err := Print(&b, page); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{
		"\n" + strings.Repeat("μμμμ ", 19) + "μμμμ\n": true, "row59   1 2\n": true,
		"all 61 rows are in tables/pulls-2.csv": true, "row60": false, "\x1b": false,
	} {
		if strings.Contains(b.String(), part) != want {
			t.Errorf("contains %q: want %v in\n%s", part, want, &b)
		}
	}
}

func TestCSVKeepsFormulasAsText(t *testing.T) {
	for prefix, cells := range map[string][]string{
		"":  {"-1.2 ± 0.3", "+0.5 −0.2", "-3", "-1e-5", "+2.5%", "-1.5σ", "−2ΔlnL", "-", `a,"b"`, "x=1"},
		"'": {"=1+1", "@SUM(A1)", "+A1", "-2+3", "+0.5 -0.2", " \t=1", "-1 ± SUM(A1)", "-E1", "＝1"},
	} {
		var b strings.Builder
		if err := CSV(&b, result.Table{Header: cells, Rows: [][]string{cells, {"short"}}}); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(b.String())).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range cells {
			if rows[0][i] != prefix+cell || rows[1][i] != prefix+cell {
				t.Errorf("%q became %q and %q", cell, rows[0][i], rows[1][i])
			}
		}
	}
}

func TestTeX(t *testing.T) {
	for plain, want := range map[string]string{
		"fb⁻¹":        `fb$^{-1}$`,
		"CLₛ ≤ 5%":    `CL$_{\mathrm{s}}$ ${\leq}$ 5\%`,
		"−2ΔlnL":      `$-$2${\Delta}$lnL`,
		"q̃ é ≠":      `\~{q} \'{e} ${\neq}$`,
		"[-1, 2] a-1": `{}[$-$1, 2] a-1`,
		`\input{x}`:   `${\backslash}$input$\{$x$\}$`,
		"中\n":         `{}[U+4E2D] `,
	} {
		if got := tex(plain); got != want {
			t.Errorf("%q: got %s, want %s", plain, got, want)
		}
	}
}

func TestLaTeXCompiles(t *testing.T) {
	pdflatex, err := exec.LookPath("pdflatex")
	if err != nil {
		t.Skip("no pdflatex")
	}
	table := result.Table{Title: "two\nlines \\undefined", Note: "μ\n\\undefined", Rows: [][]string{{"*"}, {"[1, 2]", "°°′′²₀ᵦ"}}}
	for _, r := range slices.Concat(slices.Sorted(maps.Keys(mathSymbols)), slices.Sorted(maps.Keys(textSymbols)), []rune("aç1₂ᵃ中")) {
		s := string(r)
		table.Rows = append(table.Rows, []string{s + s + "x", s + "\u0302\u0303²", "\u0304" + s + "\u0327"})
	}
	var b strings.Builder
	if err := LaTeX(&b, table); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), pdflatex, "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "note.tex")
	cmd.Dir = t.TempDir()
	note := "\\documentclass{article}\\begin{document}\n" + b.String() + "\\end{document}\n"
	if err := os.WriteFile(filepath.Join(cmd.Dir, "note.tex"), []byte(note), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestFileNames(t *testing.T) {
	got := FileNames([]string{"fit", "Fit", "fit-2", "../../x y", "", "μ", "nul", strings.Repeat("a", 300)}, "plot")
	want := []string{"fit", "fit-2", "fit-2-2", "x-y", "plot", "plot-2", "plot-nul", strings.Repeat("a", 80)}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
