package remote

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"dayend/internal/servertest"
)

func TestBadSettings(t *testing.T) {
	ftp, ftps, sftp := servertest.FTP(t), servertest.FTPS(t), servertest.SFTP(t)
	replace := func(old, with string) func(*site) {
		return func(s *site) { s.URL = strings.Replace(s.URL, old, with, 1) }
	}
	for name, c := range map[string]struct {
		folder servertest.Folder
		spoil  func(*site)
		want   string
	}{
		"wrong password":     {ftp, replace("s3cret", "s3cret-not"), "log in as etl: 530"},
		"unescaped password": {ftp, replace("s3cret", "12/s3cret"), "its url is not"},
		"malformed url":      {ftp, replace("s3cret", "s3cret%zz"), "its url is not"},
		"unset variable":     {ftp, replace("s3cret", "${NO_SUCH_PASSWORD}"), "NO_SUCH_PASSWORD is not set"},
		"no ftp folder":      {ftp, replace("/out", "/in"), "folder /in: 550"},
		"no TLS":             {ftp, replace("ftp:", "ftps:"), "AUTH"},
		"untrusted":          {ftps, func(s *site) { s.CA = "" }, "unknown authority; give the remote a ca"},
		"another's name":     {ftps, replace("127.0.0.1", "localhost"), "failed to verify certificate"},
		"bad ca":             {ftps, func(s *site) { s.CA = sftp.Key }, "has no certificate"},
		"no sftp folder":     {sftp, func(s *site) { s.URL += "/in" }, "/in: file does not exist"},
		"no login":           {sftp, func(s *site) { s.Key = "" }, "either a password there or a key"},
		"bad key":            {sftp, func(s *site) { s.Key = s.KnownHosts }, "must be a private key"},
		"wrong key":          {sftp, func(s *site) { s.Key = servertest.SFTP(s.t).Key }, "unable to authenticate"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.folder)
			c.spoil(s)
			if problem := s.fail(c.want); strings.Contains(problem, "s3cret") {
				t.Errorf("%s holds the password", problem)
			}
		})
	}
}

func TestFolderUnderTheLogin(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	s.URL = strings.Replace(s.URL, "/out", "/~/out", 1)
	s.send(files{control: ""})
	s.scan(control)
}

func TestHostKeyAdviceWorks(t *testing.T) {
	s := newSite(t, servertest.SFTP(t))
	follow := func(problem string) {
		t.Helper()
		_, advice, _ := strings.Cut(problem, "run: ")
		if out, err := exec.Command("/bin/sh", "-c", advice).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", advice, err, out)
		}
	}
	known, err := os.ReadFile(s.KnownHosts)
	must(t, err)
	must(t, os.Remove(s.KnownHosts))
	s.send(files{control: ""})
	s.fail("is not known")
	follow(s.fail("is not known")) // nor is it the second time
	s.scan(control)

	host, _, _ := strings.Cut(string(known), " ")
	for _, other := range hostSigners(t) {
		must(t, os.WriteFile(s.KnownHosts, []byte(host+" "+string(ssh.MarshalAuthorizedKey(other.PublicKey()))), 0o600))
		follow(s.fail("known_hosts:1, so this may be another server"))
		s.scan()
	}
}

func hostSigners(t *testing.T) (signers []ssh.Signer) {
	_, edwards, err1 := ed25519.GenerateKey(nil)
	curve, err2 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	modular, err3 := rsa.GenerateKey(rand.Reader, 2048)
	must(t, errors.Join(err1, err2, err3))
	for _, key := range []any{edwards, curve, modular} {
		signer, err := ssh.NewSignerFromKey(key)
		must(t, err)
		signers = append(signers, signer)
	}
	return signers
}

// OpenSSH takes passwords only from the system's accounts, so this server is Go's.
// It has three host keys, of which one is on file.
func TestSFTPPassword(t *testing.T) {
	verify := func(password string) (*ssh.Permissions, error) {
		if password != servertest.Password {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}
	signers := hostSigners(t)
	for name, config := range map[string]*ssh.ServerConfig{
		"plain": {PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return verify(string(password)) }},
		"prompted": {KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password: "}, []bool{false})
			return verify(strings.Join(answers, ""))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, signer := range signers {
				config.AddHostKey(signer)
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			defer listener.Close()
			dir := t.TempDir()
			go serveSFTP(listener, config, dir)
			address := url.URL{Scheme: "sftp", User: url.UserPassword(servertest.User, servertest.Password), Host: listener.Addr().String()}
			s := newSite(t, servertest.Folder{Dir: dir, URL: address.String(), KnownHosts: filepath.Join(t.TempDir(), "known_hosts")})
			for _, signer := range signers {
				must(t, os.WriteFile(s.KnownHosts, []byte(knownhosts.Line([]string{address.Host}, signer.PublicKey())), 0o600))
				s.send(files{control: ""})
				s.scan(control)
				s.take()
			}
			s.URL = strings.Replace(s.URL, "s3cret", "mistaken", 1)
			s.fail("unable to authenticate")
		})
	}
}

func serveSFTP(listener net.Listener, config *ssh.ServerConfig, dir string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, channels, _, err := ssh.NewServerConn(conn, config)
		if err != nil {
			continue
		}
		for offer := range channels {
			if channel, requests, err := offer.Accept(); err == nil {
				_ = (<-requests).Reply(true, nil)
				if server, err := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(dir)); err == nil {
					_ = server.Serve()
				}
			}
		}
	}
}
