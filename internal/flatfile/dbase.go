package flatfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"dayend/internal/schema"
)

// dbase reads the tables of dBASE III and IV, Clipper and FoxPro: a header that
// lists the fields, then records of one size, each after a byte that marks it deleted or not.
type dbase struct {
	*file
	fields     []dbaseField
	flags      dbaseField // Visual FoxPro's hidden bits
	recordSize int
	stated     int64 // records, deleted ones too
	memos      *memoFile
	codePage
}

const (
	dbaseDeleted = '*'
	dbaseEnd     = 0x1A
)

// next cuts a block of records, and reads their memos.
func (d *dbase) next(spare []byte) (block, error) {
	for len(d.pending) < d.recordSize && !d.eof {
		if err := d.fill(); err != nil {
			return block{}, err
		}
	}
	var memos []memo
	b, n := block{file: d.file, offset: d.offset, line: d.lineNo}, 0
	for ; d.lineNo <= d.stated && n+d.recordSize <= len(d.pending) && b.weight < maxBusy/4; n, d.lineNo = n+d.recordSize, d.lineNo+1 {
		record := d.pending[n : n+d.recordSize]
		if mark := record[0]; mark == dbaseDeleted {
			continue
		} else if mark == dbaseEnd {
			return block{}, d.miscounted(d.lineNo - 1)
		} else if mark != ' ' && mark != 0 {
			return block{}, d.at(d.lineNo, d.offset+int64(n), fmt.Errorf("a record cannot start with %02X; the file is damaged, or was sent as text", mark))
		}
		b.weight += 2*d.recordSize + 8*len(d.fields)
		for i, room := 0, d.layout.MaxRecord; i < len(d.fields) && (d.memos != nil || !d.settled); i++ {
			if f := &d.fields[i]; f.isMemo() {
				m := d.memos.read(f.of(record), room)
				if memos, room, b.weight = append(memos, m), room-len(m.text), b.weight+3*len(m.text); f.Type.IsText() {
					d.witness(m.text)
				}
			} else if f.kind == 'C' {
				d.witness(f.of(record))
			}
		}
	}
	b.data, b.last = d.pending[:n], d.lineNo > d.stated
	b.parse = func(p *parser) error { return d.parse(p, memos) }
	d.offset, d.pending = d.offset+int64(n), append(spare[:0], d.pending[n:]...)
	if n == 0 && !b.last {
		return block{}, d.miscounted(d.lineNo - 1)
	}
	if b.last {
		if err := d.finish(); err != nil {
			return block{}, err
		}
	}
	if err := d.judge(d.charset, b.last); err != nil {
		return block{}, fmt.Errorf("%s: %w", d.name, err)
	}
	return b, nil
}

// finish makes sure that no record follows those that the header counts. What
// follows the end mark is left over from deleted ones.
func (d *dbase) finish() error {
	for len(d.pending) < sampleSize && !d.eof {
		if err := d.fill(); err != nil {
			return err
		}
	}
	unread, err := io.Copy(io.Discard, d.stream)
	if err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	rest := unread + int64(len(d.pending))
	if rest == 0 || d.pending[0] == dbaseEnd || len(bytes.Trim(d.pending[:min(rest, sampleSize)], "\x00\r\n\x1A")) == 0 && rest <= sampleSize {
		return nil
	}
	return d.miscounted(d.stated + max(1, rest/int64(d.recordSize)))
}

func (d *dbase) miscounted(found int64) error {
	return fmt.Errorf("%s says that it has %d records, but it has %d; it was cut short, or copied while it was being written", d.name, d.stated, found)
}

func (d *dbase) parse(p *parser, memos []memo) error {
	data := p.block.data
	for at := 0; at < len(data); at, p.lineNo = at+d.recordSize, p.lineNo+1 {
		record := data[at : at+d.recordSize]
		if record[0] == dbaseDeleted {
			p.reader.deleted.Add(1)
			continue
		}
		var own []memo
		if d.memos != nil {
			own, memos = memos[:d.memos.perRecord], memos[d.memos.perRecord:]
		}
		if column, reason := p.take(func() (string, string) { return d.row(p, record, own) }); reason != "" {
			if d.layout.Encoding == "" { // whoever shows it will not know the code page
				record = []byte(d.readable(record))
			}
			if err := p.keep(Reject{Line: p.lineNo, Offset: p.block.offset + int64(at), Column: column, Reason: reason, Raw: record}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *dbase) row(p *parser, record []byte, memos []memo) (column, reason string) {
	flags := d.flags.of(record)
	for i, c := range d.order {
		b, f := &p.builders[c], &d.fields[i]
		raw := f.of(record)
		if f.isMemo() {
			raw, reason, memos = memos[0].text, memos[0].fault, memos[1:]
		}
		if isSet(flags, f.shortBit) && int(raw[len(raw)-1]) < len(raw) {
			raw = raw[:raw[len(raw)-1]]
		}
		if isSet(flags, f.nullBit) {
			b.addNull(p.rows)
		} else if reason != "" {
			return b.Name, reason
		} else if reason = d.store(p, b, f, raw); reason != "" {
			return b.Name, fmt.Sprintf("%s (% X at offset %d of the record)", reason, f.of(record)[:min(f.size, 32)], f.at)
		}
	}
	return "", ""
}

func isSet(flags []byte, bit int) bool {
	return bit >= 0 && bit/8 < len(flags) && flags[bit/8]>>(bit%8)&1 != 0
}

func (d *dbase) store(p *parser, b *builder, f *dbaseField, raw []byte) (reason string) {
	if f.kind == 'C' {
		raw = d.unpadded(raw)
	}
	switch {
	case len(raw) == 0 && f.kind != 'V':
	case f.Type.IsText(), f.Type.Kind == schema.Binary && b.Type.Kind != schema.Binary:
		return p.addWritten(b, d.charset, raw)
	default:
		text, err := f.spell(p.unescaped[:0], raw)
		if p.unescaped = text; err != nil {
			return err.Error()
		} else if len(text) > 0 && f.kind == 'N' && b.format != nil { // a date that is kept as a number
			return b.add(plainUTF8, text, p.rows)
		} else if len(text) > 0 {
			return b.addSpelled(text, p.rows)
		}
	}
	b.addNull(p.rows)
	return ""
}

// spell appends a value that is not text as a file of text would have it: nothing, if it is NULL.
func (f *dbaseField) spell(dst, raw []byte) ([]byte, error) {
	order := binary.LittleEndian
	switch {
	case f.Type.Kind == schema.Binary:
		return spellBinary(dst, raw), nil
	case f.kind == 'I':
		return strconv.AppendInt(dst, int64(int32(order.Uint32(raw))), 10), nil
	case f.kind == 'B':
		return strconv.AppendFloat(dst, math.Float64frombits(order.Uint64(raw)), 'f', -1, 64), nil
	case f.kind == 'Y':
		text, _ := spellNumber(dst, binary.BigEndian.AppendUint64(nil, order.Uint64(raw)), &schema.Field{Storage: schema.Whole, Signed: true, Scale: 4}, false)
		return text, nil
	}
	text := bytes.Trim(raw, " \x00")
	switch {
	case len(text) == 0, f.kind == 'L' && string(text) == "?", f.kind == 'D' && string(text) == "00000000", string(text) == "." && f.Type.IsNumber():
		return dst, nil
	case f.kind == 'T':
		const unixDay = 2440588 // in the Julian count
		days, millis := int64(order.Uint32(raw)), int64(order.Uint32(raw[4:]))
		if days == 0 {
			return dst, nil
		}
		return time.UnixMilli((days-unixDay)*86_400_000+millis).UTC().AppendFormat(dst, timestampSpelling), nil
	case f.kind == 'D' && len(text) == 8:
		return append(dst, text[0], text[1], text[2], text[3], '-', text[4], text[5], '-', text[6], text[7]), nil
	case text[0] == '*':
		return dst, errors.New("the number was too large for its field, and the sender wrote stars")
	}
	return append(dst, text...), nil
}
