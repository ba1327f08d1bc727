package table

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// go-hep decodes all that is attached to a histogram, and fails on the
// statistics box of one that was drawn before it was saved. The few members
// needed here come first and the rest can be stepped over, so they are read
// directly.

// th1 holds the members of ROOT's TH1 that give the bins.
type th1 struct {
	bins      int
	low, high float64
	edges     []float64 // empty if the bins are equal
	contents  []float64 // with underflow and overflow
	sumW2     []float64 // like contents, or empty
}

// binReaders reads one bin content of each class.
var binReaders = map[string]func(*cursor) float64{
	"TH1D": (*cursor).float64,
	"TH1F": func(c *cursor) float64 { return float64(math.Float32frombits(c.uint32())) },
	"TH1L": func(c *cursor) float64 { return float64(int64(binary.BigEndian.Uint64(c.take(8)))) },
	"TH1I": func(c *cursor) float64 { return float64(int32(c.uint32())) },
	"TH1S": func(c *cursor) float64 { return float64(int16(binary.BigEndian.Uint16(c.take(2)))) },
	"TH1C": func(c *cursor) float64 { return float64(int8(c.take(1)[0])) },
}

// decodeTH1 follows the order of members in TH1.h and TAxis.h. It panics if
// data ends early.
func decodeTH1(data cursor, readBin func(*cursor) float64) (th1, error) {
	var h th1
	data = slices.Clip(data)
	whole := data.object()
	base := whole.object()
	base.skipObjects(4) // TNamed, TAttLine, TAttFill, TAttMarker
	cells := int(base.uint32())

	axis := base.object()
	axis.skipObjects(2) // TNamed, TAttAxis
	h.bins, h.low, h.high = int(axis.uint32()), axis.float64(), axis.float64()
	h.edges = axis.array((*cursor).float64)

	base.skipObjects(2)           // the y and z axes
	base.take(2*2 + 8*8)          // fBarOffset to fNormFactor
	base.array((*cursor).float64) // fContour
	h.sumW2 = base.array((*cursor).float64)
	h.contents = whole.array(readBin)

	if h.bins < 1 || cells != h.bins+2 || len(h.contents) != cells ||
		len(h.sumW2) > 0 && len(h.sumW2) != cells || len(h.edges) > 0 && len(h.edges) != h.bins+1 {
		return th1{}, errors.New("its members disagree on the number of bins")
	}
	return h, nil
}

// A cursor is the unread part of a serialised object.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) uint32() uint32   { return binary.BigEndian.Uint32(c.take(4)) }
func (c *cursor) float64() float64 { return math.Float64frombits(binary.BigEndian.Uint64(c.take(8))) }

// object steps over a nested object and returns its members. It begins with a
// flagged count of its bytes, then its version.
func (c *cursor) object() cursor {
	const countFlag = 1 << 30
	return c.take(int(c.uint32() ^ countFlag))[2:]
}

func (c *cursor) skipObjects(n int) {
	for range n {
		c.object()
	}
}

// array reads a TArray. It grows the slice so that a damaged count fails at the
// end of the data, not in an allocation.
func (c *cursor) array(read func(*cursor) float64) []float64 {
	var values []float64
	for range c.uint32() {
		values = append(values, read(c))
	}
	return values
}
