package flatfile

import (
	"bytes"
	"fmt"

	"dayend/internal/schema"
)

// jsonRecorder writes an object to a line. Numbers keep all their digits, and
// what JSON has no type for is a string.
func jsonRecorder(columns []outColumn) recorder {
	keys := make([][]byte, len(columns))
	for c, column := range columns {
		keys[c] = append(appendJSON([]byte{','}, []byte(column.Name)), ':')
	}
	keys[0][0] = '{'
	var value []byte
	return func(out []byte, i int) (_ []byte, _ int, reason string) {
		for c := range columns {
			column := &columns[c]
			if out = append(out, keys[c]...); column.null(i) {
				out = append(out, "null"...)
				continue
			}
			switch value, reason = column.spell(value[:0], i); {
			case reason != "":
				return out, c, reason
			case column.Type.Kind == schema.Boolean, column.Type.IsNumber() && isDigit(value[len(value)-1]):
				out = append(out, value...)
			case bytes.IndexByte(value, 0) >= 0:
				return out, c, hasNUL
			default:
				out = appendJSON(out, value)
			}
		}
		return append(out, "}\n"...), 0, ""
	}
}

func appendJSON(out, text []byte) []byte {
	out = append(out, '"')
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b == '\n':
			out = append(out, `\n`...)
		case b < ' ':
			out = fmt.Appendf(out, `\u%04x`, b)
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}
