package utility

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/session"
	"dayend/internal/teradata/syntax"
	"dayend/internal/warehouse"
)

// stage inserts many records at once. It loads them into a volatile table, and runs the script's INSERT ... VALUES as an
// INSERT ... SELECT from there, which stands only if it adds a row for each.
type stage struct {
	*logon
	columns        schema.Columns
	create, insert string
	made           bool
	useless        bool // the statement cannot be run in this form
}

const stageName = "dayend_records"

// newStage returns nil unless the request is a lone INSERT of values that depend on its record alone.
func newStage(l *logon, request string, fields []catalog.Column) *stage {
	file, err := syntax.Parse(request)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	using, ok := file.Stmts[0].(*syntax.Using)
	if !ok {
		return nil
	}
	insert, ok := using.Stmt.(*syntax.Insert)
	if !ok || len(insert.Values) == 0 || insert.Logging != nil {
		return nil
	}
	s := &stage{logon: l}
	var definitions, names, values []string
	for i, field := range fields {
		s.columns = append(s.columns, schema.Column{Name: strings.ToLower(field.Name), Type: field.Schema()})
		definitions = append(definitions, syntax.Text(request, using.Fields[i]))
	}
	for _, column := range insert.Columns {
		names = append(names, syntax.Text(request, column))
	}
	for _, value := range insert.Values {
		text, ok := ofStage(request, value)
		if values = append(values, text); !ok {
			return nil
		}
	}
	s.create = "CREATE MULTISET VOLATILE TABLE " + stageName + " (" + strings.Join(definitions, ", ") + ") NO PRIMARY INDEX ON COMMIT PRESERVE ROWS"
	if s.insert = "BT; INSERT INTO " + syntax.Text(request, insert.Table); names != nil {
		s.insert += " (" + strings.Join(names, ", ") + ")"
	}
	s.insert += " SELECT " + strings.Join(values, ", ") + " FROM " + stageName
	return s
}

// ofStage returns a value with the stage's columns in place of its fields, unless it reads anything else.
func ofStage(request string, value syntax.Expr) (_ string, ok bool) {
	if literal, is := value.(*syntax.Literal); is && literal.Kind == syntax.Null {
		return "NULL", true // it may have been left out
	}
	var fields []*syntax.Param
	ok = true
	syntax.Inspect(value, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Param:
			fields = append(fields, n)
		case *syntax.Query, *syntax.Column:
			ok = false
		}
		return ok
	})
	slices.SortFunc(fields, func(a, b *syntax.Param) int { return int(a.Pos() - b.Pos()) })
	var text strings.Builder
	from := value.Pos()
	for _, field := range fields {
		text.WriteString(request[from:field.Pos()] + " " + stageName + "." + warehouse.Quote(field.Name.Name))
		from = field.End()
	}
	return text.String() + request[from:value.End()], ok
}

// add inserts all of the records, or none. The error is not one of theirs: it means that the session is lost.
func (s *stage) add(ctx context.Context, records []warehouse.Row) (added bool, err error) {
	gatherer := flatfile.NewGatherer(s.columns)
	for _, record := range records {
		if gatherer.Add(record) != nil {
			return false, nil // the record will fail alone, in Teradata's words
		}
	}
	batch := gatherer.Batch()
	defer batch.Release()
	if !s.made {
		if _, s.made, err = s.try(ctx, s.create); !s.made {
			s.useless = true
			return false, err
		}
	}
	if _, err := s.engine.Exec(ctx, "DELETE FROM "+stageName); err != nil {
		return false, err
	}
	if _, err := s.engine.Load(ctx, schema.Table{Name: stageName}, &oneBatch{columns: s.columns, batch: batch}); err != nil {
		s.useless = true
		return false, ctx.Err()
	}
	count, ok, err := s.try(ctx, s.insert)
	if !ok {
		return false, err
	}
	if count != int64(len(records)) { // a SET table has dropped a row that VALUES would fail on
		_, _, err = s.try(ctx, "ROLLBACK")
		return false, err
	}
	_, added, err = s.try(ctx, "ET")
	return added, err
}

// try runs a request, and returns its last count and whether it succeeded.
func (s *stage) try(ctx context.Context, request string) (count int64, ok bool, err error) {
	results, err := s.Run(ctx, session.Request{Text: request}, nil)
	if f, failed := errors.AsType[*session.Failure](err); failed {
		s.useless = s.useless || f.Err.Code == scalar.Unsupported || slices.Contains(hopeless, f.Err.Code)
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	return results[len(results)-1].Count, true, nil
}

func (s *stage) close(ctx context.Context) {
	if s != nil && s.made {
		_, _, _ = s.try(ctx, "DROP TABLE "+stageName) // a lost session shows at the next request
	}
}

// oneBatch is a warehouse.Source.
type oneBatch struct {
	columns schema.Columns
	batch   arrow.RecordBatch
	given   atomic.Bool
}

func (b *oneBatch) Columns() schema.Columns { return b.columns }

func (b *oneBatch) Next() (arrow.RecordBatch, error) {
	if b.given.Swap(true) {
		return nil, io.EOF
	}
	b.batch.Retain()
	return b.batch, nil
}
