package bench

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// listenBy aims s at a Unix socket or a TLS port, and returns the arguments that have a server open it.
func (s *server) listenBy(transport string) (args []string, err error) {
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return nil, err
	}
	switch transport {
	case "unix":
		s.addr = filepath.Join(dir, "socket")
		return []string{"--unixsocket", s.addr}, nil
	case "tls":
		file, port := filepath.Join(dir, "tls.pem"), ""
		if s.addr, port, err = freePort(); err != nil {
			return nil, err
		}
		s.tls, err = certify(file)
		return []string{"--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no"}, err
	}
	return nil, nil
}

// certify writes a new key and its certificate to a file, and returns what trusts them.
func certify(file string) (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	form := &x509.Certificate{DNSNames: []string{namespace}, NotAfter: time.Now().AddDate(1, 0, 0)}
	cert, certErr := x509.CreateCertificate(rand.Reader, form, form, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	config := &tls.Config{ServerName: namespace, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(text)
	return config, os.WriteFile(file, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600)
}

// A tunnel carries a TLS session: over its socket at first, and through memory once the loop has the socket.
type tunnel struct {
	net.Conn
	detached bool
	in       bytes.Reader
	out      []byte
}

func (t *tunnel) Read(p []byte) (int, error) {
	switch {
	case !t.detached:
		return t.Conn.Read(p)
	case t.in.Len() == 0:
		return 0, os.ErrDeadlineExceeded // the one kind of error that a session survives
	}
	return t.in.Read(p)
}

func (t *tunnel) Write(p []byte) (int, error) {
	if !t.detached {
		return t.Conn.Write(p)
	}
	t.out = append(t.out, p...)
	return len(p), nil
}

// A secured client is another behind TLS.
type secured struct {
	client
	session  *tls.Conn
	tunnel   *tunnel
	requests []byte
	replies  bytes.Buffer
	scanner  scanner
	err      error
}

func secure(c client, session *tls.Conn) client {
	s := &secured{client: c, session: session, tunnel: session.NetConn().(*tunnel)}
	s.tunnel.detached = true
	return s
}

func (s *secured) request(out []byte, now time.Duration) []byte {
	if s.requests = s.client.request(s.requests[:0], now); len(s.requests) == 0 {
		return out
	}
	s.tunnel.out = out
	_, s.err = s.session.Write(s.requests)
	return s.tunnel.out
}

func (s *secured) receive(in *scanner, now time.Duration) error {
	s.tunnel.in.Reset(in.unread())
	*in = scanner{}
	if _, err := s.replies.ReadFrom(s.session); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	s.scanner = scanner{input: s.replies.Bytes()}
	err := s.client.receive(&s.scanner, now)
	s.replies.Next(s.replies.Len() - len(s.scanner.unread()))
	return errors.Join(s.err, err, s.scanner.err)
}
