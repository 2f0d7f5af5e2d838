package flatfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"dayend/internal/schema"
)

// objects is what a parser keeps for JSON Lines, where each line is an object.
type objects struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
	decoded []byte
	keys    map[string]int // as they are written, with their columns
	recent  []knownKey     // those of the last object, which the next is likely to repeat
}

type knownKey struct {
	written string
	column  int
}

// object adds a line's values, or says what is wrong with it.
func (p *parser) object(r record) (column, reason string) {
	line := p.data[r.from:r.to]
	if p.family != familyUTF8 {
		var n int
		if p.decoded, n = p.decode(p.decoded[:0], line); n < len(line) {
			return "", p.undecodable(line, n)
		}
		line = p.decoded
	}
	p.source = *bytes.NewBuffer(bytes.TrimPrefix(line, []byte("\uFEFF")))
	d := &p.decoder
	d.Reset(&p.source, jsontext.AllowDuplicateNames(true)) // member finds those of columns, in any spelling
	if first, err := d.ReadToken(); err != nil || first.Kind() != '{' {
		return "", "the line is not a JSON object; the format jsonl has one on each line"
	}
	for nth := 0; d.PeekKind() != '}'; nth++ {
		key, err := d.ReadValue()
		if err != nil {
			return "", p.notJSON(line, err)
		}
		known := p.columnOf(key, nth)
		value, err := d.ReadValue()
		if err != nil {
			return "", p.notJSON(line, err)
		}
		if survey := p.reader.in.survey; survey != nil {
			text, kind := p.spellJSON(value)
			survey.see(keyName(known.written), kind, text)
			continue
		}
		if known.column < 0 {
			name := keyName(known.written)
			return "", fmt.Sprintf("no column is named %s%s; declare it, or set on_new_column: add", quoted(name), schema.DidYouMean(name[:min(len(name), 200)], p.reader.columns.Names()))
		}
		b := &p.builders[known.column]
		if reason := p.member(b, value); reason != "" {
			return b.Name, reason
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return "", p.notJSON(line, err)
	} else if len(bytes.TrimSpace(d.UnreadBuffer())) > 0 {
		return "", plainUTF8.show(bytes.TrimSpace(d.UnreadBuffer())) + " follows the object; the format jsonl has one on each line, and no commas between"
	}
	p.fillNulls()
	return "", ""
}

func (p *parser) notJSON(line []byte, err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "the object does not end on its line; the format jsonl has one on each line"
	} else if n := validUTF8(line); n < len(line) {
		return plainUTF8.undecodable(line, n)
	} else if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("this is not JSON, from %s on: %v", plainUTF8.show(line[min(int(e.ByteOffset), len(line)):]), cmp.Or(e.Err, err))
	}
	return "this is not JSON"
}

// columnOf finds the column of an object's nth key, which is -1 if it has none.
func (p *parser) columnOf(key []byte, nth int) knownKey {
	if nth < len(p.recent) && p.recent[nth].written == string(key) {
		return p.recent[nth]
	}
	column, ok := p.keys[string(key)]
	known := knownKey{string(key), column}
	if !ok {
		if known.column = headed(p.reader.columns, keyName(known.written)); known.column >= 0 && len(p.keys) < 2*maxFields {
			p.keys[known.written] = known.column
		}
	}
	if nth < len(p.recent) {
		p.recent[nth] = known
	} else if nth < maxFields {
		p.recent = append(p.recent, known)
	}
	return known
}

func keyName(written string) string {
	name, _ := jsontext.AppendUnquote(nil, written) // the decoder has checked it
	return trimName(string(name))
}

func (p *parser) member(b *builder, value jsontext.Value) (reason string) {
	switch text, kind := p.spellJSON(value); {
	case b.len() > p.rows:
		return "the object has it twice"
	case kind == schema.Other:
		b.addNull(p.rows)
		return ""
	case value[0] == '"', b.format != nil:
		return p.addWritten(b, plainUTF8, text)
	default:
		return b.addSpelled(text, p.rows)
	}
}

// spellJSON returns a value's text, and the kind that it has by itself: Other, for null.
func (p *parser) spellJSON(value jsontext.Value) ([]byte, schema.Kind) {
	switch value[0] {
	case 'n':
		return nil, schema.Other
	case 't', 'f':
		return value, schema.Boolean
	case '{', '[':
		return value, schema.Varchar
	case '"':
		if bytes.IndexByte(value, '\\') < 0 {
			return value[1 : len(value)-1], schema.Varchar
		}
		p.unescaped, _ = jsontext.AppendUnquote(p.unescaped[:0], value) // the decoder has checked it
		return p.unescaped, schema.Varchar
	}
	return value, schema.Decimal
}
