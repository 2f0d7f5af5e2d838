package project

var extractKeys = keys{}

// ExtractSpec is what a job reads on another connection.
type ExtractSpec struct{}

func (r *jobReader) extract(*draft, fields) *ExtractSpec { return &ExtractSpec{} }

func (*ExtractSpec) digest(digest) {}
