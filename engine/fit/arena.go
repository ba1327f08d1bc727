// Package fit minimises likelihoods, many at a time.
//
// Up to 64 fits run side by side, one in each vector lane. Small and sparse
// models take exact Newton steps, which are computed on the tape as well; large
// ones take quasi-Newton steps on the Hessian of the Asimov data. Bounds are true
// bounds, and all lengths are in units of the Asimov errors, so units do not
// matter. A fit that stalls is repeated by a slower, more cautious method.
package fit

// Arena hands out jobs and numbers that last until its next Reset, so that steady work allocates nothing.
type Arena struct {
	jobs    []Job
	numbers []float64
}

// Reset takes back all that was handed out.
func (a *Arena) Reset() { a.jobs, a.numbers = a.jobs[:0], a.numbers[:0] }

// Jobs returns an empty list with room for n jobs.
func (a *Arena) Jobs(n int) []Job { return take(&a.jobs, n)[:0] }

// Numbers returns n numbers of any value.
func (a *Arena) Numbers(n int) []float64 { return take(&a.numbers, n) }

// Copy returns a copy of x.
func (a *Arena) Copy(x []float64) []float64 { return append(a.Numbers(len(x))[:0], x...) }

func take[T any](pool *[]T, n int) []T {
	if len(*pool)+n > cap(*pool) || *pool == nil {
		*pool = make([]T, 0, max(n, 2*cap(*pool), 16))
	}
	from := len(*pool)
	*pool = (*pool)[:from+n]
	return (*pool)[from : from+n : from+n]
}
