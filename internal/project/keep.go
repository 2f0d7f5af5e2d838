package project

var ageShape = aText

// Age is how long a table's rows stay. The zero Age is for ever.
type Age struct{}

func (r *jobReader) age(field, *Table) Age { return Age{} }
