package extract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/whole"
)

// A live source cannot give a past date again, so what it gave is archived: an
// Arrow IPC file, with a header as JSON under headerKey in its schema's metadata.
const (
	headerKey     = "dayend"
	archiveFormat = 1
)

type header struct {
	Format int          `json:"format"`
	Types  []storedType `json:"types"`
}

// storedType is a type by its name, or else as schema.ParseType reads it.
type storedType string

var unparsedTypes = []schema.Type{Zoned, binary, {Kind: schema.Double, Native: "real"}}

func (name storedType) parse() (schema.Type, error) {
	for _, t := range unparsedTypes {
		if t.String() == string(name) {
			return t, nil
		}
	}
	return schema.ParseType(string(name))
}

// Archiving returns a reading that also writes its rows to a file, which is
// there once Stream has succeeded.
func Archiving(r Reading, path string) Reading { return archiving{r, path} }

type archiving struct {
	Reading
	path string
}

func (a archiving) Stream(ctx context.Context, use func(warehouse.Source) error) error {
	h := header{Format: archiveFormat}
	for _, c := range a.Columns() {
		h.Types = append(h.Types, storedType(c.Type.String()))
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	metadata := arrow.NewMetadata([]string{headerKey}, []string{string(text)})
	f, err := whole.Create(a.path, 0o600)
	if err != nil {
		return err
	}
	defer f.Discard()
	t := &tee{layout: arrow.NewSchema(a.Columns().Arrow().Fields(), &metadata)}
	if t.writer, err = ipc.NewFileWriter(f, ipc.WithSchema(t.layout), ipc.WithLZ4()); err != nil {
		return err
	}
	if err := a.Reading.Stream(ctx, func(rows warehouse.Source) error { t.Source = rows; return use(t) }); err != nil {
		return err
	}
	if err := t.writer.Close(); err != nil {
		return err
	}
	return f.Commit()
}

// tee writes each batch that passes.
type tee struct {
	warehouse.Source
	layout *arrow.Schema
	mu     sync.Mutex
	writer *ipc.FileWriter
}

func (t *tee) Next() (arrow.RecordBatch, error) {
	batch, err := warehouse.NextBatch(t.Source, t.Columns())
	if err != nil {
		return nil, err
	}
	named := array.NewRecordBatch(t.layout, batch.Columns(), batch.NumRows())
	batch.Release()
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.writer.Write(named); err != nil {
		named.Release()
		return nil, fmt.Errorf("archiving the rows: %w", err)
	}
	return named, nil
}

// Archive is the path of a file that Archiving wrote. It gives those rows, whatever the request.
type Archive string

// Open reads the archive's header.
func (path Archive) Open(context.Context, Request) (Reading, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	a := &archived{file: f}
	if err := a.readHeader(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

type archived struct {
	file    *os.File
	reader  *ipc.FileReader
	columns schema.Columns
	taken   atomic.Int64 // batches
}

func (a *archived) readHeader() (err error) {
	if a.reader, err = ipc.NewFileReader(a.file); err != nil {
		return err
	}
	layout := a.reader.Schema()
	text, _ := layout.Metadata().GetValue(headerKey)
	var h header
	switch err := json.Unmarshal([]byte(text), &h); {
	case h.Format > archiveFormat:
		return fmt.Errorf("it has format %d, and this dayend knows only up to %d; use a newer dayend", h.Format, archiveFormat)
	case err != nil || len(h.Types) != layout.NumFields():
		return errors.New("it is not the archive of an extract")
	}
	for i, name := range h.Types {
		t, err := name.parse()
		if err != nil {
			return err
		}
		a.columns = append(a.columns, schema.Column{Name: layout.Field(i).Name, Type: t})
	}
	return nil
}

func (a *archived) Columns() schema.Columns { return a.columns }

func (a *archived) Origin() string { return "the archive " + a.file.Name() }

func (a *archived) Stream(_ context.Context, use func(warehouse.Source) error) error { return use(a) }

func (a *archived) Next() (arrow.RecordBatch, error) {
	i := int(a.taken.Add(1) - 1)
	if i >= a.reader.NumRecords() {
		return nil, io.EOF
	}
	return a.reader.RecordBatchAt(i)
}

func (a *archived) Close() {
	a.reader.Close()
	a.file.Close()
}
