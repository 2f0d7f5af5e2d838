package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"dayend/internal/repository"
	"dayend/internal/task"
)

// progress writes a line for each attempt that ends. On a terminal it also
// shows, below those lines, how far the batch is and what is running.
type progress struct {
	began    time.Time
	terminal bool

	out     io.Writer
	writing sync.Mutex // guards out and display
	display *mpb.Progress
	bar     *mpb.Bar

	mu      sync.Mutex
	running []*meter
}

type meter struct {
	repository.Attempt
	rows, bytes atomic.Int64
}

func newProgress(out io.Writer) *progress {
	f, ok := out.(*os.File)
	return &progress{began: time.Now(), out: out, terminal: ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (p *progress) Note(text string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.display != nil {
		fmt.Fprintln(p.display, text)
	} else {
		fmt.Fprintln(p.out, text)
	}
}

func (p *progress) Expect(runs int) {
	if p.stop(); !p.terminal || runs == 0 {
		return
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	p.display = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
	p.bar = p.display.AddBar(0, mpb.BarRemoveOnComplete(), mpb.BarExtender(mpb.BarFillerFunc(p.drawRunning), false),
		mpb.PrependDecorators(decor.CountersNoUnit("%d of %d jobs")), mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO)))
	p.bar.SetTotal(int64(runs), false)
}

// stop takes the display off the terminal, so that results can be printed.
func (p *progress) stop() {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.display != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.display, p.bar = nil, nil
	}
}

func (p *progress) drawRunning(w io.Writer, stats decor.Statistics) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.running[:min(len(p.running), 16)] {
		elapsed := time.Since(m.Started)
		line := fmt.Sprintf("  %s %s  %s", m.Job, m.Date, elapsed.Round(time.Second))
		if bytes := m.bytes.Load(); bytes > 0 {
			line += fmt.Sprintf("  %s rows  %.0f MB/s", humanize.Comma(m.rows.Load()), float64(bytes)/1e6/elapsed.Seconds())
		}
		fmt.Fprintln(w, runewidth.Truncate(line, max(stats.AvailableWidth, 20)-1, ""))
	}
	return nil
}

func (p *progress) Started(a repository.Attempt) func(rows, bytes int64) {
	m := &meter{Attempt: a}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = append(p.running, m)
	return func(rows, bytes int64) {
		m.rows.Add(rows)
		m.bytes.Add(bytes)
	}
}

func (p *progress) Ended(a repository.Attempt) {
	p.mu.Lock()
	p.running = slices.DeleteFunc(p.running, func(m *meter) bool { return m.ID == a.ID })
	p.mu.Unlock()
	p.Note(attemptLine(a))
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.bar != nil {
		p.bar.Increment()
	}
}

func attemptLine(a repository.Attempt) string {
	return strings.TrimSpace(fmt.Sprintf("%-6s %s %s %7s  %s", a.Outcome, a.Date, runewidth.FillRight(a.Job, 28), duration(a.Ended.Sub(a.Started)), task.Report(a)))
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.2fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
