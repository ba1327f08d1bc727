package text

// mathSymbols are those of plain LaTeX's math mode. The braces keep a command
// apart from the letter after it, and leave the spacing to the text.
var mathSymbols = map[rune]string{
	'α': `{\alpha}`, 'β': `{\beta}`, 'γ': `{\gamma}`, 'δ': `{\delta}`, 'ε': `{\varepsilon}`,
	'ζ': `{\zeta}`, 'η': `{\eta}`, 'θ': `{\theta}`, 'ι': `{\iota}`, 'κ': `{\kappa}`,
	'λ': `{\lambda}`, 'μ': `{\mu}`, 'ν': `{\nu}`, 'ξ': `{\xi}`, 'π': `{\pi}`,
	'ρ': `{\rho}`, 'ς': `{\varsigma}`, 'σ': `{\sigma}`, 'τ': `{\tau}`, 'υ': `{\upsilon}`,
	'φ': `{\varphi}`, 'χ': `{\chi}`, 'ψ': `{\psi}`, 'ω': `{\omega}`, 'ϵ': `{\epsilon}`,
	'ϑ': `{\vartheta}`, 'ϕ': `{\phi}`, 'ϱ': `{\varrho}`, 'Γ': `{\Gamma}`, 'Δ': `{\Delta}`,
	'Θ': `{\Theta}`, 'Λ': `{\Lambda}`, 'Ξ': `{\Xi}`, 'Π': `{\Pi}`, 'Σ': `{\Sigma}`,
	'Υ': `{\Upsilon}`, 'Φ': `{\Phi}`, 'Ψ': `{\Psi}`, 'Ω': `{\Omega}`, 'µ': `{\mu}`,
	'ϒ': `{\Upsilon}`, '±': `{\pm}`, '∓': `{\mp}`, '×': `{\times}`, '÷': `{\div}`,
	'·': `{\cdot}`, '⋅': `{\cdot}`, '≤': `{\leq}`, '≥': `{\geq}`, '≠': `{\neq}`,
	'≈': `{\approx}`, '≃': `{\simeq}`, '∼': `{\sim}`, '≡': `{\equiv}`, '∝': `{\propto}`,
	'≪': `{\ll}`, '≫': `{\gg}`, '∞': `{\infty}`, '√': `{\surd}`, '∑': `{\sum}`,
	'∏': `{\prod}`, '∫': `{\int}`, '∂': `{\partial}`, '∇': `{\nabla}`, '∈': `{\in}`,
	'∉': `{\notin}`, '∪': `{\cup}`, '∩': `{\cap}`, '∅': `{\emptyset}`, '→': `{\rightarrow}`,
	'←': `{\leftarrow}`, '↔': `{\leftrightarrow}`, '⇒': `{\Rightarrow}`, '↑': `{\uparrow}`, '↓': `{\downarrow}`,
	'⟨': `{\langle}`, '⟩': `{\rangle}`, 'ℓ': `{\ell}`, 'ℏ': `{\hbar}`, 'ħ': `{\hbar}`,
	'⊕': `{\oplus}`, '⊗': `{\otimes}`, '⊥': `{\perp}`, '∥': `{\parallel}`, '∆': `{\Delta}`,
	'†': `{\dagger}`, '•': `{\bullet}`, '−': `-`, '<': `<`, '>': `>`,
	'|': `|`, 'ℒ': `\mathcal{L}`, 'ℬ': `\mathcal{B}`, '°': `{}^\circ`, '′': `{}'`,
	'½': `\frac{1}{2}`, '¼': `\frac{1}{4}`, '¾': `\frac{3}{4}`, '✓': `{\surd}`, '\\': `{\backslash}`,
	'{': `\{`, '}': `\}`,
}

// textSymbols are special to TeX, or missing from its default fonts.
var textSymbols = map[rune]string{
	'&': `\&`, '%': `\%`, '$': `{\char36}`, '#': `\#`, '_': `\_`, '~': `\~{}`, '^': `\^{}`,
	'"': `''`, '–': `--`, '—': `---`, '…': `\ldots{}`, '’': `'`, '”': `''`, 'ß': `\ss{}`,
	'ø': `\o{}`, 'Ø': `\O{}`, 'æ': `\ae{}`, 'ł': `\l{}`, 'Ł': `\L{}`, '§': `\S{}`, 'Α': `A`,
	'Β': `B`, 'Ε': `E`, 'Ζ': `Z`, 'Η': `H`, 'Ι': `I`, 'Κ': `K`, 'Μ': `M`,
	'Ν': `N`, 'Ο': `O`, 'Ρ': `P`, 'Τ': `T`, 'Χ': `X`, 'ο': `o`,
	'‘': "`", '“': "``", '\u00a0': "~", '\u2009': `\,`, '\u202f': `\,`,
}

// texAccent returns the commands for a combining accent.
func texAccent(r rune) (inText, inMath string, ok bool) {
	switch r {
	case '\u0300':
		return "\\`", `\grave`, true
	case '\u0301':
		return `\'`, `\acute`, true
	case '\u0302':
		return `\^`, `\hat`, true
	case '\u0303':
		return `\~`, `\tilde`, true
	case '\u0304', '\u0305':
		return `\=`, `\bar`, true
	case '\u0307':
		return `\.`, `\dot`, true
	case '\u0308':
		return `\"`, `\ddot`, true
	case '\u030a':
		return `\r`, `\mathring`, true
	case '\u030c':
		return `\v`, `\check`, true
	case '\u0327':
		return `\c`, "", true
	}
	return "", "", false
}
