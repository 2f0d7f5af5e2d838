package relay

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/warehouse"
)

// sendAll is the server's side of Unload. A client that is slow to read sets the pace.
func (c *call) sendAll(source warehouse.Source) error {
	m := message{Op: opHeading, Columns: source.Columns()}
	for {
		if err := c.conn.send(m); err != nil {
			return err
		}
		batch, err := nextEncoded(source)
		if batch == nil {
			return err
		}
		m = message{Op: opBatch, Batch: batch}
	}
}

func (s *session) Unload(ctx context.Context, query string, use func(warehouse.Source) error) error {
	running, stop := context.WithCancel(ctx)
	answers := make(chan *message)
	var outcome error // set before answers is closed
	go func() {
		defer close(answers)
		_, outcome = s.call(running, message{Op: opUnload, SQL: query}, func(m *message) error {
			if m.Op == opDone {
				return nil
			}
			select {
			case answers <- m:
				return nil
			case <-running.Done():
				return running.Err()
			}
		})
	}()
	defer func() {
		stop()
		for range answers { // the call must end before the next begins
		}
	}()

	heading := <-answers
	if heading == nil {
		return outcome
	}
	return warehouse.Stream(heading.Columns, func() (arrow.RecordBatch, error) {
		switch m := <-answers; {
		case m != nil:
			return decodeBatch(m.Batch)
		case outcome != nil:
			return nil, outcome
		}
		return nil, io.EOF
	}, use)
}
