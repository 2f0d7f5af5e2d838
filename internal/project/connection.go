package project

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/schema"
)

const (
	duckDB   = "duckdb"
	postgres = "postgres"
)

var connectionKeys = keys{
	{name: "url", shape: aText, doc: "duckdb:FILE or postgres://USER:${PASSWORD}@HOST/DATABASE."},
	{name: "slots", shape: aSlots, doc: "Jobs at once on this connection."},
	{name: "memory_limit", shape: aText, doc: "DuckDB's memory, such as 8GB. Beyond it, work spills to disk."},
	{name: "quota", shape: aText, doc: "The size that the database may grow to, such as 2TB. Near it, an event is raised."},
}

// duckDBSlots is low because each of DuckDB's queries already uses every core.
func duckDBSlots() int { return max(2, runtime.NumCPU()/2) }

// Address returns what the engine opens: the absolute path of a DuckDB file, or
// a PostgreSQL URL. It fills in each ${NAME} from the environment, so the result
// may hold a password.
func (c Connection) Address() (string, error) {
	address, escaped := c.address, inPassword
	if c.Engine == duckDB {
		address, _ = filePath(address, duckDB)
		escaped = nil
	}
	address, err := expand(address, escaped)
	switch {
	case err != nil:
		return "", fmt.Errorf("connection %s: %w", c.Name, err)
	case c.Engine == duckDB:
		return fromHome(c.home, address), nil
	}
	return address, nil
}

// qualify gives a table that has no schema the engine's default one.
func (c Connection) qualify(t schema.Table) schema.Table {
	switch {
	case t.Schema != "" || t.Name == "":
	case c.Engine == postgres:
		t.Schema = "public"
	default:
		t.Schema = "main"
	}
	return t
}

var (
	variable       = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
	passwordOfUser = regexp.MustCompile(`^\w+://[^:/?]*:[^/?]*$`)
	passwordOption = regexp.MustCompile(`[?&](ssl)?password=[^&]*$`)
)

// inPassword reports whether a URL has a password between before and after.
func inPassword(before, after string) bool {
	authority, _, _ := strings.Cut(after, "/")
	return passwordOfUser.MatchString(before) && strings.Contains(authority, "@") || passwordOption.MatchString(before)
}

// expand fills in each ${NAME}, escaped for a URL in the places that escaped picks.
func expand(text string, escaped func(before, after string) bool) (string, error) {
	var out strings.Builder
	copied := 0
	for _, at := range variable.FindAllStringIndex(text, -1) {
		name := text[at[0]+len("${") : at[1]-len("}")]
		value, set := os.LookupEnv(name)
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set", name)
		}
		if escaped != nil && escaped(text[:at[0]], text[at[1]:]) {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		out.WriteString(text[copied:at[0]] + value)
		copied = at[1]
	}
	return out.String() + text[copied:], nil
}

// filePath returns the path in scheme:path or scheme:///path. It refuses
// scheme://path, which might or might not start at the root, and :memory:.
func filePath(address, scheme string) (string, bool) {
	path, ok := strings.CutPrefix(address, scheme+":")
	unclear := strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///")
	return strings.TrimSpace(path), ok && path != "" && !unclear && !strings.HasSuffix(path, "memory:")
}

var plainName = regexp.MustCompile(`^[\pL\pN_-]+$`)

// connections adds the stated connections to all. Its messages never quote an
// address, which may hold a password.
func (r *reader) connections(f field, all map[string]Connection) {
	lines := map[string]int{}
	for _, entry := range r.mapping(f) {
		c := Connection{Name: strings.ToLower(entry.key), home: r.home}
		if !plainName.MatchString(c.Name) {
			r.fail(entry, "a connection's name has only letters, digits, _ and -")
			continue
		}
		if first := lines[c.Name]; first != 0 {
			r.fail(entry, "%s is already stated on line %d", c.Name, first)
		}
		if c.Name == RepositoryConnection {
			r.fail(entry, "%s is the name of dayend's own records; choose another", c.Name)
		}
		stated := fields{{"url", entry.line, entry.value}}
		if entry.is(yaml.MappingNode) {
			stated = r.object(entry, connectionKeys)
		}
		if address := stated.get("url"); address.stated() {
			c.address = address.value.Value
		} else if c.Name == DefaultConnection {
			c.address = all[c.Name].address
		}
		if _, ok := filePath(c.address, duckDB); ok {
			c.Engine, c.Slots = duckDB, duckDBSlots()
		} else if strings.HasPrefix(c.address, "postgres://") || strings.HasPrefix(c.address, "postgresql://") {
			c.Engine = postgres
		} else {
			r.fail(entry, "connection %s needs an address: duckdb:FILE or postgres://USER:${PASSWORD}@HOST/DATABASE", c.Name)
		}
		r.number(stated.get("slots"), &c.Slots, 1, math.MaxInt)
		parsed(r, stated.get("memory_limit"), &c.MemoryLimit, func(text string) (string, error) {
			if c.Engine == postgres {
				return "", errors.New("it is for DuckDB; a PostgreSQL server has its own settings")
			}
			if size, err := ParseSize(text); err != nil || size < 1<<20 || !strings.HasSuffix(strings.ToUpper(text), "B") {
				return "", fmt.Errorf("%q is not an amount of memory; write one such as 512MB or 8GB", text)
			}
			return text, nil
		})
		parsed(r, stated.get("quota"), &c.Quota, ParseSize)
		all[c.Name], lines[c.Name] = c, entry.line
	}
	r.distinctFiles(all, lines)
}

// distinctFiles refuses two names for one DuckDB file: jobs on one would not
// wait for the tables of the other.
func (r *reader) distinctFiles(all map[string]Connection, lines map[string]int) {
	named := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		path, err := all[name].Address()
		if all[name].Engine != duckDB || err != nil {
			continue
		}
		if other := named[path]; other != "" {
			r.problems.add(Pos{r.file, max(lines[name], lines[other])}, "connections %s and %s are the same file; keep one of them", other, name)
		}
		named[path] = name
	}
}
