package copybook

import (
	"cmp"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

// ReadDDS returns the record of an AS/400 table from a listing of its fields, a
// line each: table, field, bytes, digits, decimals, title and type, between tabs.
func ReadDDS(text string) (Layout, error) {
	l := Layout{named: map[string][]*schema.Field{}}
	table := ""
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n") {
		cells := strings.Split(strings.TrimRight(line, " \t\x1a"), "\t")
		for n := range cells {
			cells[n] = strings.TrimSpace(cells[n])
		}
		if len(cells) == 1 && cells[0] == "" {
			continue
		}
		if len(cells) != 7 {
			return l, errorf(i+1, "expected 7 values between tabs (table, field, bytes, digits, decimals, title, type), found %d", len(cells))
		}
		if table = cmp.Or(table, cells[0]); !strings.EqualFold(cells[0], table) {
			return l, errorf(i+1, "it describes both %.40s and %.40s; give each table a file of its own", table, cells[0])
		}
		c, err := ddsColumn(i+1, cells)
		if err != nil {
			return l, err
		}
		if c.Field.At, l.Size = l.Size, l.Size+c.Field.Size; l.Size > MaxRecord || len(l.Columns) == MaxColumns {
			return l, errorf(i+1, "a record has at most %d columns and %d bytes", MaxColumns, MaxRecord)
		}
		if l.named[c.Name] != nil {
			return l, errorf(i+1, "the field %s is listed twice", cells[1])
		}
		l.Columns, l.named[c.Name] = append(l.Columns, c), []*schema.Field{c.Field}
	}
	if len(l.Columns) == 0 {
		return l, errorf(0, "it describes no field")
	}
	return l, nil
}

func ddsColumn(line int, cells []string) (schema.Column, error) {
	c := schema.Column{Name: Name(cells[1]), Title: cells[5]}
	var numbers [3]int
	for i, cell := range cells[2:5] {
		n, err := strconv.Atoi(cmp.Or(cell, "0"))
		if numbers[i] = n; err != nil || n < 0 || n > MaxRecord {
			return c, errorf(line, "%.40q is not a number of %s", cell, []string{"bytes", "digits", "decimals"}[i])
		}
	}
	size, digits, scale := numbers[0], numbers[1], numbers[2]
	if c.Name == "" || len(c.Name) > schema.MaxName || size == 0 {
		return c, errorf(line, "a field needs a name of at most %d bytes, and a length", schema.MaxName)
	}
	c.Field, c.Type = &schema.Field{Name: cells[1], Size: size, Scale: scale, Signed: true}, numberType(digits, scale)
	var fits bool
	switch kind := strings.ToUpper(cells[6]); kind {
	case "A", "O", "E", "J", "L", "T", "Z":
		c.Field.Storage, c.Field.Scale, c.Type = schema.Characters, 0, schema.Type{Kind: schema.Varchar, Length: size}
		return c, nil
	case "G":
		c.Field.Storage, c.Field.Scale, c.Type = schema.Graphic, 0, schema.Type{Kind: schema.Varchar, Length: size / 2}
		if size%2 != 0 {
			return c, errorf(line, "graphic text has two bytes to a character, so it is not %d bytes long", size)
		}
		return c, nil
	case "P":
		c.Field.Storage, c.Field.Digits, fits = schema.Packed, digits, size == digits/2+1
	case "S":
		c.Field.Storage, fits = schema.Zoned, size == digits
	case "B":
		c.Field.Storage, fits = schema.Whole, (size == 2 || size == 4 || size == 8) && digits <= binaryDigits(size)
	default:
		return c, errorf(line, "%.40q is not a type; expected P, S or B for a number, or A, O, E, J, G, L, T or Z for text", kind)
	}
	if !fits || digits == 0 || digits > schema.MaxPrecision || scale > digits {
		return c, errorf(line, "a %s number of %d digits, %d of them decimals, is not %d bytes long", c.Field.Storage, digits, scale, size)
	}
	return c, nil
}
