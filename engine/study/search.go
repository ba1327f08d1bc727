package study

import (
	"math"
	"slices"

	"toymc/engine/fit"
	"toymc/engine/toys"
	"toymc/internal/program"
	"toymc/models"
	"toymc/models/spec"
)

// A search tests for a signal at each point of a grid, with the background refitted at each.
type search struct {
	fitting
	null     hypothesis
	grid     spec.Grid
	settings []int
	slopes   []*program.Program // each for slopeChunk points of the grid
}

const slopeChunk = 96

func (p *point) newSearch() (*search, []float64, error) {
	null, err := p.nullHypothesis()
	if err != nil {
		return nil, nil, err
	}
	s := &search{null: null}
	if s.grid, err = spec.NewGrid(p.Search); err != nil {
		return nil, nil, err
	}
	switch {
	case len(p.Search) < 1 || len(p.Search) > 2:
		return nil, nil, p.At("search").Errorf("`search` needs one or two parameters, as in search: {mass: {from: 110, to: 190, step: 1}}")
	case len(null.index) != 1 || null.index[0] >= p.model.Free:
		return nil, nil, p.At("h0").Errorf("`h0` must set one free parameter: the size of the signal")
	}
	for k, name := range s.grid.Names {
		s.settings = append(s.settings, p.model.Index(name))
		if p.theta[s.settings[k]] = s.grid.Axes[k][len(s.grid.Axes[k])/2]; !slices.IsSorted(s.grid.Axes[k]) {
			return nil, nil, p.Search[k].Pos.Errorf("the values of %s must rise, since neighbours are compared; sort them", name)
		}
	}
	theta, err := p.drawnAt(null)
	if err != nil {
		return nil, nil, err
	}
	if s.fitting, err = p.fitting(theta); err != nil {
		return nil, nil, err
	}
	for chunk := range slices.Chunk(s.grid.Points, slopeChunk) {
		s.slopes = append(s.slopes, p.model.Slopes(null.index[0], null.value[0], s.settings, chunk))
	}
	p.searchPoints = len(s.grid.Points)
	return s, theta, p.checkNull(s, theta)
}

func (s *search) at(k int) hypothesis { return hypothesis{s.settings, s.grid.Points[k]} }

// checkNull refuses search parameters that matter without a signal.
func (p *point) checkNull(s *search, theta []float64) error {
	data, err := s.asimov(p.quick, theta)
	if err != nil {
		return err
	}
	jobs := []fit.Job{{Data: data, X: theta}, {Data: data, X: s.at(0).on(theta)}, {Data: data, X: s.at(len(s.grid.Points) - 1).on(theta)}}
	p.quick.Fitter(p.problem).Evaluate(jobs)
	if math.Abs(jobs[0].NLL-jobs[1].NLL)+math.Abs(jobs[0].NLL-jobs[2].NLL) > 1e-6 {
		return p.At("search").Errorf("the search parameters change the model even under `h0`; search only over what describes the signal, and let h0 switch that off")
	}
	return nil
}

// scan returns q0 at each point of the grid for each toy: q[k][toy].
// A point needs no fit where the slope at the null fit already points to a deficit.
func (s *search) scan(b *toys.Batch) [][]float64 {
	const mostJobs = 2048
	null, signal := s.fit(b, s.null, 0), s.null.index[0]
	q := make([][]float64, len(s.grid.Points))
	for k := range q {
		q[k] = b.Arena.Numbers(len(null))
	}
	for c, slopes := range s.slopes {
		m, rows := b.Machine(slopes), q[c*slopeChunk:min(len(q), (c+1)*slopeChunk)]
		s.model.Each(m, len(null), func(i int) ([]float64, *models.Data) { return null[i].X, null[i].Data }, func(i, lane int) {
			for k, row := range rows {
				row[i] = m.Output(k)[lane]
			}
		})
	}
	arena := toys.Own(b.Worker, s, func() *fit.Arena { return &fit.Arena{} })
	for first := 0; first < len(q); {
		arena.Reset()
		jobs, last := arena.Jobs(mostJobs+len(null)), first
		for ; last < len(q) && len(jobs) < mostJobs; last++ {
			for i, slope := range q[last] {
				if !(slope >= 0) {
					jobs = append(jobs, fit.Job{Data: null[i].Data, X: arena.Copy(null[i].X)})
					s.at(last).apply(jobs[len(jobs)-1].X)
				}
			}
		}
		b.Fitter(s.problem).Fit(s.ref, jobs)
		for ; first < last; first++ {
			for i, slope := range q[first] {
				if q[first][i] = 0; slope >= 0 {
					continue
				}
				if b.Fail(i, jobs[0].Status); jobs[0].X[signal] > s.null.value[0] {
					q[first][i] = max(2*(null[i].NLL-jobs[0].NLL), 0)
				}
				jobs = jobs[1:]
			}
		}
	}
	for i := range null {
		if null[i].Status > fit.Impossible {
			b.Fail(i, null[i].Status)
		}
	}
	return q
}

// highest returns the point at which a toy's q0 is largest; the first of any that tie.
func highest(q [][]float64, toy int) (best int) {
	for k := range q {
		if q[k][toy] > q[best][toy]+1e-9 {
			best = k
		}
	}
	return best
}

// euler returns the Euler characteristic of the region in which a toy's q0 is above a level: vertices - edges + faces.
// In one dimension it counts the upcrossings, leaving out a region that the grid begins in.
func (s *search) euler(q [][]float64, toy int, level float64) (sum float64) {
	if len(s.settings) == 1 {
		for k := 1; k < len(q); k++ {
			if q[k][toy] > level && q[k-1][toy] <= level {
				sum++
			}
		}
		return sum
	}
	width := len(s.grid.Axes[1])
	in := func(k int) bool { return k >= 0 && q[k][toy] > level }
	for k := range q {
		if !in(k) {
			continue
		}
		left, up := k%width > 0 && in(k-1), in(k-width)
		switch {
		case !left && !up:
			sum++
		case left && up && !in(k-width-1):
			sum--
		}
	}
	return sum
}

// signalFor returns, for each point of the grid, values at which a signal there typically gives that q0.
func (p *point) signalFor(s *search, theta []float64, q0 float64, points ...int) (hypotheses [][]float64) {
	signal := s.null.index[0]
	t := &tilt{fitting: s.fitting, parameter: signal, direction: 1, step: math.Sqrt(q0) * s.ref.Spread(signal), valley: p.model.Free > 1}
	for _, k := range points {
		t.origin = s.at(k).on(theta)
		tilted := p.until(t, func(_ *models.Data, at []float64) float64 {
			q, _, _ := p.separation(s.fitting, at, s.null)
			return math.Sqrt(q) - math.Sqrt(q0)
		})
		if tilted != nil {
			hypotheses = append(hypotheses, tilted)
		}
	}
	return hypotheses
}

// checkSpacing warns if a signal half-way between two points of the grid would lose over a tenth of its q0.
func (p *point) checkSpacing(s *search, theta []float64) {
	const typical = 16
	stride := len(s.grid.Points)
	for axis, values := range s.grid.Axes {
		stride /= len(values)
		worst := 1.0
		for _, k := range []int{0, len(s.grid.Points) / 2, len(s.grid.Points) - 1} {
			neighbour := k + stride
			if k/stride%len(values) == len(values)-1 {
				neighbour = k - stride
			}
			signal := p.signalFor(s, theta, typical, k)
			if len(values) == 1 || signal == nil {
				continue
			}
			// The loss grows with the square of the distance, so half-way it is the fourth root of that at the neighbour.
			total, null, _ := p.separation(s.fitting, signal[0], s.null)
			left, _, _ := p.separation(s.fitting, signal[0], s.at(neighbour))
			if null != nil {
				worst = min(worst, math.Pow(max(1-left/total, 0), 0.25))
			}
		}
		if worst < 0.9 {
			p.warn("The grid in %s is coarse for the signal's width: a signal between two points could lose %.0f%% of its q0. "+
				"The global p-value holds for this grid, but a finer one would be more sensitive.", s.grid.Names[axis], 100*(1-worst))
		}
	}
}
