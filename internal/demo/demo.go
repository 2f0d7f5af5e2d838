// Package demo makes the home of a small bank that does not exist.
package demo

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/simplifiedchinese"

	"dayend/internal/batch"
	"dayend/internal/calendar"
	"dayend/internal/intake"
	"dayend/internal/project"
)

// The demo runs First through Last. The files of the day after are there too.
// One balance is wrong in the account file of Miskeyed, and Corrections has the right file.
var (
	First    = calendar.On(2026, 1, 29)
	Miskeyed = calendar.On(2026, 1, 30)
	Last     = calendar.On(2026, 2, 2)
)

// Corrections is the folder, in the home, of the files that were sent again.
const Corrections = "corrections"

//go:embed home
var embedded embed.FS

// Make fills a new or empty folder. It leaves one that it has filled before as
// it is, and refuses any other.
func Make(dir string) error {
	home, err := fs.Sub(embedded, "home")
	if err != nil {
		return err
	}
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0 && isDemo(dir, home):
		return nil
	case len(entries) > 0:
		return batch.Usagef("%s has other files in it; name a new folder: dayend demo DIR", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := errors.Join(os.CopyFS(dir, home), batch.Init(dir), os.Mkdir(filepath.Join(dir, Corrections), 0o750)); err != nil {
		return err
	}
	b := newBank()
	for date := First; date <= Last+1; date++ {
		files := b.close(date)
		if name := "account_" + date.Compact() + ".dat"; date == Miskeyed {
			if err := write(filepath.Join(dir, Corrections, name), files[name]); err != nil {
				return err
			}
			files[name] = b.miskeyedAccounts()
		}
		if err := os.WriteFile(filepath.Join(dir, intake.ReceiveDir, "card_"+date.Compact()+".ebc"), b.cards(date), 0o640); err != nil {
			return err
		}
		for name, text := range files {
			if err := write(filepath.Join(dir, intake.ReceiveDir, name), text); err != nil {
				return err
			}
		}
	}
	return nil
}

func isDemo(dir string, home fs.FS) bool {
	ours, _ := fs.ReadFile(home, project.SettingsFile)
	theirs, err := os.ReadFile(filepath.Join(dir, project.SettingsFile))
	return err == nil && bytes.Equal(ours, theirs)
}

func write(path, text string) error {
	gbk, err := simplifiedchinese.GBK.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, gbk, 0o640)
}
