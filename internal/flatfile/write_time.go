package flatfile

import (
	"bytes"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// instants returns a function that gives each date, time or timestamp as days
// since 1970 and microseconds since midnight.
func instants(values arrow.Array) func(i int) (days, micros int64) {
	switch a := values.(type) {
	case *array.Date32:
		return func(i int) (int64, int64) { return int64(a.Value(i)), 0 }
	case *array.Time64:
		return func(i int) (int64, int64) { return 0, int64(a.Value(i)) }
	}
	stamps := values.(*array.Timestamp).Values()
	return func(i int) (int64, int64) {
		days, micros := int64(stamps[i])/microsPerDay, int64(stamps[i])%microsPerDay
		if micros < 0 {
			return days - 1, micros + microsPerDay
		}
		return days, micros
	}
}

func temporalSpelling(c schema.Column, values arrow.Array) spelling {
	instant, kind := instants(values), c.Type.Kind
	format, _ := compileFormat(c) // Check has seen it
	return func(out []byte, i int) ([]byte, string) {
		days, micros := instant(i)
		var m moment
		m.set(days, micros)
		if m.year < 1 || m.year > 9999 {
			return fmt.Appendf(out, "%d-%02d-%02d", m.year, m.month, m.day), "is not in the years 1 to 9999"
		}
		if format == nil {
			return m.appendISO(out, kind), ""
		}
		want := days*microsPerDay + micros
		if kind == schema.Date {
			want = days
		}
		text := format.append(out, &m)
		if got, f := parseTemporal(text[len(out):], &c.Type, format); f != noFault || got != want {
			return m.appendISO(out, kind), "would not read back the same from the format " + c.Format
		}
		return text, ""
	}
}

func (m *moment) set(days, micros int64) {
	year, month, day := time.Unix(days*(microsPerDay/1e6), 0).UTC().Date()
	seconds := uint32(micros / 1e6)
	m.year, m.month, m.day = year, int(month), day
	m.hour, m.minute, m.second, m.micros = int(seconds/3600), int(seconds/60%60), int(seconds%60), int(micros%1e6)
}

func appendPair(out []byte, n int) []byte {
	tens, ones := digitPair(n)
	return append(out, tens, ones)
}

func (m *moment) appendISO(out []byte, kind schema.Kind) []byte {
	if kind != schema.Time {
		out = append(appendPair(appendPair(out, m.year/100), m.year%100), '-')
		out = appendPair(append(appendPair(out, m.month), '-'), m.day)
	}
	switch kind {
	case schema.Date:
		return out
	case schema.Timestamp:
		out = append(out, ' ')
	}
	out = appendPair(append(appendPair(append(appendPair(out, m.hour), ':'), m.minute), ':'), m.second)
	if m.micros == 0 {
		return out
	}
	return bytes.TrimRight(m.appendMicros(append(out, '.')), "0")
}

func (m *moment) appendMicros(out []byte) []byte {
	return appendPair(appendPair(appendPair(out, m.micros/10000), m.micros/100%100), m.micros%100)
}

// append is the reverse of scan. It drops what the format has no place for.
func (f *timeFormat) append(out []byte, m *moment) []byte {
	hour := m.hour
	for i := range f.elements {
		if f.elements[i].part == partMeridiem {
			hour = (m.hour+11)%12 + 1
		}
	}
	numbers := [...]int{partYear: m.year % 100, partMonth: m.month, partDay: m.day, partHour: hour, partMinute: m.minute, partSecond: m.second}
	for i := range f.elements {
		switch e := &f.elements[i]; {
		case e.part == partLiteral:
			out = append(out, e.text...)
		case e.part == partMeridiem:
			out = append(out, "AP"[m.hour/12], 'M')
		case e.text == "FF3":
			out = m.appendMicros(out)
			out = out[:len(out)-3]
		case e.text == "FF9":
			out = append(m.appendMicros(out), "000"...)
		case e.part == partFraction:
			out = m.appendMicros(out)
		case e.text == "MONTH":
			out = append(out, time.Month(m.month).String()...)
		case e.most == 0:
			out = append(out, time.Month(m.month).String()[:3]...)
		case e.most == 4:
			out = appendPair(appendPair(out, m.year/100), m.year%100)
		case len(e.text) == 1 && e.least == 1 && numbers[e.part] < 10:
			out = append(out, '0'+byte(numbers[e.part]))
		default:
			out = appendPair(out, numbers[e.part])
		}
	}
	return out
}
