package task

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"dayend/internal/intake"
	"dayend/internal/repository"
)

// A table job moves its new files to a folder of its own before it reads them,
// so that what is archived is what was read. One rename archives that folder.
func claimDir(a repository.Attempt) string { return filepath.Join(intake.ProcessDir, label(a)) }

func archiveDir(a repository.Attempt) string {
	return filepath.Join(intake.CompleteDir, folder(a), label(a))
}

func errorDir(a repository.Attempt) string {
	return filepath.Join(intake.FailDir, string(intake.Error), folder(a), label(a))
}

func (s Site) claim(a repository.Attempt, in Input) error {
	switch {
	case len(in.New) == 0:
		return nil
	case in.Dir != intake.ReceiveDir:
		return intake.Rename(s.path(in.Dir), s.path(claimDir(a)))
	}
	if err := intake.Move(s.path(in.Dir), s.path(claimDir(a)), in.Delivery.All()...); err != nil {
		return err
	}
	return in.Delivery.Verify(s.path(claimDir(a)))
}

func (s Site) archive(a repository.Attempt) error {
	if !intake.Exists(s.path(claimDir(a))) {
		return nil
	}
	return intake.Rename(s.path(claimDir(a)), s.path(archiveDir(a)))
}

// giveBack returns claimed files to where they came from; but those that were
// accepted and have failed go to fail/error, which becomes their origin.
func (s Site) giveBack(a *repository.Attempt, failed bool) error {
	claimed := s.path(claimDir(*a))
	switch a.Origin {
	case intake.ReceiveDir:
		return s.returnToSender(*a)
	case "": // anything there is what it had extracted
		return os.RemoveAll(claimed)
	}
	if failed && intake.Exists(claimed) || intake.Exists(s.path(errorDir(*a))) {
		a.Origin = errorDir(*a)
	}
	if !intake.Exists(claimed) {
		return nil
	}
	return intake.Rename(claimed, s.path(a.Origin))
}

// returnToSender gives back data files before their markers. One that has been
// sent again since goes to fail/error instead.
func (s Site) returnToSender(a repository.Attempt) error {
	claimed := s.path(claimDir(a))
	names, err := intake.Files(claimed)
	if err != nil || !intake.Exists(claimed) {
		return err
	}
	for _, name := range append(baseNames(a.Files), names...) {
		to := intake.ReceiveDir
		if intake.Exists(filepath.Join(s.Home, to, name)) {
			to = errorDir(a)
		}
		err = errors.Join(err, intake.Move(claimed, s.path(to), name))
	}
	return errors.Join(err, os.Remove(claimed))
}

// folder is where an attempt's log and input are filed: SYSTEM/YYYYMMDD.
func folder(a repository.Attempt) string {
	system, _, _ := strings.Cut(a.Job, ".")
	return filepath.Join(strings.ToUpper(system), a.Date.Compact())
}

func label(a repository.Attempt) string { return a.Job + "." + a.ID }
