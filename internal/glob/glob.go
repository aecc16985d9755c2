// Package glob matches Redis's patterns: * for any bytes, ? for one, [a-z] and [^a-z] for one of a
// class, and a backslash to take the next byte literally. It works on bytes, not runes.
package glob

// Match reports whether the pattern matches all of text. It takes at most len(pattern) × len(text)
// steps, whatever the pattern.
func Match[P, T string | []byte](pattern P, text T) bool {
	// Only the latest star needs to be retried: it can absorb whatever an earlier one could.
	p, t := 0, 0
	starP, starT := -1, 0
	for t < len(text) {
		if p < len(pattern) {
			switch c := pattern[p]; c {
			case '*':
				if p++; p == len(pattern) {
					return true
				}
				starP, starT = p, t
				continue
			case '?', '[', '\\':
				if next, ok := matchByte(pattern, p, text[t]); ok {
					p, t = next, t+1
					continue
				}
			default:
				if c == text[t] {
					p, t = p+1, t+1
					continue
				}
			}
		}
		if starP < 0 {
			return false
		}
		starT++
		p, t = starP, starT
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte matches c against the token at p, and returns where the next token begins.
func matchByte[P string | []byte](pattern P, p int, c byte) (next int, ok bool) {
	switch {
	case pattern[p] == '?':
		return p + 1, true
	case pattern[p] == '[':
		return matchClass(pattern, p+1, c)
	case pattern[p] == '\\' && p+1 < len(pattern):
		p++
	}
	return p + 1, pattern[p] == c
}

// matchClass matches c against the class whose contents begin at p. The end of the pattern closes a
// class too.
func matchClass[P string | []byte](pattern P, p int, c byte) (next int, ok bool) {
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	for ; p < len(pattern) && pattern[p] != ']'; p++ {
		low, high := pattern[p], pattern[p]
		switch {
		case low == '\\' && p+1 < len(pattern):
			p++
			low, high = pattern[p], pattern[p]
		case p+2 < len(pattern) && pattern[p+1] == '-':
			p += 2
			low, high = min(low, pattern[p]), max(low, pattern[p])
		}
		ok = ok || low <= c && c <= high
	}
	return min(p+1, len(pattern)), ok != negated
}
