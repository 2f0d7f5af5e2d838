package servertest

import (
	"crypto/ed25519"
	_ "embed"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Folder is an empty folder that a server serves. But for Dir, its fields are a remote's settings.
type Folder struct {
	Dir             string // where the test puts files
	URL             string
	Key, KnownHosts string // SFTP
	CA              string // FTPS
}

// FTP starts pyftpdlib. It can lack some commands, such as MLSD and MLST, as older servers do.
func FTP(t testing.TB, lacking ...string) Folder {
	t.Helper()
	return pyftpdlib(t, "ftp", "", "", lacking)
}

// FTPS starts pyftpdlib, which insists on TLS for commands and for data.
func FTPS(t testing.TB) Folder {
	t.Helper()
	cert, key := certificate(t)
	return pyftpdlib(t, "ftps", cert, key, nil)
}

//go:embed ftpd.py
var ftpd string

// python is the system's own, which sees the system's packages.
const python = "/usr/bin/python3"

var importable = sync.OnceValue(exec.Command(python, "-c", "import pyftpdlib, OpenSSL").Run)

func pyftpdlib(t testing.TB, scheme, cert, key string, lacking []string) Folder {
	t.Helper()
	if importable() != nil {
		skip(t, "pyftpdlib")
	}
	root := t.TempDir()
	dir := filepath.Join(root, "out")
	check(t, os.Mkdir(dir, 0o700))
	at := start(t, 1, func(at []string) []string {
		return append([]string{python, "-c", ftpd, at[0], root, User, Password, cert, key}, lacking...)
	})
	address := url.URL{Scheme: scheme, User: url.UserPassword(User, Password), Host: at[0], Path: "/out"}
	return Folder{Dir: dir, URL: address.String(), CA: cert}
}

const sshdConfig = `ListenAddress %s
HostKey "%s"
AuthorizedKeysFile "%s"
AuthenticationMethods publickey
StrictModes no
PidFile none
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`

// SFTP starts OpenSSH, which lets in the current user by a new key.
func SFTP(t testing.TB) Folder {
	t.Helper()
	sshd := program(t, "sshd")
	me, err := user.Current()
	check(t, err)
	if me.Uid == "0" { // sshd then drops its privileges in this folder
		check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	hostKey, hostPublic := sshKey(t)
	userKey, userPublic := sshKey(t)
	authorized := keep(t, "authorized_keys", ssh.MarshalAuthorizedKey(userPublic))
	at := start(t, 1, func(at []string) []string {
		return []string{sshd, "-D", "-e", "-f", keep(t, "sshd_config", fmt.Appendf(nil, sshdConfig, at[0], hostKey, authorized))}
	})
	address := url.URL{Scheme: "sftp", User: url.User(me.Username), Host: at[0], Path: t.TempDir()}
	return Folder{Dir: address.Path, URL: address.String(), Key: userKey, KnownHosts: keep(t, "known_hosts", []byte(knownhosts.Line(at, hostPublic)+"\n"))}
}

// sshKey returns the path of a new private key, and its public half.
func sshKey(t testing.TB) (string, ssh.PublicKey) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	check(t, err)
	key, err := ssh.NewPublicKey(public)
	check(t, err)
	return keep(t, "id_ed25519", pem.EncodeToMemory(block)), key
}
