package syntax

// Bodies follows the words of one statement, right or wrong, to tell whether a semicolon would be inside the body of a macro,
// procedure or trigger. The zero value is ready for the first word.
type Bodies struct {
	previous            string
	passed, depth       int
	parentheses, blocks bool
}

// Open reports whether the words so far have begun a body and not ended it.
func (b *Bodies) Open() bool { return b.depth > 0 }

// Possible reports whether further words can make a difference.
func (b *Bodies) Possible() bool { return b.passed < 2 || b.parentheses || b.blocks }

// Pass takes the next word or symbol, in upper case.
func (b *Bodies) Pass(word string) {
	if b.passed++; b.passed == 2 {
		creates := b.previous == "CREATE" || b.previous == "REPLACE"
		b.parentheses = b.previous == "CM" || creates && (word == "MACRO" || word == "TRIGGER")
		b.blocks = creates && (word == "PROCEDURE" || word == "TRIGGER")
	}
	switch {
	case b.parentheses && word == "(":
		b.depth++
	case b.parentheses && word == ")":
		b.depth--
	}
	if b.blocks {
		b.depth += blocksOpened(b.previous, word)
	}
	b.previous = word
}

// blocksOpened counts BEGIN and CASE against END. The word after one of them may take that back, as in END IF.
func blocksOpened(previous, word string) int {
	switch previous + " " + word {
	case "BEGIN (", "BEGIN TRANSACTION":
		return -1
	case "END (", "END TRANSACTION", "END IF", "END WHILE", "END LOOP", "END FOR", "END REPEAT":
		return 1
	case "END CASE":
		return 0
	}
	switch word {
	case "BEGIN", "CASE":
		return 1
	case "END":
		return -1
	}
	return 0
}
