package plots

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os/exec"
	"slices"
	"testing"

	"toymc/sinks/plots/plotstest"
)

// vgpdf darkens tints and flips images, with no error: only a picture shows it.
func TestPDFLooksLikePNG(t *testing.T) {
	pdftoppm, err := exec.LookPath("pdftoppm")
	if err != nil {
		t.Skip("no pdftoppm")
	}
	for _, f := range plotstest.Gallery() {
		if !slices.Contains([]string{"q0", "coverage-map"}, f.Name) {
			continue
		}
		cmd := exec.CommandContext(t.Context(), pdftoppm, "-png", "-r", fmt.Sprint(72*pixelsPerPoint))
		cmd.Stdin = bytes.NewReader(render(t, f, "pdf"))
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		if d := differing(decode(t, render(t, f, "png")), decode(t, out)); d > 0.04 {
			t.Errorf("%s: %.1f%% of the pixels differ", f.Name, 100*d)
		}
	}
}

func decode(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// differing returns the fraction of a sample of pixels whose brightness clearly differs.
func differing(a, b image.Image) float64 {
	grey := func(c color.Color) int { return int(color.GrayModel.Convert(c).(color.Gray).Y) }
	var n, all float64
	for y := 0; y < a.Bounds().Dy(); y += 7 {
		for x := 0; x < a.Bounds().Dx(); x += 7 {
			if d := grey(a.At(x, y)) - grey(b.At(x, y)); d < -15 || d > 15 {
				n++
			}
			all++
		}
	}
	return n / all
}
