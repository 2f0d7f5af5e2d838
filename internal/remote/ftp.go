package remote

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"net/url"
	"os"
	"slices"

	"github.com/jlaffaye/ftp"

	"dayend/internal/marker"
	"dayend/internal/project"
)

// ftpFolder is the working directory of an FTP session.
type ftpFolder struct{ conn *ftp.ServerConn }

func openFTP(r project.Remote, u *url.URL, dial dialer) (folder, error) {
	var config *tls.Config
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		conn, first, err := dial(address)
		if err != nil || first || config == nil {
			return conn, err
		}
		return tls.Client(conn, config), nil // with its own dialer, the library secures only the first
	})}
	if u.Scheme == "ftps" {
		roots, err := trusted(r.CA)
		if err != nil {
			return nil, err
		}
		// Servers such as vsftpd want transfers to resume the login's TLS session.
		config = &tls.Config{ServerName: u.Hostname(), RootCAs: roots, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
		options = append(options, ftp.DialWithExplicitTLS(config))
	}
	conn, err := ftp.Dial(u.Host, options...)
	if err != nil {
		return nil, err
	}
	user := u.User
	if user == nil {
		user = url.UserPassword("anonymous", "anonymous")
	}
	password, _ := user.Password()
	if err := conn.Login(user.Username(), password); errors.As(err, new(x509.UnknownAuthorityError)) {
		return nil, fmt.Errorf("%w; give the remote a ca, the PEM file of the certificate to trust", err)
	} else if err != nil {
		return nil, fmt.Errorf("log in as %s: %w", user.Username(), err)
	}
	if u.Path != "" {
		if err := conn.ChangeDir(u.Path); err != nil {
			return nil, fmt.Errorf("folder %s: %w", u.Path, err)
		}
	}
	return ftpFolder{conn}, nil
}

// trusted returns the certificates in a PEM file, or for "" the system's.
func trusted(path string) (*x509.CertPool, error) {
	if path == "" {
		return x509.SystemCertPool()
	}
	pem, err := os.ReadFile(path)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s has no certificate in PEM form", path)
	}
	return roots, err
}

// hasMDTMOnly reports whether exact times must be asked for one by one. Without
// MLSD a listing has them to the minute, and after half a year to the day.
func (d ftpFolder) hasMDTMOnly() bool {
	return !d.conn.IsTimePreciseInList() && d.conn.IsGetTimeSupported()
}

func (d ftpFolder) list() (files []file, err error) {
	entries, err := d.conn.List("")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Type != ftp.EntryTypeFile {
			continue
		}
		if d.hasMDTMOnly() && marker.Is(entry.Name) {
			// One that has just gone is found out when it is fetched.
			if entry.Time, err = d.conn.GetTime(entry.Name); err != nil && !unavailable(err) {
				return nil, err
			}
		}
		files = append(files, file{entry.Name, int64(entry.Size), entry.Time.Unix()})
	}
	return files, nil
}

func (d ftpFolder) stat(name string) (file, error) {
	f, err := d.describe(name)
	if unavailable(err) {
		// The same code means forbidden, which must not pass for a file that is yet to come.
		if _, missing := d.find(name); missing != nil {
			err = missing
		}
	}
	return f, err
}

// describe asks in the most exact way that the server has.
func (d ftpFolder) describe(name string) (file, error) {
	switch {
	case d.conn.IsTimePreciseInList():
		entry, err := d.conn.GetEntry(name)
		if err != nil {
			return file{}, err
		}
		return file{name, int64(entry.Size), entry.Time.Unix()}, nil
	case d.hasMDTMOnly():
		size, err := d.conn.FileSize(name)
		if err != nil {
			return file{}, err
		}
		at, err := d.conn.GetTime(name)
		return file{name, size, at.Unix()}, err
	}
	return d.find(name)
}

func (d ftpFolder) find(name string) (file, error) {
	files, err := d.list()
	if err != nil {
		return file{}, err
	}
	if at := slices.IndexFunc(files, func(f file) bool { return f.Name == name }); at >= 0 {
		return files[at], nil
	}
	return file{}, os.ErrNotExist
}

func (d ftpFolder) read(name string, offset int64, to io.Writer) error {
	data, err := d.conn.RetrFrom(name, uint64(offset))
	if code := replyCode(err); offset > 0 && code >= ftp.StatusBadCommand && code <= ftp.StatusNotImplementedParameter {
		return errNoResume
	} else if err != nil {
		return err
	}
	_, err = io.Copy(to, data)
	return errors.Join(err, data.Close())
}

// write compares sizes where the server tells them, as FTP takes any end of a connection for the end of the file.
func (d ftpFolder) write(name string, from *os.File) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := d.conn.Stor(name, from); err != nil {
		return err
	}
	size, err := d.conn.FileSize(name)
	if err == nil && size != info.Size() {
		return fmt.Errorf("the server has %d of its %d bytes", size, info.Size())
	} else if replyCode(err) != 0 {
		return nil
	}
	return err
}

func (d ftpFolder) rename(from, to string) error { return d.conn.Rename(from, to) }

func (d ftpFolder) remove(name string) error { return d.conn.Delete(name) }

func (d ftpFolder) close() { _ = d.conn.Quit() }

func unavailable(err error) bool { return replyCode(err) == ftp.StatusFileUnavailable }

// replyCode returns the code with which a server refused, or 0.
func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}
