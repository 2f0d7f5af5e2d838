package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"dayend/internal/extract"
	"dayend/internal/flatfile"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/warehouse"
)

// extractedFile is the name under which a live source's rows are archived, as a load's files are.
const extractedFile = "rows.arrow"

// archives reports whether the order is to read a live source, and so to archive its rows.
func (o Order) archives() bool { return o.Job.Live() && len(o.Input.Archived) == 0 }

// extraction returns the source of an extract job's order.
func (s Site) extraction(o Order) pipeline.Extraction {
	e := pipeline.Extraction{Params: o.values()}
	if len(o.Input.Archived) > 0 {
		e.Archive = s.path(o.Input.Archived[0])
		e.Source = extract.Archive(e.Archive)
	} else if o.Job.Source() != "" {
		e.Source = source{s.Databases, s.Settings, s.Connections[o.Job.Source()]}
	}
	return e
}

type source struct {
	databases *Connections
	settings  project.Settings
	project.Connection
}

func (s source) Open(ctx context.Context, r extract.Request) (extract.Reading, error) {
	if s.SourceOnly() {
		db, err := Foreign(s.settings, s.Connection)
		if err != nil {
			return nil, err
		}
		return db.Open(ctx, r)
	}
	if path, _ := s.Address(); Absent(s.Connection) { // opening would make it
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return extract.Sessions(func(ctx context.Context) (warehouse.Session, error) { return s.databases.Session(ctx, s.Connection) }).Open(ctx, r)
}

// Foreign returns the database of a connection that is only a source.
func Foreign(settings project.Settings, c project.Connection) (extract.Foreign, error) {
	address, err := c.Address()
	return extract.Foreign{Engine: c.Engine, Address: address, Redact: settings.Redactor()}, err
}

// vetExtracted makes sure that the rows which an attempt archived are as it read them.
func (s Site) vetExtracted(a repository.Attempt) error {
	checksum, err := flatfile.Checksum(s.paths(a.Files))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is gone, and the source cannot give the rows of %s %s again; restore it", a.Files[0], a.Job, a.Date)
	case err == nil && checksum != a.Checksum:
		return fmt.Errorf("%s is not as it was when it was extracted; restore it", a.Files[0])
	}
	return err
}

// Extracted reports whether an attempt's input is the archive of a live source's rows.
func Extracted(a repository.Attempt) bool {
	return len(a.Files) == 1 && filepath.Base(a.Files[0]) == extractedFile
}
