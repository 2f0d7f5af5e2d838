package batch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dayend/internal/intake"
	"dayend/internal/project"
)

const emptySettings = `# Every setting has a default. These are the usual ones to change.
#
# timezone: Asia/Shanghai
# slots: 16
# connections:
#   warehouse: duckdb:state/warehouse.duckdb
#   core: postgres://etl:${CORE_PASSWORD}@db/core
`

// Init makes what a home lacks of its folders and files.
func Init(dir string) error {
	for _, folder := range []string{"jobs", intake.ReceiveDir} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o750); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{project.SettingsFile: emptySettings, ".gitignore": "/BACKUP/\n/DATA/\n/LOG/\n/state/\n"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
				return err
			}
		}
	}
	return nil
}
