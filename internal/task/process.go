package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// A command's files stand side by side in DATA/process, as old scripts expect.
// The attempt's record names their origin and their archive before any moves, so
// wherever a crash finds them, they can be gathered.

// plan fills in where a command's files are and will be.
func (s Site) plan(o Order, a *repository.Attempt) {
	in := o.Input
	if in.Empty() && in.Delivery.Empty() && o.Job.Kind != project.Scripts {
		return
	}
	names := in.New
	if a.Origin, a.Checksum = in.Dir, in.Checksum; in.Dir == intake.ReceiveDir || in.Empty() {
		a.Origin = intake.Queued(a.Job, a.Date) // by way of which they go
		names = append(slices.Clip(names), intake.QueuedName(o.Job, in.Delivery.Head, a.Date))
	}
	day := intake.DayFolder(s.Project, o.Job)
	for _, dir := range []string{filepath.Join(intake.CompleteDir, day), filepath.Join(intake.FailDir, string(intake.Error), day)} {
		if dir != a.Origin && intake.Taken(s.path(dir), names) {
			day = filepath.Join(day, label(*a))
			break
		}
	}
	for _, name := range names {
		a.Files = append(a.Files, filepath.Join(intake.CompleteDir, day, name))
	}
}

// layOut moves a command's files into DATA/process.
func (s Site) layOut(o Order, a *repository.Attempt) (err error) {
	if len(a.Files) == 0 {
		return nil
	}
	if d := o.Input.Delivery; o.Input.Dir == intake.ReceiveDir || o.Input.Empty() {
		d.Job, d.Date = o.Job, o.Date
		if err := d.Verify(s.path(intake.ReceiveDir)); err != nil {
			return err
		}
		if a.Checksum, err = d.Checksum(s.path(intake.ReceiveDir)); err != nil {
			return err
		}
		if err := intake.Enqueue(s.Project, d, a.Checksum); err != nil {
			return err
		}
	}
	if err := intake.Move(s.path(a.Origin), s.path(intake.ProcessDir), baseNames(a.Files)...); err != nil {
		return fmt.Errorf("%w: another job, or ETL Automation, has a file of that name in process", err)
	}
	return nil
}

// gather moves a command's files to where its outcome says, and can be repeated.
func (s Site) gather(a *repository.Attempt) error {
	if len(a.Files) == 0 {
		return nil
	}
	names, from, to := baseNames(a.Files), a.Origin, filepath.Dir(a.Files[0])
	switch a.Outcome {
	case repository.Failed:
		to = filepath.Join(intake.FailDir, string(intake.Error), strings.TrimPrefix(to, intake.CompleteDir))
	case repository.Interrupted:
		to = from
	}
	control := names[len(names)-1:]
	if !slices.ContainsFunc([]string{from, intake.ProcessDir, to}, func(dir string) bool { return intake.Taken(s.path(dir), control) }) && len(a.Steps) == 0 && a.Outcome != repository.Done {
		a.Origin, a.Files = "", nil // they were never accepted, and are still their sender's
		return nil
	}
	// What is still at its origin, or already gathered, is not the file of that name in process.
	ours := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return intake.Taken(s.path(from), []string{name}) || intake.Taken(s.path(to), []string{name})
	})
	err := intake.Move(s.path(intake.ProcessDir), s.path(to), ours...)
	if to == from {
		return err
	}
	if err = errors.Join(err, intake.Move(s.path(from), s.path(to), names...)); err != nil {
		return err
	}
	if !intake.Taken(s.path(to), control) { // a script has removed it
		err = errors.Join(os.MkdirAll(s.path(to), 0o750), os.WriteFile(filepath.Join(s.Home, to, control[0]), nil, 0o640))
	}
	if a.Origin = to; strings.HasPrefix(from, intake.QueueDir) {
		err = errors.Join(err, intake.Vacate(s.path(from)))
	}
	return err
}
