package script

import (
	"regexp"
	"strings"
)

// Document is a here-document that holds a utility's script.
type Document struct {
	Line    int    // of its first line in the program, counted from 1
	Text    string // with its variables unexpanded, but without the backslashes that the program would remove
	Dialect Dialect
}

var (
	// opener matches <<END, <<-END, <<~END, <<\END, << 'END' and <<"END".
	opener = regexp.MustCompile(`(?:^|[^<])<<([-~]?)[ \t]*(?:'([^']+)'|"([^"]+)"|(\\?)([A-Za-z_!][\w!.-]*))`)

	namesBTEQ      = regexp.MustCompile(`(?i)(\b|_)(bteq|btq)`)
	namesFastLoad  = regexp.MustCompile(`(?i)(\b|_)(fastload|fload)`)
	namesMultiLoad = regexp.MustCompile(`(?i)(\b|_)(mload|multiload|tpump|fexp|fastexport)`)
	namesOther     = regexp.MustCompile(`\b(echo|mailx?|sendmail|die|warn|STDERR|usage)\b`)
	teradataSign   = regexp.MustCompile(`(?im)^[ \t]*\.(LOGON|LOGOFF|LOGMECH|LABEL|GOTO|IF\s+\(?(ERRORCODE|ERRORLEVEL|ACTIVITYCOUNT)|RUN\s+FILE|EXPORT|QUIT\s+\w|SET\s+\w)`)

	unescape = strings.NewReplacer(`\\`, `\`, `\$`, `$`, "\\`", "`", `\@`, `@`)
)

// Documents finds the here-documents of a shell or Perl program that are fed to a utility by name, or hold its commands.
func Documents(program string) []Document {
	lines := strings.Split(strings.ReplaceAll(program, "\r\n", "\n"), "\n")
	// Knowing the last line that could close each mark keeps a shift, 1<<n, from costing a search.
	lastLine := make(map[string]int)
	for i, line := range lines {
		lastLine[strings.TrimSpace(line)] = i
	}
	var found []Document
	for i := 0; i < len(lines); i++ {
		command := lines[i]
		if !strings.Contains(command, "<<") || strings.HasPrefix(strings.TrimSpace(command), "#") {
			continue
		}
		for j := i - 1; j >= max(0, i-maxCommandLines) && strings.HasSuffix(lines[j], `\`); j-- {
			command = lines[j] + command
		}
		for _, m := range opener.FindAllStringSubmatch(lines[i], -1) {
			mark, literal := m[2]+m[3]+m[5], m[2]+m[4] != ""
			if lastLine[mark] <= i {
				continue
			}
			first := i + 1
			for i++; strings.TrimSpace(lines[i]) != mark; {
				i++
			}
			doc := Document{Line: first + 1, Text: strings.Join(lines[first:i], "\n") + "\n"}
			if !literal {
				doc.Text = unescape.Replace(doc.Text)
			}
			if doc.recognise(command) {
				found = append(found, doc)
			}
		}
	}
	return found
}

// maxCommandLines is how far back a command that is continued by backslashes is followed.
const maxCommandLines = 10

// recognise sets the dialect from the text and the command that takes it, and reports whether it is a script at all.
func (d *Document) recognise(command string) bool {
	switch d.Dialect = Guess(d.Text); {
	case d.Dialect != BTEQ, teradataSign.MatchString(d.Text):
	case namesOther.MatchString(command):
		return false
	case namesBTEQ.MatchString(command):
	case namesFastLoad.MatchString(command):
		d.Dialect = FastLoad
	case namesMultiLoad.MatchString(command):
		d.Dialect = MultiLoad
	default:
		return false
	}
	return true
}
