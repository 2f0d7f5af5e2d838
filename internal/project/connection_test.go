package project

import "testing"

func TestODBCPassword(t *testing.T) {
	t.Setenv("PASSWORD", "semi;co}lon")
	for _, written := range []string{"${PASSWORD}", "{${PASSWORD}}"} {
		settings, err := ReadSettings(home(t, SettingsFile, "connections:\n  td: odbc:DSN=td;PWD="+written+";UID=etl"))
		equal(t, err, nil)
		address, err := settings.Connections["td"].Address()
		equal(t, err, nil)
		equal(t, address, "DSN=td;PWD={semi;co}}lon};UID=etl")
		equal(t, settings.Redactor()("semi;co}lon or semi;co}}lon was refused"), "*** or *** was refused")
	}
}
