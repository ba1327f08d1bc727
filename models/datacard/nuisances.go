package datacard

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"toymc/models/template"
)

func (c *card) nuisanceLine(l line) error {
	name, frozen := strings.CutSuffix(l.words[0], "[nofloat]")
	if name != "" && '0' <= name[0] && name[0] <= '9' && l.words[1] != "autoMCStats" {
		name = "theta" + name
	}
	var err error
	switch kind := l.words[1]; kind {
	case "lnN", "lnU", "gmN", "shape", "shapeN", "shape?":
		err = c.effects(l, name, kind)
	case "param":
		err = c.param(l, name)
	case "rateParam":
		err = c.rateParam(l, name)
	case "extArg":
		err = c.declareValue(l, name, 2, len(l.words) < 4)
	case "autoMCStats":
		err = c.setAutoStats(l)
	case "group":
		err = c.group(l, name)
	case "edit":
		err = c.edit(l)
	case "flatParam": // a parameter without a constraint is flat already
	default:
		return l.at.Errorf("%s is of the type %q, which is not supported; use lnN, lnU, gmN, shape, shapeN, shape?, param, rateParam, extArg, group or autoMCStats", name, kind)
	}
	if p := c.parameter(name); p != nil && frozen {
		p.Fixed = true
	}
	return err
}

func (c *card) parameter(name string) *template.Parameter {
	if i := slices.IndexFunc(c.model.Parameters, func(p template.Parameter) bool { return p.Name == name }); i >= 0 {
		return &c.model.Parameters[i]
	}
	return nil
}

func (c *card) names() (names []string) {
	for _, p := range c.model.Parameters {
		names = append(names, p.Name)
	}
	return names
}

// effects reads a line with one entry for each process.
func (c *card) effects(l line, name, kind string) error {
	c.nuisances++
	p, constraint, first := template.Parameter{Name: name, Low: -7, High: 7}, template.UnitGaussian(name), 2
	switch kind {
	case "shape":
		p.Low, p.High = -4, 4
	case "lnU":
		p.Low, p.High, constraint.Law = -1, 1, ""
	case "gmN":
		n, err := l.number(2)
		if err != nil {
			return err
		}
		p, first = template.Parameter{Name: name, Value: n + 1, High: n + 30 + 8*math.Sqrt(n)}, 3
		constraint = template.Constraint{Parameter: name, Law: "poisson", Scale: 1, Observed: n}
	}
	if len(l.words) < first+len(c.processes) {
		return l.at.Errorf("%s has %d entries for %d processes; write - where it has no effect", name, len(l.words)-first, len(c.processes))
	}
	if c.parameter(name) != nil {
		return l.at.Errorf("the name %s is used twice; join the two lines", name)
	}
	used := false
	for i, process := range c.processes {
		f, err := entry(l, l.words[first+i], kind)
		if err != nil {
			return err
		}
		if f.up == 0 || process.rate == 0 && kind != "gmN" {
			continue
		}
		f.parameter, used = name, true
		switch {
		case kind == "gmN" && process.gamma != nil:
			return l.at.Errorf("process %s of channel %s has a gmN already; keep one", process.name, process.channel)
		case kind == "gmN" && process.rate >= 0 && math.Abs(f.up*constraint.Observed-process.rate) > max(f.up, 0.05*max(process.rate, 1)):
			return l.at.Errorf("%s gives %s the rate %g, but the `rate` line has %g; make them agree", name, process.name, f.up*constraint.Observed, process.rate)
		case kind == "gmN":
			process.gamma = &f
		case kind == "lnN" || kind == "lnU" || kind == "shape?" && strings.Contains(l.words[first+i], "/"):
			process.factors = append(process.factors, f)
		default:
			process.shapes = append(process.shapes, variation{l, name, kind, f.up})
		}
	}
	if used {
		c.add(p, constraint)
	}
	return nil
}

func (c *card) add(p template.Parameter, constraint template.Constraint) {
	if c.model.Parameters = append(c.model.Parameters, p); constraint.Law != "" {
		c.model.Constraints = append(c.model.Constraints, constraint)
	}
}

// entry reads `k`, `down/up` or dashes. No effect is up = 0.
func entry(l line, word, kind string) (f factor, err error) {
	if strings.Trim(word, "-") == "" {
		return f, nil
	}
	down, up, pair := strings.Cut(word, "/")
	if !pair {
		up = word
	}
	if f.up, err = l.parse(up); err != nil {
		return f, err
	}
	if f.down = 1 / f.up; pair {
		f.down, err = l.parse(down)
	}
	if err == nil && (f.up < 0 || f.down <= 0 || pair && (f.up == 0 || kind != "lnN" && kind != "lnU" && kind != "shape?")) {
		err = l.at.Errorf("the entry %q is not allowed for %s; write a positive number, down/up for lnN, or -", word, kind)
	}
	return f, err
}

var rangeWord = regexp.MustCompile(`^\[([^,]+),([^,]+)\]$`)

// bounds reads an optional [low,high] from word i on.
func bounds(l line, i int, p *template.Parameter) (err error) {
	text := strings.Join(l.words[min(i, len(l.words)):], "")
	if !strings.HasPrefix(text, "[") {
		return nil
	}
	ends := rangeWord.FindStringSubmatch(text)
	if ends == nil {
		return l.at.Errorf("write the range of %s as [low,high], not %s", p.Name, text)
	}
	if p.Low, err = l.parse(ends[1]); err == nil {
		p.High, err = l.parse(ends[2])
	}
	return err
}

// declareValue declares a parameter from its value in word i and its range.
func (c *card) declareValue(l line, name string, i int, fixed bool) (err error) {
	if i < len(l.words) && strings.Contains(l.words[i], ".root") {
		return l.at.Errorf("%s comes from a RooWorkspace, which is not supported; write its value or formula in the card", name)
	}
	p := template.Parameter{Name: name, Low: math.Inf(-1), High: math.Inf(1), Fixed: fixed}
	if p.Value, err = l.number(i); err != nil {
		return err
	}
	if c.parameter(name) == nil { // a rateParam may be on several lines
		c.add(p, template.Constraint{})
	}
	return bounds(l, i+1, c.parameter(name))
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok || pattern == name
}

func (c *card) rateParam(l line, name string) error {
	if len(l.words) < 5 {
		return l.at.Errorf("a rateParam line is: NAME rateParam CHANNEL PROCESS VALUE [low,high]")
	}
	found := false
	for _, p := range c.processes {
		if matches(l.words[2], p.channel) && matches(l.words[3], p.name) {
			if found = true; !slices.Contains(p.rateParams, name) {
				p.rateParams = append(p.rateParams, name)
			}
		}
	}
	if !found {
		return l.at.Errorf("rateParam %s matches no process %s in a channel %s; check both names", name, l.words[3], l.words[2])
	}
	if _, err := l.number(4); err != nil && len(l.words) > 5 {
		c.formulas[name] = l
		return nil
	}
	return c.declareValue(l, name, 4, false)
}

func (c *card) param(l line, name string) error {
	c.nuisances++
	mean, err := l.number(2)
	if err != nil {
		return err
	}
	if len(l.words) < 4 || c.formulas[name].words != nil {
		return l.at.Errorf("a param line is: NAME param MEAN SIGMA [low,high], for a name that is not a formula")
	}
	constraint := template.Constraint{Parameter: name, Law: "gaussian", Scale: 1, Observed: mean}
	for word := range strings.SplitSeq(l.words[3], "/") {
		width, err := l.parse(word)
		if err != nil || width == 0 || len(constraint.Widths) == 2 {
			return l.at.Errorf("the width of %s must be a positive number or -below/+above, not %s", name, l.words[3])
		}
		constraint.Widths = append(constraint.Widths, math.Abs(width))
	}
	if c.parameter(name) == nil {
		c.add(template.Parameter{Name: name}, template.Constraint{})
	}
	p := c.parameter(name)
	p.Value, p.Low, p.High, p.Fixed = mean, mean-4*constraint.Widths[0], mean+4*constraint.Widths[len(constraint.Widths)-1], false
	if len(constraint.Widths) == 2 {
		// The widths describe the parameter about the datum, so for the datum about the parameter they change sides.
		constraint.Law = "split_gaussian"
		slices.Reverse(constraint.Widths)
	}
	c.model.Constraints = append(c.model.Constraints, constraint)
	return bounds(l, 4, p)
}

func (c *card) group(l line, name string) error {
	if len(l.words) < 4 || l.words[2] != "=" && l.words[2] != "+=" {
		return l.at.Errorf("a group line is: NAME group = NUISANCE ...")
	}
	i := slices.IndexFunc(c.model.Groups, func(g template.Group) bool { return g.Name == name })
	if i < 0 {
		i, c.model.Groups = len(c.model.Groups), append(c.model.Groups, template.Group{Name: name})
	}
	for _, member := range l.words[3:] {
		if c.parameter(member) != nil { // one without an effect has been dropped
			c.model.Groups[i].Members = append(c.model.Groups[i].Members, member)
		}
	}
	return nil
}

func (c *card) edit(l line) error {
	if len(l.words) < 4 || l.words[2] != "freeze" {
		return l.at.Errorf("`%s` is not supported, only `nuisance edit freeze`; run combineCards.py to write the edits out", strings.Join(l.words[:min(3, len(l.words))], " "))
	}
	pattern, err := regexp.Compile("^(?:" + l.words[3] + ")$")
	if err != nil {
		return l.at.Errorf("%w", err)
	}
	found := slices.Contains(l.words[4:], "ifexists")
	for i, name := range c.names() {
		if pattern.MatchString(name) {
			c.model.Parameters[i].Fixed, found = true, true
		}
	}
	if !found {
		return l.at.Unknown("nuisance", l.words[3], c.names())
	}
	return nil
}
