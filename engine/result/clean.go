package result

import "math"

// Clean leaves out the points of a figure that are not finite, and zeroes such cells of a histogram or a map.
func (f Figure) Clean() Figure {
	f.clean()
	if f.Lower != nil {
		f.Lower.clean()
	}
	return f
}

func (p *Panel) clean() {
	for i := range p.Series {
		p.Series[i].clean()
	}
	var marks []Mark
	for _, m := range p.Marks {
		if finite(m.At) != nil {
			marks = append(marks, m)
		}
	}
	if p.Marks = marks; p.Map != nil {
		p.Map.Z = zeroed(p.Map.Z)
	}
}

func zeroed(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			out[i] = v
		}
	}
	return out
}

func (s *Series) clean() {
	if s.Style == Steps || s.Style == Filled {
		s.Y = zeroed(s.Y)
		return
	}
	columns := []*[]float64{&s.X, &s.Y, &s.XLow, &s.XHigh, &s.YLow, &s.YHigh}
	kept := make([][]float64, len(columns))
	for i := range s.X {
		good := true
		for _, c := range columns {
			good = good && (*c == nil || finite((*c)[i]) != nil)
		}
		for k, c := range columns {
			if good && *c != nil {
				kept[k] = append(kept[k], (*c)[i])
			}
		}
	}
	for k, c := range columns {
		*c = kept[k]
	}
}
