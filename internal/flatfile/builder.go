package flatfile

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dayend/internal/schema"
)

// fault is why text is not a value of a column's type.
type fault uint8

const (
	noFault fault = iota
	malformed
	outOfRange
	tooFine
	ambiguousComma
	lostDigits
	ambiguousOrder
	noSuchTime
	hasTime
	hasZone
)

// builder gathers one column of a block. Unlike Arrow's own, it can take back
// the values of a record that turns out to be a reject.
type builder struct {
	schema.Column
	format *timeFormat
	stride int   // words in a value; 0 for text and binary
	digits int   // numbers: the most digits, at the column's scale
	limit  int64 // integers: the largest

	decimalComma bool
	swapped      []byte

	words   []int64 // values of a fixed size
	bytes   []byte  // the others,
	offsets []int32 // and where they start and end
	nulls   []int32 // rows, in order
	decoded []byte
	given   arrow.Array // if set, the block's values, which needed no reading
}

func newBuilder(c schema.Column) builder {
	b := builder{Column: c, stride: 1, digits: 19}
	b.format, _ = compileFormat(c)
	switch c.Type.Kind {
	case schema.Char, schema.Varchar, schema.Other, schema.Binary:
		b.stride, b.offsets = 0, []int32{0}
	case schema.SmallInt:
		b.limit = 1<<15 - 1
	case schema.Integer:
		b.limit = 1<<31 - 1
	case schema.BigInt:
		b.limit = 1<<63 - 1
	case schema.Decimal:
		if b.digits = c.Type.Precision; b.digits > 18 {
			b.stride = 2
		}
	}
	return b
}

func (b *builder) addNull(row int) {
	b.nulls = append(b.nulls, int32(row))
	if b.stride == 0 {
		b.offsets = append(b.offsets, int32(len(b.bytes)))
	}
	for range b.stride {
		b.words = append(b.words, 0)
	}
}

// add appends the value that raw spells, or returns the reason why it cannot.
func (b *builder) add(cs *charset, raw []byte, row int) string {
	if b.stride == 0 && b.Type.Kind != schema.Binary {
		return b.addText(cs, raw)
	}
	// Most values are bare ASCII, and need no decoding.
	if cs.family != familyUTF16 && cs.family != familyEBCDIC && len(raw) > 0 && b.parse(raw) == noFault {
		return ""
	}
	if b.stride > 0 && len(raw) > sampleSize {
		return cs.show(raw) + " is not " + b.aType()
	}
	var n int
	if b.decoded, n = cs.decode(b.decoded[:0], raw); n < len(raw) {
		return cs.undecodable(raw, n)
	}
	text := bytes.TrimFunc(b.decoded, unicode.IsSpace)
	if len(text) == 0 && b.stride > 0 {
		b.addNull(row)
		return ""
	}
	plain := text
	if firstHigh(text) >= 0 {
		plain = bytes.Map(halfWidth, text)
	}
	fault := b.parse(plain)
	if fault == noFault {
		return ""
	}
	if slices.Contains([]string{"null", `\n`, "n/a", "na", "none", "?", "-"}, strings.ToLower(string(text))) {
		return quoted(string(text)) + " is not " + b.aType() + "; if it means NULL, list it in null_text"
	}
	if b.Type.IsNumber() && (fault == malformed || fault == ambiguousComma) {
		if _, f := scanNumeral(swapMarks(nil, plain), true); b.decimalComma && bytes.IndexByte(plain, '.') >= 0 {
			return quoted(string(text)) + " is not " + b.aType() + ": the point could be a decimal point, but decimal_comma is set"
		} else if !b.decimalComma && f == noFault && bytes.IndexByte(plain, ',') >= 0 {
			return quoted(string(text)) + " is not " + b.aType() + ": the comma could be a decimal point; if it is, set decimal_comma: true"
		}
	}
	return quoted(string(text)) + " " + b.explain(fault)
}

// addSpelled is add for a value that the file holds with a type, spelled in the
// plain way, which the column's format and decimal comma do not describe.
func (b *builder) addSpelled(text []byte, row int) string {
	if b.format == nil && !b.decimalComma {
		return b.add(plainUTF8, text, row)
	}
	format, comma := b.format, b.decimalComma
	defer func() { b.format, b.decimalComma = format, comma }()
	b.format, b.decimalComma = nil, false
	return b.add(plainUTF8, text, row)
}

func spellBinary(dst, raw []byte) []byte { return hex.AppendEncode(append(dst, `\x`...), raw) }

// len returns the number of values.
func (b *builder) len() int {
	if b.stride == 0 {
		return len(b.offsets) - 1
	}
	return len(b.words) >> (b.stride - 1)
}

// halfWidth maps the digits and signs of a Chinese keyboard, and the typeset minus, to ASCII.
func halfWidth(r rune) rune {
	switch {
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r == '−':
		return '-'
	}
	return r
}

func (b *builder) addText(cs *charset, raw []byte) string {
	start := len(b.bytes)
	out, n := cs.decode(b.bytes, raw)
	if n < len(raw) {
		return cs.undecodable(raw, n)
	}
	for b.Type.Kind == schema.Char && len(out) > start && out[len(out)-1] == ' ' {
		out = out[:len(out)-1]
	}
	if limit := b.Type.Length; limit > 0 && len(raw) > limit {
		if length := utf8.RuneCount(out[start:]); length > limit {
			return fmt.Sprintf("%s has %d characters, too many for a %s", cs.show(raw), length, b.Type)
		}
	}
	if cap(out) != cap(b.bytes) { // storing the pointer each time would cost a write barrier
		b.bytes = out
	}
	b.bytes = b.bytes[:len(out)]
	b.offsets = append(b.offsets, int32(len(out)))
	return ""
}

// parse appends a value that is not text, unless it finds a fault.
func (b *builder) parse(text []byte) (f fault) {
	if b.decimalComma {
		b.swapped = swapMarks(b.swapped[:0], text)
		text = b.swapped
	}
	var word int64
	switch b.Type.Kind {
	case schema.Boolean:
		word, f = parseBoolean(text)
	case schema.Double:
		word, f = parseDouble(text)
	case schema.Date, schema.Time, schema.Timestamp:
		word, f = parseTemporal(text, &b.Type, b.format)
	case schema.Binary:
		out, err := hex.AppendDecode(b.bytes, bytes.TrimPrefix(text, []byte(`\x`)))
		if err != nil {
			return malformed
		}
		b.bytes, b.offsets = out, append(b.offsets, int32(len(out)))
		return noFault
	default:
		return b.parseExact(text)
	}
	if f == noFault {
		b.words = append(b.words, word)
	}
	return f
}

func (b *builder) aType() string {
	if b.Type.Kind == schema.Integer {
		return "an " + b.Type.String()
	}
	return "a " + b.Type.String()
}

func (b *builder) explain(f fault) string {
	kind, a := b.Type.Kind, b.aType()
	switch {
	case f == outOfRange:
		return "is out of range for " + a
	case f == tooFine:
		return "has too many digits after the point for " + a
	case f == lostDigits:
		return "is not " + a + ": its last digits are missing, as when a spreadsheet has rounded it"
	case f == ambiguousOrder:
		return "does not start with a year of four digits; give the column a format, such as DD/MM/YYYY or MM/DD/YYYY"
	case f == hasTime:
		return "has a time of day, which a date would lose"
	case f == hasZone:
		return "has a time zone, which " + a + " would lose"
	case b.format != nil:
		return "is not " + a + " in the format " + b.Format
	case f == malformed && (kind == schema.Date || kind == schema.Timestamp):
		return "is not " + a + "; write it year first, or give the column a format"
	case kind == schema.Binary:
		return "is not binary data in hexadecimal"
	}
	return "is not " + a
}

// truncate keeps the first rows values.
func (b *builder) truncate(rows int) {
	b.given = nil
	n, _ := slices.BinarySearch(b.nulls, int32(rows))
	b.nulls, b.words = b.nulls[:n], b.words[:rows*b.stride]
	if b.stride == 0 {
		b.offsets = b.offsets[:rows+1]
		b.bytes = b.bytes[:b.offsets[rows]]
	}
}

// array returns a copy of the values.
func (b *builder) array(dataType arrow.DataType, rows int) arrow.Array {
	if b.given != nil {
		b.given.Retain()
		return b.given
	}
	buffers := make([]*memory.Buffer, 1, 3)
	add := func(data []byte) { buffers = append(buffers, memory.NewBufferBytes(data)) }
	if len(b.nulls) > 0 {
		valid := bytes.Repeat([]byte{0xFF}, (rows+7)/8)
		for _, row := range b.nulls {
			bitutil.ClearBit(valid, int(row))
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	switch dataType.ID() {
	case arrow.STRING, arrow.BINARY:
		add(arrow.GetBytes(slices.Clone(b.offsets)))
		add(bytes.Clone(b.bytes))
	case arrow.BOOL:
		set := make([]byte, (rows+7)/8)
		for row, word := range b.words {
			bitutil.SetBitTo(set, row, word != 0)
		}
		add(set)
	case arrow.INT16:
		add(narrow[int16](b.words))
	case arrow.INT32, arrow.DATE32:
		add(narrow[int32](b.words))
	default:
		add(arrow.GetBytes(slices.Clone(b.words)))
	}
	data := array.NewData(dataType, rows, buffers, nil, len(b.nulls), 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func narrow[T int16 | int32](words []int64) []byte {
	values := make([]T, len(words))
	for i, word := range words {
		values[i] = T(word)
	}
	return arrow.GetBytes(values)
}
