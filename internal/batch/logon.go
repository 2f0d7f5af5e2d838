package batch

import (
	"context"

	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// Logons leads the logons of one of Teradata's utilities to a home's connections. It needs no definitions but the settings.
type Logons struct {
	utility, flag string
	home          string
	settings      project.Settings
	databases     task.Connections
}

// NewLogons finds the home, as project.FindHome does with flag, only when a logon needs it.
func NewLogons(utility, flag string, note func(string)) *Logons {
	// A script may run for hours, and start others, so it shares a DuckDB file that it comes to hold.
	return &Logons{utility: utility, flag: flag, databases: task.Connections{Serve: true, Note: note}}
}

// Settings reads the home's dayend.yaml.
func (l *Logons) Settings() (_ project.Settings, err error) {
	if l.home, err = project.FindHome(l.flag); err == nil {
		l.settings, err = project.ReadSettings(l.home)
	}
	return l.settings, err
}

// Connect starts a session. One that is not a job's is in the audit trail first.
func (l *Logons) Connect(ctx context.Context, to project.Connection) (warehouse.Session, error) {
	if !task.Inside(l.home) {
		store, err := repository.Open(ctx, l.settings.Repository)
		if err != nil {
			return nil, err
		}
		defer store.Close()
		if err := Audit(store, l.settings, "", l.utility+" logged on to "+to.Name); err != nil {
			return nil, err
		}
	}
	return l.databases.Session(ctx, to)
}

// Close lets go of the databases, once other processes have finished with those that this one holds.
func (l *Logons) Close() error { return l.databases.Close() }
