// Package relay lets the process that holds a database serve its sessions to
// other processes, over a Unix socket.
//
// Every connection begins with a hello. A client's first is its lease, which
// carries nothing more and keeps the holder from closing. Each further one is a
// session under that lease, and runs one call at a time:
//
//   - The client sends a request, and the server's last word on it is done.
//   - Before that the server may send columns and then rows or batches. Or it
//     sends wants, and the client answers each with one batch, so the engine's
//     threads set the pace.
//   - The client may send cancel, and still reads up to done.
//
// So the server is always reading, and sees at once that a client has cancelled
// or died.
package relay

import (
	"encoding/gob"
	"errors"
	"net"
	"sync"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// version changes whenever a message's meaning does.
const version = 2

type hello struct {
	Version int
	Lease   string // "" asks for a new one
	Insist  bool   // even from a holder that is closing
}

type welcome struct {
	Lease string // "" is a refusal
	Err   string
}

type op uint8

const (
	// From the client.
	opExec op = iota + 1
	opQuery
	opDescribe
	opColumns
	opViews
	opLoad
	opUnload
	opCancel

	// From the server.
	opHeading
	opRows
	opWant
	opDone

	// From either.
	opBatch
)

type message struct {
	Op      op
	SQL     string
	Table   schema.Table
	Columns schema.Columns
	Rows    []warehouse.Row
	Batch   []byte // an Arrow IPC stream of one batch; none at the end
	Count   int64
	Views   map[schema.Table]string
	Err     string
}

// err returns the other side's error, as itself if callers can test for it.
func (m *message) err() error {
	if m.Err == "" {
		return nil
	}
	for _, known := range []error{warehouse.ErrClosed, warehouse.ErrRolledBack, warehouse.ErrNUL, warehouse.ErrNoQuery} {
		if m.Err == known.Error() {
			return known
		}
	}
	return errors.New(m.Err)
}

// wire is a connection. Many goroutines may send; one receives.
type wire struct {
	*net.UnixConn
	in *gob.Decoder

	mu  sync.Mutex
	out *gob.Encoder
}

func newWire(conn net.Conn) *wire {
	return &wire{UnixConn: conn.(*net.UnixConn), in: gob.NewDecoder(conn), out: gob.NewEncoder(conn)}
}

func (w *wire) send(v any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Encode(v)
}

func (w *wire) receive(v any) error { return w.in.Decode(v) }
