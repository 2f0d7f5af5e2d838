package ledger

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Spool holds an attempt's rejects on disk until its load has ended, because a
// load that is rolled back keeps them too. The zero Spool is empty.
type Spool struct {
	Count int64
	First flatfile.Reject // the earliest in the input

	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

// Add spools one reject.
func (p *Spool) Add(r flatfile.Reject) (err error) {
	if p.file == nil {
		if p.file, err = os.CreateTemp("", "dayend-rejects-"); err != nil {
			return err
		}
		if err := os.Remove(p.file.Name()); err != nil { // so that even a kill leaves nothing
			return err
		}
		p.buffer = bufio.NewWriter(p.file)
		p.encoder = gob.NewEncoder(p.buffer)
	}
	if p.Count++; p.Count == 1 || r.File == p.First.File && r.Line < p.First.Line {
		p.First = r
	}
	return p.encoder.Encode(r)
}

// Close drops the spool.
func (p *Spool) Close() error {
	if p.file == nil {
		return nil
	}
	return p.file.Close()
}

// Store writes the spooled rejects under e's table, date, job and attempt.
func (p *Spool) Store(ctx context.Context, s warehouse.Session, e Entry, encoding string) error {
	if p.Count == 0 {
		return nil
	}
	if err := p.buffer.Flush(); err != nil {
		return err
	}
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := s.Load(ctx, schema.Table{Schema: Schema, Name: "rejects"},
		&rejectSource{entry: e, encoding: encoding, decoder: gob.NewDecoder(bufio.NewReader(p.file))})
	return err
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
		FROM dayend.rejects WHERE attempt = `+text(attempt)+" ORDER BY file, byte_offset", rejectSink(each))
	return err
}

type rejectSink func(Reject) error

func (rejectSink) Columns(schema.Columns) error { return nil }

func (each rejectSink) Row(row warehouse.Row) error {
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
}
