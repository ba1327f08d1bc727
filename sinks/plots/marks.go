package plots

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"toymc/engine/result"
)

const (
	leader       vg.Length = 7  // the line from the frame to a mark's label
	calloutWidth vg.Length = 60 // beyond which a label beside the frame wraps
)

// A callout is the label of a mark, outside the frame. Its positions count
// from the frame's lower left corner.
type callout struct {
	text         block
	mark, centre vg.Length
	size         vg.Length // along the frame
}

// callouts labels the visible marks of one direction, which cross the axis s.
func callouts(marks []result.Mark, vertical bool, s scale, fonts *typesetter) []callout {
	marks = slices.DeleteFunc(slices.Clone(marks), func(m result.Mark) bool {
		return m.Vertical != vertical || m.Label == "" || !s.shows(m.At)
	})
	var cs []callout
	for _, m := range marks {
		c := callout{mark: s.at(m.At) - min(s.from, s.to)}
		if vertical {
			c.text = calloutText(m.Label, s.length()/vg.Length(len(marks))-2*gap, fonts)
			c.size = c.text.width() + 1.9*gap
		} else {
			c.text = calloutText(m.Label, calloutWidth, fonts)
			c.size = c.text.height()
		}
		cs = append(cs, c)
	}
	slices.SortStableFunc(cs, func(a, b callout) int { return cmp.Compare(a.mark, b.mark) })
	return spread(cs, -gap, s.length()+gap)
}

// calloutText wraps a label to width, or wider if that keeps its words whole.
func calloutText(label string, width vg.Length, fonts *typesetter) block {
	const lines, widest = 4, 120
	need := 1.4 * fonts.set(label, smallSize).width / lines
	for word := range strings.FieldsSeq(label) {
		need = max(need, fonts.set(word, smallSize).width)
	}
	return fonts.wrap(label, smallSize, max(width, min(need, widest)), lines)
}

// spread moves sorted callouts apart, between lo and hi. If they cannot all
// fit, every other one goes, until they do.
func spread(cs []callout, lo, hi vg.Length) []callout {
	for total(cs) > hi-lo && len(cs) > 1 {
		for i := 0; i < len(cs); i += 2 {
			cs[i/2] = cs[i]
		}
		cs = cs[:(len(cs)+1)/2]
	}
	// Labels that touch form a group, which is centred on its marks.
	var groups [][]callout
	for i := range cs {
		group := cs[i : i+1]
		centreGroup(group, lo, hi)
		for n := len(groups); n > 0 && touching(groups[n-1], group); n-- {
			group = cs[i+1-len(group)-len(groups[n-1]) : i+1]
			groups = groups[:n-1]
			centreGroup(group, lo, hi)
		}
		groups = append(groups, group)
	}
	return cs
}

func total(cs []callout) (size vg.Length) {
	for _, c := range cs {
		size += c.size
	}
	return size
}

func touching(before, after []callout) bool {
	a, b := before[len(before)-1], after[0]
	return a.centre+a.size/2 > b.centre-b.size/2
}

func centreGroup(group []callout, lo, hi vg.Length) {
	size := total(group)
	at := (group[0].mark + group[len(group)-1].mark - size) / 2
	at = max(min(at, hi-size), lo)
	for i := range group {
		group[i].centre = at + group[i].size/2
		at += group[i].size
	}
}

// calloutRoom is how far the callouts reach from the frame.
func calloutRoom(cs []callout, reach func(block) vg.Length) (room vg.Length) {
	for _, c := range cs {
		room = max(room, leader+2+reach(c.text))
	}
	return room
}

func (p *panel) paintMarks(s surface) {
	lo, hi := p.frame.Min, p.frame.Max
	var across, upright, leaders [][]vg.Point
	for _, m := range p.Marks {
		switch {
		case m.Vertical && p.x.shows(m.At):
			upright = append(upright, segment(p.x.within(m.At), lo.Y, p.x.within(m.At), hi.Y))
		case !m.Vertical && p.y.shows(m.At):
			across = append(across, segment(lo.X, p.y.within(m.At), hi.X, p.y.within(m.At)))
		}
	}
	for _, c := range p.right {
		leaders = append(leaders, segment(hi.X, lo.Y+c.mark, hi.X+leader, lo.Y+c.centre))
		c.text.paint(s, vg.Point{X: hi.X + leader + 2, Y: lo.Y + c.centre + c.text.height()/2}, pose{})
	}
	for _, c := range p.top {
		leaders = append(leaders, segment(lo.X+c.mark, hi.Y, lo.X+c.centre, hi.Y+leader))
		c.text.paint(s, vg.Point{X: lo.X + c.centre, Y: hi.Y + leader + c.text.height()}, pose{anchor: middle})
	}
	p.strokeClipped(s, pen(rgb(0x555555), 0.8, 4, 2.5), across...)
	p.strokeClipped(s, pen(rgb(0x222222), 1, 4, 2.5), upright...)
	s.stroke(pen(rgb(0x555555), 0.7), leaders...)
}
