package sampler

import (
	"math"
	"math/bits"
	"slices"

	"toymc/internal/program"
	"toymc/internal/vec"
	"toymc/models"
)

// An envelope draws events from any density, exactly, as a ziggurat does. Each
// cell is a floor, in which every point is accepted unseen, and a thin cap, in
// which the density decides. One random word picks a piece by Walker's alias
// method, and its remaining bits give the first coordinate.
type envelope struct {
	region *models.Region
	theta  []float64
	cells  []models.Cell
	slots  []aliasSlot // a power of two of them
	sides  [][]side    // of each cell, along each further axis
	mean   float64     // of the density, roughly
}

// An aliasSlot is shared by two pieces. Piece 2i is the floor of cell i, and 2i+1 its cap.
type aliasSlot struct {
	cut   int64   // the second piece has the values below it
	side  [2]side // the coordinate at the cut, and its slope
	piece [2]int32
}

// A side turns a whole number into a coordinate.
type side struct{ anchor, scale float64 }

// fractionBits is what is left of a word beside the index of a slot.
const fractionBits = 50

func newEnvelope(region *models.Region, theta []float64, cells int) (*envelope, error) {
	e := &envelope{region: region, theta: slices.Clone(theta)}
	var err error
	if e.cells, err = region.Divide(theta, cells); err != nil {
		return nil, err
	}
	mass := make([]float64, 1<<bits.Len(uint(2*len(e.cells)-1)))
	total, volume := 0.0, 0.0
	for i, c := range e.cells {
		mass[2*i], mass[2*i+1] = c.Floor*c.Volume, max(c.Ceiling-c.Floor, 0)*c.Volume
		total, volume = total+c.Ceiling*c.Volume, volume+c.Volume
	}
	if e.mean = total / volume; !(total > 0) {
		return nil, region.Fault(theta, "zero everywhere")
	}
	e.sides = make([][]side, len(region.Axes)-1)
	for k := range e.sides {
		for _, c := range e.cells {
			ends := c.Ends[2*k+2:]
			e.sides[k] = append(e.sides[k], side{ends[0], (ends[1] - ends[0]) * 0x1p-53})
		}
	}
	var light, heavy []int
	for i := range mass {
		if mass[i] *= float64(len(mass)) / total; mass[i] < 1 {
			light = append(light, i)
		} else {
			heavy = append(heavy, i)
		}
	}
	e.slots = make([]aliasSlot, len(mass))
	fullest := slices.Index(mass, slices.Max(mass))
	for len(light) > 0 && len(heavy) > 0 {
		l, h := light[len(light)-1], heavy[len(heavy)-1]
		e.slots[l], light = e.slot(l, h, mass[l]), light[:len(light)-1]
		if mass[h] -= 1 - mass[l]; mass[h] < 1 {
			light, heavy = append(light, h), heavy[:len(heavy)-1]
		}
	}
	for _, i := range append(light, heavy...) { // full, but for rounding
		e.slots[i] = e.slot(i, fullest, math.Round(min(mass[i], 1)))
	}
	return e, nil
}

func (e *envelope) slot(below, above int, share float64) aliasSlot {
	const whole = 1 << fractionBits
	s := aliasSlot{cut: int64(share * whole), piece: [2]int32{int32(above), int32(below)}}
	for k, span := range [2]int64{whole - s.cut, s.cut} {
		if span > 0 {
			ends := e.cells[s.piece[k]/2].Ends
			s.side[k].anchor, s.side[k].scale = ends[k], (ends[1]-ends[0])/float64(span)
		}
	}
	return s
}

// eventBuffers are one goroutine's buffers for one region.
type eventBuffers struct {
	evaluator *program.Evaluator
	at        *envelope // for which the evaluator is set
	pieces    []int32
	doubtful  []int32 // the rows that fell in a cap
	points    [][]float64
	columns   [][]float64 // the part being drawn
}

// draw fills rows with n independent events, a few thousand at a time, which stay in the cache.
func (e *envelope) draw(s *Stream, n int, rows *program.Rows, b *eventBuffers) error {
	const most = 4096
	rows.N = n
	for k := range rows.Columns {
		rows.Columns[k] = slices.Grow(rows.Columns[k][:0], vec.Padded(n))[:n]
	}
	for from := 0; from < n; from += most {
		b.columns = b.columns[:0]
		for _, column := range rows.Columns {
			b.columns = append(b.columns, column[from:min(from+most, n)])
		}
		if err := e.fill(s, b.columns, b); err != nil {
			return err
		}
	}
	for k := range rows.Columns {
		rows.Columns[k] = program.Pad(rows.Columns[k])
	}
	return nil
}

func (e *envelope) fill(s *Stream, columns [][]float64, b *eventBuffers) error {
	n := len(columns[0])
	b.pieces, b.doubtful = slices.Grow(b.pieces[:0], n)[:n], slices.Grow(b.doubtful[:0], n+1)[:n+1]
	e.propose(s, columns, b.pieces)
	count, doubtful := 0, b.doubtful
	for row, piece := range b.pieces {
		doubtful[count] = int32(row)
		count += int(piece & 1)
	}
	return e.decide(s, columns, b.doubtful[:count], b)
}

// propose draws a point under the envelope for each of pieces.
func (e *envelope) propose(s *Stream, columns [][]float64, pieces []int32) {
	pick(e.slots, s.Uint64(), columns[0], pieces)
	for k, sides := range e.sides {
		counter, column := s.Uint64(), columns[k+1][:len(pieces)]
		for row, piece := range pieces {
			side := sides[piece>>1]
			column[row] = side.anchor + float64(side.scale*float64(int64(wyrand(&counter)>>11|1)))
		}
	}
}

// wyrand is the generator for events, seeded from the toy's stream: unlike those of PCG, its words need not wait for each other.
func wyrand(counter *uint64) uint64 {
	*counter += 0xa0761d6478bd642f
	high, low := bits.Mul64(*counter, *counter^0xe7037ed1a0b428db)
	return high ^ low
}

// pick draws pieces, and the first coordinate in each.
func pick(slots []aliasSlot, counter uint64, first []float64, pieces []int32) {
	first = first[:len(pieces)]
	for row := range pieces {
		word := wyrand(&counter)
		slot := &slots[int(word>>fractionBits)&(len(slots)-1)]
		fromCut := int64(word&(1<<fractionBits-1)) - slot.cut
		k := uint64(fromCut) >> 63
		pieces[row] = slot.piece[k]
		side := &slot.side[k]
		first[row] = side.anchor + float64(side.scale*float64(fromCut|1))
	}
}

// decide tests the points in the caps against the density, and proposes again in place of those that fail.
func (e *envelope) decide(s *Stream, columns [][]float64, doubtful []int32, b *eventBuffers) error {
	if b.evaluator == nil {
		b.evaluator, b.points = e.region.NewEvaluator(), make([][]float64, len(columns))
	}
	if b.at != e {
		b.evaluator.At(e.theta)
		b.at = e
	}
	pieces := b.pieces[:len(doubtful)]
	for k := range columns {
		b.points[k] = slices.Grow(b.points[k][:0], vec.Padded(len(doubtful)))[:len(doubtful)]
		for i, row := range doubtful {
			b.points[k][i] = columns[k][row]
		}
	}
	for i, row := range doubtful {
		pieces[i] = b.pieces[row]
	}
	for len(doubtful) > 0 {
		rejected := 0
		for i, f := range b.evaluator.Rows(len(doubtful), b.points...)[0] {
			c := &e.cells[pieces[i]/2]
			switch {
			case f < -models.NegativeGive*e.mean:
				return e.region.Fault(e.theta, "negative")
			case !(f <= c.Ceiling+1e-6*(c.Ceiling+e.mean)) && c.Ends[1]-c.Ends[0] > 1e-12*(e.region.Axes[0].High-e.region.Axes[0].Low):
				return e.region.Fault(e.theta, "undefined or unbounded")
			case pieces[i]&1 == 1:
				above := 1 // counted without a branch, as it is the toss of a coin
				if c.Floor+s.Uniform()*(c.Ceiling-c.Floor) < f {
					above = 0
				}
				doubtful[rejected], rejected = doubtful[i], rejected+above
			}
		}
		doubtful, pieces = doubtful[:rejected], pieces[:rejected]
		for k := range b.points {
			b.points[k] = b.points[k][:rejected]
		}
		e.propose(s, b.points, pieces)
		for k, column := range columns {
			for i, row := range doubtful {
				column[row] = b.points[k][i]
			}
		}
	}
	return nil
}
