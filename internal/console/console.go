// Package console serves a home over HTTP: the JSON API, its health and its metrics.
package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dayend/internal/batch"
	"dayend/internal/project"
)

// Options says where to listen.
type Options struct {
	Address          string
	Certificate, Key string // PEM files; without them, plain HTTP
}

// Server is a listener for one home.
type Server struct {
	URL string

	home     *batch.Home
	watcher  batch.Watcher
	listener net.Listener
	http     *http.Server
}

// Listen takes the address, and writes the URL to state/url.
func Listen(home *batch.Home, o Options, w batch.Watcher) (*Server, error) {
	state := filepath.Join(home.Current().Home, "state")
	token, err := readToken(filepath.Join(state, "token"))
	if err != nil {
		return nil, err
	}
	var secure *tls.Config
	if o.Certificate != "" {
		certificate, err := tls.LoadX509KeyPair(o.Certificate, o.Key)
		if err != nil {
			return nil, err
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if strings.HasPrefix(o.Address, ":") { // every network must be asked for by name, as 0.0.0.0
		o.Address = "127.0.0.1" + o.Address
	}
	s := &Server{home: home, watcher: w}
	if s.listener, err = net.Listen("tcp", o.Address); err != nil {
		return nil, err
	}
	if s.URL = "http://" + s.listener.Addr().String(); secure != nil {
		s.URL, s.listener = "https://"+s.listener.Addr().String(), tls.NewListener(s.listener, secure)
	} else if !s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		w.Note("the API's token crosses the network in clear; give --tls-cert and --tls-key")
	}
	guarded := http.NewServeMux()
	s.register(guarded)
	guarded.Handle("GET /metrics", s.metrics())
	open := http.NewServeMux()
	open.HandleFunc("GET /healthz", s.health)
	open.Handle("GET /openapi.json", guarded)
	open.Handle("/", requireToken(token, guarded))
	s.http = &http.Server{Handler: open, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	if err := os.WriteFile(filepath.Join(state, "url"), []byte(s.URL+"\n"), 0o600); err != nil {
		w.Note(err.Error())
	}
	return s, nil
}

// Serve answers requests until Close.
func (s *Server) Serve() {
	if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		s.watcher.Note("the API has stopped: " + err.Error())
	}
}

// Close drops every connection.
func (s *Server) Close() {
	s.http.Close()
	s.listener.Close()
}

const minToken = 16

// readToken returns the environment's token, or else the file's, which it makes if need be.
func readToken(path string) (string, error) {
	token, from := os.Getenv(project.TokenVariable), project.TokenVariable
	if token == "" {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
			content = []byte(rand.Text() + "\n")
			err = os.WriteFile(path, content, 0o600)
		}
		if token, from = strings.TrimSpace(string(content)), path; err != nil {
			return "", err
		}
	}
	if len(token) < minToken {
		return "", fmt.Errorf("the token in %s is shorter than %d characters", from, minToken)
	}
	return token, nil
}

func requireToken(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if got := sha256.Sum256([]byte(given)); !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the header Authorization: Bearer TOKEN, with the token in state/token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// health tells anyone whether jobs can start, and no more.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	if !s.home.Healthy() {
		http.Error(w, "no job can start", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
