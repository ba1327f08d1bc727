// Package script recognises Unicode's subscript and superscript characters.
// Fonts and TeX lack most of them, so both set the ordinary character, smaller.
package script

import (
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Level is the height at which a character is set.
type Level int

// The levels, in rising order.
const (
	Sub Level = iota - 1
	Base
	Super
)

// Split returns the ordinary form of r and its level: '2' and Super for '²'.
func Split(r rune) (rune, Level) {
	level := levelOf(r)
	if level == Base {
		return r, Base
	}
	plain, _ := utf8.DecodeRuneInString(norm.NFKC.String(string(r)))
	return plain, level
}

func levelOf(r rune) Level {
	within := func(first, last rune) bool { return first <= r && r <= last }
	switch {
	case within('₀', 'ₜ'), within('ᵢ', 'ᵪ'), r == 'ⱼ':
		return Sub
	case r == '¹', within('²', '³'), within('⁰', 'ⁿ'), within('ʰ', 'ʸ'),
		within('ˡ', 'ˣ'), within('ᴬ', 'ᵡ'), within('ᶜ', 'ᶿ'):
		return Super
	}
	return Base
}
