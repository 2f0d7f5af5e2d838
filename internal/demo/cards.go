package demo

import (
	"encoding/hex"
	"fmt"

	"golang.org/x/text/encoding/charmap"

	"dayend/internal/calendar"
)

// cards returns the card system's file for a date, as layouts/card.cpy describes it, and a trailer that counts it.
func (b *bank) cards(date calendar.Date) (file []byte) {
	const count = 200
	text := func(format string, args ...any) {
		for _, c := range fmt.Sprintf(format, args...) {
			code, _ := charmap.CodePage037.EncodeRune(c) // all are ASCII
			file = append(file, code)
		}
	}
	for range count {
		text("%s%s%-12s", pick(b, b.accounts).number, date.Compact(), *pick(b, []string{"GROCERY", "RAILWAY", "PHARMACY", "BOOKS"}))
		sign := "C"
		if b.IntN(20) == 0 { // a refund
			sign = "D"
		}
		file, _ = hex.AppendDecode(file, fmt.Appendf(nil, "%011d%s", 1+b.IntN(2e5), sign))
	}
	text("%-33s%09d", "TRAILER", count)
	return file
}
