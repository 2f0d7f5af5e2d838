package notify

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
)

// Request is a script's DATA/message/*.msg file. What it leaves out is zero.
type Request struct {
	System, Job            string
	Date                   calendar.Date
	Type, Subject, Content string
	Attachments            []string // byte for byte as written, since they name files
}

const (
	requestHeading = "Automation Message Notification"
	maxRequest     = 1 << 20
)

// ReadRequest reads a file in UTF-8 or GBK. Tagged lines come in any order, and
// unknown ones are passed over. CONTENT is last, and runs to the end of the
// file: a line there that looks like a tag is text.
func ReadRequest(r io.Reader) (Request, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxRequest+1))
	if err != nil {
		return Request{}, err
	} else if len(raw) > maxRequest {
		return Request{}, fmt.Errorf("it is over %d bytes; name a long text in an ATT line", maxRequest)
	}
	decode := strings.TrimSpace
	if !utf8.Valid(raw) { // judged whole, because a few GBK characters can be valid UTF-8 too
		decode = func(text string) string { return strings.TrimSpace(fromGBK(text)) }
	}
	text := strings.TrimLeft(strings.ReplaceAll(string(raw), "\r\n", "\n"), "\ufeff \t\n")
	rest, ok := strings.CutPrefix(text, requestHeading)
	if !ok {
		return Request{}, fmt.Errorf("it does not start with the line %q", requestHeading)
	}

	var request Request
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		tag, value, _ := strings.Cut(line, ":")
		switch value = strings.Trim(value, " \t"); strings.ToUpper(strings.TrimSpace(tag)) {
		case "SYSTEM":
			request.System = decode(value)
		case "JOB":
			request.Job = decode(value)
		case "TYPE":
			request.Type = decode(value)
		case "SUBJECT":
			request.Subject = decode(value)
		case "CONTENT":
			request.Content, rest = decode(value+"\n"+rest), ""
		case "ATT":
			if value != "" {
				request.Attachments = append(request.Attachments, value)
			}
		case "TXDATE":
			if request.Date, err = calendar.Parse(value); err != nil && value != "" {
				return Request{}, fmt.Errorf("TXDATE: %w", err)
			}
		}
	}
	if request.Subject == "" && request.Content == "" {
		return Request{}, errors.New("it has neither SUBJECT nor CONTENT")
	}
	return request, nil
}

// readable returns a text as UTF-8. Scripts and servers that do not write that write GBK.
func readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return fromGBK(text)
}

var betweenBreaks = regexp.MustCompile(`[^\t\r\n]+`)

// fromGBK keeps tabs and line ends, which flatfile.Readable would escape.
func fromGBK(text string) string {
	return betweenBreaks.ReplaceAllStringFunc(text, func(run string) string { return flatfile.Readable([]byte(run), "gb18030") })
}
