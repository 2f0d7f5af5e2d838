package servertest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// MariaDB is a server with one empty database, core, on a clock eight hours ahead of UTC.
type MariaDB struct {
	Address string // host:port
	client  []string
}

// StartMariaDB starts a server on which User may do anything.
func StartMariaDB(t testing.TB) MariaDB {
	t.Helper()
	server, client := program(t, "mariadbd"), program(t, "mariadb")
	dir := t.TempDir()
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir,
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-method=nosync", "--debug-no-sync"}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	if said, err := exec.Command(program(t, "mariadb-install-db"), append(options, "--skip-test-db", "--skip-name-resolve")...).CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v\n%s", err, said)
	}
	setup := keep(t, "setup.sql", fmt.Appendf(nil, "CREATE DATABASE IF NOT EXISTS core CHARACTER SET utf8mb4;\n"+
		"GRANT ALL ON *.* TO %s@'127.0.0.1' IDENTIFIED BY '%s';\n", User, Password))
	address := start(t, 1, func(addresses []string) []string {
		host, port, _ := net.SplitHostPort(addresses[0])
		return slices.Concat([]string{server}, options, []string{"--bind-address=" + host, "--port=" + port, "--socket=socket",
			"--skip-name-resolve", "--default-time-zone=+08:00", "--init-file=" + setup})
	})[0]
	host, port, _ := net.SplitHostPort(address)
	return MariaDB{address, []string{client, "--no-defaults", "--protocol=tcp", "--host=" + host, "--port=" + port, "--user=" + User,
		"--password=" + Password, "--default-character-set=utf8mb4", "--batch", "--skip-column-names", "core"}}
}

// URL returns the database's address as dayend.yaml writes it.
func (m MariaDB) URL() string {
	return (&url.URL{Scheme: "mysql", User: url.UserPassword(User, Password), Host: m.Address, Path: "/core"}).String()
}

// Run runs statements that must succeed, and returns what they print.
func (m MariaDB) Run(t testing.TB, statements string) string {
	t.Helper()
	cmd := exec.Command(m.client[0], m.client[1:]...)
	cmd.Stdin = strings.NewReader(statements)
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%s%v", statements, said, err)
	}
	return strings.TrimSpace(string(said))
}
