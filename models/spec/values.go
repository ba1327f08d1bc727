package spec

import (
	"errors"
	"math"
	"strconv"

	"toymc/models/formula"
)

// Formula is a parsed formula and its place. The zero Formula stands for none.
type Formula struct {
	Pos  Pos
	Text string
	*formula.Expr
}

// NewFormula parses the text that stands at a place.
func NewFormula(at Pos, text string) (Formula, error) {
	e, err := formula.Parse(text)
	f := Formula{at, text, e}
	var mistake *formula.Error
	if errors.As(err, &mistake) {
		return f, f.At(mistake.Offset).Errorf("%w", err)
	}
	return f, nil
}

// Given reports whether there is a formula.
func (f Formula) Given() bool { return f.Expr != nil }

// At returns the place of a character of the formula.
func (f Formula) At(offset int) Pos {
	if f.Pos.Column > 0 {
		f.Pos.Column += offset
	}
	return f.Pos
}

// Count is a whole number, which may be written as 1e6 or 1_000_000.
type Count int64

// Exact is the count of toys that asks for a sum over all outcomes.
const Exact Count = -1

func (c *Count) parse(at Pos, key, text, word string) error {
	if text == word && word != "" {
		*c = Exact
		return nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 {
		*c = Count(n)
		return nil
	}
	x, ok := parseNumber(text)
	if !ok || x < 0 || x != math.Trunc(x) || x > 1<<53 {
		return at.Errorf("`%s` needs a whole number such as 1000 or 1e6, not %q", key, text)
	}
	*c = Count(x)
	return nil
}

// ParseCount parses the value of a flag.
func ParseCount(flag, text string) (int64, error) {
	var c Count
	err := c.parse(Pos{}, flag, text, "")
	return int64(c), err
}

// MaxGridPoints limits a scan, a search or a belt.
const MaxGridPoints = 100_000

// Axis is the values that one name takes in a grid.
type Axis struct {
	Where
	Values []float64 `key:"values" short:"list" doc:"the values, listed"`
	From   float64   `key:"from" doc:"the first value"`
	To     float64   `key:"to" doc:"the last value"`
	Step   float64   `key:"step" doc:"the distance between values"`
	Points Count     `key:"points" doc:"the number of values"`
}

// List returns the axis' values.
func (a Axis) List() ([]float64, error) {
	if len(a.Values) > 0 && !a.Has("from") && !a.Has("to") {
		return a.Values, nil
	}
	if !a.Has("from") || !a.Has("to") || a.Has("step") == a.Has("points") || a.Has("values") {
		return nil, a.Pos.Errorf("give a list of values, or {from, to, step}, or {from, to, points}")
	}
	steps, step := float64(a.Points-1), (a.To-a.From)/float64(max(a.Points-1, 1))
	if a.Has("step") {
		steps, step = math.Floor((a.To-a.From)/a.Step+1e-9), a.Step
	}
	if !(steps >= 0) || math.IsInf(steps, 0) {
		return nil, a.Pos.Errorf("no values lead from %g to %g; check `step` or `points`", a.From, a.To)
	}
	if steps >= MaxGridPoints {
		return nil, a.Pos.Errorf("%.0f values are past the limit of %d for a grid; take larger steps", steps+1, MaxGridPoints)
	}
	values := make([]float64, int(steps)+1)
	for i := range values {
		// Rounding makes 0 + 3·0.1 the 0.3 that a user would type, so both name the same toys.
		values[i], _ = strconv.ParseFloat(strconv.FormatFloat(a.From+float64(i)*step, 'g', 14, 64), 64)
		if math.Abs(values[i]) < 1e-12*math.Abs(step) {
			values[i] = 0
		}
	}
	return values, nil
}

// Grid is all combinations of the values of some names.
type Grid struct {
	Names  []string
	Axes   [][]float64
	Points [][]float64 // the last name varies fastest; with no names, one empty point
}

// NewGrid lists the points of a scan, a search or a belt.
func NewGrid(axes Named[Axis]) (Grid, error) {
	g := Grid{Names: axes.Names(), Points: [][]float64{nil}}
	for _, a := range axes {
		values, err := a.Value.List()
		if err != nil {
			return g, err
		}
		if len(g.Points)*len(values) > MaxGridPoints {
			return g, a.Pos.Errorf("the grid is past the limit of %d points; take fewer values", MaxGridPoints)
		}
		seen := map[float64]bool{}
		for _, v := range values {
			if seen[v] {
				return g, a.Pos.Errorf("%s takes the value %g twice; list it once", a.Name, v)
			}
			seen[v] = true
		}
		var points [][]float64
		for _, p := range g.Points {
			for _, v := range values {
				points = append(points, append(p[:len(p):len(p)], v))
			}
		}
		g.Axes, g.Points = append(g.Axes, values), points
	}
	return g, nil
}
