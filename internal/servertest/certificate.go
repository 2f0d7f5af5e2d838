package servertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"testing"
	"time"
)

// certificate returns the paths of a self-signed certificate for 127.0.0.1
// alone, and of its key. Every server has the same one, because a process reads
// SSL_CERT_FILE only once.
func certificate(t testing.TB) (cert, key string) {
	t.Helper()
	pair, err := selfSigned()
	check(t, err)
	return keep(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.cert})),
		keep(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pair.key}))
}

var selfSigned = sync.OnceValues(func() (pair struct{ cert, key []byte }, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "dayend's tests"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
	}
	if pair.cert, err = x509.CreateCertificate(rand.Reader, template, template, key.Public(), key); err == nil {
		pair.key, err = x509.MarshalPKCS8PrivateKey(key)
	}
	return pair, err
})
