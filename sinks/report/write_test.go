package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toymc/engine/result"
	"toymc/sinks/plots/plotstest"
)

const hostile = `</title></text></svg><script>document.title="ran"</script><img src=x onerror=alert(1)> & {{.}}`

func sample() result.Page {
	pulls := result.Table{Name: "pulls", Title: "Pulls", Note: "A correct fit has a mean of 0 and a width of 1.",
		Header: []string{"Parameter", "Truth", "Mean of θ̂", "Bias", "Pull mean", "Pull width", "Coverage", "Verdict"}}
	for i := range 328 {
		pulls.Rows = append(pulls.Rows, []string{fmt.Sprint("jet_energy_scale_", i), "0", "0.012 ± 0.003", "+0.5 −0.2", "-0.02 ± 0.01", "0.99 ± 0.01", "68.1%", "fine"})
	}
	return result.Page{
		Title: "Search for B⁰ → μ⁺μ⁻ in 140 fb⁻¹", Kind: "exclusion",
		Answer:   "μ < 1.35 at 95% CL: every larger signal strength has CLₛ ≤ 0.05, from 100,000 toys at each point.",
		Warnings: []string{"12 fits failed; they are left out."},
		Tables: []result.Table{{Name: "limits", Title: "Upper limits", Header: []string{"Limit", "μ"},
			Rows: [][]string{{"Observed", "1.35 ± 0.01"}, {"Expected", "1.18 ± 0.01"}}}, pulls},
		Figures: plotstest.Gallery(),
		Health: result.Health{Toys: 1e7, Failed: 12, OnBound: 250000,
			Worst: []result.WorstToy{{Ensemble: "signal + background", Toy: 4711, Why: "The fit ran out of calls."}}},
		Methods: "Limits were set with the CLₛ method and the profile likelihood ratio q̃.",
		Seed:    18446744073709551615, Version: "v0.1.0", Study: "study: exclusion\nmodel:\n  file: workspace.json\n",
	}
}

// hostilePage has markup in every string that a user can choose.
func hostilePage() result.Page {
	h := hostile
	return result.Page{
		Title: h, Kind: h, Answer: h, Warnings: []string{h}, Methods: h, Version: h, Study: h,
		Tables: []result.Table{{Name: h, Title: h, Header: []string{h}, Rows: [][]string{{h, h}}, Note: h}},
		Health: result.Health{Worst: []result.WorstToy{{Ensemble: h, Why: h}}},
		Figures: []result.Figure{{Name: h, Title: h, Caption: h, X: result.Axis{Label: h}, Panel: result.Panel{
			Y: result.Axis{Names: []string{h}}, Marks: []result.Mark{{Label: h}}, Series: []result.Series{{Label: h, Style: result.Line}},
		}}},
	}
}

func written(t *testing.T, p result.Page, formats ...string) (dir, html string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "my run")
	if err := Write(dir, p, formats); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	return dir, string(data)
}

func wantInOrder(t *testing.T, html string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		var found bool
		if _, html, found = strings.Cut(html, part); !found {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
}

func TestPageOfTwentyFourFigures(t *testing.T) {
	p := sample()
	p.Figures = append(p.Figures, p.Figures...)
	_, html := written(t, p)
	wantInOrder(t, html, "<h1>Search for", "μ &lt; 1.35", "12 fits failed", "Upper limits", "All 328 rows", "jet_energy_scale_327",
		"<svg", "The data with the fitted model", "10,000,000", "12 (&lt; 0.01%)", "250,000 (2.5%)", "--toy 4711",
		"Limits were set", "18446744073709551615", "v0.1.0", "workspace.json")
	if n := strings.Count(html, "<svg"); n != 24 {
		t.Errorf("%d plots, want 24", n)
	}
	if len(html) > 1<<20 {
		t.Errorf("the page takes %d bytes", len(html))
	}
	for _, outside := range []string{"<script", "<link", " src=", `href="http`, "url(", "ZgotmplZ"} {
		if strings.Contains(html, outside) {
			t.Errorf("the page contains %q", outside)
		}
	}
}

func TestFilesAreSafeUniqueAndLinked(t *testing.T) {
	p := result.Page{
		Figures: []result.Figure{{Name: "../Fit"}, {Name: "fit"}},
		Tables:  []result.Table{{Name: "/a/b"}, {Name: "μ"}},
	}
	dir, html := written(t, p, "pdf", "png", "pdf")
	want := strings.Fields(`plots/fit.svg plots/fit.pdf plots/fit.png plots/fit-2.svg plots/fit-2.pdf plots/fit-2.png
		tables/a-b.csv tables/a-b.tex tables/table.csv tables/table.tex`)
	for _, name := range want {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
		wantInOrder(t, html, `href="`+name+`"`)
	}
	if got, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(got) != len(want) {
		t.Errorf("wrote %q", got)
	}
}

func TestUsersTextIsNotMarkup(t *testing.T) {
	_, html := written(t, hostilePage())
	if strings.Contains(html, "<script") || strings.Contains(html, "<img") || strings.Count(html, "</svg>") != 1 {
		t.Error("markup got through")
	}
}

func TestErrors(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	broken := result.Figure{Name: "broken", Panel: result.Panel{Series: []result.Series{{Style: result.Line, X: []float64{1}}}}}
	for want, err := range map[string]error{
		`"gif"`:    Write(t.TempDir(), result.Page{}, []string{"gif"}),
		`"broken"`: Write(t.TempDir(), result.Page{Figures: []result.Figure{broken}}, nil),
		file:       Write(file, result.Page{}, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestReplayIsQuoted(t *testing.T) {
	for _, c := range [][3]string{
		{"out/run-1", "mu=1.5", `out/run-1 --ensemble mu=1.5`},
		{"my run", "it's $HOME", `'my run' --ensemble 'it'\''s $HOME'`},
		{"-x", "", `./-x --ensemble ''`},
		{"a;b", "=x", `'a;b' --ensemble '=x'`},
	} {
		want := "toymc replay " + c[2] + " --toy 7"
		if got := replay(c[0], result.WorstToy{Ensemble: c[1], Toy: 7}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
