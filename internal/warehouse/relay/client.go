package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"dayend/internal/schema"
	"dayend/internal/socket"
	"dayend/internal/warehouse"
)

// ErrNotServing means that nobody answers on a socket, or the holder is closing.
var ErrNotServing = errors.New("the process that holds the database does not serve it")

var errLost = errors.New("lost the dayend process that holds the database")

// stopTimeout is how long a holder may take to stop a call or end a session.
const stopTimeout = 30 * time.Second

type client struct {
	path    string
	dialect warehouse.Dialect
	lease   string
	conn    *wire
}

// Dial returns the warehouse that is served at path. With insist, a holder that
// is closing serves it too, as long as it has other clients to wait for.
func Dial(ctx context.Context, path string, dialect warehouse.Dialect, insist bool) (warehouse.Warehouse, error) {
	conn, lease, err := connect(ctx, path, hello{Version: version, Insist: insist})
	if err != nil {
		return nil, err
	}
	return &client{path: path, dialect: dialect, lease: lease, conn: conn}, nil
}

func connect(ctx context.Context, path string, h hello) (conn *wire, lease string, err error) {
	raw, err := socket.Dial(ctx, path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, "", err
	} else if err != nil {
		return nil, "", fmt.Errorf("%w: %w", ErrNotServing, err)
	}
	conn = newWire(raw)
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	var answer welcome
	if err = conn.send(h); err == nil {
		err = conn.receive(&answer)
	}
	switch {
	case !unwatch():
		err = ctx.Err()
	case err != nil:
		err = ErrNotServing
	case answer.Err != "":
		err = errors.New(answer.Err)
	default:
		return conn, answer.Lease, nil
	}
	conn.Close()
	return nil, "", err
}

func (c *client) Dialect() warehouse.Dialect { return c.dialect }

func (c *client) Session(ctx context.Context) (warehouse.Session, error) {
	conn, _, err := connect(ctx, c.path, hello{Version: version, Lease: c.lease})
	switch {
	case err == nil:
		return &session{dialect: c.dialect, conn: conn}, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrNotServing):
		return nil, errLost
	}
	return nil, err
}

func (c *client) Close() error {
	c.conn.hangUp()
	return nil
}

// hangUp closes the connection once the server has let go of what it stood for.
func (w *wire) hangUp() {
	if w.CloseWrite() == nil {
		_ = w.SetReadDeadline(time.Now().Add(stopTimeout))
		_, _ = io.Copy(io.Discard, w)
	}
	w.Close()
}

type session struct {
	dialect warehouse.Dialect
	conn    *wire
	ended   error // why no more calls can be made
}

func (s *session) Dialect() warehouse.Dialect { return s.dialect }

func (s *session) Close() error {
	s.conn.hangUp()
	s.ended = warehouse.ErrClosed
	return nil
}

// call sends a request and passes each answer to handle, up to the last, which
// it returns. An error from handle cancels the call.
func (s *session) call(ctx context.Context, request message, handle func(*message) error) (message, error) {
	if s.ended != nil {
		return message{}, s.ended
	}
	if err := ctx.Err(); err != nil {
		return message{}, err
	}
	if err := s.conn.send(request); err != nil {
		return message{}, s.lose(err)
	}
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.cancelOn(running)()

	var refusal error
	for {
		var m message
		if err := s.conn.receive(&m); err != nil {
			return message{}, s.lose(err)
		}
		if handle != nil && refusal == nil {
			if refusal = handle(&m); refusal != nil {
				cancel()
			}
		}
		switch {
		case m.Op != opDone:
		case refusal != nil:
			return message{}, refusal
		case m.Err != "" && ctx.Err() != nil:
			return message{}, ctx.Err()
		default:
			return m, m.err()
		}
	}
}

// cancelOn cancels the call if ctx ends before stop is called. Once stop has
// returned, no cancel is left to hit the next call.
func (s *session) cancelOn(ctx context.Context) (stop func()) {
	sent := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(sent)
		_ = s.conn.SetDeadline(time.Now().Add(stopTimeout))
		_ = s.conn.send(message{Op: opCancel}) // receive reports a broken connection
	})
	return func() {
		if !unwatch() {
			<-sent
			_ = s.conn.SetDeadline(time.Time{})
		}
	}
}

func (s *session) lose(cause error) error {
	s.conn.Close()
	s.ended = fmt.Errorf("%w (%s)", errLost, cause.Error()) // not wrapped: it may be io.EOF
	return s.ended
}

func (s *session) Exec(ctx context.Context, statement string) (int64, error) {
	done, err := s.call(ctx, message{Op: opExec, SQL: statement}, nil)
	return done.Count, err
}

func (s *session) Query(ctx context.Context, statement string, sink warehouse.Sink) (int64, error) {
	done, err := s.call(ctx, message{Op: opQuery, SQL: statement}, func(m *message) error {
		if m.Op == opHeading {
			return sink.Columns(m.Columns)
		}
		for _, row := range m.Rows {
			if err := sink.Row(row); err != nil {
				return err
			}
		}
		return nil
	})
	return done.Count, err
}

func (s *session) Describe(ctx context.Context, query string) (schema.Columns, error) {
	done, err := s.call(ctx, message{Op: opDescribe, SQL: query}, nil)
	return done.Columns, err
}

func (s *session) Columns(ctx context.Context, table schema.Table) (schema.Columns, error) {
	done, err := s.call(ctx, message{Op: opColumns, Table: table}, nil)
	return done.Columns, err
}

func (s *session) Views(ctx context.Context) (map[schema.Table]string, error) {
	done, err := s.call(ctx, message{Op: opViews}, nil)
	return done.Views, err
}

func (s *session) Load(ctx context.Context, table schema.Table, source warehouse.Source) (int64, error) {
	var (
		reading   sync.WaitGroup
		once      sync.Once
		sourceErr error
	)
	done, err := s.call(ctx, message{Op: opLoad, Table: table, Columns: source.Columns()}, func(m *message) error {
		if m.Op == opWant {
			reading.Go(func() {
				answer := message{Op: opBatch}
				var err error
				if answer.Batch, err = nextEncoded(source); err != nil {
					once.Do(func() { sourceErr = err })
					answer.Err = "the source failed"
				}
				_ = s.conn.send(answer) // receive reports a broken connection
			})
		}
		return nil
	})
	reading.Wait()
	if sourceErr != nil {
		return 0, sourceErr
	}
	return done.Count, err
}

// nextEncoded returns the source's next batch, or nil at the end.
func nextEncoded(source warehouse.Source) ([]byte, error) {
	batch, err := source.Next()
	if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a file cut short
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer batch.Release()
	return encodeBatch(batch)
}
