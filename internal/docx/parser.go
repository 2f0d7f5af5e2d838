package docx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A parser cuts one part of a document into pieces.
//
// Word ends a run of text wherever the font, the language or the editing session
// changes, so a placeholder is looked for in a whole paragraph's text. Its value
// goes to the run where it starts, and has that one's look.
type parser struct {
	data    []byte
	repeats func(name string) bool

	paragraphs [][]*text // those that are open: a text box has its own inside another
	rows       []*row    // the same
	tables     []*table

	edits   []edit
	holders []*Placeholder
}

type span struct{ from, to int }

// A text is a text element and its content.
type text struct {
	span
	content string
}

// An edit puts pieces in the place of some XML.
type edit struct {
	span
	pieces []piece
}

func (p *parser) parse() ([]piece, error) {
	decoder := xml.NewDecoder(bytes.NewReader(p.data))
	for {
		from := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return p.cut(span{0, len(p.data)}), nil
		} else if err != nil {
			return nil, fmt.Errorf("it is damaged: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch wordTag(token.Name) {
			case "p":
				p.paragraphs = append(p.paragraphs, nil)
			case "tbl":
				p.tables = append(p.tables, &table{})
			case "tr":
				p.rows = append(p.rows, &row{span: span{from: from}, table: cmp.Or(last(p.tables), &table{})})
			case "t":
				var content string
				if err := decoder.DecodeElement(&content, &token); err != nil {
					return nil, fmt.Errorf("it is damaged: %w", err)
				} else if n := len(p.paragraphs) - 1; n >= 0 {
					p.paragraphs[n] = append(p.paragraphs[n], &text{span{from, int(decoder.InputOffset())}, content})
				}
			}
		case xml.EndElement:
			switch wordTag(token.Name) {
			case "p":
				err = p.endParagraph(pop(&p.paragraphs))
			case "tbl":
				pop(&p.tables)
			case "tr":
				err = p.endRow(pop(&p.rows), int(decoder.InputOffset()))
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func wordTag(name xml.Name) string {
	if strings.Contains(name.Space, "/wordprocessingml/") {
		return name.Local
	}
	return ""
}

func last[T any](stack []T) (top T) {
	if len(stack) > 0 {
		top = stack[len(stack)-1]
	}
	return top
}

func pop[T any](stack *[]T) T {
	top := last(*stack)
	*stack = (*stack)[:len(*stack)-1]
	return top
}

// A Chinese keyboard types its own braces and punctuation.
var (
	braces       = regexp.MustCompile(`[{｛]{2}([^{}｛｝]*)([}｝]{2})?`)
	holderSyntax = regexp.MustCompile(`^[\s\pZ]*([\pL\pN_]+)(?:[.．。]([^:：]+?))?[\s\pZ]*(?:[:：][\s\pZ]*(.+?)[\s\pZ]*)?$`)
)

func (p *parser) endParagraph(texts []*text) error {
	var whole strings.Builder
	for _, t := range texts {
		whole.WriteString(t.content)
	}
	all := whole.String()
	found, start := braces.FindAllStringSubmatchIndex(all, -1), 0
	for _, t := range texts {
		at, end := start, start+len(t.content)
		if start = end; len(found) == 0 || found[0][0] >= end {
			continue
		}
		tag, _, _ := bytes.Cut(p.data[t.from+1:t.to], []byte(">"))
		prefix := strings.TrimSuffix(strings.TrimSuffix(string(bytes.Fields(tag)[0]), "/"), "t")
		var pieces []piece
		out := bytes.NewBufferString("<" + prefix + `t xml:space="preserve">`)
		for len(found) > 0 && found[0][0] < end {
			m := found[0]
			if m[0] >= at {
				holder, err := p.placeholder(all[m[0]:m[1]], all[m[2]:m[3]], m[4] >= 0)
				if err != nil {
					return err
				}
				_ = xml.EscapeText(out, []byte(all[at:m[0]])) // a buffer does not fail
				pieces, out = append(pieces, piece{xml: out.Bytes(), holder: holder, prefix: prefix}), &bytes.Buffer{}
			}
			if at = min(m[1], end); m[1] > end {
				break
			}
			found = found[1:]
		}
		_ = xml.EscapeText(out, []byte(all[at:end]))
		p.edits = append(p.edits, edit{t.span, append(pieces, piece{xml: fmt.Appendf(out.Bytes(), "</%st>", prefix)})})
	}
	return nil
}

func (p *parser) placeholder(written, inside string, closed bool) (*Placeholder, error) {
	m := holderSyntax.FindStringSubmatch(inside)
	if !closed {
		return nil, fmt.Errorf("%.40q has no }} in its paragraph", written)
	} else if m == nil {
		return nil, fmt.Errorf("%.60s is not a placeholder; write {{name}}, {{name.column}} or {{name.column:format}}", written)
	}
	format, err := parseFormat(m[3])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", written, err)
	}
	holder := &Placeholder{written, strings.ToLower(m[1]), strings.ToLower(strings.TrimSpace(m[2])), format}
	if p.holders = append(p.holders, holder); !p.repeats(holder.Name) {
		return holder, nil
	}
	switch r := last(p.rows); {
	case r == nil:
		return nil, fmt.Errorf("%s has a value for each row of %s, so it belongs in a table's row", written, holder.Name)
	case r.name != "" && r.name != holder.Name:
		return nil, fmt.Errorf("%s is in a row that is repeated for %s; give each its own row", written, r.name)
	default:
		r.name, r.holders = holder.Name, append(r.holders, holder)
	}
	return holder, nil
}

// identities matches what must not be there twice in a document.
var identities = regexp.MustCompile(`<\w+:bookmark(Start|End) [^>]*/>| w14:(paraId|textId)="\w*"`)

func (p *parser) endRow(r *row, to int) error {
	if r.to = to; r.name == "" {
		r.table.fixed++
		return nil
	}
	r.pieces = p.cut(r.span)
	for i, piece := range r.pieces {
		if piece.row != nil {
			return fmt.Errorf("the row for %s is inside the one for %s; a repeated row cannot hold another", piece.row.name, r.name)
		}
		r.pieces[i].xml = identities.ReplaceAll(piece.xml, nil)
	}
	p.edits = append(p.edits, edit{r.span, []piece{{row: r}}})
	return nil
}

// cut returns the pieces of a span that has just ended, and takes its edits away.
func (p *parser) cut(s span) (pieces []piece) {
	first := len(p.edits)
	for first > 0 && p.edits[first-1].from >= s.from {
		first--
	}
	edits := p.edits[first:]
	slices.SortFunc(edits, func(a, b edit) int { return a.from - b.from })
	for _, e := range edits {
		pieces = append(append(pieces, piece{xml: p.data[s.from:e.from]}), e.pieces...)
		s.from = e.to
	}
	p.edits = p.edits[:first]
	return append(pieces, piece{xml: p.data[s.from:s.to]})
}
