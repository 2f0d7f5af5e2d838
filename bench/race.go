package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// race is one piece of work, done by dayend and by another means. Each of its
// scripts is bash that runs in a home, and finds the generated files in $DATA.
type race struct {
	name, work, beside string

	files        map[string]string // of the home
	prepare      string            // once; each side then starts from a copy of the home
	reset        string            // before each side, for what is outside the home
	ours, theirs string            // the timed work
	result       string            // after each side; it must print the same for both
}

type bench struct{ dir, program, self string }

// lap is one timed run.
type lap struct {
	took time.Duration
	peak int64 // megabytes, of the largest process
}

// race runs the sides in turn, and prints their medians as a row of a table.
func (b bench) race(r race) error {
	start, err := b.home(r.name, r.files)
	if err != nil {
		return err
	}
	defer os.RemoveAll(start)
	if _, _, err := b.shell(start, r.prepare); err != nil {
		return err
	}
	var laps [2][]lap
	var results []string
	for range *rounds {
		for side, script := range []string{r.ours, r.theirs} {
			result, l, err := b.lap(start, r, script)
			if err != nil {
				return err
			}
			if results = append(results, result); result == "" || result != results[0] {
				return fmt.Errorf("the results differ:\n%s\n%s", results[0], result)
			}
			laps[side] = append(laps[side], l)
		}
	}
	ours, theirs := median(laps[0]), median(laps[1])
	fmt.Printf("| %s | %s | %.2f s | %.2f s | %.2f | %d MB, %d MB |\n", r.work, r.beside,
		ours.took.Seconds(), theirs.took.Seconds(), ours.took.Seconds()/theirs.took.Seconds(), ours.peak, theirs.peak)
	return nil
}

func median(laps []lap) lap {
	slices.SortFunc(laps, func(a, b lap) int { return cmp.Compare(a.took, b.took) })
	return laps[len(laps)/2]
}

func (b bench) lap(start string, r race, script string) (result string, l lap, err error) {
	home, err := os.MkdirTemp(b.dir, "lap")
	if err != nil {
		return "", l, err
	}
	defer os.RemoveAll(home)
	if _, _, err := b.shell(home, `cp -a "$1/." .`+"\n"+r.reset+"\nsync", start); err != nil {
		return "", l, err
	}
	if _, l, err = b.shell(home, script); err != nil {
		return "", l, err
	}
	result, _, err = b.shell(home, r.result)
	return result, l, err
}

func (b bench) home(name string, files map[string]string) (string, error) {
	home := filepath.Join(b.dir, name)
	for _, folder := range []string{filepath.Join(home, "jobs"), filepath.Join(home, "DATA/receive"), filepath.Join(b.dir, "data")} {
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return "", err
		}
	}
	err := os.WriteFile(filepath.Join(home, "dayend.yaml"), nil, 0o600)
	for name, text := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	return home, err
}

// shell runs a script in a home, and returns what it printed.
func (b bench) shell(home, script string, args ...string) (string, lap, error) {
	cmd := exec.Command("bash", append([]string{"-ec", `dayend() { "$PROGRAM" "$@"; }` + "\n" + script, "bench"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, &stdout, &stderr
	cmd.Env = append(os.Environ(), "PROGRAM="+b.program, "BENCH="+b.self, "DAYEND_HOME="+home, "DATA="+filepath.Join(b.dir, "data"))
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return "", lap{}, fmt.Errorf("%s\n%s%s%w", script, &stdout, &stderr, err)
	}
	return strings.TrimSpace(stdout.String()), lap{time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10}, nil
}
