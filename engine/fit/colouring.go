package fit

import (
	"fmt"

	"toymc/internal/graph"
)

// A colouring gives a Hessian from fewer products than it has columns (Powell and Toint, SIAM J. Numer. Anal. 16 (1979) 1060).
// A local parameter mixes with others in one term only, as that of a single bin does. Those of different terms share a product.
type colouring struct {
	colours int
	colour  []int   // of each parameter
	locals  [][]int // for a local parameter, those of its term; otherwise nil
}

func newColouring(f node, x []node) colouring {
	terms, known := make([]int, len(x)), map[string]bool{}
	var mixing [][]int
	for _, variables := range graph.Dependence(graph.Terms(f), x) {
		if key := fmt.Sprint(variables); len(variables) > 1 && !known[key] { // a bin's wall is no further term
			known[key], mixing = true, append(mixing, variables)
			for _, i := range variables {
				terms[i]++
			}
		}
	}
	c := colouring{colour: make([]int, len(x)), locals: make([][]int, len(x))}
	for i, count := range terms {
		if count == 0 {
			mixing = append(mixing, []int{i})
		}
	}
	for _, variables := range mixing {
		var locals []int
		for _, i := range variables {
			if terms[i] <= 1 {
				c.colour[i], locals = len(locals), append(locals, i)
			}
		}
		for _, i := range locals {
			c.locals[i] = locals
		}
		c.colours = max(c.colours, len(locals))
	}
	for i, count := range terms {
		if count > 1 {
			c.colour[i] = c.colours
			c.colours++
		}
	}
	return c
}

// fill enters the Hessian's product with the parameters of one colour into its matrix.
func (c *colouring) fill(matrix []float64, colour int, product []float64) {
	n := len(product)
	for i, locals := range c.locals {
		if colour < len(locals) {
			matrix[locals[colour]*n+i] = product[i]
		} else if locals == nil && c.colour[i] == colour {
			copy(matrix[i*n:], product)
			for k, others := range c.locals {
				if others != nil {
					matrix[k*n+i] = product[k]
				}
			}
		}
	}
}
