package report

import (
	"fmt"
	"strings"

	"toymc/engine/result"
)

// replay returns the command that makes the toy again, ready to paste into a shell.
func replay(dir string, toy result.WorstToy) string {
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir // or it would be read as a flag
	}
	return fmt.Sprintf("toymc replay %s --ensemble %s --toy %d", quote(dir), quote(toy.Ensemble), toy.Toy)
}

// quote makes s one literal word of a POSIX shell.
func quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%="
	// zsh expands a word that starts with an equals sign.
	if s != "" && s[0] != '=' && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
