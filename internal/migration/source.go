package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dayend/internal/flatfile"
	"dayend/internal/teradata/script"
)

// source is a file that holds Teradata's SQL.
type source struct {
	path    string
	scripts []script.Document // the whole of it, or its here-documents
}

// maxSource is the most bytes that a file may have.
const maxSource = 256 << 20

var (
	scriptEndings  = strings.Fields(".sql .ddl .dml .bteq .btq .bt .tab .viw .vw .spl .prc .fld .fl .fload .fastload .mld .ml .mload .multiload .fexp .fxp .fx .tpump")
	programEndings = strings.Fields(".sh .ksh .bash .csh .pl .pm")

	// commandSign marks a script whose name does not.
	commandSign = regexp.MustCompile(`(?im)^[ \t]*\.(LOGON|LOGOFF|IF\s+ERROR(CODE|LEVEL)|RUN\s+FILE|SET\s+(WIDTH|SESSION|ERROR))\b`)
	textEndings = strings.Fields(".txt .ctl .in .cmd .script")
)

// findSources reads the named files, and those in the named folders that look like scripts, each once.
func findSources(ctx context.Context, paths []string, encoding flatfile.Encoding) (sources []source, _ error) {
	seen := map[string]bool{}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, err
		} else if info.IsDir() {
			root += string(filepath.Separator) // it may be a link
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch named := path == root; {
			case err != nil || ctx.Err() != nil:
				return cmp.Or(err, ctx.Err())
			case entry.IsDir() && !named && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case entry.IsDir():
				return nil
			}
			target, err := filepath.EvalSymlinks(path)
			if err != nil {
				target = path
			}
			if target, err = filepath.Abs(target); err != nil || seen[target] {
				return err
			}
			s, err := readSource(path, path == root, encoding)
			if s.scripts != nil {
				sources, seen[target] = append(sources, s), true
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func readSource(path string, named bool, encoding flatfile.Encoding) (source, error) {
	s, ending := source{path: path}, strings.ToLower(filepath.Ext(path))
	isScript, isProgram := slices.Contains(scriptEndings, ending), slices.Contains(programEndings, ending)
	sure := named || isScript || isProgram
	if !sure && ending != "" && !slices.Contains(textEndings, ending) {
		return s, nil
	}
	switch info, err := os.Stat(path); {
	case !sure && errors.Is(err, fs.ErrNotExist): // a link to nothing
		return s, nil
	case err != nil:
		return s, err
	case !named && !info.Mode().IsRegular() || !sure && info.Size() > script.MaxItem:
		return s, nil
	}
	text, err := readText(path, encoding)
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", path, err)
	case isProgram || strings.HasPrefix(text, "#!"):
		s.scripts = script.Documents(text)
	case sure || commandSign.MatchString(text):
		s.scripts = []script.Document{{Line: 1, Text: text, Dialect: script.Guess(text)}}
	}
	return s, nil
}

// readText takes a byte that does not decode for a letter, which leaves a name, a string or a comment what it was.
func readText(path string, encoding flatfile.Encoding) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSource+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxSource {
		return "", fmt.Errorf("it is larger than %d MiB; split it", maxSource>>20)
	}
	data, _ = encoding.Decode(nil, data)
	return strings.NewReplacer("\xff", "ÿ", "\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}
