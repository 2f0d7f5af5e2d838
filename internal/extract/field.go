package extract

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"dayend/internal/schema"
)

// A field is how one column of a foreign result is read.
type field struct {
	schema.Type
	name string

	// via, if set, is what to select in place of the column, which ? stands for,
	// because the driver or the server would change its values.
	via string

	// mend, if set, puts right a value that is not NULL.
	mend func(any) any
}

func columnsOf(fields []field) schema.Columns {
	columns := make(schema.Columns, len(fields))
	for i, f := range fields {
		columns[i] = schema.Column{Name: f.name, Type: f.Type}
	}
	return columns
}

// fieldOf returns the field for a column whose type's name says all, if it is among types.
func fieldOf(column *sql.ColumnType, types map[string]schema.Type) (field, bool) {
	t, known := types[column.DatabaseTypeName()]
	return field{Type: t}, known
}

func decimalField(column *sql.ColumnType) field {
	precision, scale, _ := column.DecimalSize()
	return field{Type: decimal(precision, scale)}
}

// charField is for text that comes padded with blanks.
func charField(column *sql.ColumnType) field {
	if length, _ := column.Length(); length > 0 {
		return field{Type: schema.Type{Kind: schema.Char, Length: int(length)}}
	}
	return field{Type: schema.Text}
}

// A cell takes a field's values from the driver, as text that loses nothing.
type cell struct {
	*field
	to *sql.NullString
}

func (c *cell) Scan(value any) error {
	if c.to.String, c.to.Valid = "", value != nil; value == nil {
		return nil
	}
	if c.mend != nil {
		value = c.mend(value)
	}
	switch v := value.(type) {
	case string:
		c.to.String = v
	case []byte:
		c.to.String = string(v)
	case int64:
		c.to.String = strconv.FormatInt(v, 10)
	case uint64:
		c.to.String = strconv.FormatUint(v, 10)
	case bool:
		c.to.String = bit(v)
	case float32:
		c.to.String = float(float64(v), 32)
	case float64:
		c.to.String = float(v, 64)
	case time.Time:
		if c.to.String = c.moment(v); c.Type == Zoned && v.Nanosecond()%1000 != 0 { // it travels as text, which an engine would round
			return fmt.Errorf("%s is finer than a microsecond; in a query, round it or cast it to text", c.to.String)
		}
	default:
		return fmt.Errorf("the driver gave a %T; in a query, cast the column to text", value)
	}
	if c.Kind == schema.Binary {
		c.to.String = `\x` + hex.EncodeToString([]byte(c.to.String))
	}
	return nil
}

// float returns the shortest number that the source would store as the same bits.
func float(v float64, bits int) string {
	if text := strconv.FormatFloat(v, 'f', -1, bits); len(text) <= 2*schema.MaxPrecision {
		return text
	}
	return strconv.FormatFloat(v, 'e', 16, 64)
}

const wallClock = "2006-01-02 15:04:05.999999999"

func (f *field) moment(t time.Time) string {
	switch {
	case f.Type == Zoned:
		return t.UTC().Format(wallClock) + "+00"
	case f.Kind == schema.Date:
		return t.Format(time.DateOnly)
	case f.Kind == schema.Time:
		return t.Format("15:04:05.999999999")
	}
	return t.Format(wallClock)
}
