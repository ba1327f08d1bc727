package program

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"toymc/internal/graph"
	"toymc/internal/vec"
)

// A summer runs the passes of a group for the jobs of a machine.
type summer struct {
	*group
	frames     [3]frame
	jobs       [vec.Lanes]job
	mask       []float64 // the weights of the last, partial block
	short      shortFrame
	shortLanes uint64 // those with a short table that is not empty

	// The static pass is run once for each set of values that it reads.
	cache  map[string]*staticResult
	cached int // values
	key    []byte
}

type frame struct {
	slots   []vec.Slot
	scalars []float64
	sums    []float64
}

type job struct {
	rows     int
	weighted bool
	columns  [][]float64
}

type staticResult struct {
	columns [][]float64
	sums    []float64
}

func newSummer(g *group) *summer {
	s := &summer{group: g, cache: map[string]*staticResult{}}
	for i, p := range g.passes {
		if p != nil {
			s.frames[i] = frame{make([]vec.Slot, p.slots), p.scalars.constants(), make([]float64, len(p.results))}
			for k := range p.results[p.plain:] {
				vec.ClearLog(&s.frames[i].slots[len(s.frames[i].sums)+k])
			}
		}
	}
	return s
}

func (s *summer) start(slots []vec.Slot, lane int, tables []Rows) {
	j := &s.jobs[lane]
	data := Rows{N: s.table.Rows}
	if s.table.Source != graph.NoData {
		data = tables[s.table.Source]
	}
	own := 1 + len(s.derived)
	if j.columns == nil {
		j.columns = append(make([][]float64, own), s.table.Static...)
	}
	j.columns = append(j.columns[:own+len(s.table.Static)], data.Columns...)
	j.rows, j.weighted, j.columns[0] = data.N, data.Weights != nil, data.Weights
	if s.shortLanes, s.short.filled[lane] = s.shortLanes&^(1<<lane), 0; 0 < j.rows && j.rows < shortRows {
		s.shortLanes |= 1 << lane
	}
	if s.count >= 0 {
		if slots[s.count][lane] = float64(j.rows); j.weighted {
			slots[s.count][lane] = floats.Sum(data.Weights)
		}
	}
	if s.passes[graph.Static] != nil {
		s.static(slots, lane)
	}
	if p := s.passes[graph.PerToy]; p != nil {
		for _, c := range p.writes {
			j.columns[c] = slices.Grow(j.columns[c][:0], vec.Padded(j.rows))[:vec.Padded(j.rows)]
		}
		s.run(graph.PerToy, slots, lane)
	}
}

func (s *summer) static(slots []vec.Slot, lane int) {
	const mostCached = 1 << 23
	p, j := s.passes[graph.Static], &s.jobs[lane]
	s.key = s.key[:0]
	for _, r := range p.reads {
		s.key = binary.LittleEndian.AppendUint64(s.key, math.Float64bits(slots[r[1]][lane]))
	}
	if known := s.cache[string(s.key)]; known != nil {
		for i, c := range p.writes {
			j.columns[c] = known.columns[i]
		}
		p.deliver(known.sums, slots, lane)
		return
	}
	if s.cached += (1 + len(p.writes)) * vec.Padded(j.rows); s.cached > mostCached {
		clear(s.cache)
		s.cached = 0
	}
	known := &staticResult{}
	for _, c := range p.writes {
		j.columns[c] = make([]float64, vec.Padded(j.rows))
		known.columns = append(known.columns, j.columns[c])
	}
	s.run(graph.Static, slots, lane)
	known.sums = slices.Clone(s.frames[graph.Static].sums)
	s.cache[string(s.key)] = known
}

func (s *summer) step(slots []vec.Slot, lanes uint64) {
	if s.passes[graph.PerStep] == nil {
		return
	}
	if lanes&s.shortLanes != 0 {
		s.stepShort(slots, lanes&s.shortLanes)
	}
	for lane := range vec.EachLane(lanes &^ s.shortLanes) {
		s.run(graph.PerStep, slots, lane)
	}
}

// stairs holds a block of ones, then a block of zeros.
var stairs = append(slices.Repeat([]float64{1}, vec.Lanes), make([]float64, vec.Lanes)...)

func (s *summer) run(class graph.Class, slots []vec.Slot, lane int) {
	p, f, j := s.passes[class], &s.frames[class], &s.jobs[lane]
	if j.rows == 0 {
		clear(f.sums)
		p.deliver(f.sums, slots, lane)
		return
	}
	for _, r := range p.reads {
		f.scalars[r[0]] = slots[r[1]][lane]
	}
	whole, end := 0, vec.Padded(j.rows)
	if !j.weighted {
		whole = j.rows &^ (vec.Lanes - 1)
		if len(s.mask) < end {
			s.mask = make([]float64, end+end/4)
		}
		copy(s.mask[whole:end], stairs[end-j.rows:])
		j.columns[0] = s.mask
	}
	p.whole.Run(f.slots, f.scalars, j.columns, 0, whole)
	p.weighted.Run(f.slots, f.scalars, j.columns, whole, end)
	p.whole.Fold(f.slots[:len(f.sums)], f.sums)
	for k := 0; k < len(p.results)-p.plain && whole > 0; k++ {
		f.sums[p.plain+k] += vec.FoldLog(&f.slots[len(f.sums)+k], whole)
	}
	p.deliver(f.sums, slots, lane)
}

func (p *pass) deliver(sums []float64, slots []vec.Slot, lane int) {
	for k, to := range p.results {
		slots[to][lane] = sums[k]
	}
}
