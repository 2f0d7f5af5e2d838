package project

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"dayend/internal/apply"
	"dayend/internal/calendar"
)

func TestFindHome(t *testing.T) {
	dir, other := home(t, "dayend.yaml", "", "jobs/x/a.yaml", ""), t.TempDir()
	finds := func(flag, want string) {
		t.Helper()
		if got, err := FindHome(flag); got != want || errors.Is(err, ErrNoHome) != (want == "") {
			t.Errorf("FindHome(%q) = %q, %v; want %q", flag, got, err, want)
		}
	}
	t.Setenv("DAYEND_HOME", "")
	t.Setenv("AUTO_HOME", "")
	t.Chdir(other)
	finds("", "")
	t.Chdir(filepath.Join(dir, "jobs/x"))
	finds("", dir)
	t.Setenv("AUTO_HOME", other)
	finds("", other)
	t.Setenv("DAYEND_HOME", "..")
	finds("", filepath.Join(dir, "jobs"))
	finds(other, other)
	finds("missing", "")
}

func TestSettings(t *testing.T) {
	dir := home(t, "dayend.yaml", "# nothing yet\n")
	s, err := ReadSettings(dir)
	equal(t, err, nil)
	equal(t, s, DefaultSettings(dir))

	dir = home(t, "dayend.yaml", `
timezone: UTC
slots: 4
undo_days: 7
repository: sqlite:r.db
history: {start_column: Start_Dt, first_start: 1980-01-01, open_end: 99991231}
connections:
  warehouse: {memory_limit: 2GB, slots: 3}
  Core: postgres://etl:${SECRET}@${HOST}/core?sslpassword=${SECRET}
`)
	s, err = ReadSettings(dir)
	equal(t, err, nil)
	equal(t, fmt.Sprintln(s.Timezone, s.Slots, s.UndoDays, s.Repository), "UTC 4 7 "+filepath.Join(dir, "r.db")+"\n")
	equal(t, s.Dating, apply.Dating{
		StampColumn: "etl_date", StartColumn: "start_dt", EndColumn: "e_date",
		FirstStart: calendar.On(1980, 1, 1), OpenEnd: calendar.On(9999, 12, 31),
	})
	w := s.Connections[DefaultConnection]
	path, _ := w.Address()
	equal(t, fmt.Sprintln(w.Engine, w.Slots, w.MemoryLimit, path), "duckdb 3 2GB "+filepath.Join(dir, "state/warehouse.duckdb")+"\n")

	_, err = s.Connections["core"].Address()
	equal(t, fmt.Sprint(err), "connection core: the environment variable SECRET is not set")
	const secret = "p@ss/w:rd #?&+%${HOST}"
	t.Setenv("SECRET", secret)
	t.Setenv("HOST", "db:5433")
	address, _ := s.Connections["core"].Address()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	equal(t, []string{password, u.Host, u.Query().Get("sslpassword")}, []string{secret, "db:5433", secret})
}
