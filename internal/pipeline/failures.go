package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// failures is the rows that fail any of some checks.
type failures struct {
	run    *run
	table  string          // that holds them, with a flag for each check
	checks []quality.Check // those that some row fails
	rows   quality.Rows
	files  []string

	failed   map[string]int64    // by check
	examples map[string][]string // the same

	// The records of files that are to be rejected, in order.
	places  []flatfile.Place
	reasons []string
}

// gather puts the failing rows in their table, and each failure in the dossier.
func (f *failures) gather(ctx context.Context) error {
	flags := make([]string, len(f.checks))
	for n := range flags {
		flags[n] = quality.Flag(n)
	}
	judged, err := f.rows.Judged(f.checks...)
	if err != nil {
		return err
	}
	if _, err := f.run.exec(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s AS SELECT * FROM %s AS r WHERE %s", f.table, judged, strings.Join(flags, " OR "))); err != nil {
		return err
	}
	columns := f.rows.Columns
	identity := f.run.identity(columns)
	order, at := warehouse.QuoteAll("", identity.Names()), "0"
	if f.rows.Place != "" {
		order, at = place, place
	}
	names := make([][]byte, len(columns))
	for i, c := range columns {
		names[i], _ = json.Marshal(c.Name) // text always can be
	}
	query := fmt.Sprintf("SELECT %s, %s, %s FROM %s ORDER BY %s", warehouse.QuoteAll("", columns.Names()), strings.Join(flags, ", "), at, f.table, order)
	_, err = f.run.session.Query(ctx, query, warehouse.EachRow(func(row warehouse.Row) error {
		n, err := strconv.ParseInt(row[len(row)-1].String, 10, 64)
		if err != nil {
			return err
		}
		return f.add(row, flatfile.Place(n), ledger.Finding{Key: strings.Join(f.pick(row, identity).Strings(), ", "), Record: object(names, row)})
	}))
	return err
}

func (f *failures) add(row warehouse.Row, at flatfile.Place, finding ledger.Finding) error {
	if f.files != nil {
		finding.File, finding.Line = f.files[at.File()], at.Line()
	}
	var failed []string
	for n, c := range f.checks {
		if row[len(f.rows.Columns)+n].String != "true" {
			continue
		}
		if f.failed[c.Name]++; f.failed[c.Name] <= quality.Examples {
			f.examples[c.Name] = append(f.examples[c.Name], f.example(c, row, finding))
		}
		finding.Rule, finding.Action, failed = c.Name, c.Action, append(failed, c.Name)
		if err := f.run.dossier.Find(finding); err != nil {
			return err
		}
	}
	if finding.Action != quality.Reject {
		return nil
	}
	reason := "it fails " + strings.Join(failed, " and ")
	if f.files == nil {
		return f.run.dossier.Reject(flatfile.Reject{File: "source", Line: int64(at), Offset: int64(at), Reason: reason, Raw: append(finding.Record, '\n')}, "utf-8")
	}
	f.places, f.reasons = append(f.places, at), append(f.reasons, unique.Make(reason).Value())
	return nil
}

// example names a row in a message: by its place or else its key, and by the values that the check looks at.
func (f *failures) example(c quality.Check, row warehouse.Row, finding ledger.Finding) string {
	where, names := fmt.Sprintf("%s:%d: ", finding.File, finding.Line), c.Columns
	if f.files == nil {
		where = ""
	}
	if f.files == nil && c.Kind != quality.Unique || len(names) == 0 {
		names = slices.Concat(f.run.identity(f.rows.Columns).Names(), names)
	}
	shown := only(f.rows.Columns, names)
	return where + quality.Show(shown, f.pick(row, shown))
}

func (f *failures) pick(row warehouse.Row, columns schema.Columns) warehouse.Row {
	picked := make(warehouse.Row, len(columns))
	for i, c := range columns {
		picked[i] = row[f.rows.Columns.Index(c.Name)]
	}
	return picked
}

// object returns a row as JSON, in the order of its columns, whose names are JSON already.
func object(names [][]byte, row warehouse.Row) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	for i, name := range names {
		b.WriteByte(',')
		b.Write(name)
		if b.WriteByte(':'); row[i].Valid {
			_ = encoder.Encode(row[i].String) // text always can be
			b.Truncate(b.Len() - len("\n"))
		} else {
			b.WriteString("null")
		}
	}
	b.Bytes()[0] = '{'
	return append(b.Bytes(), '}')
}
