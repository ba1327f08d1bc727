package fit

import "math"

// Crossing looks for the point at which a function first rises through zero,
// going from From, where it is Below, towards Limit. It steps out until it has a
// bracket, and closes that by the Illinois method. The caller evaluates At and calls Tell until Done.
type Crossing struct {
	At, Limit     float64
	Tolerance     float64 // on the function
	Done, AtLimit bool

	inside, outside float64
	below, above    float64
	bracketed       bool
	streak, calls   int // streak counts the last values on one side, negative for inside
}

// NewCrossing starts a search with a guess of the step that it needs.
func NewCrossing(from, below, step, limit, tolerance float64) Crossing {
	c := Crossing{Limit: limit, Tolerance: tolerance, inside: from, below: below, Done: from == limit, AtLimit: from == limit}
	c.stepOut(math.Abs(step))
	return c
}

func (c *Crossing) stepOut(step float64) {
	if c.At = c.inside + math.Copysign(step, c.Limit-c.inside); step >= math.Abs(c.Limit-c.inside) {
		c.At = c.Limit
	}
}

// Tell takes the function's value at At. NaN counts as beyond the crossing.
func (c *Crossing) Tell(value float64) {
	const mostSteps, most = 30, 100
	c.calls++
	switch {
	case math.Abs(value) < c.Tolerance:
		c.Done = true
		return
	case value < 0 && !c.bracketed:
		if c.At == c.Limit || c.calls == mostSteps {
			c.At, c.Done, c.AtLimit = c.Limit, true, true
			return
		}
		last, ahead := math.Abs(c.At-c.inside), 4.0
		if value > c.below {
			ahead = min(ahead, 1.05*value/(c.below-value))
		}
		c.inside, c.below = c.At, value
		c.stepOut(last * ahead)
		return
	case value < 0:
		if c.inside, c.below = c.At, value; c.streak < 0 {
			c.above /= 2
		}
		c.streak = min(c.streak, 0) - 1
	default:
		if c.outside, c.above, c.bracketed = c.At, value, true; c.streak > 0 {
			c.below /= 2
		}
		c.streak = max(c.streak, 0) + 1
	}
	share := c.below / (c.below - c.above)
	if !(share > 0) {
		share = 0.5
	}
	c.At = c.inside + share*(c.outside-c.inside)
	// Slow progress towards the end nearer zero suggests a function of the logarithm, as of a lifetime.
	near, far, streak := c.inside, c.outside, c.streak
	if math.Abs(near) > math.Abs(far) {
		near, far, streak = far, near, -streak
	}
	if ratio := near / far; streak >= 3 && 0 <= ratio && ratio < 0.1 {
		c.At = far * math.Sqrt(max(ratio, 1e-4))
	}
	c.Done = c.calls == most || c.At == c.inside || c.At == c.outside
}
