package plots

import (
	"sort"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Type sizes, chosen to stay legible in a half-page figure and on a phone.
const (
	titleSize vg.Length = 14
	labelSize vg.Length = 13
	tickSize  vg.Length = 12
	smallSize vg.Length = 11
	nameSize  vg.Length = 10

	leading = 1.25 // from baseline to baseline, in type sizes
)

// A block is text on several lines.
type block []line

func (b block) width() (w vg.Length) {
	for _, l := range b {
		w = max(w, l.width)
	}
	return w
}

func (b block) height() (h vg.Length) {
	for _, l := range b {
		h += leading * l.size
	}
	return h
}

// paint draws b with the top of its first line through at.
func (b block) paint(s surface, at vg.Point, how pose) {
	for i, l := range b {
		down := (0.95 + leading*vg.Length(i)) * l.size
		s.text(l, at.Add(how.turn(vg.Point{Y: -down})), how)
	}
}

// paintCentred draws l with the middle of its digits' height through at.
func (l line) paintCentred(s surface, at vg.Point, how pose) {
	s.text(l, at.Add(how.turn(vg.Point{Y: -0.35 * l.size})), how)
}

// wrap breaks s at spaces into at most limit lines, and elides what is left over.
func (t *typesetter) wrap(s string, size, width vg.Length, limit int) block {
	var b block
	for words := strings.Fields(s); len(words) > 0; {
		n := len(words)
		if len(b)+1 < limit {
			for n = 1; n < len(words) && t.set(strings.Join(words[:n+1], " "), size).width <= width; {
				n++
			}
		}
		b = append(b, t.elide(strings.Join(words[:n], " "), size, width))
		words = words[n:]
	}
	return b
}

// elide shortens s to width in the middle, as related names differ at their ends.
func (t *typesetter) elide(s string, size, width vg.Length) line {
	if l := t.set(s, size); l.width <= width {
		return l
	}
	r := []rune(s)
	keeping := func(n int) line { return t.set(string(r[:n])+"…"+string(r[len(r)-n:]), size) }
	return keeping(sort.Search(len(r)/2, func(n int) bool { return keeping(n+1).width > width }))
}
