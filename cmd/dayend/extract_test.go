package main

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dayend/internal/servertest"
	"dayend/internal/warehouse/warehousetest"
)

// TestSources extracts from real servers into a PostgreSQL warehouse.
func TestSources(t *testing.T) {
	t.Parallel()
	warehouse, maria := warehousetest.Postgres.Address(t), servertest.StartMariaDB(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/sources",
		Setup: func(env *testscript.Env) error {
			env.Setenv("POSTGRES", warehouse[len("postgres://"):])
			env.Setenv("MARIADB", maria.Address)
			env.Setenv("PASSWORD", servertest.Password)
			db, err := sql.Open("sqlite3", filepath.Join(env.WorkDir, "branch.db"))
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = db.Exec("create table branch (code text, opened date, staff); insert into branch values ('007', '1999-12-31', 12)")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "rows": rows,
			"mariadb": func(_ *testscript.TestScript, _ bool, args []string) { maria.Run(t, args[0]) }},
	})
}
