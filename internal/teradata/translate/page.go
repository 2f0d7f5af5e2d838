package translate

import "strings"

// page holds the short pieces that a statement's SQL is put together from, many to an allocation.
type page struct{ text strings.Builder }

const pageSize = 512

// cat joins strings.
func (p *page) cat(parts ...string) string {
	size := lengthOf(parts)
	if p.text.Cap()-p.text.Len() < size {
		p.text.Reset() // the strings that it gave stay as they are
		p.text.Grow(max(size, pageSize))
	}
	start := p.text.Len()
	for _, part := range parts {
		p.text.WriteString(part)
	}
	return p.text.String()[start:]
}

func lengthOf(parts []string) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// listed appends the parts of a clause: a key word and terms, or nothing if there are none.
func listed(parts []string, word string, terms []string, separator string) []string {
	for _, term := range terms {
		parts, word = append(parts, word, term), separator
	}
	return parts
}

// clause joins what listed gives.
func clause(word string, terms []string, separator string) string {
	return strings.Join(listed(make([]string, 0, 16), word, terms, separator), "")
}
