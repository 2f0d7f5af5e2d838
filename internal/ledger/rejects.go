package ledger

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var rejectColumns = slices.Concat(columnsOf(schema.Varchar, "file", "column_name", "reason", "encoding"),
	columnsOf(schema.BigInt, "line", "byte_offset"), columnsOf(schema.Binary, "raw"))

// Reject adds a rejected record, whose bytes are in the encoding.
func (d *Dossier) Reject(r flatfile.Reject, encoding string) error {
	if d.Rejected++; d.Rejected == 1 || r.File == d.FirstReject.File && r.Line < d.FirstReject.Line {
		d.FirstReject = r
	}
	return d.rejects.add(r.File, r.Column, r.Reason, encoding, strconv.FormatInt(r.Line, 10), strconv.FormatInt(r.Offset, 10), `\x`+hex.EncodeToString(r.Raw))
}

// Reject is a stored reject.
type Reject struct {
	flatfile.Reject
	Date     calendar.Date
	Encoding string // of Raw
}

// LastRejected returns the latest attempt that rejected records for a job or
// table on a date, or on any date if it is zero. It returns "" if there is
// none, or if a later attempt for that date was committed with no rejects.
func LastRejected(ctx context.Context, s warehouse.Session, name string, date calendar.Date) (string, error) {
	condition := fmt.Sprintf("%s IN (job, table_name)", text(name))
	if date != 0 {
		condition += " AND business_date = " + day(date)
	}
	rows, err := warehouse.Rows(ctx, s, `SELECT max(attempt) FROM dayend.rejects AS r WHERE `+condition+` AND NOT EXISTS (
		SELECT 1 FROM dayend.ledger AS l WHERE l.table_name = r.table_name AND l.job = r.job
		AND l.business_date = r.business_date AND l.attempt > r.attempt)`)
	if err != nil {
		return "", err
	}
	return rows[0][0].String, nil
}

// Rejects calls each for an attempt's rejects, in the order of the input.
func Rejects(ctx context.Context, s warehouse.Session, attempt string, each func(Reject) error) error {
	_, err := s.Query(ctx, `SELECT business_date, file, line, byte_offset, column_name, reason, encoding, raw
		FROM dayend.rejects WHERE attempt = `+text(attempt)+" ORDER BY file, byte_offset", warehouse.EachRow(func(row warehouse.Row) error {
		var (
			r      Reject
			digits string
		)
		err := scan(row, &r.Date, &r.File, &r.Line, &r.Offset, &r.Column, &r.Reason, &r.Encoding, &digits)
		raw, undecoded := hex.DecodeString(strings.TrimPrefix(digits, `\x`))
		if r.Raw = raw; err != nil || undecoded != nil {
			return errors.Join(err, undecoded)
		}
		return each(r)
	}))
	return err
}
