package project

var exportKeys = keys{}

// ExportSpec is the definition of one export.
type ExportSpec struct{}

func (r *jobReader) export(*draft, field) *ExportSpec { return &ExportSpec{} }

// Queries implements Output.
func (*ExportSpec) Queries() []string { return nil }

func (*ExportSpec) digest(digest) {}
