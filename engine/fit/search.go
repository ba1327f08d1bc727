package fit

import (
	"math"
	"slices"
)

// Lower is the fall of the NLL that counts as another minimum, and not as the tolerance of a fit.
const Lower = 2e-4

// search fits each job with every combination of alternative shapes and from several starts, and keeps the best.
func (f *Fitter) search(ref *Reference, jobs []Job) {
	combinations := 1
	for _, c := range f.Model.Choices {
		combinations *= len(c.Shapes)
	}
	f.variants.Reset()
	first, further := f.variants.Jobs(combinations*len(jobs)), f.variants.Jobs(combinations*f.Starts*len(jobs))
	for _, job := range jobs {
		for v := range combinations * (1 + f.Starts) {
			variant := Job{Data: job.Data, X: f.variants.Copy(job.X), Held: job.Held, Hopeless: job.Hopeless}
			if f.choose(&variant, v%combinations); v < combinations {
				first = append(first, variant)
				continue
			}
			f.displace(ref, variant.X, variant.Held, v/combinations, 1)
			variant.rival = &first[len(first)-combinations+v%combinations]
			further = append(further, variant)
		}
	}
	f.minimise(ref, first)
	if ref.hasLeads() {
		f.lookFurther(ref, first)
	}
	f.minimise(ref, further)
	winners := f.variants.Jobs(len(jobs))
	var wanted []*Job
	for i := range jobs {
		best := f.pick(first[i*combinations:][:combinations], further[i*combinations*f.Starts:][:combinations*f.Starts])
		job := &jobs[i]
		job.NLL, job.Status, job.OnBound = best.NLL, best.Status, best.OnBound
		if copy(job.X, best.X); job.Errors != nil {
			winners, wanted = append(winners, Job{Data: job.Data, X: best.X, Held: best.Held, Errors: job.Errors, Covariance: job.Covariance}), append(wanted, job)
		}
	}
	f.minimise(ref, winners)
	for i, job := range wanted {
		if job.Status == Converged {
			job.Status = winners[i].Status
		}
	}
}

// choose sets a job to one combination of shapes.
func (f *Fitter) choose(job *Job, combination int) {
	for _, c := range f.Model.Choices {
		k := combination % len(c.Shapes)
		job.X[c.Parameter], job.Held, combination = float64(k), slices.Concat(job.Held, c.Idle[k]), combination/len(c.Shapes)
	}
}

// penalty returns what the shapes chosen in x add to the NLL.
func (p *Problem) penalty(x []float64) (sum float64) {
	for _, c := range p.Model.Choices {
		sum += c.Penalty[int(x[c.Parameter])]
	}
	return sum
}

// pick returns the lowest of one job's variants, with the penalties of its shapes added.
func (f *Fitter) pick(first, further []Job) *Job {
	best := &first[0]
	for k, variants := range [...][]Job{first, further} {
		for v := range variants {
			job := &variants[v]
			job.NLL += f.penalty(job.X)
			// Within the tolerance the earlier start stands, so that equal minima are not mixed.
			if lower := job.NLL < best.NLL-Lower; job.Status == Converged && (lower || best.Status != Converged && job.NLL < best.NLL+Lower) {
				if best = job; lower {
					f.Deepest = max(f.Deepest, k+v/len(first))
				}
			} else if lower && job.rival == nil {
				best = job
			}
		}
	}
	return best
}

// rejoins reports whether a fit from a further start is running into the minimum that the first start has found.
func (job *Job) rejoins(ref *Reference) bool {
	const near = 0.2 // errors
	if job.rival == nil || job.rival.Status != Converged || !(job.rival.NLL-Lower < job.NLL && job.NLL < job.rival.NLL+near*near) {
		return false
	}
	distance := 0.0
	for i, curvature := range ref.curvature {
		d := job.X[i] - job.rival.X[i]
		distance += d * d * curvature
	}
	return distance < near*near
}

// lost reports whether a fit from a further start has ended no lower than the first, so that its walls and quadrature need no check.
func (job *Job) lost() bool {
	return job.rival != nil && job.lead == nil && (job.Status != Converged || job.rival.Status == Converged && job.NLL >= job.rival.NLL-Lower)
}

// displace moves x to start number k. Odd starts lie about an error away. Even ones
// also spread parameters with a finite range over all of it, as the position of a peak needs.
func (f *Fitter) displace(ref *Reference, x []float64, held []int, k int, reach float64) {
	n := f.Model.Free
	var ranged []int
	for i := range n {
		if slices.Contains(held, i) {
			continue
		}
		// Starts come in opposite pairs, so that each parameter is tried on both sides.
		u := scatter(i, (k+1)/2)
		move := reach * float64(k%2*2-1) * math.Copysign(0.7+math.Abs(u), u) * min(ref.Spread(i), 3*ref.Scale[i])
		x[i] += min(max(move, 0.9*(f.low[i]-x[i])), 0.9*(f.high[i]-x[i])) // from a yield of zero, Newton's steps would only double
		if !math.IsInf(f.high[i]-f.low[i], 0) && n <= 32 {
			ranged = append(ranged, i)
		}
	}
	if k%2 == 1 {
		return
	}
	for j, i := range ranged {
		if _, u := math.Modf(0.5 + float64(k/2)*math.Phi + float64(j)*math.Sqrt2); scatter(i, -k) > -0.4 {
			x[i] = f.low[i] + u*(f.high[i]-f.low[i])
		}
	}
}

// scatter hashes two numbers to one between -1 and 1, by the finaliser of SplitMix64.
func scatter(i, k int) float64 {
	z := uint64(i+1)*0x9e3779b97f4a7c15 + uint64(k)*0xd1342543de82ef95
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64(int64(z^z>>31)) * 0x1p-63
}
