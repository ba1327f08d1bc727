package plots

import (
	"strings"
	"testing"

	"toymc/engine/result"
)

func TestTickLabels(t *testing.T) {
	for want, a := range map[string]result.Axis{
		"0 0.2 0.4 0.6 0.8 1.0":                   {Max: 1},
		"−10 −5 0 5 10":                           {Min: -12, Max: 12},
		"5.2796 5.2798 5.2800 5.2802 5.2804":      {Min: 5.2795, Max: 5.2805},
		"0 1×10^−13 2×10^−13 3×10^−13 4×10^−13":   {Max: 4.9e-13},
		"0 1×10^9 2×10^9 3×10^9 4×10^9 5×10^9":    {Max: 5e9},
		"1.0 1.5 2.0 2.5 3.0":                     {Log: true, Min: 1, Max: 3.2},
		"0.5 1 2 5 10 20":                         {Log: true, Min: 0.4, Max: 30},
		"0.001 0.01 0.1 1":                        {Log: true, Min: 1e-3, Max: 1},
		"10^−12 10^−10 10^−8 10^−6 10^−4 10^−2 1": {Log: true, Min: 1e-12, Max: 1},
	} {
		s := newExtent(a).scale(false)
		s.to = 330
		var labels []string
		for _, tick := range newAxis(s, testFonts(t), false).ticks {
			if tick.major() {
				labels = append(labels, spell(tick.label))
			}
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%g to %g: got %s, want %s", a.Min, a.Max, got, want)
		}
	}
}
