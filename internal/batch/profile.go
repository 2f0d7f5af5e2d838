package batch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/profile"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// ProfileTable profiles all of a table or a view. It needs no definitions but the settings.
func ProfileTable(ctx context.Context, settings project.Settings, connection project.Connection, name string, note func(string)) (p *profile.Profile, err error) {
	table, err := schema.ParseTable(name)
	if err != nil {
		return nil, err
	} else if connection.SourceOnly() { // where the name's case may matter
		err = querySource(settings, connection, "SELECT * FROM "+name, func(db Querier, query string) (err error) {
			p, err = profile.Query(ctx, db, query)
			return err
		})
		return p, err
	}
	missing := fmt.Errorf("%s is not a file, nor a table on the connection %s", table, connection.Name)
	if task.Absent(connection) {
		return nil, missing
	}
	databases := task.Connections{Note: note}
	defer databases.Close()
	session, err := databases.Session(ctx, connection)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if columns, err := session.Columns(ctx, table); err != nil {
		return nil, err
	} else if len(columns) == 0 {
		return nil, missing
	}
	table.Schema = cmp.Or(table.Schema, session.Dialect().DefaultSchema())
	stamped, err := ledger.Stamped(ctx, session, table.String())
	if err != nil {
		return nil, err
	}
	return profile.Query(ctx, session, "SELECT * FROM "+warehouse.QuoteTable(table), stamped...)
}

// adviceRows is about how many rows Advise looks at.
const adviceRows = 5000

// Advise notes garbled text among the first rows that LoadFiles has loaded and,
// if that made a table of text for want of columns, the types that they suggest.
// The load is done, so it says nothing of what it cannot read.
func (h *Home) Advise(ctx context.Context, f FileLoad, entry ledger.Entry) {
	p, err := h.sample(ctx, f, entry)
	if err != nil {
		return
	}
	for _, line := range p.Garbled() {
		h.watcher.Note(line)
	}
	if entry.Version > 1 || len(f.Table.Columns) > 0 {
		return
	}
	if brief := p.Brief(); brief != "" {
		rows := "its rows"
		if p.Sampled {
			rows = "its first " + humanize.Comma(p.Rows) + " rows"
		}
		h.watcher.Note(fmt.Sprintf("The columns of %s are text; %s suggest %s\nFor a definition from all rows: dayend profile %[1]s", entry.Table, rows, brief))
	}
}

// sample reads the start of the files again, or asks the table for what a pipe has brought.
func (h *Home) sample(ctx context.Context, f FileLoad, entry ledger.Entry) (*profile.Profile, error) {
	table, err := schema.ParseTable(entry.Table)
	if err != nil {
		return nil, err
	}
	session, err := h.Databases.Session(ctx, f.Connection)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	columns, err := session.Columns(ctx, table)
	if err != nil {
		return nil, err
	}
	f.Table.Rule.Dating = h.Dating
	dates := f.Table.Rule.Dates().Names()
	data := columns.Without(dates...)
	if profile.Rereadable(f.Files) {
		in := flatfile.Input{Paths: f.Files, Layout: f.Table.Layout, Columns: f.Table.Columns, AllowNew: f.Table.AddColumns && len(f.Table.Columns) > 0}
		if len(in.Columns) == 0 {
			for _, c := range data {
				if c.Type != schema.Text { // it has a type already, and that needs no second opinion
					c.Type = schema.Type{Kind: schema.Varchar, Length: 1 << 30}
				}
				in.Columns = append(in.Columns, c)
			}
		}
		return profile.Files(ctx, in, adviceRows)
	}
	query := "SELECT " + warehouse.QuoteAll("", data.Names()) + " FROM " + warehouse.QuoteTable(table)
	if len(dates) > 0 && entry.Version > 1 {
		query += " WHERE " + warehouse.Quote(dates[0]) + " = " + warehouse.Literal(schema.DateValue(entry.Date))
	}
	p, err := profile.Query(ctx, session, fmt.Sprint(query, " LIMIT ", adviceRows))
	if err == nil {
		p.Sampled = p.Rows == adviceRows
	}
	return p, err
}
