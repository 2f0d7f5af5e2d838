package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dayend/internal/extract"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Extraction is where the rows of a Table.Extract come from.
type Extraction struct {
	Source  extract.Source
	Params  map[string]schema.Value
	Archive string // the file that has the rows, or is to get them; "" for none
	Note    func(string)
}

func (e Extraction) replays() bool {
	_, archived := e.Source.(extract.Archive)
	return archived
}

// extracted is rows from another database.
type extracted struct {
	run     *run
	reading extract.Reading
}

func (r *run) openExtract(ctx context.Context) (source, error) {
	spec := r.Table.Extract
	from, err := r.readFrom()
	if err != nil {
		return nil, err
	}
	reading, err := r.Extraction.Source.Open(ctx, extract.Request{
		Query: spec.Query, Params: r.Extraction.Params, Watermark: spec.Watermark, From: from,
		Split: spec.Split, Readers: spec.Readers, Declared: r.Table.Columns, NullText: spec.NullText,
	})
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", spec.Connection, err)
	}
	if !r.Extraction.replays() && r.Extraction.Archive != "" {
		reading = extract.Archiving(reading, r.Extraction.Archive)
	}
	if err := r.vetWatermark(reading.Columns()); err != nil {
		reading.Close()
		return nil, err
	}
	return &extracted{r, reading}, nil
}

func (e *extracted) columns() schema.Columns { return e.reading.Columns() }

func (e *extracted) streams(fit fitting) bool {
	return e.run.Table.Extract.Watermark == "" && fit.fitsInBulk() && len(fit.guards("")) == 0
}

func (e *extracted) copy(ctx context.Context, fit fitting) (int64, error) {
	stamps, _ := stampColumns(fit)
	return e.load(ctx, fit.target.Table, fit.target.Spell(e.columns().Names()...), stamps)
}

func (e *extracted) stage(ctx context.Context) (string, error) {
	r := e.run
	staged, err := r.stageInBulk(ctx, e.columns(), func() (int64, error) { return e.load(ctx, scratch, e.columns().Names(), nil) })
	if err != nil || r.Table.Extract.Watermark == "" {
		return staged, err
	}
	if err := r.raiseMark(ctx, staged, e.columns()); err != nil {
		return "", err
	}
	return r.unseen(ctx, staged, e.columns())
}

func (e *extracted) load(ctx context.Context, table schema.Table, names []string, stamps []stampColumn) (n int64, err error) {
	r, origin := e.run, e.reading.Origin()
	if r.explain != nil {
		_, err := fmt.Fprintf(r.explain, "-- These rows of %s are loaded in bulk into %s:\n--   %s\n\n",
			r.Table.Extract.Connection, table, strings.ReplaceAll(origin, "\n", "\n--   "))
		return 0, err
	}
	if !r.Extraction.replays() {
		r.Extraction.Note("reading " + r.Table.Extract.Connection + ": " + origin)
	}
	err = e.reading.Stream(ctx, func(rows warehouse.Source) (err error) {
		if rows = (stamped{counted{rows, r.Progress}, names, stamps}); r.placed {
			rows = &numbered{Source: rows}
		}
		n, err = r.session.Load(ctx, table, rows)
		return err
	})
	if r.entry.Checksum = Checksum(origin); err != nil {
		return 0, fmt.Errorf("source %s: %w", r.Table.Extract.Connection, err)
	} else if r.Extraction.Archive != "" {
		r.entry.Checksum, err = flatfile.Checksum([]string{r.Extraction.Archive})
	}
	return n, err
}

func (e *extracted) close() { e.reading.Close() }

// counted reports the rows that pass, if there is anyone to tell.
type counted struct {
	warehouse.Source
	progress func(rows, bytes int64)
}

func (c counted) Next() (arrow.RecordBatch, error) {
	batch, err := c.Source.Next()
	if err == nil && c.progress != nil {
		c.progress(batch.NumRows(), 0)
	}
	return batch, err
}

// numbered is a source whose rows get places, from 1 in the order in which they come.
type numbered struct {
	warehouse.Source
	rows atomic.Int64
}

func (n *numbered) Columns() schema.Columns { return append(n.Source.Columns(), flatfile.PlaceColumn) }

func (n *numbered) Next() (arrow.RecordBatch, error) {
	batch, err := n.Source.Next()
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	before := n.rows.Add(batch.NumRows()) - batch.NumRows()
	for i := range batch.NumRows() {
		builder.Append(before + i + 1)
	}
	places := builder.NewArray()
	defer places.Release()
	return array.NewRecordBatch(n.Columns().Arrow(), append(slices.Clip(batch.Columns()), places), batch.NumRows()), nil
}
