package fit

import (
	"math"
	"slices"
	"sync"

	"toymc/internal/vec"
)

// Reference is what fits near one set of parameter values learn from the Asimov data there. It may be shared.
type Reference struct {
	Start   []float64 // where fits begin
	Scale   []float64 // each free parameter's error with the others fixed, or a typical size if it has none
	Error   []float64 // and with the others free: the minimum variance bound; NaN if there is none
	Flat    []bool    // the parameter has no curvature, or so little that its range sets its Scale
	Tangled []string  // the parameters that have curvature but no error, since only a combination of them is determined
	// Weak says that the model has shapes, and a parameter that is compatible with zero or a bound, or else
	// a bin whose mean is compatible with zero. Toys often have several minima then.
	Weak bool

	curvature []float64 // 1/Scale²
	factor    ldl
	regular   bool // fits begin at the Asimov minimum, and every parameter has an error there
	corners   []corner
	twists    []twist
	cells     []int // of a stand-in, in each channel; nil if there is no gain in one
	inverse   func() (*vec.Tape, []float64)
}

// Reference prepares fits to data like those at theta. Its error says why no data could be drawn there.
func (f *Fitter) Reference(theta []float64) (*Reference, error) {
	asimov, err := f.Predictor().Asimov(theta)
	if err != nil {
		return nil, err
	}
	n, s := f.Model.Free, f.solver(false)
	r := &Reference{Start: slices.Clone(theta), Scale: make([]float64, n), Error: make([]float64, n), curvature: make([]float64, n)}
	s.derivatives(&Job{Data: asimov, X: theta}, 0, r.Scale)
	for i, p := range f.Model.Parameters[:n] {
		r.Scale[i] = typicalSize(theta[i], p.Value, p.Low, p.High)
	}
	s.secants(&Job{Data: asimov, X: theta}, r.Scale)
	for i, h := range s.matrix {
		if math.IsNaN(h) || math.IsInf(h, 0) {
			s.matrix[i] = 0
		}
	}
	for i, p := range f.Model.Parameters[:n] {
		sigma := math.Abs(1 / math.Sqrt(s.matrix[i*n+i])) // the root of -0 is -0
		if r.Flat = append(r.Flat, !(sigma < 10*(p.High-p.Low))); sigma < math.Inf(1) {
			r.Scale[i] = sigma
		}
		r.Scale[i] = min(r.Scale[i], p.High-p.Low)
		if r.curvature[i] = 1 / (r.Scale[i] * r.Scale[i]); p.Start != nil {
			r.Start[i] = *p.Start
		}
	}
	s.errors(r, &Job{X: theta, Errors: r.Error})
	for i, p := range f.Model.Parameters[:n] {
		if math.IsNaN(r.Error[i]) && !r.Flat[i] && s.factor.worst < 0 && slices.Contains(s.factor.order, i) {
			r.Tangled = append(r.Tangled, p.Name)
		}
	}
	for damping := 0.0; !r.factor.factorise(s.matrix, r.curvature, damping, func(int) bool { return false }) && damping < 10; {
		damping = max(1e-2, 10*damping)
	}
	r.regular = slices.Equal(r.Start, theta) && !slices.ContainsFunc(r.Error, math.IsNaN)
	for i, x := range theta[:n] {
		r.Weak = r.Weak || f.hasRows && !(min(math.Abs(x), x-f.low[i], f.high[i]-x) > 5*r.Error[i])
	}
	if f.Model.TemplateBins() > 0 {
		corners, nearWall := f.findCorners(theta)
		r.corners, r.twists, r.Weak = corners, f.findTwists(r, theta, asimov), r.Weak || nearWall
	}
	r.inverse = sync.OnceValues(r.factor.tape)
	if f.hasRows && n > 0 {
		r.cells = f.chooseCells(r, theta, asimov)
	}
	return r, nil
}

func typicalSize(x, declared, low, high float64) float64 {
	for _, size := range []float64{(high - low) / 20, math.Abs(x), math.Abs(declared)} {
		if size > 0 && !math.IsInf(size, 0) {
			return size
		}
	}
	return 1
}

// Spread returns the error of parameter i or, if it has none, its scale.
func (r *Reference) Spread(i int) float64 {
	if r.Error[i] < math.Inf(1) {
		return r.Error[i]
	}
	return r.Scale[i]
}

// tape returns a tape that does `solve` on the slots, for all lanes at once, and its scalars.
func (f *ldl) tape() (*vec.Tape, []float64) {
	var instrs []vec.Instr
	var scalars []float64
	n := len(f.order)
	slot := func(k int) vec.Operand { return vec.Operand{Place: vec.InSlot, Index: f.order[k]} }
	scalar := func(v float64) vec.Operand {
		scalars = append(scalars, v)
		return vec.Operand{Place: vec.InScalar, Index: len(scalars) - 1}
	}
	subtract := func(k int, entry float64) {
		if entry != 0 {
			instrs = append(instrs, vec.Instr{Op: vec.SubMul, A: slot(k), B: scalar(entry)})
		}
	}
	for l := range n {
		instrs = append(instrs, vec.Instr{Op: vec.Load, A: slot(l)})
		for k := range l {
			subtract(k, f.upper[k*n+l])
		}
		instrs = append(instrs, vec.Instr{Op: vec.Store, A: slot(l)})
	}
	for k := n - 1; k >= 0; k-- {
		instrs = append(instrs, vec.Instr{Op: vec.Load, A: slot(k)}, vec.Instr{Op: vec.Mul, A: scalar(1 / f.pivots[k])})
		for l := k + 1; l < n; l++ {
			subtract(l, f.upper[k*n+l])
		}
		instrs = append(instrs, vec.Instr{Op: vec.Store, A: slot(k)})
	}
	return vec.Link(instrs), scalars
}
