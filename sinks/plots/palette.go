package plots

import (
	"image/color"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"toymc/engine/result"
)

func rgb(v uint32) color.NRGBA {
	return color.NRGBA{R: uint8(v >> 16), G: uint8(v >> 8), B: uint8(v), A: 255}
}

// colourOf gives curves the palette of Okabe and Ito, without its yellow, which
// is too pale for a line.
func colourOf(c result.Colour) color.NRGBA {
	switch c {
	case result.Grey:
		return rgb(0x808080)
	case result.Green:
		return rgb(0x2DBE3C)
	case result.Yellow:
		return rgb(0xFFDD22)
	}
	if c < 0 {
		return rgb(0)
	}
	curves := [...]uint32{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9}
	return rgb(curves[int(c)%len(curves)])
}

// shadeOf is the colour of an area. All but the two bands let what is behind show.
func shadeOf(c result.Colour) color.NRGBA {
	shade := colourOf(c)
	if c != result.Green && c != result.Yellow {
		shade.A = 90
	}
	return shade
}

func pen(c color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width, Dashes: dashes}
}

func framePen() draw.LineStyle { return pen(color.Black, 0.8) }

func penOf(s result.Series) draw.LineStyle {
	c := colourOf(s.Colour)
	switch s.Style {
	case result.Line:
		return pen(c, 1.7)
	case result.Dashed:
		return pen(c, 1.7, 6, 3.5)
	case result.Steps:
		return pen(c, 1.3)
	}
	return pen(c, 0.9)
}

// shades is the number of colours of a map: odd, so that one is the centre.
const shades = 127

// viridis interpolates nine stops of the scale of Smith and van der Walt.
func viridis() color.Palette {
	stops := [...]uint32{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725}
	p := make(color.Palette, shades)
	for i := range p {
		at := float64(i*(len(stops)-1)) / (shades - 1)
		k := min(int(at), len(stops)-2)
		a, b, t := rgb(stops[k]), rgb(stops[k+1]), at-float64(k)
		mix := func(a, b uint8) uint8 { return uint8((1-t)*float64(a) + t*float64(b) + 0.5) }
		p[i] = color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
	}
	return p
}

// diverging runs from blue through a light grey to red.
func diverging() color.Palette {
	m := moreland.SmoothBlueRed()
	m.SetMax(shades - 1) // whole steps, so that rounding cannot leave the range
	m.SetConvergePoint((shades - 1) / 2)
	return m.Palette(shades).Colors()
}

func isDark(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y < 125 }
