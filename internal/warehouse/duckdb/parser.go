package duckdb

import (
	"errors"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/warehouse"
)

// Parser is the engine's own parser, on an empty database in memory. It is for one goroutine at a time.
type Parser struct {
	handle capi.Database
	conn   capi.Connection
}

// NewParser returns a Parser, which the caller closes.
func NewParser() (*Parser, error) {
	p := new(Parser)
	var config capi.Config
	capi.CreateConfig(&config)
	defer capi.DestroyConfig(&config)
	var message string
	if capi.OpenExt(":memory:", &p.handle, config, &message) == capi.StateError {
		return nil, errors.New(message)
	}
	if capi.Connect(p.handle, &p.conn) == capi.StateError {
		capi.Close(&p.handle)
		return nil, errors.New("the engine refused a new session")
	}
	return p, nil
}

// Dialect returns the engine's.
func (*Parser) Dialect() warehouse.Dialect { return dialect{} }

// Parse returns the engine's error unless it reads the text as one statement. Nothing is run.
func (p *Parser) Parse(statement string) error {
	if strings.ContainsRune(statement, 0) {
		return warehouse.ErrNUL
	}
	var extracted capi.ExtractedStatements
	n := capi.ExtractStatements(p.conn, statement, &extracted)
	defer capi.DestroyExtracted(&extracted)
	if message := capi.ExtractStatementsError(extracted); message != "" {
		return errors.New(message)
	}
	if n != 1 {
		return errors.New("it is not one statement")
	}
	return nil
}

// Close ends the database.
func (p *Parser) Close() {
	capi.Disconnect(&p.conn)
	capi.Close(&p.handle)
}
