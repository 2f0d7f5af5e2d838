package project

var backupKeys = keys{}

// BackupSpec is the definition of one backup.
type BackupSpec struct{}

func (r *jobReader) backup(*draft, field) *BackupSpec { return &BackupSpec{} }

// Queries implements Output.
func (*BackupSpec) Queries() []string { return nil }

func (*BackupSpec) digest(digest) {}
