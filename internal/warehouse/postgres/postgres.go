// Package postgres is the engine for a PostgreSQL server.
package postgres

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"dayend/internal/warehouse"
)

const (
	connectTimeout = 30 * time.Second // unless the address has connect_timeout
	cancelTimeout  = 10 * time.Second // then the connection is dropped
)

// forced are the settings that literals and the spelling of values rely on.
var forced = map[string]string{
	"standard_conforming_strings": "on",
	"client_encoding":             "UTF8",
	"datestyle":                   "ISO, YMD",
	"extra_float_digits":          "3",
	"bytea_output":                "hex",
}

// defaults apply unless the address states them.
var defaults = map[string]string{
	"application_name": "dayend",
	"search_path":      "public", // as DefaultSchema says; the usual "$user" would make it depend on the role
	"work_mem":         "64MB",
	"temp_buffers":     "128MB",
}

type server struct {
	config *pgconn.Config
	life   context.Context // ends with Close
	end    context.CancelFunc
}

// Open checks that the database at url can be reached. No error holds the password.
func Open(ctx context.Context, url string) (warehouse.Warehouse, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for name, value := range config.RuntimeParams {
		settings[strings.ToLower(name)] = value
	}
	for name, value := range defaults {
		if _, stated := settings[name]; !stated && !strings.Contains(settings["options"], name) {
			settings[name] = value
		}
	}
	maps.Copy(settings, forced)
	config.RuntimeParams = settings
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}

	w := &server{config: config}
	w.life, w.end = context.WithCancel(context.Background())
	s, err := w.Session(ctx)
	if err != nil {
		return nil, err
	}
	return w, s.Close()
}

var (
	passwordInUser  = regexp.MustCompile(`(?s)^(\w+://[^:/]*):.*@`)
	passwordInQuery = regexp.MustCompile(`(?is)password\s*=.*?(&\w+=|$)`)

	errPassword = errors.New("the PostgreSQL address cannot be read; " +
		"in a password, write @ as %40, / as %2F, ? as %3F, # as %23, % as %25 and a space as %20")
)

// parse reads an address. A password with a stray @ or / would spill into the
// parts that errors quote, so such an address is refused unquoted.
func parse(url string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		bare := passwordInQuery.ReplaceAllString(passwordInUser.ReplaceAllString(url, "$1@"), "password=x$1")
		if _, err := pgconn.ParseConfig(bare); err != nil {
			return nil, err
		}
		return nil, errPassword
	}
	quoted := slices.AppendSeq([]string{config.Host, config.Database}, maps.Keys(config.RuntimeParams))
	if strings.Contains(strings.Join(quoted, ""), "@") {
		return nil, errPassword
	}
	return config, nil
}

func (*server) Dialect() warehouse.Dialect { return dialect{} }

// Session makes a new connection each time: nothing else is sure to be clean.
func (w *server) Session(ctx context.Context) (warehouse.Session, error) {
	if w.life.Err() != nil {
		return nil, warehouse.ErrClosed
	}
	conn, err := pgconn.ConnectConfig(ctx, w.config.Copy())
	if err != nil {
		return nil, connectError{err}
	}
	// Without this, the statement of a killed process runs on and keeps its
	// locks. A server that is too old for the setting does without.
	_ = conn.Exec(ctx, "SET client_connection_check_interval = '1s'").Close()
	socket := conn.Conn()
	return &session{conn: conn, forget: context.AfterFunc(w.life, func() { socket.Close() })}, nil
}

// connectError puts the driver's reasons on one line, as a status shows no more.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

func (e connectError) Error() string {
	return "PostgreSQL: " + strings.NewReplacer(":\n\t", ": ", "\n\t", "; ").Replace(e.error.Error())
}

// Close drops the sessions that are still open.
func (w *server) Close() error {
	w.end()
	return nil
}
