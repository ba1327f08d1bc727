package report_test

import (
	"fmt"
	"io/fs"
	"log"
	"os"

	"toymc/engine/result"
	"toymc/sinks/report"
)

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	page := result.Page{
		Title:   "Upper limit",
		Answer:  "μ < 1.35 at 95% CL.",
		Tables:  []result.Table{{Name: "limits", Rows: [][]string{{"Observed", "1.35"}}}},
		Figures: []result.Figure{{Name: "cls", X: result.Axis{Label: "μ"}}},
	}
	if err := report.Write(dir, page, []string{"pdf"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(fs.Glob(os.DirFS(dir), "*/*"))
	// Output: [plots/cls.pdf plots/cls.svg tables/limits.csv tables/limits.tex] <nil>
}
