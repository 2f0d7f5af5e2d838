package project

var reportKeys = keys{}

// ReportSpec is the definition of one report.
type ReportSpec struct{}

func (r *jobReader) report(*draft, field) *ReportSpec { return &ReportSpec{} }

// Queries implements Output.
func (*ReportSpec) Queries() []string { return nil }

func (*ReportSpec) digest(digest) {}
