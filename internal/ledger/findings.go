package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Finding is a row that failed a check, was fixed, or was dropped as a duplicate.
type Finding struct {
	Job    string          `json:"job"`
	Date   calendar.Date   `json:"date"`
	Rule   string          `json:"rule"`
	Action quality.Action  `json:"action"`
	File   string          `json:"file,omitempty"`
	Line   int64           `json:"line,omitempty"`
	Key    string          `json:"key"`              // the values that identify the row
	Record json.RawMessage `json:"record,omitempty"` // of a failure: the row, as an object of text
	Old    *string         `json:"old,omitempty"`    // of a fix
	New    *string         `json:"new,omitempty"`
}

var findingColumns = slices.Concat(columnsOf(schema.Varchar, "rule", "action", "file", "row_key", "record"), columnsOf(schema.BigInt, "line"))

// Find adds a row that failed a check.
func (d *Dossier) Find(f Finding) error {
	return d.findings.add(f.Rule, string(f.Action), f.File, f.Key, string(f.Record), strconv.FormatInt(f.Line, 10))
}

// Note returns the statement that stores what a fix or a dedupe did. It commits
// only with the rows. The query gives a file, a line, a key, and an old and a new value.
func Note(e Entry, rule string, action quality.Action, query string) string {
	return fmt.Sprintf("INSERT INTO dayend.findings (table_name, business_date, job, attempt, rule, action, file, line, row_key, old_value, new_value)\n"+
		"SELECT %s, %s, %s, %s, %s, %s, * FROM (%s) AS found", text(e.Table), day(e.Date), text(e.Job), text(e.Attempt), text(rule), text(string(action)), query)
}

// Findings calls each for what some attempts found, in the order of their input.
func Findings(ctx context.Context, s warehouse.Session, attempts []string, each func(Finding) error) error {
	literals := make([]string, len(attempts))
	for i, attempt := range attempts {
		literals[i] = text(attempt)
	}
	_, err := s.Query(ctx, `SELECT job, business_date, rule, action, file, line, row_key, record, old_value, new_value FROM dayend.findings
		WHERE attempt IN (`+strings.Join(literals, ", ")+`) ORDER BY business_date, job, file, line, row_key, rule`, warehouse.EachRow(func(row warehouse.Row) error {
		f := Finding{Record: json.RawMessage(row[7].String)}
		if err := scan(row, &f.Job, &f.Date, &f.Rule, (*string)(&f.Action), &f.File, &f.Line, &f.Key); err != nil {
			return err
		}
		for i, to := range []**string{&f.Old, &f.New} {
			if value := row[8+i]; value.Valid {
				*to = &value.String
			}
		}
		return each(f)
	}))
	return err
}
