// Package remote fetches arriving files from FTP, FTPS and SFTP folders, and
// sends exports to them.
//
// A fetched marker and the files that it announces are one delivery. It goes through
// four steps, and a scan takes up each delivery where a crash left it:
//
//  1. The files are downloaded into a hidden folder in receive, and synced. Each
//     is named after its remote name, size and time, so a download is only ever
//     resumed from the same file.
//  2. A receipt is written in state. From then on the marker is not fetched
//     again, and the server is not needed.
//  3. The files are renamed into receive, the marker last. One that is no longer
//     in the hidden folder has been moved, so none arrives twice.
//  4. If asked, they are removed from the server, the marker last.
package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"dayend/internal/marker"
	"dayend/internal/project"
)

// settle is how long a marker must stand still. It is over a second, which is
// as finely as servers tell a file's time.
var settle = 2 * time.Second

type scan struct {
	project.Remote
	receive, state string

	line    *line
	listing map[string]file
	awaited map[string]bool // announced by markers that are not fetched yet
	held    map[string]bool // in deliveries that could not be placed

	fetched  []string
	problems []error
}

// Scan fetches, into the folder receive, each control file or marker in the
// remote folder that has not been fetched, after all the files that it
// announces. It returns the names fetched, and joined errors for those that
// could not be; one bad marker does not stop the others. A marker whose files
// are missing, short or changing waits for a later scan, with no error.
//
// The folder state is this remote's own, and takes one scan at a time. No error
// holds a password, and a scan that ctx cuts short returns its cause.
func Scan(ctx context.Context, r project.Remote, receive, state string) (fetched []string, err error) {
	s := scan{Remote: r, receive: receive, state: state, awaited: map[string]bool{}, held: map[string]bool{}}
	if err := s.run(ctx); err != nil {
		s.problems = append(s.problems, err)
	}
	redact := redactor(r)
	for i, problem := range s.problems {
		if cause := context.Cause(ctx); cause == nil || !errors.Is(problem, cause) {
			s.problems[i] = errors.New(redact(problem.Error()))
		}
	}
	return s.fetched, errors.Join(s.problems...)
}

func (s *scan) run(ctx context.Context) error {
	if err := errors.Join(os.MkdirAll(s.receive, 0o777), os.MkdirAll(s.state, 0o700)); err != nil {
		return err
	}
	if err := s.placeLeftovers(); err != nil {
		return err
	}
	var err error
	if s.line, err = connect(ctx, s.Remote); err != nil {
		return err
	}
	defer s.line.close()
	if s.listing, err = s.line.list(); err != nil {
		return fmt.Errorf("list the folder: %w", err)
	}
	markers := s.markers()
	fresh, err := s.reconcile(markers)
	if err != nil {
		return err
	}
	if len(fresh) > 0 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(settle):
		}
	}
	s.each(fresh, s.fetch)
	if s.Delete && !s.line.lost() {
		s.each(markers, s.clear)
	}
	return nil
}

// each works through markers for as long as the server is there.
func (s *scan) each(markers []file, do func(file) error) {
	for _, m := range markers {
		err := do(m)
		if s.note(m, err); err != nil && s.line.lost() {
			return
		}
	}
}

func (s *scan) note(m file, err error) {
	if err != nil && !errors.Is(err, errUnready) {
		s.problems = append(s.problems, fmt.Errorf("%s: %w", m.Name, err))
	}
}

// markers returns those that this remote takes, the oldest first.
func (s *scan) markers() (markers []file) {
	for name, f := range s.listing {
		fits := func(pattern string) bool {
			ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
			return ok
		}
		if marker.Is(name) && (len(s.Markers) == 0 || slices.ContainsFunc(s.Markers, fits)) {
			markers = append(markers, f)
		}
	}
	slices.SortFunc(markers, file.compare)
	return markers
}

// clear removes a delivered marker and its files from the server, but for any
// that has been sent again since.
func (s *scan) clear(m file) error {
	r, err := s.receipt(m.key())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := os.Stat(s.stage(m.key())); !errors.Is(err, os.ErrNotExist) {
		return err // not all of it is in receive yet
	}
	if slices.ContainsFunc(r, func(f file) bool { return s.awaited[f.Name] }) {
		return nil
	}
	if err := s.unchanged(m); err != nil {
		return err
	}
	for _, f := range r {
		if _, there := s.listing[f.Name]; !there {
			continue
		}
		err := s.unchanged(f)
		if err == nil {
			err = s.line.remove(f.Name)
		}
		if err != nil && !errors.Is(err, errUnready) {
			return fmt.Errorf("it is fetched, but %s cannot be deleted there: %w", f.Name, err)
		}
		delete(s.listing, f.Name)
	}
	return os.Remove(s.receiptPath(m.key()))
}
