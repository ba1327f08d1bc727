package vec

import "math"

type block = [Lanes]float64

// runTwin is the definition of every kernel: the oracle of the assembly's
// tests, and the path on other processors.
func runTwin(instrs []Instr, slots []Slot, scalars []float64, columns [][]float64, row int) {
	var x block
	var spread [2]block
	operand := func(o *Operand, spare *block) *block {
		switch o.Place {
		case InSlot:
			return (*block)(slots[o.Index][:])
		case InColumn:
			return (*block)(columns[o.Index][row : row+Lanes])
		case InScalar:
			v := scalars[o.Index]
			for l := range spare {
				spare[l] = v
			}
		}
		return spare
	}
	for i := range instrs {
		in := &instrs[i]
		twin(in.Op, &x, operand(&in.A, &spread[0]), operand(&in.B, &spread[1]))
	}
}

//go:norace
func twin(op Op, x, a, b *block) {
	switch op {
	case Load:
		*x = *a
	case Store:
		*a = *x
	case Add:
		for l := range x {
			x[l] += a[l]
		}
	case Sub:
		for l := range x {
			x[l] -= a[l]
		}
	case SubFrom:
		for l := range x {
			x[l] = a[l] - x[l]
		}
	case Mul:
		for l := range x {
			x[l] *= a[l]
		}
	case DivInto:
		for l := range x {
			x[l] = a[l] / x[l]
		}
	case Min:
		for l := range x {
			x[l] = choose(a[l] < x[l], a[l], x[l])
		}
	case Max:
		for l := range x {
			x[l] = choose(a[l] > x[l], a[l], x[l])
		}
	case Less:
		for l := range x {
			x[l] = choose(x[l] < a[l], 1, 0)
		}
	case Greater:
		for l := range x {
			x[l] = choose(x[l] > a[l], 1, 0)
		}
	case Equal:
		for l := range x {
			x[l] = choose(x[l] == a[l], 1, 0)
		}
	case Square:
		for l := range x {
			x[l] *= x[l]
		}
	case Sqrt:
		for l := range x {
			x[l] = math.Sqrt(x[l])
		}
	case Abs:
		for l := range x {
			x[l] = math.Abs(x[l])
		}
	case Round:
		for l := range x {
			x[l] = math.RoundToEven(x[l])
		}
	case Exp:
		for l := range x {
			x[l] = exp(x[l])
		}
	case Log:
		for l := range x {
			x[l] = log(x[l])
		}
	case MulAdd:
		for l := range x {
			x[l] = math.FMA(x[l], a[l], b[l])
		}
	case MulSub:
		for l := range x {
			x[l] = math.FMA(x[l], a[l], -b[l])
		}
	case NegMulAdd:
		for l := range x {
			x[l] = math.FMA(-x[l], a[l], b[l])
		}
	case AddMul:
		for l := range x {
			x[l] = math.FMA(a[l], b[l], x[l])
		}
	case SubMul:
		for l := range x {
			x[l] = math.FMA(-a[l], b[l], x[l])
		}
	case Select:
		for l := range x {
			x[l] = choose(x[l] == 0, b[l], a[l])
		}
	case Total:
		for l := range x {
			a[partial(l)] += x[l]
		}
	case Dot:
		for l := range x {
			a[partial(l)] = math.FMA(x[l], b[l], a[partial(l)])
		}
	case Gather:
		for l := range x {
			a[l] += float64(x[l] * b[l])
		}
	case LogTotal:
		logTotal(x, a)
	}
}

func logTotal(x, a *block) {
	for _, h := range [...]int{0, half} {
		for l := h; l < h+8; l++ {
			product := a[l+productAt]
			exponent, largest := math.Float64bits(a[l+exponentAt]), math.Float64bits(a[l+largestAt])
			split := func(v float64) float64 {
				e := math.Float64bits(v)>>52 - 1
				exponent += e
				largest = uint64(max(uint32(largest), uint32(e))) | max(largest>>32, e>>32)<<32
				return math.Float64frombits(math.Float64bits(v)&mantissaMask | oneBits)
			}
			for i := l; i < h+half; i += 8 {
				product *= split(x[i])
			}
			a[l+productAt] = split(product)
			a[l+exponentAt], a[l+largestAt] = math.Float64frombits(exponent), math.Float64frombits(largest)
		}
	}
}

func choose(c bool, a, b float64) float64 {
	if c {
		return a
	}
	return b
}
