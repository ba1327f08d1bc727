package program

import (
	"math/bits"

	"toymc/internal/graph"
	"toymc/internal/vec"
)

// A table of few rows would leave most lanes empty. Its steps are computed for all jobs at once, a row at a time,
// unless there are too few jobs for that. Both ways run one tape and add in the order of the rows, so they give the same bits.

// shortRows is the number of rows from which a table is not short. Both ways add at least one row of weight zero.
const shortRows = 32

// A shortPass finds the job's scalars in the slots that follow its sums.
type shortPass struct {
	tape    *vec.Tape
	slots   int
	columns []int // those that it reads
}

func (p *pass) newShort(reductions []reduction, given func(*graph.Node) (vec.Operand, bool)) *shortPass {
	short, sums := &shortPass{}, len(p.results)
	slotOf := map[*graph.Node]int{}
	for k, r := range p.reads {
		slotOf[p.scalars.nodes[r[0]]] = sums + k
	}
	for i := range reductions {
		reductions[i].op = vec.Gather
	}
	short.tape, short.slots, _ = p.emit(reductions, nil, sums+len(p.reads), func(n *graph.Node) (vec.Operand, bool) {
		if n.Table == nil {
			return slot(slotOf[n]), true
		}
		o, ok := given(n)
		if ok {
			short.columns = append(short.columns, o.Index)
		}
		return o, ok
	})
	return short
}

// shortFrame is a summer's room for short tables.
type shortFrame struct {
	slots   []vec.Slot
	columns [][]float64 // with a block for each row, and the jobs across it
	filled  [vec.Lanes]int
}

// stepShort computes the sums of the lanes, all of whose tables are short. It may change those of other lanes.
func (s *summer) stepShort(slots []vec.Slot, lanes uint64) {
	p, f, rows := s.passes[graph.PerStep], &s.short, 0
	if f.slots == nil {
		f.slots, f.columns = make([]vec.Slot, p.short.slots), make([][]float64, len(s.jobs[bits.TrailingZeros64(lanes)].columns))
		for _, c := range p.short.columns {
			f.columns[c] = make([]float64, shortRows*vec.Lanes)
		}
	}
	for lane := range vec.EachLane(lanes) {
		rows = max(rows, s.jobs[lane].rows+1)
	}
	if 3*bits.OnesCount64(lanes) < 2*rows {
		for lane := range vec.EachLane(lanes) {
			s.stepAlone(slots, lane)
		}
		return
	}
	for lane := range vec.EachLane(lanes) {
		s.transpose(lane, rows)
	}
	sums := f.slots[:len(p.results)]
	clear(sums)
	for k, r := range p.reads {
		f.slots[len(sums)+k] = slots[r[1]]
	}
	p.short.tape.Run(f.slots, s.frames[graph.PerStep].scalars, f.columns, 0, rows*vec.Lanes)
	for k, to := range p.results {
		slots[to] = sums[k]
	}
}

// transpose brings so many of a job's rows into its lane.
func (s *summer) transpose(lane, rows int) {
	f := &s.short
	if f.filled[lane] >= rows {
		return
	}
	columns := s.jobs[lane].withWeights()
	for _, c := range s.passes[graph.PerStep].short.columns {
		to := f.columns[c][lane:]
		for row := f.filled[lane]; row < rows; row++ {
			to[row*vec.Lanes] = columns[c][min(row, s.jobs[lane].rows)]
		}
	}
	f.filled[lane] = rows
}

func (j *job) withWeights() [][]float64 {
	if !j.weighted {
		j.columns[0] = stairs[vec.Lanes-j.rows:]
	}
	return j.columns
}

func (s *summer) stepAlone(slots []vec.Slot, lane int) {
	p, f, j := s.passes[graph.PerStep], &s.short, &s.jobs[lane]
	for k := range p.results {
		clear(f.slots[k][:shortRows])
	}
	for k, r := range p.reads {
		to, v := f.slots[len(p.results)+k][:j.rows+1], slots[r[1]][lane]
		for row := range to {
			to[row] = v
		}
	}
	p.short.tape.Run(f.slots, s.frames[graph.PerStep].scalars, j.withWeights(), 0, vec.Lanes)
	for k, to := range p.results {
		sum := 0.0
		for _, term := range f.slots[k][:j.rows+1] {
			sum += term
		}
		slots[to][lane] = sum
	}
}
