package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"go-hep.org/x/hep/groot/rhist"
	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"
	"go-hep.org/x/hep/hbook"
)

func writeROOT(tb testing.TB, fill func(top, sub riofs.Directory)) string {
	path := filepath.Join(tb.TempDir(), "events.root")
	f, err := riofs.Create(path)
	must(tb, err)
	sub, err := f.Mkdir("dir")
	must(tb, err)
	fill(f, sub)
	must(tb, f.Close())
	return path
}

// putTree writes n entries, calling set before each.
func putTree(tb testing.TB, dir riofs.Directory, name string, vars []rtree.WriteVar, n int, set func(i int)) {
	w, err := rtree.NewWriter(dir, name, vars, rtree.WithZlib(1), rtree.WithBasketSize(max(1000, n/4)))
	must(tb, err)
	for i := range n {
		set(i)
		_, err := w.Write()
		must(tb, err)
	}
	must(tb, w.Close())
}

func writeXYTree(tb testing.TB, x, y []float64) string {
	return writeROOT(tb, func(_, sub riofs.Directory) {
		var a, b float64
		putTree(tb, sub, "t", []rtree.WriteVar{{Name: "x", Value: &a}, {Name: "y", Value: &b}}, len(x), func(i int) { a, b = x[i], y[i] })
	})
}

func TestBranchTypes(t *testing.T) {
	path := writeROOT(t, func(top, _ riofs.Directory) {
		putTree(t, top, "t", []rtree.WriteVar{
			{Name: "f", Value: new(float32(1.5))}, {Name: "i", Value: new(int16(-3))},
			{Name: "u", Value: new(uint32(4e9))}, {Name: "b", Value: new(true)},
			{Name: "n", Value: new(int32(2))}, {Name: "jets", Value: &[]float64{1, 2}, Count: "n"},
			{Name: "p", Value: &[3]float64{}}, {Name: "s", Value: new("text")},
		}, 1, func(int) {})
	})
	wantValues(t, path, []string{"f", "i", "u", "b", "n"}, []float64{1.5}, []float64{-3}, []float64{4e9}, []float64{1}, []float64{2})
	for name, want := range map[string]string{"jets": "jagged", "p": "an array", "s": "text"} {
		_, err := readFile(path, "t", name)
		wantError(t, err, path, `column "`+name+`"`, want)
	}
}

func TestChoiceOfTree(t *testing.T) {
	path := writeROOT(t, func(top, sub riofs.Directory) {
		putTree(t, top, "a", []rtree.WriteVar{{Name: "x", Value: new(1.0)}}, 1, func(int) {})
		putTree(t, sub, "b", []rtree.WriteVar{{Name: "x", Value: new(2.0)}}, 1, func(int) {})
	})
	got, err := readFile(path, "dir/b", "x")
	if err != nil || got[0][0] != 2 {
		t.Errorf("got %v, %v", got, err)
	}
	for tree, want := range map[string]string{"": `"dir/b", "a"`, "dir/c": `directory "dir" holds "b"`, "dir": "not a TTree"} {
		_, err := Open(path, tree)
		wantError(t, err, path, want)
	}
	_, err = Open(writeHistograms(t), "")
	wantError(t, err, "no TTree", "histogram:")
}

func TestRNTuple(t *testing.T) {
	// go-hep cannot write one, so a class name of the same length is replaced.
	content, err := os.ReadFile(writeROOT(t, func(top, _ riofs.Directory) {
		_, err := top.Mkdir("events")
		must(t, err)
	}))
	must(t, err)
	renamed := bytes.ReplaceAll(content, []byte("TDirectory\x06events"), []byte("R::RNTuple\x06events"))
	renamed = bytes.ReplaceAll(renamed, []byte("TDirectoryFile\x06events"), []byte("ROOT:::RNTuple\x06events"))
	_, err = Open(writeFile(t, "a.root", renamed), "")
	wantError(t, err, "RNTuple", "mktree", "Parquet")
}

var weighted = Histogram{Edges: []float64{0, 1, 3}, Contents: []float64{7, 2}, Errors: []float64{5, 2}}

func writeHistograms(t *testing.T) string {
	h := hbook.NewH1DFromEdges(weighted.Edges)
	h.FillN([]float64{-1, 0.5, 0.5, 2, 9}, []float64{1, 3, 4, 2, 1})
	bad := hbook.NewH1D(2, 0, 1)
	bad.Fill(0.7, math.NaN())
	count := hbook.NewH1D(1, 0, 1)
	count.Fill(0.5, 9)
	count.Binning.Bins[0].Dist.Dist.SumW2 = math.NaN()
	return writeROOT(t, func(top, sub riofs.Directory) {
		must(t, top.Put("d", rhist.NewH1DFrom(bad))) // an older cycle
		must(t, top.Put("d", rhist.NewH1DFrom(h)))
		must(t, sub.Put("f", rhist.NewH1FFrom(h)))
		must(t, sub.Put("i", rhist.NewH1IFrom(h)))
		must(t, top.Put("equal", rhist.NewH1DFrom(hbook.NewH1D(2, 0, 1))))
		must(t, top.Put("count", rhist.NewH1DFrom(count)))
		must(t, top.Put("plane", rhist.NewH2DFrom(hbook.NewH2D(2, 0, 1, 2, 0, 1))))
	})
}

func TestHistograms(t *testing.T) {
	path := writeHistograms(t)
	file, err := OpenHistograms(path)
	must(t, err)
	equal := Histogram{[]float64{0, 0.5, 1}, []float64{0, 0}, []float64{0, 0}}
	count := Histogram{[]float64{0, 1}, []float64{9}, []float64{3}}
	for name, want := range map[string]Histogram{"d": weighted, "dir/f": weighted, "/dir/i": weighted, "count": count, "equal": equal} {
		if got, err := file.Get(name); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{
		"": "not found", "g": "not found", "dir/g": "not found", "no/f": "not found", "d/f": "not found",
		"plane": "TH2D", "dir": "TDirectory", "d;1": "bin 2 is NaN",
	} {
		_, err := file.Get(name)
		wantError(t, err, path, want)
		if errors.Is(err, ErrNotFound) != (want == "not found") {
			t.Errorf("%s: ErrNotFound is wrong for %v", name, err)
		}
	}
	must(t, file.Close())
}

func TestHistogramAttachmentsAreSteppedOver(t *testing.T) {
	object := func(members ...any) []byte {
		body := []byte{0, 1} // the version
		for _, m := range members {
			var err error
			body, err = binary.Append(body, binary.BigEndian, m)
			must(t, err)
		}
		return append(binary.BigEndian.AppendUint32(nil, 1<<30|uint32(len(body))), body...)
	}
	other, none := object(), int32(0)
	axis := object(other, other, int32(1), 2.0, 3.0, none)
	base := object(other, other, other, other, int32(3), axis, axis, axis, [68]byte{}, none, none, []byte("TPaveStats…"))
	stored, err := decodeTH1(object(base, int32(3), []int16{1, -4, 1}), binReaders["TH1S"])
	must(t, err)
	if got, want := stored.histogram(), (Histogram{[]float64{2, 3}, []float64{-4}, []float64{2}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDamagedHistograms(t *testing.T) {
	path := writeHistograms(t)
	corrupt(t, path, func(at int) {
		file, err := OpenHistograms(path)
		if err != nil {
			wantError(t, err, path)
			return
		}
		if got, err := file.Get("dir/f"); err == nil && len(got.Contents) != len(weighted.Contents) {
			t.Errorf("byte %d: got %v", at, got)
		}
		must(t, file.Close())
	})
}
