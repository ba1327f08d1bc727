// Package datacard imports CMS Combine datacards, counting and template, with Combine's meaning.
package datacard

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"toymc/models/spec"
	"toymc/models/template"
)

// A line is a line of the card, in words.
type line struct {
	at    spec.Pos
	words []string
}

func (l line) number(i int) (float64, error) {
	if i >= len(l.words) {
		return 0, l.at.Errorf("the line ends too early; a number must follow %q", l.words[len(l.words)-1])
	}
	return l.parse(l.words[i])
}

func (l line) parse(word string) (float64, error) {
	x, err := strconv.ParseFloat(word, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, l.at.Errorf("%q is not a finite number; write decimals with a point", word)
	}
	return x, nil
}

// A process is one column of the card.
type process struct {
	channel, name string
	signal        bool
	rate          float64
	factors       []factor
	shapes        []variation
	gamma         *factor
	rateParams    []string
}

// A factor is a log-normal effect, or for a gmN its α.
type factor struct {
	parameter string
	down, up  float64
}

type variation struct {
	line
	parameter, kind string
	scale           float64
}

type card struct {
	files     *spec.Files
	mass      string
	header    map[string]line
	shapes    []line
	channels  []string
	observed  []float64
	processes []*process
	model     *template.Model
	formulas  map[string]line
	autoStats map[string]autoStats
	roots     rootFiles
	nuisances int
}

// Import reads the datacard that a model names.
func Import(files *spec.Files, m *spec.Model) (*template.Model, error) {
	path, text, err := files.Text(m.At("import"), m.Import)
	if err != nil {
		return nil, err
	}
	c := &card{files: files, mass: m.Mass, header: map[string]line{}, formulas: map[string]line{}, autoStats: map[string]autoStats{}, roots: rootFiles{},
		model: &template.Model{Interest: "r", Parameters: []template.Parameter{{Name: "r", Value: 1, High: 20, DefaultHigh: true}}}}
	defer c.roots.close()
	if err := c.parse(path, string(text)); err != nil {
		return nil, err
	}
	for i := range c.channels {
		if err := c.addChannel(i); err != nil {
			return nil, err
		}
	}
	return c.model, nil
}

func (c *card) parse(path, text string) error {
	var later []line // they refer to parameters that any line may declare
	number := 0
	for raw := range strings.Lines(text) {
		number++
		raw, _, _ = strings.Cut(raw, "#")
		l := line{spec.Pos{File: path, Line: number, Column: 1}, strings.Fields(raw)}
		var err error
		switch {
		case len(l.words) < 2 || strings.HasPrefix(l.words[0], "--"):
		case c.processes == nil:
			err = c.headerLine(l)
		case l.words[1] == "param" || l.words[1] == "group" || l.words[0] == "nuisance":
			later = append(later, l)
		default:
			err = c.nuisanceLine(l)
		}
		if err != nil {
			return err
		}
	}
	if c.processes == nil {
		return spec.Pos{File: path}.Errorf("this is no datacard: it has no `rate` line; a workspace must end in .json")
	}
	slices.SortStableFunc(later, func(a, b line) int { return strings.Compare(b.words[1], a.words[1]) }) // param first
	for _, l := range later {
		if err := c.nuisanceLine(l); err != nil {
			return err
		}
	}
	return c.checkCounts()
}

func (c *card) headerLine(l line) error {
	switch key := strings.ToLower(l.words[0]); key {
	case "shapes":
		if c.shapes = append(c.shapes, l); len(l.words) < 4 {
			return l.at.Errorf("a shapes line is: shapes PROCESS CHANNEL FILE NOMINAL [SYSTEMATIC]")
		}
	case "observation":
		c.header[key], c.header["observed bins"] = l, c.header["bin"]
		delete(c.header, "bin")
	case "process":
		if _, err := strconv.Atoi(l.words[1]); err == nil {
			key = "process ids"
		}
		c.header[key] = l
	case "imax", "jmax", "kmax", "bin":
		c.header[key] = l
	case "rate":
		return c.columns(l)
	default: // Combine passes over free text here, and would lose a nuisance line in the same way
		if slices.Contains(strings.Fields("lnN lnU gmN shapeN shape? param rateParam extArg autoMCStats"), l.words[1]) || l.words[1] == "shape" && len(l.words) > 2 && strings.Trim(l.words[2], "-.0123456789") == "" {
			return l.at.Errorf("this %s line stands before `rate`, where it would have no effect; move it below", l.words[1])
		}
	}
	return nil
}

// columns reads the processes and the observation, once the rate line is reached.
func (c *card) columns(rates line) error {
	for _, key := range []string{"bin", "process", "process ids"} {
		if l, ok := c.header[key]; !ok {
			return rates.at.Errorf("a `bin` line and two `process` lines, of names and of numbers, must come before `rate`")
		} else if len(l.words) != len(rates.words) {
			return l.at.Errorf("this line has %d columns but `rate` has %d; give one for each process", len(l.words)-1, len(rates.words)-1)
		}
	}
	if l, ok := c.header["observed bins"]; ok && l.words != nil {
		c.channels = slices.Clone(l.words[1:])
	}
	listed := len(c.channels)
	seen := map[[2]string]bool{}
	for i := 1; i < len(rates.words); i++ {
		p := &process{channel: c.header["bin"].words[i], name: c.header["process"].words[i]}
		id, err := c.header["process ids"].number(i)
		if err != nil {
			return err
		}
		if p.rate, err = rates.number(i); err != nil {
			return err
		}
		switch key := [2]string{p.channel, p.name}; {
		case seen[key]:
			return rates.at.Errorf("process %s is twice in channel %s; rename one", p.name, p.channel)
		case p.rate < 0 && p.rate != -1:
			return rates.at.Errorf("the rate of %s in %s is negative; only -1, for a histogram's integral, is allowed", p.name, p.channel)
		case !slices.Contains(c.channels, p.channel) && listed > 0:
			return c.header["bin"].at.Unknown("channel", p.channel, c.channels)
		case !slices.Contains(c.channels, p.channel):
			c.channels = append(c.channels, p.channel)
		}
		p.signal, seen[[2]string{p.channel, p.name}], c.processes = id <= 0, true, append(c.processes, p)
	}
	l, ok := c.header["observation"]
	if ok && len(l.words) != 1+len(c.channels) {
		return l.at.Errorf("there are %d observations for %d channels; give one for each", len(l.words)-1, len(c.channels))
	}
	for i := 1; i < len(l.words); i++ {
		n, err := l.number(i)
		if err != nil {
			return err
		}
		c.observed = append(c.observed, n)
	}
	return nil
}

func (c *card) checkCounts() error {
	names := map[string]bool{}
	for _, p := range c.processes {
		names[p.name] = true
	}
	for i, key := range []string{"imax", "jmax", "kmax"} {
		want := []int{len(c.channels), len(names) - 1, c.nuisances}[i]
		if l, ok := c.header[key]; ok && l.words[1] != "*" && l.words[1] != strconv.Itoa(want) {
			return l.at.Errorf("%s is %s but the card makes it %d; is a line missing? Otherwise write *", key, l.words[1], want)
		}
	}
	return nil
}
