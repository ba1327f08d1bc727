package models_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go-hep.org/x/hep/groot"
	"go-hep.org/x/hep/groot/rhist"
	"go-hep.org/x/hep/hbook"

	"toymc/models"
	"toymc/models/modeltest"
	"toymc/models/spec"
)

// expect checks the first argument of some measurements, with some parameters moved.
func expect(t *testing.T, m *models.Model, at, want map[string]float64) {
	t.Helper()
	theta := m.Values()
	for name, value := range at {
		theta[m.Index(name)] = value
	}
	p, err := m.Predict(theta)
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for i, x := range m.Measurements {
		if value, ok := want[x.Name]; ok {
			if found++; math.Abs(p.Args[i][0]/value-1) > 1e-6 {
				t.Errorf("at %v, %s expects %.8g, not %.8g", at, x.Name, p.Args[i][0], value)
			}
		}
	}
	if found != len(want) {
		t.Errorf("only %d of the measurements %v exist", found, want)
	}
}

type values = map[string]float64

// It is written as Python would write it, so that its digest is that of this text.
const workspace = `{"channels": [{"name": "sr", "samples": [` +
	`{"data": [5.0, 10.0], "modifiers": [{"data": null, "name": "mu", "type": "normfactor"}, {"data": null, "name": "lumi", "type": "lumi"}], "name": "signal"}, ` +
	`{"data": [50.0, 60.0], "modifiers": [{"data": {"hi": 1.2, "lo": 0.9}, "name": "jes", "type": "normsys"}, ` +
	`{"data": {"hi_data": [56.0, 61.0], "lo_data": [48.0, 57.0]}, "name": "shape", "type": "histosys"}, {"data": [5.0, 0.0], "name": "stat", "type": "staterror"}], "name": "top"}, ` +
	`{"data": [8.0, 4.0], "modifiers": [{"data": [2.0, 1e-05], "name": "fake", "type": "shapesys"}, {"data": null, "name": "free", "type": "shapefactor"}], "name": "fakes"}]}], ` +
	`"measurements": [{"config": {"parameters": [{"auxdata": [1.0], "bounds": [[0.5, 1.5]], "inits": [1.0], "name": "lumi", "sigmas": [0.02]}], "poi": "mu"}, "name": "fit"}], ` +
	`"observations": [{"data": [60.0, 70], "name": "sr"}], "version": "1.0.0"}`

func TestHistFactoryModifiers(t *testing.T) {
	m := modeltest.Build(t, "import: w.json", "w.json", workspace)
	if m.Interest != "mu" || m.Index("stat[1]") >= 0 || m.Free != 9 {
		t.Errorf("the free parameters are %v, with the interest %q", m.Names(), m.Interest)
	}
	expect(t, m, nil, values{"sr[0]": 63, "sr[1]": 74, "fake_aux[0]": 16, "lumi_aux": 1})
	expect(t, m, values{"mu": 2, "lumi": 1.1, "stat[0]": 1.2, "fake[0]": 0.5, "free[1]": 3}, values{"sr[0]": 11 + 60 + 4, "sr[1]": 22 + 60 + 12, "fake_aux[0]": 8})
	expect(t, m, values{"jes": 2, "shape": -3}, values{"sr[0]": 13 + (50-6)*1.44, "sr[1]": 14 + (60-9)*1.44})
	expect(t, m, values{"jes": -1, "shape": 1}, values{"sr[0]": 13 + 56*0.9})
	expect(t, m, values{"shape": 0.5}, values{"sr[0]": 63 + 0.5*4 + 0.5*(15*0.5-10*0.125+3*0.03125)/8*2})
	// Inside ±1 the normsys polynomial meets the exponential with two derivatives, so just inside they agree.
	expect(t, m, values{"jes": 0.99}, values{"sr[0]": 13 + 50*math.Pow(1.2, 0.99)})
	expect(t, m, values{"jes": -0.99}, values{"sr[0]": 13 + 50*math.Pow(0.9, 0.99)})
}

func TestPatchesAndTheirDigest(t *testing.T) {
	const patch = `[{"op": "replace", "path": "/channels/0/samples/0/data", "value": [1, 2]}]`
	set := fmt.Sprintf(`{"metadata": {"digests": {"sha256": "%x"}}, "patches": [{"metadata": {"name": "light"}, "patch": %s}]}`, sha256.Sum256([]byte(workspace)), patch)
	reformatted := strings.NewReplacer(", ", ",\n", "5.0", "5.00").Replace(workspace)
	expect(t, modeltest.Build(t, "import: w.json\npatch: p.json", "w.json", workspace, "p.json", patch), nil, values{"sr[1]": 66})
	expect(t, modeltest.Build(t, "import: w.json\npatch: p.json\npatch_name: light", "w.json", reformatted, "p.json", set), nil, values{"sr[1]": 66})
	for _, c := range [][3]string{
		{"patch: p.json\npatch_name: light", strings.Replace(workspace, "60.0", "61.0", 1), "its digest differs"},
		{"patch: p.json\npatch_name: lihgt", workspace, `did you mean "light"?`},
		{"", strings.Replace(workspace, "[50.0, 60.0]", "[50.0]", 1), "give one yield per bin"},
		{"", strings.Replace(workspace, "[8.0, 4.0]", "[8.0, null]", 1), "holds null"},
		{"", strings.Replace(workspace, `"shape"`, `"stat"`, 1), "rename one"},
		{"", workspace[:200], "w.json:1:200: not valid JSON"},
	} {
		if _, err := modeltest.Try(t, "import: w.json\n"+c[0], "w.json", c[1], "p.json", set); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("the error is %v; want it to hold %q", err, c[2])
		}
	}
}

func TestTemplatesMeanWhatAWorkspaceMeans(t *testing.T) {
	m := modeltest.Build(t, `parameters: {mu: {value: 1}}
channels:
  sr:
    observables: {x: {edges: [0, 1, 3]}}
    samples:
      signal: {template: [5, 10], scale: mu^2}
      top:
        template: {counts: [50, 60], errors: [5, 0]}
        systematics: {jes: {up: 1.2, down: 0.9}, shape: {up: [56, 61], down: [48, 57]}}
    data: [0.5, 1, 2.9, 3]`)
	expect(t, m, values{"mu": 2, "jes": 2, "shape": -3, "sr_stat[0]": 1.1}, values{"sr[0]": 20 + 44*1.44*1.1, "sr[1]": 40 + 51*1.44})
	if data, _ := m.Observed(); fmt.Sprint(data.Counts(m.Channels[0])) != "[1 3]" {
		t.Errorf("the observed counts are %v", data.Counts(m.Channels[0]))
	}
}

const card = `imax 2
kmax 5
bin          sr cr
observation  9  40
bin      sr   sr   sr    cr
process  sig  top  fake  top
process  0    1    2     1
rate     2    4    1.5   30
lumi   lnN    1.1  -        -    -   # a comment
jes    lnN    -    0.8/1.3  -    0
norm   lnU    -    2        -    2
side   gmN 3  -    -        0.5  -
k      rateParam  *  top  1 [0,5]
k      param  1  -0.1/+0.3
twice  rateParam  cr  t*  (2*@0+TMath::Exp(0)) k
theory group = lumi jes
`

func TestCountingDatacard(t *testing.T) {
	m := modeltest.Build(t, "import: card.txt", "card.txt", strings.ReplaceAll(card, "\n", "\r\n"))
	expect(t, m, nil, values{"sr[0]": 2 + 4 + 2, "cr[0]": 90, "side_aux": 4})
	expect(t, m, values{"r": 2, "lumi": 2, "jes": -1, "norm": 0.5, "side": 1, "k": 1.5}, values{"sr[0]": 4*1.21 + 4*0.8*math.Sqrt2*1.5 + 0.5, "cr[0]": 30 * math.Sqrt2 * 1.5 * 4})
	up, down, s := math.Log(1.3), -math.Log(0.8), (15*0.5-10*0.125+3*0.03125)/8
	expect(t, m, values{"jes": 0.25}, values{"sr[0]": 4 + 4*math.Exp(0.25*(up+down)/2+0.25*s*(up-down)/2)})
	if k := m.Parameters[m.Index("k")]; math.Abs(k.Low-0.6)+math.Abs(k.High-2.2) > 1e-12 || len(m.Groups) != 1 {
		t.Errorf("k has the range [%g, %g], and the groups are %v", k.Low, k.High, m.Groups)
	}
	for _, c := range [][3]string{
		{"norm   lnU", "norm   trG", `card.txt:11:1: norm is of the type "trG", which is not supported`},
		{"kmax 5", "kmax 6", "card.txt:2:1: kmax is 6"},
		{"kmax 5", "early lnN 1.1 - - -", "card.txt:2:1: this lnN line stands before `rate`"},
		{"0.5  -", "0.5", "card.txt:12:1: side has 3 entries for 4 processes"},
		{"1.5   30", "1,5   30", "write decimals with a point"},
		{"kmax 5", "shapes * * w.root w:$PROCESS", "card.txt:2:1: the shape w:$PROCESS of sig is in a RooWorkspace"},
		{"theory group = lumi jes", "nuisance edit rename a b c d", "is not supported"},
	} {
		if _, err := modeltest.Try(t, "import: card.txt", "card.txt", strings.Replace(card, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q the error is %v; want it to hold %q", c[1], err, c[2])
		}
	}
}

// rootFile returns a ROOT file of histograms, each filled with so many entries of a weight in each bin.
func rootFile(t *testing.T, weight float64, entries map[string][]int) string {
	path := filepath.Join(t.TempDir(), "shapes.root")
	file, err := groot.Create(path)
	for name, counts := range entries {
		h := hbook.NewH1D(len(counts), 0, 1)
		for bin, n := range counts {
			for range n {
				h.Fill((float64(bin)+0.5)/float64(len(counts)), weight)
			}
		}
		err = errors.Join(err, file.Put(name, rhist.NewH1DFrom(h)))
	}
	err = errors.Join(err, file.Close())
	text, failure := os.ReadFile(path)
	if err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	return string(text)
}

func TestTemplateDatacard(t *testing.T) {
	shapes := rootFile(t, 0.5, map[string][]int{"data_obs": {20, 4}, "sig125": {4, 8}, "bkg": {16, 4}, "bkg_jesUp": {18, 12}, "bkg_jesDown": {16, 2}})
	const card = "shapes * * s.root $PROCESS $PROCESS_$SYSTEMATIC\nshapes sig * s.root sig$MASS\nobservation -1\nbin a a\nprocess sig bkg\nprocess 0 1\nrate -1 10\njes %s - 1\n%s"
	build := func(kind, more string) *models.Model {
		return modeltest.Build(t, "import: card.txt\nmass: 125", "card.txt", fmt.Sprintf(card, kind, more), "s.root", shapes)
	}
	expect(t, build("shape", ""), values{"jes": 1}, values{"a[0]": 2 + 9, "a[1]": 4 + 6})
	expect(t, build("shape", ""), values{"jes": 2}, values{"a[0]": 2 + 10*2.25*0.4, "a[1]": 4 + 10*2.25*0.6})
	expect(t, build("shapeN", ""), values{"jes": 2}, values{"a[0]": 2 + 22.5*0.45/1.25, "a[1]": 4 + 22.5*0.8/1.25})
	// The first bin has 16 effective entries, and gets one Gaussian; the second has 4, and gets a Poisson for each process.
	expect(t, build("shape", "* autoMCStats 10"), values{"prop_bina_bin0": 1, "prop_bina_bin1_bkg": 6, "r": 2},
		values{"a[0]": 4 + 8 + math.Sqrt(4*1+4), "a[1]": 8 + 3, "prop_bina_bin1_sig_aux": 8})
}

func FuzzImports(f *testing.F) {
	f.Add(card, false)
	f.Add(workspace, true)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		name := map[bool]string{true: "w.json", false: "card.txt"}[isJSON]
		var bad *spec.Error
		if _, err := modeltest.Try(t, "import: "+name, name, text); err != nil && !errors.As(err, &bad) {
			t.Errorf("%v is not reported as bad input", err)
		}
	})
}
