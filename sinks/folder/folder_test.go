package folder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toymc/models/table"
)

// fixture is a folder that every release must open. It is never made again; a new format gets one beside it.
const fixture = "testdata/format-1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Folder {
	t.Helper()
	f, err := Open(dir)
	must(t, err)
	f.Warn = func(text string) { t.Error(text) }
	return f
}

func copyOfFixture(t *testing.T) *Folder {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture)))
	return open(t, dir)
}

func TestFixtureRecord(t *testing.T) {
	f := open(t, fixture)
	r := f.Record
	if r.Format != 1 || r.Numerics != 1 || r.Toys != 60 || r.Shards != 2 || r.Resolved["study.seed"] != "1" || len(r.Inputs) != 1 || !intact(f.Path(r.Inputs[0].Copy), r.Inputs[0]) {
		t.Errorf("the record is %+v", r)
	}
	page, err := f.Page()
	if must(t, err); page.Title != "A run folder of format 1" || page.Health.Toys != 60 || len(page.Tables) == 0 || len(page.Figures) == 0 {
		t.Errorf("the page is %+v", page)
	}
}

func TestFixtureParts(t *testing.T) {
	f := open(t, fixture)
	parts, err := f.List()
	if must(t, err); len(parts) != 2 {
		t.Fatalf("the parts are %+v", parts)
	}
	for i, part := range parts {
		tallies, err := f.Read(part)
		must(t, err)
		if got := tallies[0]; got.Toys != 30 || got.Kept[0].Count != 30 || got.Moments[0].Count != 30 || len(got.Histograms) == 0 {
			t.Errorf("the tally of %s is %+v", part.Name, got)
		}
		rows, err := table.Open(f.rowsPath(part.Name), "")
		must(t, err)
		columns, err := rows.Read([]string{"toy", "mu_pull"})
		must(t, err)
		must(t, rows.Close())
		sum := 0.0
		for _, pull := range columns[1] {
			sum += pull
		}
		// The third moments are those of the pull.
		if gap := sum - tallies[0].Moments[2].Powers[0].Value(); columns[0][0] != float64(30*i) || len(columns[0]) != 30 || gap*gap > 1e-20 {
			t.Errorf("the rows of %s are not those of its tally: %v", part.Name, columns)
		}
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	f := copyOfFixture(t)
	f.Record.Format = Format + 1
	must(t, writeJSON(f.Path("run.json"), f.Record))
	if _, err := Open(f.Dir); err == nil || !strings.Contains(err.Error(), "run.json has the format") {
		t.Error(err)
	}
}

func TestPrune(t *testing.T) {
	f := copyOfFixture(t)
	parts, err := f.List()
	must(t, err)
	must(t, os.WriteFile(f.Path("toys", "notes.txt"), nil, 0o666))
	prune := func(used string, left ...string) {
		t.Helper()
		must(t, f.Prune([]string{used}))
		if got, _ := filepath.Glob(f.Path("toys", "*")); !slices.Equal(got, left) {
			t.Errorf("%q are left, not %q", got, left)
		}
	}
	prune(parts[0].Name, f.rowsPath(parts[0].Name))
	// A second process, which counted on the other part, must not remove this one.
	prune(parts[1].Name, f.rowsPath(parts[0].Name))
	if !exists(f.Path("stray", "notes.txt")) {
		t.Error("a user's file is gone")
	}
}
