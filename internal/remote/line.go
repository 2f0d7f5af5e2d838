package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"dayend/internal/project"
)

// folder is a remote folder, by either protocol.
type folder interface {
	// list returns the plain files. A marker's time is as stat gives it.
	list() ([]file, error)
	// stat returns os.ErrNotExist for a file that is gone.
	stat(name string) (file, error)
	// read copies a file from an offset to its end, or returns errNoResume.
	read(name string, offset int64, to io.Writer) error
	// write makes a file, in place of any of that name.
	write(name string, from *os.File) error
	rename(from, to string) error
	remove(name string) error
	// close says goodbye, and waits for no answer.
	close()
}

var errNoResume = errors.New("the server cannot resume")

// patience is how long a server may say nothing while it owes an answer.
var patience = time.Minute

// line is a session with a server. Its connections close when the server stalls
// or the scan's context ends, which frees whatever call is waiting on them.
type line struct {
	folder folder
	ctx    context.Context
	cut    context.CancelCauseFunc
	heard  chan struct{} // a sign of life
	dialed bool
	hungUp atomic.Bool

	uploading atomic.Bool
}

var ports = map[string]string{"ftp": "21", "ftps": "21", "sftp": "22"}

func connect(ctx context.Context, r project.Remote) (*line, error) {
	text, err := r.URL.Reveal()
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(text)
	// A password with / ? or # in it would be taken for the port, and be quoted.
	if err != nil || ports[u.Scheme] == "" || u.Hostname() == "" || u.User == nil && strings.Contains(text, "@") {
		return nil, errors.New("its url is not sftp://USER@HOST/FOLDER, or ftp:// or ftps://; write a password as ${NAME}, which may hold any character")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme]))
	if u.Path == "/~" || strings.HasPrefix(u.Path, "/~/") {
		u.Path = "." + u.Path[len("/~"):]
	}

	l := &line{heard: make(chan struct{}, 1)}
	l.ctx, l.cut = context.WithCancelCause(ctx)
	open := openFTP
	if u.Scheme == "sftp" {
		open = openSFTP
	}
	if err := l.watch(func() (err error) { l.folder, err = open(r, u, l.dial); return err }); err != nil {
		l.cut(nil)
		return nil, fmt.Errorf("%s://%s: %w", u.Scheme, u.Host, err)
	}
	return l, nil
}

// dialer opens a connection. The first is the session's own; FTP opens one more for each transfer.
type dialer func(address string) (conn net.Conn, first bool, err error)

func (l *line) dial(address string) (net.Conn, bool, error) {
	conn, err := new(net.Dialer).DialContext(l.ctx, "tcp", address)
	if err != nil {
		return nil, false, err
	}
	first := !l.dialed
	l.dialed = true
	return &wire{conn, l, first, context.AfterFunc(l.ctx, func() { conn.Close() })}, first, nil
}

// wire is a connection that tells its line what it hears.
type wire struct {
	net.Conn
	line    *line
	first   bool
	release func() bool
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if err != nil && w.first {
		w.line.hungUp.Store(true)
	}
	w.line.hear()
	return n, err
}

// Write counts as a sign of life too, as FTP says nothing while it takes a file.
func (w *wire) Write(p []byte) (int, error) {
	defer w.line.hear()
	return w.Conn.Write(p)
}

func (l *line) hear() {
	select {
	case l.heard <- struct{}{}:
	default:
	}
}

// Close lets the server end an upload's connection. Closing one with anything
// unread, such as TLS's session tickets, resets it, and the file loses its end.
func (w *wire) Close() error {
	if !w.first && w.line.uploading.Load() && w.Conn.(*net.TCPConn).CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, w.Conn) // until the line is cut, at worst
	}
	w.release()
	return w.Conn.Close()
}

// watch makes a request, and cuts the line if the server falls silent before it is done.
func (l *line) watch(request func() error) error {
	done := make(chan error, 1)
	go func() { done <- request() }()
	for silence := time.NewTimer(patience); ; {
		select {
		case err := <-done:
			if err != nil && l.ctx.Err() != nil {
				return context.Cause(l.ctx)
			}
			return err
		case <-l.heard:
			silence.Reset(patience)
		case <-silence.C:
			l.cut(fmt.Errorf("the server has said nothing for %v", patience))
		}
	}
}

func (l *line) lost() bool { return l.ctx.Err() != nil || l.hungUp.Load() }

func (l *line) close() {
	l.folder.close()
	l.cut(nil)
}

// list returns the files by name, without any whose name is hidden or could lead elsewhere.
func (l *line) list() (map[string]file, error) {
	listing := map[string]file{}
	return listing, l.watch(func() error {
		files, err := l.folder.list()
		for _, f := range files {
			if f.Name != "" && f.Name[0] != '.' && !strings.ContainsAny(f.Name, "/\\\x00\r\n") {
				listing[f.Name] = f
			}
		}
		return err
	})
}

func (l *line) stat(name string) (f file, err error) {
	err = l.watch(func() (err error) { f, err = l.folder.stat(name); return err })
	return f, err
}

func (l *line) read(name string, offset int64, to io.Writer) error {
	return l.watch(func() error { return l.folder.read(name, offset, to) })
}

func (l *line) remove(name string) error {
	return l.watch(func() error { return l.folder.remove(name) })
}
