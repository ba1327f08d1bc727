package report

import (
	"fmt"
	"strings"

	"toymc/engine/result"
	"toymc/internal/shell"
)

// replay returns the command that makes the toy again, ready to paste into a shell.
func replay(dir string, toy result.WorstToy) string {
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir // or it would be read as a flag
	}
	return fmt.Sprintf("toymc replay %s --ensemble %s --toy %d", shell.Quote(dir), shell.Quote(toy.Ensemble), toy.Toy)
}
