package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"dayend/internal/socket"
	"dayend/internal/warehouse"
)

// helloTimeout bounds how long a connection that says nothing can delay Close.
const helloTimeout = 10 * time.Second

// Server serves a warehouse's sessions.
type Server struct {
	path     string
	listener *net.UnixListener
	running  sync.WaitGroup

	mu      sync.Mutex
	leases  map[string]context.Context // each ends when its client leaves
	left    sync.Cond                  // a client has left
	closing bool
}

// Listen makes an owner-only socket at path, in place of any that a dead holder
// left, so the caller must be the only holder. Clients queue until Serve.
func Listen(path string) (*Server, error) {
	listener, err := socket.Listen(path)
	if err != nil {
		return nil, err
	}
	s := &Server{path: path, listener: listener, leases: map[string]context.Context{}}
	s.left.L = &s.mu
	return s, nil
}

// Serve serves w in the background until Close.
func (s *Server) Serve(w warehouse.Warehouse) {
	s.running.Go(func() {
		for {
			switch conn, err := s.listener.Accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors, until a session ends
				time.Sleep(50 * time.Millisecond)
			default:
				s.running.Go(func() { s.greet(newWire(conn), w) })
			}
		}
	})
}

// Close waits until every client has left. Meanwhile they may start sessions,
// but new clients are refused unless they insist.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closing = true
	for len(s.leases) > 0 {
		s.left.Wait()
	}
	s.mu.Unlock()

	err := s.listener.Close()
	s.running.Wait()
	_ = os.Remove(s.path) // a stale socket is harmless
	return err
}

func (s *Server) greet(conn *wire, w warehouse.Warehouse) {
	defer conn.Close()
	var h hello
	_ = conn.SetReadDeadline(time.Now().Add(helloTimeout))
	if conn.receive(&h) != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	switch {
	case h.Version != version:
		_ = conn.send(welcome{Err: "another version of dayend has the file open; use that one, or let it finish"})
	case h.Lease == "":
		s.lease(conn, h.Insist)
	default:
		s.session(conn, h.Lease, w)
	}
}

// lease admits a client for as long as conn is open.
func (s *Server) lease(conn *wire, insist bool) {
	ctx, end := context.WithCancel(context.Background())
	defer end()
	id := rand.Text()

	s.mu.Lock()
	refused := s.closing && (!insist || len(s.leases) == 0)
	if !refused {
		s.leases[id] = ctx
	}
	s.mu.Unlock()
	if refused {
		return
	}
	if conn.send(welcome{Lease: id}) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.leases, id)
	s.left.Broadcast()
}

func (s *Server) session(conn *wire, lease string, w warehouse.Warehouse) {
	s.mu.Lock()
	ctx := s.leases[lease]
	s.mu.Unlock()
	if ctx == nil {
		return
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	session, err := w.Session(ctx)
	if err != nil {
		_ = conn.send(welcome{Err: err.Error()})
		return
	}
	defer session.Close()
	if conn.send(welcome{Lease: lease}) == nil {
		serveCalls(ctx, conn, session)
	}
}
