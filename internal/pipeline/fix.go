package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dayend/internal/apply"
	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var place = flatfile.PlaceColumn.Name

// dedupe deletes the staged rows that repeat an earlier one.
func (r *run) dedupe(ctx context.Context, staged quality.Rows) (err error) {
	if r.Table.Dedupe == nil {
		return nil
	}
	const repeated = "dayend_repeated"
	result := quality.Result{Rule: "dedupe", Action: quality.Discard, Checked: r.entry.Loaded()}
	if result.Failed, err = r.exec(ctx, "CREATE TEMPORARY TABLE "+repeated+" AS "+staged.Repeated(*r.Table.Dedupe)); err != nil {
		return err
	}
	if result.Failed > 0 || r.explain != nil {
		dropped := staged
		dropped.Relation = repeated
		if _, err := r.note(ctx, result, dropped, "NULL", "NULL", "TRUE"); err != nil {
			return err
		}
		if err := r.remove(ctx, staged.Relation, repeated); err != nil {
			return err
		}
	}
	r.entry.Duplicates = result.Failed
	return r.dossier.Conclude(result)
}

// remove deletes the rows of a staged table that another has the places of.
func (r *run) remove(ctx context.Context, staged, unwanted string) error {
	_, err := r.exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s IN (SELECT %[2]s FROM %s)", staged, place, unwanted))
	return err
}

// fix returns a relation of the staged rows with the job's fixes made, and records each change.
// Nothing is copied or updated: the lookups are joined again by whatever reads it.
func (r *run) fix(ctx context.Context, rows quality.Rows) (quality.Rows, error) {
	if len(r.Table.Fixes) > 0 {
		rows = r.withPart(rows)
	}
	for _, f := range r.Table.Fixes {
		at := rows.Columns.Index(f.Column())
		fixed := rows
		fixed.Relation, fixed.Columns = rows.Fixed(f), slices.Clone(rows.Columns)
		described, err := r.vet(ctx, rows, f.Lookup, f.Columns, fixed.Relation)
		if err != nil {
			return rows, fmt.Errorf("fix %s: %w", f.Name, err)
		} else if described != nil {
			fixed.Columns[at].Type = described[at].Type // so that what the table cannot hold is refused
		}
		if f.Lookup.Maps {
			if err := r.do(ctx, apply.Guarded(rows.Ambiguity(f))); err != nil {
				return rows, err
			}
		}
		result, column := quality.Result{Rule: f.Name, Action: quality.Change, Checked: r.entry.Loaded()}, warehouse.Quote(rows.Columns[at].Name)
		if result.Failed, err = r.note(ctx, result, fixed, quality.Old, column, column+" IS DISTINCT FROM "+quality.Old); err != nil {
			return rows, fmt.Errorf("fix %s: %w", f.Name, err)
		}
		if err := r.dossier.Conclude(result); err != nil {
			return rows, err
		}
		r.entry.Fixed, rows = r.entry.Fixed+result.Failed, fixed
	}
	return rows, nil
}

// withPart returns the rows with the columns of the job's part, which their source may leave out.
func (r *run) withPart(rows quality.Rows) quality.Rows {
	for _, p := range r.target.Rule.Part {
		if c := only(r.target.Columns, []string{p.Column})[0]; !rows.Columns.Has(c.Name) {
			rows.Relation = fmt.Sprintf("(SELECT *, %s AS %s FROM %s AS s)", r.target.Constant(p), warehouse.Quote(c.Name), rows.Relation)
			rows.Columns = append(slices.Clip(rows.Columns), c)
		}
	}
	return rows
}

// fixesReadItself reports whether a fix may look up codes in the job's own table, or among its new rows.
func (r *run) fixesReadItself() bool {
	return slices.ContainsFunc(r.Table.Fixes, func(f quality.Fix) bool { return r.target.Recursive || f.Lookup.Among != nil })
}

// vet has the engine read one rule's relation, so that a mistake is blamed on that rule, and returns its columns.
func (r *run) vet(ctx context.Context, rows quality.Rows, l quality.Lookup, names []string, relation string) (schema.Columns, error) {
	if r.explain != nil {
		return nil, nil
	}
	if query := rows.Source(l); query != "" {
		gives, err := r.session.Describe(ctx, query)
		if err != nil {
			return nil, err
		}
		if err := rows.Vet(l, names, gives); err != nil {
			return nil, err
		}
	}
	return r.session.Describe(ctx, "SELECT * FROM "+relation+" AS r")
}

// note records, and counts, the rows that meet a condition.
func (r *run) note(ctx context.Context, of quality.Result, rows quality.Rows, before, after, condition string) (int64, error) {
	text := func(sql string) string { return "CAST(" + sql + " AS " + rows.Dialect.Type(schema.Text) + ")" }
	var key []string
	for _, c := range r.identity(rows.Columns) {
		key = append(key, "COALESCE("+text(warehouse.Quote(c.Name))+", 'NULL')")
	}
	where, join := "'' AS file, 0 AS line", ""
	if names := r.fileNames(); len(names) > 0 {
		values := make([]string, len(names))
		for i, name := range names {
			values[i] = fmt.Sprintf("(%d, %s)", int64(i)*flatfile.LinesPerFile, warehouse.QuoteText(strings.ToValidUTF8(name, "?")))
		}
		line := fmt.Sprintf("%s %% %d", place, flatfile.LinesPerFile)
		where = "dayend_file, " + line + " AS line"
		join = fmt.Sprintf(" JOIN (VALUES %s) AS f (dayend_start, dayend_file) ON dayend_start = %s - %s", strings.Join(values, ", "), place, line)
	}
	return r.exec(ctx, ledger.Note(r.entry, of.Rule, of.Action, fmt.Sprintf("SELECT %s, concat_ws(', ', %s) AS row_key, %s AS old_value, %s AS new_value\nFROM %s AS r%s\nWHERE %s",
		where, strings.Join(key, ", "), text(before), text(after), rows.Relation, join, condition)))
}

// fileNames returns the files that places count, or none if the source is not files.
func (r *run) fileNames() []string {
	if r.files == nil || r.files.reader == nil {
		return nil
	}
	return r.files.reader.Files()
}

// identity returns those of the columns that a row is named by: its key, or else the first.
func (r *run) identity(columns schema.Columns) schema.Columns {
	key := r.target.Rule.Key
	if at := slices.IndexFunc(r.Table.Checks, func(c quality.Check) bool { return c.Kind == quality.Unique }); key == nil && at >= 0 {
		key = r.Table.Checks[at].Columns
	} else if key == nil && r.Table.Dedupe != nil {
		key = r.Table.Dedupe.Key
	}
	if named := only(columns, key); len(named) > 0 {
		return named
	}
	return columns[:1]
}

// only returns the named columns, in the order of the names.
func only(columns schema.Columns, names []string) (named schema.Columns) {
	for _, name := range names {
		if at := columns.Index(name); at >= 0 && !named.Has(name) {
			named = append(named, columns[at])
		}
	}
	return named
}
