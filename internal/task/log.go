package task

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dayend/internal/repository"
)

func (s Site) createLog(a repository.Attempt) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(s.path(a.Log)), 0o750); err != nil {
		return nil, err
	}
	return os.OpenFile(s.path(a.Log), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o640)
}

func startMark(a repository.Attempt) string {
	return fmt.Sprintf("dayend: %s %s, attempt %d (%s)", a.Job, a.Date, a.Number, a.ID)
}

// Logs returns the paths of an attempt's logs: its own, and then its steps'.
func (s Site) Logs(a repository.Attempt) (paths []string) {
	if a.Log == "" {
		return nil
	}
	if a.Outcome == repository.Running && a.Connection == "" && len(a.Files) > 0 {
		a.Steps = stepsOf(a, tail(s.path(a.Log)))
	}
	paths = []string{s.path(a.Log)}
	for _, step := range a.Steps {
		if step.Log != "" {
			paths = append(paths, s.path(step.Log))
		}
	}
	return paths
}

// PrintLogs writes an attempt's logs; of a long one, only the whole lines in its last bytes.
func (s Site) PrintLogs(w io.Writer, a repository.Attempt, last int64) error {
	for i, path := range s.Logs(a) {
		log, err := os.Open(path)
		if err != nil && a.Message != "" { // it ended before it had a log
			break
		} else if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprintf(w, "\n==> %s <==\n", strings.TrimPrefix(path, s.Home+"/"))
		}
		lines := bufio.NewReader(log)
		if _, err := log.Seek(-last, io.SeekEnd); err == nil { // or else it is short
			_, _ = lines.ReadString('\n') // the copy meets any error again
		}
		_, err = io.Copy(w, lines)
		if log.Close(); err != nil {
			return err
		}
	}
	if a.Message == "" || strings.Contains(tail(s.path(a.Log)), a.Message) {
		return nil
	}
	_, err := fmt.Fprintf(w, "dayend: %s: %s\n", a.Outcome, a.Message)
	return err
}

// tail returns the end of a file, or "" if it cannot be read.
func tail(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return ""
	}
	end := make([]byte, min(info.Size(), 64<<10))
	n, _ := f.ReadAt(end, info.Size()-int64(len(end)))
	return string(end[:n])
}

// lastWords returns a colon and the last line of some output, if there is any.
func lastWords(output string) string {
	output = strings.TrimSpace(output)
	line := output[strings.LastIndexAny(output, "\r\n")+1:]
	if line == "" {
		return ""
	}
	return fmt.Sprintf(": %.200q", line)
}
