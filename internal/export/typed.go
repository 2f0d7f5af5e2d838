package export

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/flatfile"
	"dayend/internal/parquet"
	"dayend/internal/project"
	"dayend/internal/warehouse"
)

// typedForm writes the formats that take values as they are, and compress them.
type typedForm struct {
	flatfile.Output
	rows   int64 // in the pieces before
	write  func(arrow.RecordBatch) error
	finish func() error
}

func (o *Order) writeTyped(source warehouse.Source, files *pieces) error {
	f := &typedForm{Output: o.Output}
	s := newSplitter(o, files, f)
	if o.Layout.Format == flatfile.XLSX && o.Split != (project.Split{}) {
		s.maxRows = min(s.maxRows, flatfile.SheetRows-1)
	}
	err := inOrder(source, o.Columns, func() stage {
		return func(b numbered) (func() error, error) {
			ends := weigh(b)
			return func() error {
				return s.deal(ends, func(from, to int) error { return f.write(b.NewSlice(int64(from), int64(to))) })
			}, nil
		}
	})
	if errors.Is(err, flatfile.ErrSheetFull) {
		return fmt.Errorf("%w; set split: 1000000 rows, or choose another format", err)
	} else if err != nil {
		return err
	}
	return s.end()
}

// weigh returns where each row would end in a file that compressed nothing. The
// true size is known only once a piece is closed.
func weigh(batch arrow.RecordBatch) []int {
	const perValue = 12
	ends := make([]int, batch.NumRows())
	for _, column := range batch.Columns() {
		text, varies := column.(array.BinaryLike)
		size := 0
		if !varies {
			size = column.DataType().(arrow.FixedWidthDataType).Bytes()
		}
		for i, total := 0, 0; i < len(ends); i++ {
			if varies {
				size = text.ValueLen(i)
			}
			total += size + perValue
			ends[i] += total
		}
	}
	return ends
}

func (f *typedForm) open(p *piece) (overhead int, err error) {
	overhead = 3<<10 + 256*len(f.Columns)
	if f.Layout.Format == flatfile.Parquet {
		w, err := parquet.NewWriter(p, f.Columns)
		if err != nil {
			return 0, err
		}
		f.write, f.finish = w.Write, w.Close
		return overhead, nil
	}
	book := flatfile.NewWorkbookWriter(p)
	sheet, err := book.AddSheet(cmp.Or(f.Layout.Sheet, "Sheet1"), f.Columns, f.Layout.Header)
	if err != nil {
		return 0, err
	}
	sheet.Before, sheet.NoBlankRows = f.rows, true
	f.write, f.finish = sheet.Write, book.Close
	return overhead, nil
}

func (f *typedForm) close(_ *piece, row int64) error {
	f.rows = row
	return f.finish()
}
