package extract

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Foreign is a database that dayend can only read, through a database/sql driver.
type Foreign struct {
	Engine  string // mysql, sqlite, oracle, sqlserver or odbc
	Address string // a URL, an SQLite file or an ODBC connection string

	// Redact hides the address's password in a driver's message.
	Redact func(string) string
}

// A dialect is what differs between foreign engines.
type dialect struct {
	spelling
	connector func(address string) (driver.Connector, error)

	// readOnly asks the driver for a transaction that cannot write, and setup is
	// run first in it. No transaction is ever committed.
	readOnly bool
	setup    []string

	// field says how to read a column, or returns false if there is no exact way.
	field func(*sql.ColumnType) (field, bool)

	// direct means that no field has a via. The query can then run as it is
	// written, which matters where not every query can be part of another.
	direct bool
}

var dialects = map[string]*dialect{"mysql": &mysqlDialect, "sqlite": &sqliteDialect, "oracle": &oracleDialect,
	"sqlserver": &sqlserverDialect, "odbc": &odbcDialect}

const connectTimeout = 30 * time.Second

var errAddress = errors.New("the address cannot be read; " +
	"in a password, write @ as %40, / as %2F, ? as %3F, # as %23, % as %25 and a space as %20")

// parseURL quotes nothing in its error. A password with a stray / or # would
// spill into the parts that drivers quote, so such an address is refused.
func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.Fragment, "@") || u.User == nil && strings.Contains(u.RawQuery, "@") {
		return nil, errAddress
	}
	return u, nil
}

// A visit is one connection, in a transaction that will be rolled back.
type visit struct {
	*dialect
	db     *sql.DB
	tx     *sql.Tx
	stop   context.CancelFunc
	life   context.Context
	redact func(string) string
}

func (f Foreign) visit(ctx context.Context) (*visit, error) {
	v := &visit{dialect: dialects[f.Engine], redact: f.Redact}
	v.life, v.stop = context.WithCancel(ctx)
	connector, err := v.connector(f.Address)
	if err != nil {
		defer v.stop()
		return nil, v.explain(err)
	}
	v.db = sql.OpenDB(connector)
	v.tx, err = v.db.BeginTx(v.life, &sql.TxOptions{ReadOnly: v.readOnly})
	for i := 0; err == nil && i < len(v.setup); i++ {
		_, err = v.tx.ExecContext(v.life, v.setup[i])
	}
	if err != nil {
		defer v.Close()
		return nil, v.explain(err)
	}
	return v, nil
}

// Close drops the connection, and does not wait for rows that are still to come.
func (v *visit) Close() {
	v.stop()
	v.db.Close()
}

// explain returns a driver's error as text that is fit to show.
func (v *visit) explain(err error) error {
	if err == nil || v.life.Err() != nil {
		return v.life.Err()
	}
	return errors.New(strings.Join(strings.Fields(v.redact(err.Error())), " "))
}

// query prepares its statement, as only then does MySQL send all the digits of a float.
func (v *visit) query(text string) (*sql.Rows, error) {
	statement, err := v.tx.PrepareContext(v.life, text) // closed with the transaction
	if err != nil {
		return nil, v.explain(err)
	}
	rows, err := statement.QueryContext(v.life)
	if err != nil {
		return nil, v.explain(err)
	}
	return rows, nil
}

// fields says how to read a result's columns.
func (v *visit) fields(rows *sql.Rows) ([]field, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, v.explain(err)
	} else if len(types) == 0 {
		return nil, warehouse.ErrNoQuery
	}
	fields := make([]field, len(types))
	for i, t := range types {
		f, known := v.field(t)
		if !known {
			return nil, fmt.Errorf("column %s is of type %s, which cannot be read exactly; in a query, cast it to text or leave it out",
				t.Name(), t.DatabaseTypeName())
		}
		fields[i] = f
		fields[i].name = t.Name()
	}
	return fields, nil
}

// describe returns a query's fields without running it.
func (v *visit) describe(query string) ([]field, error) {
	rows, err := v.query(selectFrom("*", query, "1 = 0"))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return v.fields(rows)
}

// values returns the list that selects the fields, each by its via.
func (v *visit) values(fields []field) string {
	values := make([]string, len(fields))
	for i, f := range fields {
		if values[i] = "s." + v.quote(f.name); f.via != "" {
			values[i] = strings.ReplaceAll(f.via, "?", values[i])
		}
	}
	return strings.Join(values, ", ")
}

// Query runs an operator's query, and gives its values to sink as the source spells them.
func (f Foreign) Query(ctx context.Context, query string, sink warehouse.Sink) (int64, error) {
	v, err := f.visit(ctx)
	if err != nil {
		return 0, err
	}
	defer v.Close()
	c := &cursor{visit: v, text: query}
	if !v.direct {
		if c.fields, err = v.describe(query); err == nil { // or it is the likes of SHOW TABLES
			c.text = selectFrom(v.values(c.fields), query)
		}
	}
	if err := c.start(); err != nil {
		return 0, err
	}
	columns := columnsOf(c.fields)
	if err := sink.Columns(columns); err != nil {
		return 0, err
	}
	for c.next() {
		for i := range c.row {
			if columns[i].Type.Kind == schema.Boolean && c.row[i].Valid {
				c.row[i].String = fmt.Sprint(c.row[i].String != "0")
			}
		}
		if err := sink.Row(c.row); err != nil {
			return 0, err
		}
	}
	return 0, c.err
}
