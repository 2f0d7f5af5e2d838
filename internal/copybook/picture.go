package copybook

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

var (
	repeated = regexp.MustCompile(`(.)\((\d+)\)`)
	numeric  = regexp.MustCompile(`^(S?)(?:V?(P+)(9+)|(9+)(P+)V?|(9*)V?(9*))$`)
	edited   = regexp.MustCompile(`^[-+Z9,.]*[Z9][-+Z9,.]*$`)
	textual  = regexp.MustCompile(`^([-+XAZ9B0/,.*$]|CR|DB)+$`)
)

// describe reads an elementary item's PIC and USAGE.
func (it *item) describe() error {
	f, grown := &it.field, 0
	picture := repeated.ReplaceAllStringFunc(it.picture, func(text string) string {
		n, err := strconv.Atoi(text[strings.LastIndex(text, "(")+1 : len(text)-1])
		if grown += min(n, MaxRecord+1); err != nil || n == 0 || grown > MaxRecord {
			return "?"
		}
		return strings.Repeat(text[:1], n)
	})
	f.Name, f.Storage, f.Size = it.name, schema.Characters, len(picture)
	it.typ = schema.Type{Kind: schema.Varchar, Length: len(picture)}
	switch {
	case it.usage == "COMP-1" || it.usage == "COMP-2":
		f.Storage, f.Size, it.typ = schema.HexFloat, map[string]int{"COMP-1": 4, "COMP-2": 8}[it.usage], schema.Type{Kind: schema.Double}
	case picture == "":
		return errorf(it.line, "%s has no PIC, and nothing stands under it", cmp.Or(it.name, "FILLER"))
	case strings.Trim(picture, "N") == "" && (it.usage == "" || it.usage == "NATIONAL"):
		f.Storage, f.Size = schema.National, 2*len(picture)
	case strings.Trim(picture, "GN") == "" && (it.usage == "" || it.usage == "DISPLAY-1"):
		f.Storage, f.Size = schema.Graphic, 2*len(picture)
	case it.usage == "NATIONAL" || it.usage == "DISPLAY-1":
		return errorf(it.line, "PIC %.40s is %s, with two bytes to a character; write it as PIC N or G", it.picture, it.usage)
	case len(picture) < 100 && strings.Contains(picture, "9") && numeric.MatchString(picture):
		if err := it.describeNumber(numeric.FindStringSubmatch(picture)); err != nil {
			return err
		}
	case it.usage != "":
		return errorf(it.line, "PIC %.40s is not a number, so it cannot be %s", it.picture, it.usage)
	case len(picture) <= schema.MaxPrecision && edited.MatchString(picture) && strings.Count(picture, ".") <= 1 && !strings.Contains(strings.Trim(picture, "-+"), "-"):
		_, fraction, _ := strings.Cut(picture, ".")
		it.typ = numberType(len(picture)-strings.Count(picture, ",")-strings.Count(picture, "."), strings.Count(fraction, "9")+strings.Count(fraction, "Z"))
	case strings.Trim(picture, "X") != "" && !textual.MatchString(picture):
		return errorf(it.line, "%.40q is not a picture", it.picture)
	}
	it.size = f.Size
	return nil
}

func (it *item) describeNumber(match []string) error {
	f := &it.field
	digits := len(match[3] + match[4] + match[6] + match[7])
	f.Signed, f.Scale = match[1] != "", len(match[2]+match[3]+match[7])-len(match[5])
	precision := max(digits, f.Scale, digits-f.Scale)
	switch it.usage {
	case "COMP-3":
		f.Storage, f.Size, f.Digits = schema.Packed, digits/2+1, digits
	case "COMP", "COMP-5":
		if f.Storage, f.Size = schema.Whole, 8; digits <= 4 {
			f.Size = 2
		} else if digits <= 9 {
			f.Size = 4
		}
		if precision = max(precision, binaryDigits(f.Size)-min(0, f.Scale)); digits > 18 { // programs often store more than the PIC says
			return errorf(it.line, "a binary number has at most 18 digits")
		}
	default:
		if f.Storage, f.Size = schema.Zoned, digits; f.Signed {
			f.SignLeading, f.SignSeparate = it.sign.leading, it.sign.apart
		}
		if f.SignSeparate {
			f.Size++
		}
	}
	if it.typ = numberType(precision, max(0, f.Scale)); precision > schema.MaxPrecision {
		return errorf(it.line, "a number has at most %d digits", schema.MaxPrecision)
	}
	if f.Storage == schema.Whole && f.Size == 8 && f.Scale == 0 && f.Signed {
		it.typ = schema.Type{Kind: schema.BigInt}
	}
	return nil
}

func binaryDigits(size int) int { return size * 5 / 2 }

func numberType(precision, scale int) schema.Type {
	switch {
	case scale == 0 && precision <= 9:
		return schema.Type{Kind: schema.Integer}
	case scale == 0 && precision <= 18:
		return schema.Type{Kind: schema.BigInt}
	}
	return schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
}
