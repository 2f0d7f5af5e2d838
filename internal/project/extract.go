package project

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"dayend/internal/apply"
	"dayend/internal/sqltext"
)

var extractKeys = keys{
	{name: "connection", shape: aText, doc: "The source: a connection in dayend.yaml."},
	{name: "table", shape: aText, doc: "The table or view to read, as the source's SQL spells it."},
	{name: "query", shape: aText, doc: "A query in the source's SQL, or the .sql file that holds one."},
	{name: "watermark", shape: aText, doc: "A column that grows. Each date reads on from the highest value so far."},
	{name: "overlap", shape: either(aText, aCount), doc: "How far below the watermark to look for late rows. Default: 1h, or 10000 for a number."},
	{name: "split", shape: aText, doc: "PostgreSQL: the column whose range is divided among readers."},
	{name: "readers", shape: aSlots, doc: "Sessions that read at once, with split. Default: 4."},
	{name: "null_text", shape: oneOrMore(aScalar), doc: "Values that mean NULL in a column that is not text, such as 0000-00-00."},
}

// ExtractSpec is what a job reads on another connection.
type ExtractSpec struct {
	Connection string
	Query      string
	Watermark  string
	Overlap    *Overlap // nil is the usual one for the column's type
	Split      string
	Readers    int
	NullText   []string

	// Live means that the source cannot give a past date again: the query reads
	// what no job maintains, and the job is not repeatable.
	Live bool

	// Feeders are the jobs that write what the query reads.
	Feeders []*Job

	engine string
	line   int
	reads  []place
}

// Overlap is a distance below a watermark: a Count for a number, or a Span of time.
type Overlap struct {
	Count int64
	Span  time.Duration
}

const maxReaders = 32

// Source returns the connection that an extract job reads, or else "".
func (j *Job) Source() string {
	if j.Table == nil || j.Table.Extract == nil {
		return ""
	}
	return j.Table.Extract.Connection
}

// Live reports whether the job reads a source that cannot give a past date again.
func (j *Job) Live() bool { return j.Source() != "" && j.Table.Extract.Live }

// extract reads the extract among stated, over the job's usual one if it is the first date's.
func (r *jobReader) extract(d *draft, stated fields) *ExtractSpec {
	f := stated.get("extract")
	own, usual := r.object(f, extractKeys), r.object(d.stated.get("extract"), extractKeys)
	if own.get("table").stated() || own.get("query").stated() {
		usual = slices.DeleteFunc(usual, func(f field) bool { return f.key == "table" || f.key == "query" })
	}
	get, e := usual.with(own).get, &ExtractSpec{Readers: 4, line: f.line}
	if name := r.text(get("connection")); name == "" {
		r.fail(f, "extract needs the connection to read, as in extract: {connection: core, table: account}")
	} else if e.Connection = r.connection(get("connection"), name); e.Connection == d.Connection {
		r.fail(get("connection"), "%s is also the connection that the job writes; make it a select job", e.Connection)
	}
	source := r.settings.Connections[e.Connection]
	e.engine = source.Engine
	r.extractQuery(f, get("table"), get("query"), e)

	parsed(&r.reader, get("watermark"), &e.Watermark, parseColumnName)
	parsed(&r.reader, get("overlap"), &e.Overlap, parseOverlap)
	parsed(&r.reader, get("split"), &e.Split, parseColumnName)
	r.number(get("readers"), &e.Readers, 1, maxReaders)
	for key, needs := range map[string]string{"overlap": "watermark", "readers": "split"} {
		if get(key).stated() && !get(needs).stated() {
			r.fail(get(key), "%s goes with %s, which names a column", key, needs)
		}
	}
	if e.Split != "" && e.engine != postgres && e.engine != "" {
		r.fail(get("split"), "split: only PostgreSQL lets several readers share one snapshot, and %s is %s", e.Connection, e.engine)
	}
	nulls := []field{get("null_text")}
	if nulls[0].is(yaml.SequenceNode) {
		nulls = r.list(nulls[0])
	}
	for _, item := range nulls {
		if text, ok := r.scalar(item, "text"); ok {
			e.NullText = append(e.NullText, text)
		}
	}
	if e.NullText != nil && e.engine != "" && !source.SourceOnly() {
		r.fail(get("null_text"), "null_text is for sources with loose types; on %s, use NULLIF in a query", e.engine)
	}
	return e
}

// sourceTable is a name, with quotes and dots as any engine writes them.
var sourceTable = regexp.MustCompile("^(?:[\\pL\\pN_$#@.]|\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\])+$")

func (r *jobReader) extractQuery(f, table, query field, e *ExtractSpec) {
	switch {
	case table.stated() == query.stated():
		r.fail(f, "extract needs either a table or a query")
	case table.stated():
		name := strings.TrimSpace(r.text(table))
		if e.Query = "SELECT * FROM " + name; !sourceTable.MatchString(name) {
			r.fail(table, "table: %q is not a table's name; for anything more, write a query", name)
		}
	case query.is(yaml.MappingNode):
		r.mismatch(query, "text")
	default:
		if e.Query = r.sql(query); e.Query != "" && !r.settings.Connections[e.Connection].Queries(e.Query) {
			r.fail(query, "query: this must be one query, such as select * from account; a source is only read")
		}
	}
}

// otherQueries starts Teradata's forms of a query, and MySQL's SHOW.
var otherQueries = regexp.MustCompile(`(?i)^(?:sel|show|lock(?:ing)? [^;]*? for access (?:sel|select))\b`)

// Queries reports whether sql is one query in the connection's own SQL.
func (c Connection) Queries(sql string) bool {
	standard := sqltext.Standard(c.Engine, sql)
	if _, writes := sqltext.Tables(standard); c.SourceOnly() && len(writes) == 0 && len(sqltext.Split(standard)) == 1 &&
		otherQueries.MatchString(sqltext.Compact(standard)) {
		return true
	}
	return sqltext.IsQuery(standard)
}

var overlapSyntax = regexp.MustCompile(`^(\d{1,15})$|^(\d{1,5}) ?([smhd])$`)

func parseOverlap(text string) (*Overlap, error) {
	m := overlapSyntax.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return nil, fmt.Errorf("%q is not an overlap; write a number, or a time such as 90s, 30m, 2h or 3d", text)
	}
	count, _ := strconv.ParseInt(m[1], 10, 64)
	units, _ := strconv.Atoi(m[2])
	unit := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[m[3]]
	return &Overlap{count, time.Duration(units) * unit}, nil
}

func (e *ExtractSpec) digest(d digest) {
	d.add("extract", e.Connection, e.Watermark, fmt.Sprint(*cmp.Or(e.Overlap, &Overlap{Count: -1})))
	if sqltext.Standard(e.engine, e.Query) == e.Query {
		d.sql("query", e.Query)
	} else { // its strings and comments are in the source's own forms
		d.add("query", sqltext.BindQuery(e.engine, e.Query, d.literals))
	}
	d.add("null_text", slices.Sorted(slices.Values(e.NullText))...)
}

// findSources returns the tables that a job reads on its source, if a job may
// write there. Otherwise the source is not asked for its views, so that it stops
// only its own jobs when it is down.
func (l *linker) findSources(d *draft) (reads []place) {
	for _, t := range d.tables() {
		if e := t.Extract; e != nil && e.reads == nil && l.written()[e.Connection] {
			tables, _ := sqltext.Tables(sqltext.Standard(e.engine, e.Query))
			for _, table := range tables {
				e.reads = append(e.reads, l.place(e.Connection, table))
			}
			e.reads = l.throughViews(e.reads)
		}
		if t.Extract != nil {
			reads = append(reads, t.Extract.reads...)
		}
	}
	return reads
}

// written returns the connections that jobs write.
func (l *linker) written() map[string]bool {
	if l.targets == nil {
		l.targets = map[string]bool{}
		for _, d := range l.drafts {
			l.targets[d.Connection] = l.targets[d.Connection] || d.Output == nil
			for _, at := range d.writes {
				l.targets[at.connection] = true
			}
		}
	}
	return l.targets
}

// checkSource finds out whether an extract is live, and checks how a job uses sources.
func (l *linker) checkSource(d *draft) {
	if c := l.Connections[d.Connection]; c.SourceOnly() {
		l.problems.add(d.pos("connection"), "%s is %s, which dayend only reads; bring its rows in with extract: {connection: %[1]s, table: ...}", c.Name, c.Engine)
	}
	if d.Source() == "" {
		return
	}
	live := false
	var feeders []*Job
	for _, t := range d.tables() {
		live = live || len(t.Extract.reads) == 0
		for _, at := range t.Extract.reads {
			live = live || l.owners[at] == nil && l.view(at) == ""
			feeders = slices.Concat(feeders, l.owners[at], l.writers[at])
		}
	}
	for _, t := range d.tables() {
		t.Extract.Live, t.Extract.Feeders = live && !d.Repeatable, feeders
	}

	e, pos := d.Table.Extract, Pos{d.Pos.File, d.Table.Extract.line}
	switch {
	case e.Watermark != "" && d.Table.Rule.Snapshot():
		l.problems.add(pos, "watermark: each date reads only new rows, and mode %s would drop the rest; "+
			"choose append, upsert, compare, or history with delta: true", d.Table.Rule.Mode)
	case e.Watermark != "" && live && d.Repeatable:
		l.problems.add(d.pos("repeatable"), "repeatable: a watermark has no upper end, so reading a past date again would bring later rows")
	case d.Initial != nil && d.Initial.Extract.Connection != e.Connection:
		l.problems.add(d.pos("initial"), "initial: the first date must read %s too", e.Connection)
	case d.Name != d.Definition() && e.Query != "" && !slices.ContainsFunc(d.Table.Rule.Part, func(p apply.Stamp) bool { return e.Uses(p.Column) }):
		l.problems.add(pos, "every part would read the same rows; pick its own in a query, as in where %s = :%[1]s", d.Table.Rule.Part[0].Column)
	}
}

// Uses reports whether the query has a parameter.
func (e *ExtractSpec) Uses(param string) bool {
	return sqltext.BindQuery(e.engine, e.Query, map[string]string{param: ""}) != sqltext.BindQuery(e.engine, e.Query, nil)
}
