package importer

import (
	"regexp"
	"strings"

	"dayend/internal/task"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+:,./-][\pL\pN_@%+=:,./-]*$`)

// Quote returns text as one argument in a shell command.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return task.Quote(text)
}

// QuoteAround is Quote, except that the shell fills in what variables matches,
// which is $NAME or ${NAME}.
func QuoteAround(text string, variables *regexp.Regexp) string {
	if !variables.MatchString(text) {
		return Quote(text)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace
	var word strings.Builder
	from := 0
	for _, at := range variables.FindAllStringIndex(text, -1) {
		word.WriteString(escape(text[from:at[0]]) + "${" + strings.Trim(text[at[0]:at[1]], "${}") + "}")
		from = at[1]
	}
	return `"` + word.String() + escape(text[from:]) + `"`
}
