package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"dayend/internal/project"
)

type sftpFolder struct {
	session ssh.Conn
	client  *sftp.Client
	path    string
}

func openSFTP(r project.Remote, u *url.URL, dial dialer) (folder, error) {
	logins, err := logins(r.Key, u.User)
	if err != nil {
		return nil, err
	}
	conn, _, err := dial(u.Host)
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{User: u.User.Username(), Auth: logins}
	if config.HostKeyCallback, config.HostKeyAlgorithms, err = hostKeys(r.KnownHosts, u, conn.RemoteAddr()); err != nil {
		return nil, err
	}
	session, channels, requests, err := ssh.NewClientConn(conn, u.Host, config)
	if err != nil {
		return nil, err
	}
	client, err := sftp.NewClient(ssh.NewClient(session, channels, requests))
	return sftpFolder{session, client, path.Clean(u.Path)}, err
}

func logins(keyFile string, user *url.Userinfo) (methods []ssh.AuthMethod, err error) {
	if keyFile != "" {
		pem, err := os.ReadFile(keyFile)
		if err != nil {
			return nil, err
		}
		key, err := ssh.ParsePrivateKey(pem)
		if err != nil {
			return nil, fmt.Errorf("%s must be a private key with no passphrase: %w", keyFile, err)
		}
		methods = append(methods, ssh.PublicKeys(key))
	}
	if password, ok := user.Password(); ok {
		// A server that uses PAM may take a password only as the answer to a prompt.
		methods = append(methods, ssh.Password(password), ssh.KeyboardInteractive(func(_, _ string, prompts []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(prompts)), nil
		}))
	}
	if user.Username() == "" || len(methods) == 0 {
		return nil, errors.New("its url needs a user, and either a password there or a key")
	}
	return methods, nil
}

func (d sftpFolder) list() (files []file, err error) {
	infos, err := d.client.ReadDir(d.path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	for _, info := range infos {
		if info.Mode().IsRegular() {
			files = append(files, file{info.Name(), info.Size(), info.ModTime().Unix()})
		}
	}
	return files, nil
}

func (d sftpFolder) stat(name string) (file, error) {
	info, err := d.client.Lstat(path.Join(d.path, name))
	if err != nil {
		return file{}, err
	}
	return file{name, info.Size(), info.ModTime().Unix()}, nil
}

func (d sftpFolder) read(name string, offset int64, to io.Writer) error {
	f, err := d.client.Open(path.Join(d.path, name))
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err = f.Seek(offset, io.SeekStart); err == nil {
		_, err = f.WriteTo(to)
	}
	return err
}

func (d sftpFolder) write(name string, from *os.File) error {
	f, err := d.client.OpenFile(path.Join(d.path, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = f.ReadFromWithConcurrency(from, 0)
	if _, can := d.client.HasExtension("fsync@openssh.com"); can && err == nil {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

func (d sftpFolder) rename(from, to string) error {
	if _, can := d.client.HasExtension("posix-rename@openssh.com"); can {
		return d.client.PosixRename(path.Join(d.path, from), path.Join(d.path, to))
	}
	return d.client.Rename(path.Join(d.path, from), path.Join(d.path, to))
}

func (d sftpFolder) remove(name string) error { return d.client.Remove(path.Join(d.path, name)) }

func (d sftpFolder) close() { _ = d.session.Close() }
