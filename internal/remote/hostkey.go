package remote

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys returns the check of a server's key against a known_hosts file, and
// the kinds of key to ask for. Those on file come first: a server has several,
// and would otherwise show one that is not.
func hostKeys(path string, u *url.URL, at net.Addr) (check ssh.HostKeyCallback, algorithms []string, err error) {
	onFile, err := knownhosts.New(path)
	if errors.Is(err, os.ErrNotExist) {
		onFile, err = knownhosts.New()
	}
	if err != nil {
		return nil, nil, err
	}
	nobody, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		return nil, nil, err
	}
	if refusal, ok := errors.AsType[*knownhosts.KeyError](onFile(u.Host, at, nobody)); ok {
		for _, known := range refusal.Want {
			if known.Key.Type() == ssh.KeyAlgoRSA {
				algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			}
			algorithms = append(algorithms, known.Key.Type())
		}
	}

	return func(host string, at net.Addr, key ssh.PublicKey) error {
		err := onFile(host, at, key)
		refusal, ok := errors.AsType[*knownhosts.KeyError](err)
		if !ok {
			return err
		}
		shown := key.Type() + " " + ssh.FingerprintSHA256(key)
		add := fmt.Sprintf("ssh-keyscan -p %s -t %s %s >> '%s'", u.Port(), key.Type(), u.Hostname(), path)
		if len(refusal.Want) == 0 {
			return fmt.Errorf("its host key, %s, is not known. If the server's owner confirms it, run: %s", shown, add)
		}
		return fmt.Errorf("its host key, %s, is not the one at %s:%d, so this may be another server. If the owner confirms the change, run: ssh-keygen -R '%s' -f '%s' && %s",
			shown, path, refusal.Want[0].Line, knownhosts.Normalize(host), path, add)
	}, append(algorithms, ssh.SupportedAlgorithms().HostKeys...), nil
}
