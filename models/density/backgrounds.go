package density

import "math"

func uniform(x Axis, _ []node) Shape {
	return Shape{x.X.Graph.Const(1), func(s Span) node { return s.Width }}
}

// falling returns exp(slope·u) on 0 ≤ u ≤ length, scaled to 1 at its higher end so that nothing overflows, and its integral.
func falling(slope node, length float64) (value func(u node) node, integral func(from, width node) node) {
	rising := slope.Above(0)
	value = func(u node) node { return slope.Mul(u).Sub(slope.Mul(rising).Scale(length)).Exp() }
	return value, func(from, width node) node {
		step := slope.Mul(width)
		higher := slope.Mul(from).Add(rising.Mul(step).Sub(slope.Mul(rising).Scale(length))).Exp()
		return higher.Mul(width).Mul(rising.Select(step.Neg(), step).ExpRel()).Assume()
	}
}

func exponential(x Axis, p []node) Shape {
	value, integral := falling(p[0], x.High-x.Low)
	return Shape{value(x.X.Plus(-x.Low)), func(s Span) node { return integral(s.Low.Plus(-x.Low), s.Width) }}
}

// powerLaw is x to the power index.
func powerLaw(x Axis, p []node) Shape {
	if x.Low <= 0 {
		relative := func(v node) node { return v.Scale(1 / x.High) }
		return Shape{relative(x.X).Pow(p[0]), between(func(v node) node { return relative(v).Pow(p[0].Plus(1)).Div(p[0].Plus(1)).Scale(x.High) })}
	}
	// In u = ln x it is an exponential, which is smooth at index -1.
	u := func(v node) node { return v.Scale(1 / x.Low).Log() }
	exponent, length := p[0].Plus(1), math.Log(x.High/x.Low)
	_, integral := falling(exponent, length)
	return Shape{p[0].Mul(u(x.X)).Sub(exponent.Mul(exponent.Above(0)).Scale(length)).Exp(),
		func(s Span) node { return integral(u(s.Low), u(s.High).Sub(u(s.Low))).Scale(x.Low) }}
}

// argus is x·√u·exp(slope·u), with u = 1 - (x/end)².
func argus(x Axis, p []node) Shape {
	u := p[0].Sub(x.X).Mul(p[0].Add(x.X)).Div(p[0].Square())
	value := x.X.Less(p[0]).Select(x.X.Mul(u.Sqrt()).Mul(p[1].Mul(u).Exp()), x.X.Graph.Const(0))
	if x.Low >= 0 {
		value.Assume()
	}
	return Shape{Value: value}
}

// chebyshev is 1 + c₁T₁ + c₂T₂ + …, with the range mapped to [-1, 1].
func chebyshev(x Axis, c []node) Shape {
	half := (x.High - x.Low) / 2
	polynomials := func(v node) []node {
		u := v.Plus(-x.Low - half).Scale(1 / half)
		t := []node{v.Graph.Const(1), u}
		for k := 2; k <= len(c)+1; k++ {
			t = append(t, u.Scale(2).Mul(t[k-1]).Sub(t[k-2]))
		}
		return t
	}
	value, t := x.X.Graph.Const(1), polynomials(x.X)
	for i := range c {
		value = value.Add(c[i].Mul(t[i+1]))
	}
	return Shape{value, func(s Span) node {
		a, b := polynomials(s.Low), polynomials(s.High)
		rise := func(k int) node { return b[k].Sub(a[k]).Scale(half / float64(2*max(k, 1))) }
		sum := s.Width
		for i := range c { // ∫Tₖ = Tₖ₊₁/(2k+2) - Tₖ₋₁/(2k-2)
			sum = sum.Add(c[i].Mul(rise(i + 2).Sub(rise(i))))
		}
		return sum
	}}
}

func bernstein(x Axis, c []node) Shape {
	length := x.High - x.Low
	basis := func(v node, degree int) []node {
		u, rest := v.Plus(-x.Low).Assume().Scale(1/length), v.From(x.High).Assume().Scale(1/length)
		b, binomial := make([]node, degree+1), 1.0
		for k := range b {
			b[k] = u.Pow(v.Graph.Const(float64(k))).Mul(rest.Pow(v.Graph.Const(float64(degree - k)))).Scale(binomial)
			binomial *= float64(degree-k) / float64(k+1)
		}
		return b
	}
	value := x.X.Graph.Const(0)
	for k, b := range basis(x.X, len(c)-1) {
		value = value.Add(c[k].Mul(b))
	}
	return Shape{value, func(s Span) node { // the integral of a basis polynomial is a sum of those of the next degree
		a, b := basis(s.Low, len(c)), basis(s.High, len(c))
		sum, area := x.X.Graph.Const(0), x.X.Graph.Const(0)
		for k := len(c) - 1; k >= 0; k-- {
			area = area.Add(b[k+1].Sub(a[k+1]))
			sum = sum.Add(c[k].Mul(area.Scale(length / float64(len(c)))))
		}
		return sum
	}}
}

// histogram takes the observable's bins if it has as many, and otherwise equal ones.
func histogram(x Axis, contents []node) Shape {
	edges := x.Edges
	if len(edges) != len(contents)+1 {
		edges = make([]float64, len(contents)+1)
		for i := range edges {
			edges[i] = x.Low + (x.High-x.Low)*float64(i)/float64(len(contents))
		}
	}
	height := func(i int) node { return contents[i].Scale(1 / (edges[i+1] - edges[i])) }
	value := height(0)
	for i := 1; i < len(contents); i++ {
		value = x.X.Below(edges[i]).Select(value, height(i))
	}
	return Shape{value, func(s Span) node {
		sum := x.X.Graph.Const(0)
		for i := range contents {
			sum = sum.Add(height(i).Mul(s.High.AtMost(edges[i+1]).Sub(s.Low.AtLeast(edges[i])).AtLeast(0)))
		}
		return sum
	}}
}
