package schema

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns ` (did you mean "x"?)` for the known name that is nearest
// to a mistaken one, or "" if none is near.
func DidYouMean(mistake string, known []string) string {
	best, least := "", max(2, utf8.RuneCountInString(mistake)/3+1)+1
	for _, name := range known {
		d := levenshtein.ComputeDistance(strings.ToLower(mistake), strings.ToLower(name))
		if d < least && d < utf8.RuneCountInString(name) {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
