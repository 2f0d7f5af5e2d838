package flatfile

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayend/internal/schema"
)

// numberFormat is what a cell's format says of its number. A sheet keeps dates as
// numbers of days, and only the format tells them apart.
type numberFormat struct {
	day, clock bool   // it shows a date, a time of day
	elapsed    bool   // its hours run past 24
	code       string // it shows a code such as 007, whose digits stand at the zeros of this
}

func builtInFormat(id int) numberFormat {
	switch {
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id >= 45 && id <= 47, id == 55, id == 56:
		return numberFormat{clock: true, elapsed: id == 46}
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58: // from 27 on, East Asian
		return numberFormat{day: true, clock: id == 22}
	}
	return numberFormat{}
}

var (
	formatElapsed  = regexp.MustCompile(`\[(h+|m+|s+)]`)
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*]|general|g/通用格式|am/pm|a/p|e[-+]`)
	formatCode     = regexp.MustCompile(`^(0|\\?[- ]|"[^"0]*")+$`)
)

func parseNumberFormat(code string) numberFormat {
	lower := strings.ToLower(code)
	words, _, _ := strings.Cut(formatLiterals.ReplaceAllString(lower, ""), ";")
	f := numberFormat{elapsed: formatElapsed.MatchString(lower)}
	f.clock = f.elapsed || strings.ContainsAny(words, "hs")
	f.day = strings.ContainsAny(words, "yd") || !f.clock && (strings.Contains(words, "m") || strings.Contains(words, "aaa"))
	if first, _, _ := strings.Cut(code, ";"); strings.Count(first, "0") > 1 && formatCode.MatchString(first) {
		f.code = strings.NewReplacer(`"`, "", `\`, "").Replace(first)
	}
	return f
}

// A spreadsheet keeps, and shows, this many digits of a number.
const sheetDigits = 15

const (
	dateSpelling      = "2006-01-02"
	timeSpelling      = "15:04:05.999999999"
	timestampSpelling = dateSpelling + " " + timeSpelling
)

// spell appends a cell's number for a column of type t, and returns the kind
// that it has by itself.
func (f numberFormat) spell(dst []byte, value float64, t schema.Type, from1904 bool) ([]byte, schema.Kind) {
	const lastDay = 2958465 // 9999-12-31
	switch {
	case (f.day || f.clock) && value >= 0 && value < lastDay+1:
		return f.spellMoment(dst, value, t, from1904)
	case f.code != "" && t.IsText() && value >= 0 && value == math.Trunc(value):
		return f.spellCode(dst, strconv.FormatFloat(value, 'f', 0, 64)), schema.Varchar
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, value, 'f', -1, 64)
	if point := bytes.IndexByte(dst[start:], '.'); t.Kind != schema.Double && point >= 0 && len(dst)-start > sheetDigits && len(dst)-start-point-1 > max(t.Scale, 2) {
		// Digits that the sheet does not show are the noise of its arithmetic, as in 0.30000000000000004.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', sheetDigits-1, 64), 64)
		dst = strconv.AppendFloat(dst[:start], value, 'f', -1, 64)
	}
	return dst, schema.Decimal
}

func (f numberFormat) spellMoment(dst []byte, days float64, t schema.Type, from1904 bool) ([]byte, schema.Kind) {
	const millisPerDay = microsPerDay / 1000
	millis := int64(math.Round(days * millisPerDay)) // a sheet has nothing finer
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	at := func() time.Time { return time.UnixMilli(epoch.UnixMilli() + millis).UTC() }
	switch {
	case f.elapsed && millis >= millisPerDay:
		return at().AppendFormat(strconv.AppendInt(dst, millis/3_600_000, 10), timeSpelling[2:]), schema.Varchar
	case millis < millisPerDay && (!f.day || !from1904):
		return at().AppendFormat(dst, timeSpelling), schema.Time
	case from1904:
		epoch = epoch.AddDate(4, 0, 2)
	case millis/millisPerDay == 60: // a day that Excel believes in
		return append(dst, "1900-02-29"...), schema.Varchar
	case millis/millisPerDay < 60:
		epoch = epoch.AddDate(0, 0, 1)
	}
	if millis%millisPerDay == 0 && !f.clock && t.Kind != schema.Time {
		return at().AppendFormat(dst, dateSpelling), schema.Date
	}
	return at().AppendFormat(dst, timestampSpelling), schema.Timestamp
}

func (f numberFormat) spellCode(dst []byte, digits string) []byte {
	places := strings.Count(f.code, "0")
	digits = strings.Repeat("0", max(0, places-len(digits))) + digits
	for _, c := range []byte(f.code) {
		if c != '0' {
			dst = append(dst, c)
			continue
		}
		places--
		dst, digits = append(dst, digits[:len(digits)-places]...), digits[len(digits)-places:]
	}
	return dst
}
