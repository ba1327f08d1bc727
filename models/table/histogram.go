package table

import (
	"errors"
	"fmt"
	"math"
	"os"

	"go-hep.org/x/hep/groot/riofs"
)

// Histogram is a one-dimensional histogram without underflow and overflow.
// Edges has one more element than Contents and Errors. An error is the root of
// the sum of squared weights, or of the content if that sum was not stored.
type Histogram struct{ Edges, Contents, Errors []float64 }

// Histograms is a ROOT file, opened once for many look-ups.
type Histograms struct {
	file *os.File
	root *rootFile
}

// OpenHistograms opens the ROOT file at path.
func OpenHistograms(path string) (*Histograms, error) {
	file, data, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	root, err := openROOT(path, data)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Histograms{file, root}, nil
}

// Get returns the TH1 (D, F, I, L, S or C) at a path such as "dir/name". The
// error wraps ErrNotFound if nothing has that name.
func (h *Histograms) Get(name string) (_ Histogram, err error) {
	path := h.root.path
	defer catch(path, &err)
	key, err := h.root.find("histogram", name)
	if err != nil {
		return Histogram{}, err
	}
	readBin, ok := binReaders[key.ClassName()]
	if !ok {
		return Histogram{}, fmt.Errorf("%s: %q is a %s, not a one-dimensional histogram; name a TH1, or save it as a TH1D", path, name, key.ClassName())
	}
	stored, err := h.decode(key, readBin)
	if err != nil {
		return Histogram{}, damaged(path, fmt.Errorf("histogram %q: %w", name, err))
	}
	hist := stored.histogram()
	if err := hist.check(); err != nil {
		return Histogram{}, fmt.Errorf("%s: histogram %q: %w; correct it and write the file again", path, name, err)
	}
	return hist, nil
}

// Close releases the file.
func (h *Histograms) Close() error { return h.file.Close() }

func (h *Histograms) decode(key *riofs.Key, readBin func(*cursor) float64) (th1, error) {
	if err := checkRecord(h.root.data, key.SeekKey()); err != nil {
		return th1{}, err
	}
	data, err := key.Bytes()
	if err != nil {
		return th1{}, err
	}
	return decodeTH1(data, readBin)
}

func (t th1) histogram() Histogram {
	h := Histogram{Edges: t.edges, Contents: t.contents[1 : t.bins+1]}
	if len(h.Edges) == 0 {
		width := (t.high - t.low) / float64(t.bins)
		for i := range t.bins {
			h.Edges = append(h.Edges, t.low+float64(i)*width)
		}
		h.Edges = append(h.Edges, t.high)
	}
	for bin := 1; bin <= t.bins; bin++ {
		h.Errors = append(h.Errors, t.binError(bin))
	}
	return h
}

// binError also gives a count whose stored error is NaN its Poisson error. The
// observed data of Combine's own template tutorial have such a bin.
func (t th1) binError(bin int) float64 {
	content := t.contents[bin]
	if len(t.sumW2) == 0 || math.IsNaN(t.sumW2[bin]) && content == math.Trunc(content) {
		return math.Sqrt(math.Abs(content))
	}
	return math.Sqrt(t.sumW2[bin])
}

func (h Histogram) check() error {
	for i, content := range h.Contents {
		low, high := h.Edges[i], h.Edges[i+1]
		if !finite(low) || !finite(high) || low >= high {
			return fmt.Errorf("bin %d runs from %g to %g, but edges must be finite and rise", i+1, low, high)
		}
		if !finite(content) || !finite(h.Errors[i]) {
			return fmt.Errorf("bin %d is %g ± %g, which is not finite", i+1, content, h.Errors[i])
		}
	}
	return nil
}
