package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writeFile(tb testing.TB, name string, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	must(tb, os.WriteFile(path, content, 0o600))
	return path
}

func readFile(path, tree string, names ...string) ([][]float64, error) {
	f, err := Open(path, tree)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return f.Read(names)
}

func wantValues(t *testing.T, path string, names []string, want ...[]float64) {
	t.Helper()
	got, err := readFile(path, "", names...)
	must(t, err)
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("%v: got %v, want %v", names, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

var xy = []string{"x", "y"}

// formats write the columns x and y, in several batches where there are any.
var formats = map[string]func(tb testing.TB, x, y []float64) string{
	"csv": func(tb testing.TB, x, y []float64) string {
		text := []byte("x,y\n")
		for i := range x {
			text = fmt.Appendf(text, "%v,%v\n", x[i], y[i])
		}
		return writeFile(tb, "events.csv", text)
	},
	"parquet": func(tb testing.TB, x, y []float64) string { return writeParquet(tb, batches(x, y)) },
	"arrow":   func(tb testing.TB, x, y []float64) string { return writeArrow(tb, batches(x, y)) },
	"root":    writeXYTree,
}

func events(n int) (x, y []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		x, y = append(x, math.Round(1e6*rng.NormFloat64())/1e4), append(y, float64(i))
	}
	return x, y
}

func TestEveryFormat(t *testing.T) {
	for name, write := range formats {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{0, 1, 300_000} {
				x, y := events(n)
				wantValues(t, write(t, x, y), []string{"y", "x"}, y, x)
			}
			x, y := events(10)
			y[6] = math.Inf(-1)
			path := write(t, x, y)
			wantValues(t, path, []string{"x"}, x)
			_, err := readFile(path, "", xy...)
			place := "row 7 (index 6)"
			if name == "csv" {
				place = "events.csv:8:"
			}
			wantError(t, err, path, place, `column "y"`, "Inf")
			_, err = readFile(path, "", "mass")
			wantError(t, err, path, `no column "mass"`, `"x", "y"`)
		})
	}
}

func TestReadsAreIndependent(t *testing.T) {
	x, y := events(50)
	for name, write := range formats {
		f, err := Open(write(t, x, y), "")
		must(t, err)
		for range 3 {
			got, err := f.Read([]string{"x", "x"})
			must(t, err)
			got[0][0]++
			if !slices.Equal(got[1], x) || !slices.Equal(f.Columns(), xy) {
				t.Errorf("%s: got %v of %v", name, got[1], f.Columns())
			}
		}
		must(t, f.Close())
	}
}

func TestOpenRefuses(t *testing.T) {
	text := []byte("x,y\n1,2\n3,4\n")
	for _, c := range []struct{ path, tree, want string }{
		{filepath.Join(t.TempDir(), "absent.csv"), "", "check the path"},
		{t.TempDir(), "", "folder"},
		{writeFile(t, "a.csv", nil), "", "empty"},
		{writeFile(t, "a.csv", text), "t", "only a .root file"},
		{writeFile(t, "a.PQ", text), "", "not in the format"},
		{writeFile(t, "a.feather", text), "", "not in the format"},
		{writeFile(t, "a.root", text), "", "not in the format"},
		{writeFile(t, "a.arrow", []byte(messageStart+"\x08\x00\x00\x00")), "", "Arrow stream"},
	} {
		_, err := Open(c.path, c.tree)
		wantError(t, err, c.path, c.want)
	}
}

// corrupt calls check on copies of a file that each differ in one byte.
func corrupt(t *testing.T, path string, check func(at int)) {
	original, err := os.ReadFile(path)
	must(t, err)
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		content, at := slices.Clone(original), rng.IntN(len(original))
		content[at] ^= byte(1 + rng.IntN(255))
		must(t, os.WriteFile(path, content, 0o600))
		check(at)
	}
}

func TestDamagedFiles(t *testing.T) {
	x, y := events(360) // Enough for ROOT to compress each basket.
	for _, name := range []string{"parquet", "arrow", "root"} {
		t.Run(name+"/corrupted", func(t *testing.T) {
			path := formats[name](t, x, y)
			corrupt(t, path, func(at int) {
				got, err := readFile(path, "", xy...)
				switch {
				case err != nil:
					wantError(t, err, path)
				case len(got[0]) != len(x) || len(got[1]) != len(y):
					t.Errorf("byte %d: read %d and %d of %d rows", at, len(got[0]), len(got[1]), len(x))
				case name == "root" && !reflect.DeepEqual(got[1], y): // Only here is there a checksum.
					t.Errorf("byte %d: wrong values", at)
				}
			})
		})
		t.Run(name+"/truncated", func(t *testing.T) {
			path := formats[name](t, x, y)
			info, err := os.Stat(path)
			must(t, err)
			for size := info.Size() - 1; size >= 0; size -= 41 {
				must(t, os.Truncate(path, size))
				_, err := readFile(path, "", xy...)
				wantError(t, err, path)
			}
		})
	}
}

func TestLongListKeepsSimilarNames(t *testing.T) {
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprint("jet", i))
	}
	got := list(append(names, "B_M"), "b_mass")
	if !strings.HasPrefix(got, `"B_M", "jet0"`) || !strings.HasSuffix(got, "and 441 more") {
		t.Error(got)
	}
}

func BenchmarkRead(b *testing.B) {
	x, y := events(1_000_000)
	for _, name := range []string{"csv", "parquet", "arrow", "root"} {
		b.Run(name, func(b *testing.B) {
			path := formats[name](b, x, y)
			b.ReportAllocs()
			for b.Loop() {
				_, err := readFile(path, "", xy...)
				must(b, err)
			}
			b.ReportMetric(float64(b.N*len(x))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
