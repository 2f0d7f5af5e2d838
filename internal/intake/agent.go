package intake

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// This file is what remains of ETL Automation's own queue: control files that
// stand in it under their queued names, and the agent's INVOKE line.

var queuedName = regexp.MustCompile(`^[^/]+_(\d{8})\.dir$`)

// IsQueuedName reports whether a name is spelled as QueuedName spells them.
func IsQueuedName(name string) bool { return queuedName.MatchString(name) }

// Invoked returns the run that a queued name stands for, and a source of its job.
func Invoked(p *project.Project, name string) (run project.Loading, source string, err error) {
	match := queuedName.FindStringSubmatch(name)
	if match == nil {
		return run, "", errors.New("that is not SYSTEM_HEAD_YYYYMMDD.dir")
	}
	if run.Date, err = calendar.Parse(match[1]); err != nil {
		return run, "", err
	}
	for _, job := range p.Jobs {
		if system := job.System(); len(name) < len(system) || !strings.EqualFold(name[:len(system)], system) {
			continue
		}
		sources := job.Sources
		if len(sources) == 0 {
			sources = []project.Source{{Name: job.Name}}
		}
		for _, s := range sources {
			if strings.EqualFold(QueuedName(job, s.Head, run.Date), name) {
				return project.Loading{Job: job, Date: run.Date}, s.Name, nil
			}
		}
	}
	return run, "", errors.New("no job has that name")
}

// Readmit moves a control file that stands in the queue, with its data, to
// ReceiveDir as if it had just come. It can be repeated after a crash.
func Readmit(p *project.Project, name string) error {
	run, source, err := Invoked(p, name)
	if err != nil {
		return err
	}
	queue, receive := filepath.Join(p.Home, QueueDir), filepath.Join(p.Home, ReceiveDir)
	items, err := Announced(filepath.Join(queue, name))
	if err != nil {
		return err
	}
	control := filepath.Join(receive, "dir."+source+"."+run.Date.Compact())
	if Exists(control) {
		return fmt.Errorf("%s is already there", control)
	}
	if err := Move(queue, receive, Delivery{Items: items}.Names()...); err != nil {
		return err
	}
	return Rename(filepath.Join(queue, name), control)
}

const (
	agentPatience = 30 * time.Second
	agentCallers  = 64
)

// ServeAgent answers INVOKE lines from the allowed addresses until ctx ends.
func ServeAgent(ctx context.Context, listener net.Listener, allow func() []netip.Prefix, invoke func(from, name string) error) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	callers := make(chan struct{}, agentCallers)
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(50 * time.Millisecond) // such as too many open files
			continue
		}
		from := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
		if !slices.ContainsFunc(allow(), func(network netip.Prefix) bool { return network.Contains(from) }) {
			conn.Close()
			continue
		}
		callers <- struct{}{}
		go func() {
			defer func() { <-callers }()
			defer conn.Close()
			converse(conn, func(name string) error { return invoke(from.String(), name) })
		}()
	}
}

func converse(conn net.Conn, invoke func(name string) error) {
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, 1024)
	for reply := "dayend\n+OK\n"; ; {
		_ = conn.SetDeadline(time.Now().Add(agentPatience)) // if it is closed, the write says so
		if _, err := fmt.Fprint(conn, reply); err != nil || !lines.Scan() {
			return
		}
		switch words := append(strings.Fields(lines.Text()), ""); {
		case strings.EqualFold(words[0], "QUIT"):
			return
		case !strings.EqualFold(words[0], "INVOKE") || len(words) != 3:
			reply = "-ERR the only command is INVOKE NAME\n"
		default:
			reply = "+OK INVOKE\n+OK\n"
			if err := invoke(words[1]); err != nil {
				reply = "-ERR " + strings.Join(strings.Fields(err.Error()), " ") + "\n"
			}
		}
	}
}
