// Package socket makes the owner-only sockets by which dayend's processes reach one another.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// Listen makes a socket at path, in place of any that a dead process left, so
// the caller must hold a lock on it. Closing the listener leaves the path.
func Listen(path string) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := withAddress(path, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the address may lead elsewhere
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return withAddress(path, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
}

// maxAddress is the longest path that every system takes as a socket's address.
const maxAddress = 103

// withAddress calls use with an address for the socket at path. A long path is
// reached through a descriptor of its folder.
func withAddress[T any](path string, use func(address string) (T, error)) (T, error) {
	if len(path) <= maxAddress {
		return use(path)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		var none T
		return none, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path)))
}
