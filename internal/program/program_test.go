package program

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"toymc/internal/graph"
)

type node = *graph.Node

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*math.Abs(want)
}

func grid(from, to float64, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = from + (to-from)*(float64(i)+0.37)/float64(n)
	}
	return Pad(x)
}

var functions = []struct {
	name     string
	build    func(node) node
	want     func(float64) float64
	from, to float64
}{
	{"erfc", node.Erfc, math.Erfc, -6, 20},
	{"log erfcx", node.LogErfcx, func(x float64) float64 { return math.Log(math.Erfc(x)) + max(x, 0)*x }, -5, 20},
	{"far log erfcx", node.LogErfcx, func(x float64) float64 {
		return math.Log(quad.Fixed(func(t float64) float64 { return math.Exp(-t*t-2*x*t) * 2 / math.SqrtPi }, 0, 20/x, 60, nil, 0))
	}, 10, 90},
	{"bell integral", func(x node) node { return graph.BellIntegral(x, x.Scale(0.5).Plus(11)) },
		func(x float64) float64 {
			return math.Sqrt(math.Pi/2) * (math.Erfc(x/math.Sqrt2) - math.Erfc((x/2+11)/math.Sqrt2))
		}, -4, 20},
	{"sin", node.Sin, math.Sin, -300, 300},
	{"cos", node.Cos, math.Cos, -300, 300},
	{"atan", node.Atan, math.Atan, -30, 30},
	{"exprel", node.ExpRel, func(x float64) float64 { return math.Expm1(x) / x }, -3, 3},
	{"power", func(x node) node { return x.Pow(x.Graph.Const(-5)).Add(x.Pow(x)) }, func(x float64) float64 { return math.Pow(x, -5) + math.Pow(x, x) }, 0.5, 9},
	{"select", func(x node) node { return x.Above(1).Select(x.Plus(-0.9).Sqrt(), x.Abs().Min(x.Square().Plus(0.2))) },
		func(x float64) float64 {
			if x > 1 {
				return math.Sqrt(x - 0.9)
			}
			return min(math.Abs(x), x*x+0.2)
		}, -3, 3},
	{"Faddeeva", func(x node) node { re, im := graph.Faddeeva(x, x.Graph.Const(0.7)); return re.Add(im.Scale(0.05)) }, func(x float64) float64 {
		part := func(of func(complex128) float64) float64 {
			return quad.Fixed(func(t float64) float64 { return of(cmplx.Exp(complex(-t*t/4-0.7*t, x*t))) }, 0, 14, 200, nil, 0)
		}
		return (part(func(z complex128) float64 { return real(z) }) + 0.05*part(func(z complex128) float64 { return imag(z) })) / math.SqrtPi
	}, -6, 6},
	{"Voigt", func(x node) node { return graph.Voigt(x, x.Scale(0.1).Plus(1), x.Scale(0.002).Plus(0.02)) }, func(x float64) float64 {
		y, sigma := 0.1*x+1, 0.002*x+0.02 // |z| passes 100 on both sides
		return quad.Fixed(func(t float64) float64 { return math.Exp(-t*t/2) * y / ((x-sigma*t)*(x-sigma*t) + y*y) }, -9, 9, 60, nil, 0) / math.Pi / math.Sqrt2
	}, -5, 5},
	{"Voigt integral", func(x node) node { return graph.VoigtIntegral(x, x.Square().Scale(0.05), x.Scale(0.03).Plus(0.7)) }, func(x float64) float64 {
		sigma := 0.03*x + 0.7
		return quad.Fixed(func(t float64) float64 { return math.Exp(-t*t*sigma*sigma/2-0.05*x*x*t) * math.Sin(x*t) / t }, 0, 20, 300, nil, 0) / math.SqrtPi
	}, -9, 9},
	{"deviance", func(x node) node { return graph.PoissonDeviance(x, x.Graph.Const(30)) },
		func(x float64) float64 { return x - 30 + 30*math.Log(30/x) }, 1, 20},
}

func TestFunctionsTheirDerivativesAndTheirBounds(t *testing.T) {
	const n = 500
	for _, f := range functions {
		g, table, cells := graph.New(), &graph.Table{}, &graph.Table{}
		x := g.Column(table, 0)
		y := f.build(x)
		slope := graph.NewDifferentiator(y).By(x)[0]
		e := CompileFunction([]node{y, slope, graph.NewDifferentiator(slope).By(x)[0]}, 0)
		at := func(shift float64) [][]float64 {
			return e.NewEvaluator().At(nil).Rows(n, grid(f.from+shift, f.to+shift, n))
		}
		const h = 1e-6
		xs, out, above, below := grid(f.from, f.to, n), at(0), at(h), at(-h)
		for i, x := range xs[:n] {
			if !near(out[0][i], f.want(x), 2e-12) {
				t.Fatalf("%s(%v) = %v, want %v", f.name, x, out[0][i], f.want(x))
			}
			for k := range 2 {
				if want := (above[k][i] - below[k][i]) / (2 * h); math.Abs(out[k+1][i]-want) > 1e-6*(math.Abs(want)+math.Abs(out[k][i])) {
					t.Fatalf("derivative %d of %s at %v is %v, want %v", k+1, f.name, x, out[k+1][i], want)
				}
			}
		}
		if f.name == "deviance" {
			continue // never part of a density
		}
		b := graph.Bounds(y, map[node]graph.Interval{x: {Low: g.Column(cells, 0), High: g.Column(cells, 1)}})
		bounds := CompileFunction([]node{b.Low, b.High}, 0).NewEvaluator().At(nil).Rows(n-9, xs, Pad(xs[9:n:n]))
		for i := range n - 9 {
			for _, v := range out[0][i : i+10] {
				if slack := 1e-13 * math.Abs(v); v < bounds[0][i]-slack || v > bounds[1][i]+slack {
					t.Fatalf("%s near %v is %v, outside [%v, %v]", f.name, xs[i], v, bounds[0][i], bounds[1][i])
				}
			}
		}
	}
}

// randomFormula returns a smooth, positive formula of the leaves, and a plain Go twin of it.
func randomFormula(r *rand.Rand, leaves []node, depth int) (node, func([]float64) float64) {
	if depth == 0 {
		i := r.IntN(len(leaves))
		return leaves[i], func(v []float64) float64 { return v[i] }
	}
	a, fa := randomFormula(r, leaves, depth-1)
	b, fb := randomFormula(r, leaves, r.IntN(depth))
	switch r.IntN(5) {
	case 0:
		return a.Add(b.Scale(3)), func(v []float64) float64 { return fa(v) + 3*fb(v) }
	case 1:
		return a.Mul(b), func(v []float64) float64 { return fa(v) * fb(v) }
	case 2:
		return a.Div(b), func(v []float64) float64 { return fa(v) / fb(v) }
	case 3:
		return a.Sub(b).Square().Plus(1).Sqrt(), func(v []float64) float64 { return math.Hypot(fa(v)-fb(v), 1) }
	}
	return a.Div(a.Add(b)).Neg().Exp(), func(v []float64) float64 { return math.Exp(-fa(v) / (fa(v) + fb(v))) }
}

// The objective nests one sum in another, as a numerically normalised likelihood does.
func TestRandomLikelihoodsAndTheirDerivatives(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		variables, rows, lane := 2+19*r.IntN(2), r.IntN(200), r.IntN(64)
		g, events := graph.New(), &graph.Table{}
		points := &graph.Table{Static: [][]float64{grid(1, 2, 70)}, Rows: 70, Source: graph.NoData}
		var theta []node
		var at []float64
		for i := range variables {
			theta, at = append(theta, g.Input(i, graph.PerStep)), append(at, 0.5+r.Float64())
		}
		x := g.Column(events, 0)
		f, twin := randomFormula(r, []node{x, x, theta[0], theta[1], theta[variables-1], g.Input(variables, graph.Static)}, 4)
		norm := f.Substitute(map[node]node{x: g.Column(points, 0)}).Sum(points)
		nll := f.Div(norm).Plus(0.01).Log().Sum(events)
		derived := g.Size()
		outputs := append([]node{nll}, graph.Gradient(nll, theta)...)
		outputs = append(outputs, graph.NewDifferentiator(outputs[1:]...).By(theta[0])...)
		m := Compile(outputs, variables+1, derived).NewMachine()
		data := Rows{N: rows, Columns: [][]float64{grid(1, 2, rows)}}
		run := func(i int, shift float64) []float64 {
			m.Set(lane, 0, append(at, 1.25))
			m.Inputs()[i][lane] += shift
			m.Start(lane, []Rows{data})
			m.Run(1 << lane)
			out := make([]float64, len(outputs))
			m.Get(lane, 0, out)
			return out
		}
		value := func(x float64) float64 { return twin([]float64{x, x, at[0], at[1], at[variables-1], 1.25}) }
		var total, want float64
		for _, x := range points.Static[0][:70] {
			total += value(x)
		}
		for _, x := range data.Columns[0][:rows] {
			want += math.Log(value(x)/total + 0.01)
		}
		out := run(0, 0)
		if !near(out[0], want, 1e-12) {
			t.Fatalf("seed %d: the value is %v, want %v", seed, out[0], want)
		}
		for i := range variables {
			above, below := run(i, 1e-5), run(i, -1e-5)
			for k, got := range []float64{out[1+i], out[1+variables+i]} {
				if want := (above[k] - below[k]) / 2e-5; math.Abs(got-want) > 1e-6*(1+math.Abs(want)) {
					t.Fatalf("seed %d: derivative %d by variable %d is %v, want %v", seed, k+1, i, got, want)
				}
			}
		}
	}
}

// Short tables are summed in another way when many jobs run together.
func TestAJobGetsTheSameBitsAloneAndAmongOthers(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 1))
		g, events := graph.New(), &graph.Table{}
		theta := []node{g.Input(0, graph.PerStep), g.Input(1, graph.PerStep)}
		x := g.Column(events, 0)
		f, twin := randomFormula(r, []node{x, x.Sqrt().Exp(), theta[0], theta[1]}, 4)
		nll := f.Add(x.Mul(theta[0])).Log().Sum(events)
		derived := g.Size()
		p := Compile(append([]node{nll}, graph.Gradient(nll, theta)...), 2, derived)
		together, alone := p.NewMachine(), p.NewMachine()
		for range 3 { // lanes are used again, with fewer rows or more
			var want [64]float64
			for lane := range want {
				at, rows := []float64{0.5 + r.Float64(), 0.5 + r.Float64()}, Rows{N: r.IntN(40)}
				rows.Columns = [][]float64{grid(1, 2+r.Float64(), rows.N)}
				for _, x := range rows.Columns[0][:rows.N] {
					want[lane] += math.Log(twin([]float64{x, math.Exp(math.Sqrt(x)), at[0], at[1]}) + x*at[0])
				}
				for _, m := range []*Machine{together, alone} {
					m.Set(lane, 0, at)
					m.Start(lane, []Rows{rows})
				}
			}
			together.Run(math.MaxUint64)
			for lane := range want {
				var got, single [3]float64
				alone.Run(1 << lane)
				alone.Get(lane, 0, single[:])
				if together.Get(lane, 0, got[:]); got != single || math.Abs(got[0]-want[lane]) > 1e-11 {
					t.Fatalf("seed %d, lane %d: %v among others and %v alone; the value should be %v", seed, lane, got, single, want[lane])
				}
			}
		}
	}
}

// The roots share parts, so the rows are joined at hubs. Forward mode has none.
func TestAJacobianEqualsTheDerivativesTakenOneByOne(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 2))
		g, at := graph.New(), make([]float64, 6)
		var theta []node
		for i := range at {
			theta, at[i] = append(theta, g.Input(i, graph.PerStep)), 0.5+r.Float64()
		}
		parts := append([]node{g.Const(2), theta[0].Sqrt().Scale(3), theta[1].Above(1).Select(theta[2], theta[3].Square())}, theta[:5]...)
		for range 8 {
			part, _ := randomFormula(r, parts, 1+r.IntN(2))
			parts = append(parts, part)
		}
		d, rows := graph.NewDifferentiator(parts...), graph.Jacobian(parts, theta)
		var outputs []node
		for i, variable := range theta {
			for k, slope := range d.By(variable) {
				outputs = append(outputs, slope, graph.Dense(rows[k], theta)[i])
			}
		}
		m, got := Compile(outputs, len(at), g.Size()).NewMachine(), make([]float64, len(outputs))
		m.Set(0, 0, at)
		m.Run(1)
		m.Get(0, 0, got)
		for k := 0; k < len(got); k += 2 {
			if !(math.Abs(got[k]-got[k+1]) <= 1e-11*(1+math.Abs(got[k]))) {
				t.Fatalf("seed %d: entry %d is %v, and forwards %v", seed, k/2, got[k+1], got[k])
			}
		}
	}
}
