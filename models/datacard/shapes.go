package datacard

import (
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"toymc/models/table"
)

type rootFiles map[string]*table.Histograms

func (r rootFiles) close() {
	for _, f := range r {
		_ = f.Close()
	}
}

// shapesLine returns the line that names a process' histograms, if it has any.
func (c *card) shapesLine(process, channel string) (line, bool) {
	for _, key := range [][2]string{{process, channel}, {"*", channel}, {process, "*"}, {"*", "*"}} {
		if i := slices.IndexFunc(c.shapes, func(l line) bool { return l.words[1] == key[0] && l.words[2] == key[1] }); i >= 0 {
			return c.shapes[i], c.shapes[i].words[3] != "FAKE"
		}
	}
	return line{}, false
}

// histogram reads the nominal histogram of a process, or a variation such as jesUp.
func (c *card) histogram(l line, process, channel, systematic string) (h table.Histogram, err error) {
	word := 4 + min(len(systematic), 1)
	if word >= len(l.words) {
		return h, l.at.Errorf("%w: the shapes line has no pattern for %s %s; add one", table.ErrNotFound, process, systematic)
	}
	if strings.Contains(l.words[word], ":") {
		return h, l.at.Errorf("the shape %s of %s is in a RooWorkspace, which is not supported; export it as a TH1, or write it as a channel of the study file", l.words[word], process)
	}
	if c.mass == "" && strings.Contains(l.words[3]+l.words[word], "$MASS") {
		return h, l.at.Errorf("this line uses $MASS; give `mass` beside `import`, or --set model.mass=125")
	}
	expand := strings.NewReplacer("$PROCESS", process, "$CHANNEL", channel, "$SYSTEMATIC", systematic, "$MASS", strings.TrimSuffix(c.mass, ".0")).Replace
	in, err := c.files.Locate(l.at, expand(l.words[3]))
	if err != nil {
		return h, err
	}
	if c.roots[in.Path] == nil {
		file, err := table.OpenHistograms(in.Real)
		if err != nil {
			return h, l.at.Errorf("%w", err)
		}
		c.roots[in.Path] = file
	}
	if h, err = c.roots[in.Path].Get(expand(l.words[word])); err != nil {
		return h, l.at.Errorf("%w", err)
	}
	for i, v := range h.Contents { // Combine keeps templates in single precision
		h.Contents[i] = float64(float32(v))
	}
	return h, nil
}

// A morph is one shape variation of a process.
type morph struct {
	variation
	down, up []float64
}

// A sample is a process with its histograms. A counting process has one bin.
type sample struct {
	*process
	table.Histogram
	morphs []morph
}

func (c *card) sample(p *process, stats *autoStats) (*sample, error) {
	s := &sample{process: p, Histogram: table.Histogram{Contents: []float64{1}, Errors: []float64{0}}}
	l, binned := c.shapesLine(p.name, p.channel)
	if binned {
		var err error
		if s.Histogram, err = c.histogram(l, p.name, p.channel, ""); err != nil {
			return nil, err
		}
		integral := integralOf(s.Contents)
		if p.rate >= 0 && math.Abs(integral-p.rate) > 0.01*max(p.rate, 1) {
			return nil, l.at.Errorf("the histogram of %s in %s holds %.6g events but its rate is %g; write -1 to take the histogram's", p.name, p.channel, integral, p.rate)
		}
		if p.rate < 0 || stats != nil {
			p.rate = integral
		}
		if integral <= 0 {
			return nil, nil
		}
	} else if p.rate < 0 {
		return nil, c.header["process"].at.Errorf("%s in %s has the rate -1 but no histogram; give its rate", p.name, p.channel)
	}
	for _, v := range p.shapes {
		m, err := morph{}, v.at.Errorf("%w: %s is a shape but %s in %s has no histogram; add a shapes line or use lnN", table.ErrNotFound, v.parameter, p.name, p.channel)
		if binned {
			m, err = c.morph(l, s, v, stats == nil || stats.mode != 2)
		}
		switch {
		case errors.Is(err, table.ErrNotFound) && v.kind == "shape?":
			p.factors = append(p.factors, factor{v.parameter, 1 / v.scale, v.scale})
		case err != nil:
			return nil, err
		case len(s.morphs) > 0 && (s.morphs[0].kind == "shapeN") != (v.kind == "shapeN"):
			return nil, v.at.Errorf("%s in %s has both shape and shapeN; use one of them", p.name, p.channel)
		default:
			s.morphs = append(s.morphs, m)
		}
	}
	return s, nil
}

// morph reads a variation. If asked, its change of the integral becomes a log-normal factor.
func (c *card) morph(l line, s *sample, v variation, splitOff bool) (morph, error) {
	var varied [2][]float64
	var ratio [2]float64
	for i, side := range []string{"Down", "Up"} {
		h, err := c.histogram(l, s.name, s.channel, v.words[0]+side)
		if err != nil {
			return morph{}, err
		}
		varied[i], ratio[i] = h.Contents, integralOf(h.Contents)/integralOf(s.Contents)
		if len(h.Contents) != len(s.Contents) || ratio[i] <= 0 {
			return morph{}, v.at.Errorf("the variation %s%s of %s in %s is empty or has other bins than the nominal; mend the histogram", v.parameter, side, s.name, s.channel)
		}
		if splitOff {
			floats.Scale(1/ratio[i], varied[i])
		}
	}
	if splitOff && max(math.Abs(ratio[0]-1), math.Abs(ratio[1]-1)) >= 1e-3 {
		s.factors = append(s.factors, factor{v.parameter, math.Pow(ratio[0], v.scale), math.Pow(ratio[1], v.scale)})
	}
	return morph{v, varied[0], varied[1]}, nil
}

// integralOf adds in a fixed order; floats.Sum's depends on the slice's address.
func integralOf(contents []float64) (sum float64) {
	for _, v := range contents {
		sum += v
	}
	return sum
}
