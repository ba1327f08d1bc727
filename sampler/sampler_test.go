package sampler_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"toymc/models"
	"toymc/models/modeltest"
	"toymc/sampler"
)

func draw(t testing.TB, m *models.Model, seed uint64, first int64, n int) []sampler.Toy {
	t.Helper()
	source := &sampler.Source{Generator: sampler.NewGenerator(m), Hypotheses: [][]float64{m.Values()}}
	toys, err := source.NewDrawer().Draw(source, sampler.NewKey(seed, "main"), first, n)
	if err != nil {
		t.Fatal(err)
	}
	return toys
}

// agree makes Pearson's test of counts against their expectation, with the sparse ones joined.
func agree(t *testing.T, what string, counts, expected []float64) {
	t.Helper()
	var chi2, terms, n, nu float64
	for i := range counts {
		if n, nu = n+counts[i], nu+expected[i]; nu > 20 || i == len(counts)-1 {
			chi2, terms, n, nu = chi2+(n-nu)*(n-nu)/max(nu, 1), terms+1, 0, 0
		}
	}
	if p := (distuv.ChiSquared{K: terms}).Survival(chi2); p < 1e-4 {
		t.Errorf("%s: χ² is %.0f for %.0f terms", what, chi2, terms)
	}
}

func TestEventsFollowEveryShape(t *testing.T) {
	const events = 400_000
	for _, s := range modeltest.Shapes {
		binned := modeltest.Build(t, s.YAML(events, 400))
		expected, _ := binned.Predict(binned.Values())
		counts := make([]float64, 400)
		binned.Channels[0].Fill(counts, draw(t, modeltest.Build(t, s.YAML(events, 0)), 1, 0, 1)[0].Data.Tables[0])
		agree(t, s.Formula, counts, expected.Bins[0])
		agree(t, "the bins of "+s.Formula, draw(t, binned, 1, 0, 1)[0].Data.Counts(binned.Channels[0]), expected.Bins[0])
	}
}

func TestEventsFollowATotalInSeveralObservablesWithANegativeYield(t *testing.T) {
	const model = `parameters: {dip: {value: -2e4}}
channels:
  all:
    observables: {x: {range: [-3, 3]%s}, s: {range: [0.5, 2]%[1]s}, tag: {values: [-1, 1]}}
    samples:
      dip: {yield: dip, shape: "gaussian(x, 0.5, s) * uniform(s)"}
      rest: {yield: 5e5, shape: "exp(-abs(x) / 2) * (1 + 0.5 * tag * sin(x)) * s"}`
	binned := modeltest.Build(t, fmt.Sprintf(model, ", bins: 15"))
	expected, _ := binned.Predict(binned.Values())
	counts := make([]float64, len(expected.Bins[0]))
	binned.Channels[0].Fill(counts, draw(t, modeltest.Build(t, fmt.Sprintf(model, "")), 1, 0, 1)[0].Data.Tables[0])
	agree(t, "a dip", counts, expected.Bins[0])
}

// The two ends of the range lie equally far from the peak, which no bound may stumble over.
func TestPullsOfEventsWithTheirOwnResolutionAreUnitGaussian(t *testing.T) {
	m := modeltest.Build(t, "parameters: {}\nchannels: {c: {observables: {x: {range: [50, 150]}, s: {range: [0.5, 3]}}, events: 2e6, shape: 'gaussian(x, 100, s) * uniform(s)'}}")
	cells, err := m.Region(0).Divide(m.Values(), 2048)
	if err != nil {
		t.Fatal(err)
	}
	floors := 0.0
	for _, c := range cells {
		floors += c.Floor * c.Volume
	}
	if floors < 0.7*2e6 {
		t.Errorf("the floors of the cells hold only %.0f events", floors)
	}
	events := draw(t, m, 1, 0, 1)[0].Data.Tables[0]
	counts, expected := make([]float64, 60), make([]float64, 60)
	for i, x := range events.Columns[0][:events.N] {
		counts[int(5*((x-100)/events.Columns[1][i]+6))]++
	}
	for i := range expected {
		expected[i] = 2e6 * (distuv.UnitNormal.CDF(float64(i+1)/5-6) - distuv.UnitNormal.CDF(float64(i)/5-6))
	}
	agree(t, "pulls", counts, expected)
}

// Toys of a deficit are drawn at a negative signal, whatever its range.
func TestEventsFollowAYieldBelowItsRange(t *testing.T) {
	const model = "parameters: {s: {value: 1, range: [0, 9]}}\nchannels: {c: {observables: {x: {range: [0, 10]%s}}, samples: {s: {yield: s, shape: 'gaussian(x, 5, 0.2)'}, b: {yield: 2e6, shape: 'uniform(x)'}}}}"
	binned, theta := modeltest.Build(t, fmt.Sprintf(model, ", bins: 1000")), []float64{-9e4}
	source := &sampler.Source{Generator: sampler.NewGenerator(modeltest.Build(t, fmt.Sprintf(model, ""))), Hypotheses: [][]float64{theta}}
	toys, err := source.NewDrawer().Draw(source, sampler.NewKey(1, "main"), 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	expected, _ := binned.Predict(theta)
	counts := make([]float64, 1000)
	binned.Channels[0].Fill(counts, toys[0].Data.Tables[0])
	agree(t, "a deficit", counts, expected.Bins[0])
}

func TestMeasurementsFollowTheirLaws(t *testing.T) {
	const toys = 100_000
	split := func(x float64) float64 {
		if x < 1 {
			return 0.5 * distuv.UnitNormal.CDF(x-1)
		}
		return 1 - 1.5*distuv.UnitNormal.CDF((1-x)/3)
	}
	for law, cdf := range map[string]func(float64) float64{
		"poisson(0.3)": distuv.Poisson{Lambda: 0.3}.CDF, "poisson(9.9)": distuv.Poisson{Lambda: 9.9}.CDF, "poisson(10)": distuv.Poisson{Lambda: 10}.CDF,
		"poisson(700)": distuv.Poisson{Lambda: 700}.CDF, "poisson(1.9e11)": distuv.Normal{Mu: 1.9e11, Sigma: math.Sqrt(1.9e11)}.CDF,
		"binomial(7, 0.3)": distuv.Binomial{N: 7, P: 0.3}.CDF, "binomial(900, 0.98)": distuv.Binomial{N: 900, P: 0.98}.CDF, "binomial(90, 0.004)": distuv.Binomial{N: 90, P: 0.004}.CDF,
		"gaussian(2, 3)": distuv.Normal{Mu: 2, Sigma: 3}.CDF, "lognormal(2, 1.5)": distuv.LogNormal{Mu: math.Ln2, Sigma: math.Log(1.5)}.CDF,
		"uniform(2, 5)": distuv.Uniform{Min: 2, Max: 5}.CDF, "split_gaussian(1, 1, 3)": split,
	} {
		var values, counts, expected []float64
		for _, toy := range draw(t, modeltest.Build(t, "parameters: {}\nmeasurements:\n  x: "+law), 1, 0, toys) {
			values = append(values, toy.Data.Values[0])
		}
		slices.Sort(values)
		below, before := 0, 0.0
		for _, edge := range models.EqualEdges(values[0], values[toys-1], 60) {
			upTo, _ := slices.BinarySearch(values, math.Nextafter(edge, math.Inf(1)))
			counts, expected = append(counts, float64(upTo-below)), append(expected, toys*(cdf(edge)-before))
			below, before = upTo, cdf(edge)
		}
		agree(t, law, counts, expected)
	}
}

func TestCorrelatedMeasurements(t *testing.T) {
	var x, y []float64
	for _, toy := range draw(t, modeltest.Build(t, "parameters: {}\nmeasurements: {v: {follows: 'gaussian([0, 1, 5], [1, 2, 3])', correlation: [[1, .2, .3], [.2, 1, -.7], [.3, -.7, 1]]}}"), 1, 0, 50_000) {
		x, y = append(x, toy.Data.Values[1]), append(y, toy.Data.Values[2])
	}
	if rho, sigma := stat.Correlation(x, y, nil), stat.StdDev(y, nil); math.Abs(rho+0.7) > 0.01 || math.Abs(sigma-3) > 0.04 {
		t.Errorf("the correlation is %.3f and the spread %.3f; want -0.7 and 3", rho, sigma)
	}
}

// The numbers that a seed gives are a promise. Changing them needs a new numerics version.
func TestAToyDependsOnlyOnItsSeedAndIndex(t *testing.T) {
	m := modeltest.Build(t, "parameters: {}\nmeasurements: {n: poisson(50), x: 'gaussian(0, 1)'}\nchannels: {c: {observables: {t: {range: [0, 1]}}, events: 2, shape: 1 + t}}")
	describe := func(toy sampler.Toy) string {
		return fmt.Sprintf("%.6f %.6f", toy.Data.Values, toy.Data.Tables[0].Columns[0][:2])
	}
	const want = "[51.000000 -1.090709] [0.424188 0.788449]"
	if alone, among := describe(draw(t, m, 1, 7, 1)[0]), describe(draw(t, m, 1, 0, 9)[7]); alone != want || among != want {
		t.Errorf("toy 7 is %s alone and %s among others; want %s", alone, among, want)
	}
	for _, toy := range draw(t, m, 2, 0, 100) {
		if describe(toy) == want {
			t.Error("seeds 1 and 2 share a toy")
		}
	}
}

func TestShardsShareOutEachToyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		toys := rapid.SliceOfN(rapid.Int64Range(0, 1e12), 1, 6).Draw(t, "toys")
		costs := rapid.SliceOfN(rapid.Float64Range(1, 1e9), len(toys), len(toys)).Draw(t, "costs")
		count, next := rapid.IntRange(1, 50).Draw(t, "shards"), make([]int64, len(toys))
		for i := range count {
			for k, span := range (sampler.Shard{Index: i, Count: count}).Share(toys, costs) {
				if span.From != next[k] || span.Size() < 0 {
					t.Fatalf("shard %d has %v of ensemble %d, after toy %d", i, span, k, next[k])
				}
				next[k] = span.To
			}
		}
		if !slices.Equal(next, toys) {
			t.Fatalf("the shards end at %v", next)
		}
	})
}

func TestInOrderKeepsTheOrderAndTheFirstError(t *testing.T) {
	var taken []int
	err := sampler.InOrder(context.Background(), 5, slices.Values([]int{0, 1, 2, 3, 4, 5, 6, 7}), func(_ context.Context, _, job int) (int, error) {
		if job >= 5 {
			return 0, fmt.Errorf("job %d", job)
		}
		return job * job, nil
	}, func(_, square int) error { taken = append(taken, square); return nil })
	if fmt.Sprint(taken, err) != "[0 1 4 9 16] job 5" {
		t.Errorf("it took %v, and returned %v", taken, err)
	}
}

func ExampleSpan_Without() {
	fmt.Println(sampler.Span{To: 100}.Without([]sampler.Span{{From: 60, To: 200}, {From: 10, To: 20}}))
	// Output: [{0 10} {20 60}]
}
