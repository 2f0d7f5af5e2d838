package flatfile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

var plainUTF8 = &charset{name: "utf-8", family: familyUTF8}

// parseFrames parses a block of a mainframe file.
func (p *parser) parseFrames() error {
	for at := 0; at < len(p.block.data); p.lineNo++ {
		body, n, _ := p.frame(p.block.data[at:]) // the block was cut by it
		if column, reason := p.take(func() (string, string) { return p.fill(body) }); reason != "" {
			if err := p.keep(Reject{Line: p.lineNo, Offset: p.block.offset + int64(at), Column: column, Reason: reason, Raw: p.block.data[at : at+n]}); err != nil {
				return err
			}
		}
		at += n
	}
	return nil
}

// fill adds a record's values, or says what is wrong with it.
func (p *parser) fill(body []byte) (column, reason string) {
	if len(body) > p.layout.Size {
		return "", fmt.Sprintf("the record has %d bytes, and its layout at most %d", len(body), p.layout.Size)
	}
	for i := range p.builders {
		b := &p.builders[i]
		f := b.Field
		at, there := f.At, true
		if f.When != nil || f.After != nil {
			if at, there, reason = p.locate(body, f); reason != "" {
				return "", reason
			}
		}
		if !there {
			b.addNull(p.rows)
			continue
		}
		if at+f.Size > len(body) {
			return b.Name, fmt.Sprintf("the record ends after %d bytes, and this field after %d", len(body), at+f.Size)
		}
		if reason := p.store(b, body[at:at+f.Size]); reason != "" && p.noDate(b, body[at:at+f.Size]) {
			b.addNull(p.rows)
		} else if reason != "" {
			return b.Name, fmt.Sprintf("%s (% X at offset %d of the record)", reason, body[at:at+min(f.Size, 32)], at)
		}
	}
	return "", ""
}

func (p *parser) store(b *builder, raw []byte) (reason string) {
	f := b.Field
	edited := f.Storage == schema.Characters && b.Type.IsNumber()
	if f.Storage == schema.Characters && !edited && p.layout.NullText == nil && !p.layout.Trim {
		if raw = p.unpadded(raw); len(raw) > 0 {
			return b.add(p.charset, raw, p.rows)
		}
		b.addNull(p.rows)
		return ""
	}
	text, ok := p.spell(p.unescaped[:0], raw, f)
	if p.unescaped = text; p.layout.Trim {
		text = bytes.TrimLeft(text, " ")
	}
	if edited && len(text) > 0 && (text[0] == '-' || text[0] == '+') { // its sign stands apart from suppressed zeros
		text = append(text[:1], bytes.TrimLeft(text[1:], " ")...)
	}
	switch {
	case !ok && (f.Storage == schema.Packed || f.Storage == schema.Zoned):
		return "this is not a " + string(f.Storage) + " number"
	case !ok:
		return "this is not text in " + p.name
	case len(text) == 0 || p.layout.NullText != nil && p.meansNull(text, f):
		b.addNull(p.rows)
		return ""
	}
	if f.Storage == schema.Packed && text[0] == '0' && !b.Type.IsNumber() { // an even number of digits has a spare one
		if f.Digits == 2*f.Size-2 && f.Scale <= 0 || slices.Contains([]schema.Kind{schema.Date, schema.Time, schema.Timestamp}, b.Type.Kind) {
			text = text[1:]
		}
	}
	return b.add(plainUTF8, text, p.rows)
}

// noDate reports whether a date or a timestamp is all zeros, as programs leave one that they never set.
func (p *parser) noDate(b *builder, raw []byte) bool {
	text, ok := p.spell(p.unescaped[:0], raw, b.Field)
	return ok && (b.Type.Kind == schema.Date || b.Type.Kind == schema.Timestamp) && len(bytes.Trim(text, "0")) == 0
}

// meansNull takes a null_text with leading zeros as it is written, so that 000000 is not every zero.
func (p *parser) meansNull(text []byte, f *schema.Field) bool {
	return slices.ContainsFunc(p.layout.NullText, func(null string) bool {
		padded := len(null) > 1 && null[0] == '0' && null[1] != '.'
		return string(text) == null || !padded && sameValue(text, null, f)
	})
}

// sameValue compares a spelled field with what a user has written, to whom 01, 1 and 1.0 are one number.
func sameValue(text []byte, value string, f *schema.Field) bool {
	if f.Storage != schema.Zoned && f.Storage != schema.Packed && f.Storage != schema.Whole {
		return string(text) == value
	}
	ours, minus := significant(string(text))
	theirs, theirMinus := significant(value)
	return len(text) > 0 && ours == theirs && (minus == theirMinus || ours == "")
}

// significant returns a number without its sign and the zeros that do not count.
func significant(number string) (digits string, negative bool) {
	if digits, negative = strings.CutPrefix(number, "-"); strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return strings.TrimLeft(digits, "0"), negative
}

// unpadded drops the spaces and low-values that fill a field.
func (s *syntax) unpadded(raw []byte) []byte {
	n, space := len(raw), s.space[0]
	for n > 0 && (raw[n-1] == space || raw[n-1] == 0) {
		n--
	}
	if s.ebcdic != nil && n < len(raw) && s.ebcdic.doubles != nil { // one that lacks its shift back may end in half a character
		if open := bytes.LastIndexByte(raw[:n], shiftOut); open > bytes.LastIndexByte(raw[:n], shiftIn) && (n-open)%2 == 0 {
			n++
		}
	}
	return raw[:n]
}

// spell appends a field's value as UTF-8: nothing, if it is blank.
func (s *syntax) spell(dst, raw []byte, f *schema.Field) (_ []byte, ok bool) {
	cs := s.charset
	switch f.Storage {
	case schema.Characters:
		raw = s.unpadded(raw)
	case schema.National:
		cs, _ = charsetNamed("utf-16be") // Check has made sure of it
	case schema.Graphic:
		if s.ebcdic != nil {
			raw = append([]byte{shiftOut}, raw...)
		}
	default:
		if len(raw) == 0 {
			return dst, false
		}
		// Programs leave spaces or low-values in a number that they never set.
		if text, ok := spellNumber(dst, raw, f, s.ebcdic != nil); ok || len(s.unpadded(raw)) > 0 {
			return text, ok
		}
		return dst, true
	}
	text, n := cs.decode(dst, raw)
	if f.Storage != schema.Characters {
		return bytes.TrimRight(text, " \u3000"), len(bytes.Trim(raw[n:], "\x00")) == 0
	}
	return text, n == len(raw)
}

// locate returns where a field is in a record, if it is there, or what is wrong with the record.
func (p *parser) locate(body []byte, f *schema.Field) (at int, there bool, reason string) {
	for _, c := range f.When {
		if c.Occurs != nil {
			if n, reason := p.entries(body, c.Occurs); reason != "" || n < c.Nth {
				return 0, false, reason
			}
			continue
		}
		text, reason := p.peek(body, c.Field)
		same := func(value string) bool { return sameValue(text, value, c.Field) }
		if reason == "" && !slices.ContainsFunc(c.Known, same) {
			reason = fmt.Sprintf("%s is %s, for which when names no layout", c.Field.Name, quoted(string(text)))
		}
		if reason != "" || !slices.ContainsFunc(c.Values, same) {
			return 0, false, reason
		}
	}
	at = f.At
	for _, table := range f.After {
		n, reason := p.entries(body, table)
		if at -= (table.Most - n) * table.Size; reason != "" {
			return 0, false, reason
		}
	}
	return at, true, ""
}

// peek spells a field that decides what else the record holds.
func (p *parser) peek(body []byte, f *schema.Field) (text []byte, reason string) {
	if f.At+f.Size > len(body) {
		return nil, fmt.Sprintf("the record ends after %d bytes, before %s", len(body), f.Name)
	}
	text, ok := p.spell(p.unescaped[:0], body[f.At:f.At+f.Size], f)
	if p.unescaped = text; !ok {
		return nil, fmt.Sprintf("%s cannot be read (% X at offset %d of the record)", f.Name, body[f.At:f.At+min(f.Size, 32)], f.At)
	}
	return text, ""
}

func (p *parser) entries(body []byte, table *schema.Occurs) (n int, reason string) {
	text, reason := p.peek(body, table.Count)
	if n, err := strconv.Atoi(string(text)); reason != "" || err == nil && n >= table.Least && n <= table.Most {
		return n, reason
	}
	return 0, fmt.Sprintf("%s is %s, not from %d to %d", table.Count.Name, quoted(string(text)), table.Least, table.Most)
}
