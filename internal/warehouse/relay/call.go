package relay

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// serveCalls runs a client's calls until its connection ends.
func serveCalls(ctx context.Context, conn *wire, session warehouse.Session) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, gone := context.WithCancel(ctx)
	defer gone()

	var current *call
	for {
		m := new(message)
		if conn.receive(m) != nil {
			return
		}
		switch {
		case m.Op != opCancel && m.Op != opBatch:
			running.Wait()
			c := &call{conn: conn, request: m, batches: make(chan *message)}
			c.ctx, c.cancel = context.WithCancel(ctx)
			running.Go(func() { c.run(session) })
			current = c
		case current == nil:
			return
		case m.Op == opCancel:
			current.cancel()
		default:
			select {
			case current.batches <- m:
			case <-current.ctx.Done():
			}
		}
	}
}

// call is the server's side of one request.
type call struct {
	ctx     context.Context
	cancel  context.CancelFunc
	conn    *wire
	request *message
	batches chan *message
}

func (c *call) run(s warehouse.Session) {
	defer c.cancel()
	var err error
	done := message{Op: opDone}
	switch m := c.request; m.Op {
	case opExec:
		done.Count, err = s.Exec(c.ctx, m.SQL)
	case opQuery:
		sink := remoteSink{conn: c.conn}
		done.Count, err = s.Query(c.ctx, m.SQL, &sink)
		done.Rows = sink.rows
	case opDescribe:
		done.Columns, err = s.Describe(c.ctx, m.SQL)
	case opColumns:
		done.Columns, err = s.Columns(c.ctx, m.Table)
	case opViews:
		done.Views, err = s.Views(c.ctx)
	case opLoad:
		done.Count, err = s.Load(c.ctx, m.Table, remoteSource{c})
	case opUnload:
		err = s.Unload(c.ctx, m.SQL, c.sendAll)
	default:
		err = fmt.Errorf("unknown request %d", m.Op)
	}
	if err != nil {
		done.Err = err.Error()
	}
	_ = c.conn.send(done) // serveCalls finds out if the client is gone
}

// remoteSink sends rows in messages of about sendAt bytes, and keeps the rest.
type remoteSink struct {
	conn *wire
	rows []warehouse.Row
	size int
}

const sendAt = 64 << 10

func (s *remoteSink) Columns(columns schema.Columns) error {
	return s.conn.send(message{Op: opHeading, Columns: columns})
}

func (s *remoteSink) Row(row warehouse.Row) error {
	s.rows = append(s.rows, slices.Clone(row))
	for _, v := range row {
		s.size += len(v.String) + 4
	}
	if s.size < sendAt {
		return nil
	}
	err := s.conn.send(message{Op: opRows, Rows: s.rows})
	s.rows, s.size = s.rows[:0], 0
	return err
}

// remoteSource asks the client for each batch.
type remoteSource struct{ *call }

func (s remoteSource) Columns() schema.Columns { return s.request.Columns }

func (s remoteSource) Next() (arrow.RecordBatch, error) {
	if err := s.conn.send(message{Op: opWant}); err != nil {
		return nil, err
	}
	select {
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	case m := <-s.batches:
		switch {
		case m.Err != "":
			return nil, m.err()
		case len(m.Batch) == 0:
			return nil, io.EOF
		}
		return decodeBatch(m.Batch)
	}
}

func encodeBatch(batch arrow.RecordBatch) ([]byte, error) {
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(batch.Schema()))
	if err := w.Write(batch); err != nil {
		return nil, err
	}
	err := w.Close()
	return stream.Bytes(), err
}

func decodeBatch(stream []byte) (arrow.RecordBatch, error) {
	r, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, fmt.Errorf("read a batch: %w", err)
	}
	defer r.Release()
	batch, err := r.Read()
	if err != nil {
		return nil, fmt.Errorf("read a batch: %w", err)
	}
	batch.Retain()
	return batch, nil
}
