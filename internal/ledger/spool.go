package ledger

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Dossier holds what an attempt finds until its load has ended, because a load
// that is rolled back keeps that too. The zero Dossier is empty.
type Dossier struct {
	Rejected    int64
	FirstReject flatfile.Reject // the earliest in the input

	rejects, findings, results spool
}

// Empty reports whether there is nothing to store.
func (d *Dossier) Empty() bool { return d.rejects.rows+d.findings.rows+d.results.rows == 0 }

// Store writes it all under e's table, date, job and attempt.
func (d *Dossier) Store(ctx context.Context, s warehouse.Session, e Entry) error {
	if err := d.rejects.store(ctx, s, e, "rejects", rejectColumns); err != nil {
		return err
	}
	if err := d.findings.store(ctx, s, e, "findings", findingColumns); err != nil {
		return err
	}
	return d.results.store(ctx, s, e, "checks", resultColumns)
}

// Close drops the dossier.
func (d *Dossier) Close() error {
	return errors.Join(d.rejects.close(), d.findings.close(), d.results.close())
}

func columnsOf(kind schema.Kind, names ...string) (columns schema.Columns) {
	for _, name := range names {
		columns = append(columns, schema.Column{Name: name, Type: schema.Type{Kind: kind}})
	}
	return columns
}

// spool holds rows of text on disk.
type spool struct {
	rows    int64
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func (p *spool) add(values ...string) (err error) {
	if p.file == nil {
		if p.file, err = os.CreateTemp("", "dayend-spool-"); err != nil {
			return err
		}
		if err := os.Remove(p.file.Name()); err != nil { // so that even a kill leaves nothing
			return err
		}
		p.buffer = bufio.NewWriter(p.file)
		p.encoder = gob.NewEncoder(p.buffer)
	}
	p.rows++
	return p.encoder.Encode(values)
}

func (p *spool) close() error {
	if p.file == nil {
		return nil
	}
	return p.file.Close()
}

func (p *spool) store(ctx context.Context, s warehouse.Session, e Entry, table string, columns schema.Columns) error {
	if p.rows == 0 {
		return nil
	}
	if err := p.buffer.Flush(); err != nil {
		return err
	}
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := s.Load(ctx, schema.Table{Schema: Schema, Name: table}, &unspooler{
		columns: slices.Concat(columns, columnsOf(schema.Date, "business_date"), columnsOf(schema.Varchar, "table_name", "job", "attempt")),
		stamps:  []string{e.Date.String(), e.Table, e.Job, e.Attempt},
		decoder: gob.NewDecoder(bufio.NewReader(p.file)),
	})
	return err
}

// unspooler is a spool as a source, with the same values at the end of each row.
type unspooler struct {
	columns schema.Columns
	stamps  []string

	mu      sync.Mutex
	decoder *gob.Decoder
}

func (u *unspooler) Columns() schema.Columns { return u.columns }

func (u *unspooler) Next() (arrow.RecordBatch, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	gathered, row := flatfile.NewGatherer(u.columns), make(warehouse.Row, len(u.columns))
	var values []string
	for size := 0; size < 1<<20; {
		if err := u.decoder.Decode(&values); errors.Is(err, io.EOF) && size > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		for i, value := range append(values, u.stamps...) {
			row[i] = sql.NullString{String: strings.ToValidUTF8(strings.ReplaceAll(value, "\x00", "?"), "?"), Valid: true}
			size += len(value)
		}
		if err := gathered.Add(row); err != nil {
			return nil, err
		}
	}
	return gathered.Batch(), nil
}
