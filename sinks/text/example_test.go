package text_test

import (
	"log"
	"os"

	"toymc/engine/result"
	"toymc/sinks/text"
)

func fitTable() result.Table {
	return result.Table{
		Title:  "Parameters",
		Header: []string{"Name", "Value", "State"},
		Rows:   [][]string{{"μ̂", "-1.2 ± 0.3", "free"}, {"n_bkg", "120 ± 11", "fixed"}},
		Note:   "Errors are from the Hessian.",
	}
}

func ExamplePrint() {
	page := result.Page{
		Title: "Mass fit", Answer: "The fit converged.",
		Tables: []result.Table{fitTable()}, Warnings: []string{"not printed"},
	}
	if err := text.Print(os.Stdout, page); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Mass fit
	//
	// The fit converged.
	//
	// Parameters
	//   Name        Value  State
	//   ─────  ──────────  ─────
	//   μ̂      -1.2 ± 0.3  free
	//   n_bkg    120 ± 11  fixed
	// Errors are from the Hessian.
}

func ExampleLaTeX() {
	if err := text.LaTeX(os.Stdout, fitTable()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// % Parameters
	// \begin{tabular}{lrl}
	// \hline
	// Name & Value & State \\
	// \hline
	// $\hat{{\mu}}$ & $-$1.2 ${\pm}$ 0.3 & free \\
	// n\_bkg & 120 ${\pm}$ 11 & fixed \\
	// \hline
	// \end{tabular}
	// % Errors are from the Hessian.
}
