package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

const customerCopybook = `01 CUSTOMER.
   05 ID      PIC 9(11) COMP-3.
   05 NAME    PIC X(12).
   05 ID-NO   PIC X(18).
   05 PHONE   PIC X(11).
   05 ADDRESS PIC X(40).
   05 BRANCH  PIC X(4).
   05 GRADE   PIC X(6).
   05 STATUS  PIC 9.
   05 BALANCE PIC S9(13)V99 COMP-3.
   05 CREDIT  PIC S9(13)V99 COMP-3.
   05 OPENED  PIC 9(8) COMP-3.
   05 UPDATED PIC X(19).
`

// widths are those of the copybook's fields; a packed one's is negative.
var widths = []int{-6, 12, 18, 11, 40, 4, 6, 1, -8, -8, -5, 19}

// pack turns lines of customers in IBM-1388, split by |, into the copybook's records.
func pack(w io.Writer, r io.Reader) error {
	const bar, lineFeed, space, shiftOut, shiftIn = 0x4F, 0x25, 0x40, 0x0E, 0x0F
	in, out := bufio.NewReader(r), bufio.NewWriter(w)
	var field []byte
	for column, shifted := 0, false; ; {
		b, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
		if shifted = b == shiftOut || shifted && b != shiftIn; shifted || b != bar && b != lineFeed {
			field = append(field, b)
			continue
		}
		width := widths[column]
		if width < 0 && len(field) > 0 {
			field = packed(field, -width)
		}
		_, err = out.Write(append(field, bytes.Repeat([]byte{space}, max(width, -width)-len(field))...))
		if field, column = field[:0], (column+1)%len(widths); err != nil {
			return err
		}
	}
}

// packed returns the digits of a positive number or a date.
func packed(text []byte, size int) []byte {
	out, nibble := make([]byte, size), 2*size-2
	out[size-1] = 0xC
	for _, b := range slices.Backward(text) {
		if b >= 0xF0 {
			out[nibble/2] |= b & 0xF << (4 * (1 - nibble%2))
			nibble--
		}
	}
	return out
}
