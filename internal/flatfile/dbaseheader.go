package flatfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// dbaseField is a field of a dBASE record.
type dbaseField struct {
	schema.Column
	kind     byte // dBASE's letter
	at, size int

	// These are among the record's flags, or -1. A short value's last byte is its length.
	nullBit, shortBit int
}

func (f *dbaseField) of(record []byte) []byte { return record[f.at : f.at+f.size] }

func (f *dbaseField) isMemo() bool {
	return f.kind == 'M' || f.kind == 'G' || f.kind == 'P' || f.kind == 'W' || f.kind == 'B' && f.size != 8
}

const dbaseEntry = 32 // bytes in the header's first part, and in the entry of each field

var dbaseVersions = []byte{0x03, 0x30, 0x31, 0x32, 0x43, 0x63, 0x83, 0x8B, 0x8E, 0xCB, 0xF5, 0xFB}

func startDBase(f *file, l Layout) (*dbase, error) {
	header, err := readDBaseHeader(f.stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	d := &dbase{file: f, stated: int64(binary.LittleEndian.Uint32(header[4:])), recordSize: int(binary.LittleEndian.Uint16(header[10:]))}
	d.codePage = codePage{mark: header[29], declared: l.Encoding != ""}
	cs, err := charsetNamed(cmp.Or(l.Encoding, codePages[d.mark], "gbk"))
	if err != nil {
		return nil, err
	}
	f.syntax, f.offset, f.judged = newSyntax(l, cs, nil), int64(len(header)), true
	if err := d.readFields(header); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	if n := len(slices.DeleteFunc(slices.Clone(d.fields), func(f dbaseField) bool { return !f.isMemo() })); n > 0 {
		d.memos, err = openMemos(f.stream, header[0], n)
	}
	return d, err
}

func readDBaseHeader(s *stream) ([]byte, error) {
	head, err := s.Peek(dbaseEntry)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) > 0 && head[0]&7 == 4 && bytes.IndexByte(head, 0) >= 0:
		return nil, errors.New("this is a table of dBASE 7; have it saved for dBASE IV or FoxPro")
	case len(head) < dbaseEntry || !slices.Contains(dbaseVersions, head[0]) || bytes.IndexByte(head, 0) < 0:
		return nil, fmt.Errorf("this is not a dBASE file: it starts with %s", plainUTF8.show(head[:min(len(head), 16)]))
	case head[15] == 1:
		return nil, errors.New("the table is encrypted")
	}
	header := make([]byte, max(dbaseEntry, binary.LittleEndian.Uint16(head[8:])))
	if _, err = io.ReadFull(s, header); errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends inside its header; it was cut short")
	}
	return header, err
}

func (d *dbase) readFields(header []byte) error {
	var entries [][]byte
	narrow := 1
	for rest := header[dbaseEntry:]; len(rest) >= dbaseEntry && rest[0] != '\r' && rest[0] != 0; rest = rest[dbaseEntry:] {
		entries, narrow = append(entries, rest[:dbaseEntry]), narrow+int(rest[16])
	}
	at, bits, visual := 1, 0, header[0]&0xF0 == 0x30
	bit := func(wanted bool) int {
		if !wanted {
			return -1
		}
		bits++
		return bits - 1
	}
	taken := map[string]int{}
	for _, entry := range entries {
		raw, _, _ := bytes.Cut(entry[:11], []byte{0})
		d.witness(raw)
		name, _ := d.text(bytes.TrimSpace(raw)) // the limit of ten bytes may have cut a character
		f, decimals := dbaseField{kind: entry[11], at: at, size: int(entry[16])}, int(entry[17])
		if f.kind == 'C' && narrow != d.recordSize { // Clipper's long text
			f.size += decimals << 8
		}
		if at += f.size; f.kind == '0' {
			d.flags = f
			continue
		}
		f.shortBit = bit(f.kind == 'V' || f.kind == 'Q')
		f.nullBit = bit(visual && entry[18]&2 != 0)
		if taken[strings.ToLower(name)]++; taken[strings.ToLower(name)] > 1 { // or have made two names alike
			name = fmt.Sprintf("%s_%d", name, taken[strings.ToLower(name)])
		}
		if f.Name, f.Type = name, f.ownType(decimals); f.Type.Kind == schema.Other || f.size == 0 {
			return fmt.Errorf("the field %s has the type %s and %d bytes, which dayend cannot read", quoted(name), plainUTF8.show(entry[11:12]), f.size)
		}
		d.fields = append(d.fields, f)
	}
	if at != d.recordSize || len(d.fields) == 0 {
		return fmt.Errorf("the header is damaged: its %d fields have %d bytes, and its records %d", len(d.fields), at, d.recordSize)
	}
	return nil
}

// ownType returns the type that holds the field's values, or none.
func (f *dbaseField) ownType(decimals int) schema.Type {
	switch kind, size := f.kind, f.size; {
	case kind == 'C', kind == 'V':
		return schema.Type{Kind: schema.Varchar, Length: size}
	case kind == 'M':
		return schema.Text
	case kind == 'Q', f.isMemo():
		return schema.Type{Kind: schema.Binary}
	case kind == 'N' && decimals == 0 && size <= 9, kind == 'I' && size == 4:
		return schema.Type{Kind: schema.Integer}
	case kind == 'N' && decimals == 0 && size <= 18:
		return schema.Type{Kind: schema.BigInt}
	case kind == 'N' && decimals <= schema.MaxPrecision:
		return schema.Type{Kind: schema.Decimal, Precision: min(max(size-min(decimals, 1), decimals), schema.MaxPrecision), Scale: decimals}
	case kind == 'Y' && size == 8:
		return schema.Type{Kind: schema.Decimal, Precision: 19, Scale: 4}
	case kind == 'F', kind == 'B':
		return schema.Type{Kind: schema.Double}
	case kind == 'L':
		return schema.Type{Kind: schema.Boolean}
	case kind == 'D':
		return schema.Type{Kind: schema.Date}
	case kind == 'T' && size == 8:
		return schema.Type{Kind: schema.Timestamp, Scale: schema.MaxFraction}
	}
	return schema.Type{}
}

func (d *dbase) heading() (h heading, _ error) {
	for _, f := range d.fields {
		h.fields = append(h.fields, f.Column)
	}
	return h, nil
}
