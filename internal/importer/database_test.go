package importer

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/task"
	"dayend/internal/warehouse/warehousetest"
)

func TestDatabase(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		home := t.TempDir()
		check(os.WriteFile(filepath.Join(home, project.SettingsFile), []byte("connections: {old: "+strconv.Quote(e.Address(t))+"}"), 0o600))
		settings, err := project.ReadSettings(home)
		check(err)
		databases := task.Connections{Note: func(string) {}}
		defer databases.Close()
		s, err := databases.Session(t.Context(), settings.Connections["old"])
		check(err)
		defer s.Close()
		for _, statement := range []string{
			`create schema "Old's"`,
			`create table "Old's"."ETL_Job" ("ETL_Job" char(8), enable boolean, last_txdate timestamp, priority decimal(5,1))`,
			`insert into "Old's"."ETL_Job" values ('TXN  ', true, '2026-01-29 00:00:00', 7)`,
		} {
			_, err := s.Exec(t.Context(), statement)
			check(err)
		}
		tables := Database(t.Context(), s, "OLD'S")
		rows := tables.Read(Layout{Table: "etl_job", Required: true, Keys: "ETL_Job", Columns: "Enable Priority", Dates: "Last_TXDate"})
		check(tables.Finish())
		if r := rows[0]; r.Text("ETL_Job") != "TXN" || !r.Flag("Enable", false) || r.Number("Priority", 0, 9, 0) != 7 ||
			r.Date("Last_TXDate") != calendar.On(2026, 1, 29) || len(tables.Notes()) > 0 {
			t.Errorf("got %q, with the notes %v", r.values, tables.Notes())
		}
	})
}
