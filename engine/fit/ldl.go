package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ldl is the LDLᵀ factorisation of some rows and columns of a symmetric matrix.
// Unlike a library's Cholesky it skips zeros, and it goes on past a pivot that is not positive.
type ldl struct {
	order   []int     // the rows that take part, in the order of elimination
	upper   []float64 // Lᵀ
	pivots  []float64 // made positive
	worst   int       // the position of the most negative pivot, or -1 if none is below rounding
	null    []int     // the positions of the pivots that are zero within rounding
	scratch []float64
}

// factorise factorises matrix + damping·diag(curvature) without the rows to skip, and reports whether that is positive definite.
func (f *ldl) factorise(matrix, curvature []float64, damping float64, skip func(int) bool) bool {
	size := len(curvature)
	if f.order = f.order[:0]; size > 16 {
		f.order = sparsestFirst(size, func(i, j int) bool { return matrix[i*size+j] != 0 })
	}
	for i := len(f.order); i < size; i++ {
		f.order = append(f.order, i)
	}
	f.order = slices.DeleteFunc(f.order, skip)
	n := len(f.order)
	f.upper, f.pivots, f.scratch = slices.Grow(f.upper[:0], n*n)[:n*n], slices.Grow(f.pivots[:0], n)[:n], slices.Grow(f.scratch[:0], n)[:n]
	for k, i := range f.order {
		for l := k; l < n; l++ {
			f.upper[k*n+l] = matrix[i*size+f.order[l]]
		}
		f.upper[k*n+k] += damping * curvature[i]
	}
	definite, lowest := true, -flat
	f.worst, f.null = -1, f.null[:0]
	for k, i := range f.order {
		row := f.upper[k*n:][:n]
		if relative := row[k] / curvature[i]; !(relative > flat) {
			if definite = false; relative < lowest {
				f.worst, lowest = k, relative
			}
			if row[k] = max(math.Abs(row[k]), curvature[i]); relative >= -flat {
				row[k], f.null = flat*curvature[i], append(f.null, k)
			}
		}
		f.pivots[k] = row[k]
		for l := k + 1; l < n; l++ {
			if row[l] != 0 {
				ratio := row[l] / row[k]
				floats.AddScaled(f.upper[l*n+l:][:n-l], -ratio, row[l:])
				row[l] = ratio
			}
		}
	}
	return definite
}

// forward solves L·y = scratch in place, given that the entries before `from` are zero.
func (f *ldl) forward(from int) {
	n, y := len(f.order), f.scratch
	for k := from; k < n-1; k++ {
		if y[k] != 0 {
			floats.AddScaled(y[k+1:], -y[k], f.upper[k*n+k+1:][:n-k-1])
		}
	}
}

// backward solves Lᵀ·x = scratch into the rows of v that take part, and clears the others.
func (f *ldl) backward(v []float64) {
	n, y := len(f.order), f.scratch
	clear(v)
	for k := n - 1; k >= 0; k-- {
		y[k] -= floats.Dot(y[k+1:], f.upper[k*n+k+1:][:n-k-1])
		v[f.order[k]] = y[k]
	}
}

// solve replaces v by the inverse matrix times v.
func (f *ldl) solve(v []float64) {
	for k, i := range f.order {
		f.scratch[k] = v[i]
	}
	f.forward(0)
	floats.Div(f.scratch, f.pivots)
	f.backward(v)
}

// variance returns the diagonal element of the inverse at position k, or NaN if a null pivot has a part in it.
func (f *ldl) variance(k int) (sum float64) {
	clear(f.scratch[k:])
	f.scratch[k] = 1
	f.forward(k)
	for l := k; l < len(f.scratch); l++ {
		if y := f.scratch[l]; y != 0 {
			sum += y * y / f.pivots[l]
		}
	}
	for _, l := range f.null {
		if l >= k && f.scratch[l]*f.scratch[l]/f.pivots[l] > 0.01*sum {
			return math.NaN()
		}
	}
	return sum
}

// correlate turns independent unit numbers, one for each row that takes part, into a vector v whose covariance is the inverse matrix.
func (f *ldl) correlate(unit, v []float64) {
	for k := range f.scratch {
		f.scratch[k] = unit[k] / math.Sqrt(f.pivots[k])
	}
	f.backward(v)
}
