package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"example.org/broker/internal/brokertest"
)

// identity is a self-signed certificate for loopback.
type identity struct {
	tls.Certificate
	certPEM, keyPEM string
}

func newIdentity(t *testing.T, name string) *identity {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return &identity{tls.Certificate{Certificate: [][]byte{cert}, PrivateKey: private}, encode("CERTIFICATE", cert), encode("PRIVATE KEY", key)}
}

// tlsServer trusts the certificate of one client.
type tlsServer struct {
	*brokertest.Server
	t             *testing.T
	addr          string
	cert, key     string // files
	self, trusted *identity
}

func startTLS(t *testing.T, flags ...string) *tlsServer {
	t.Parallel()
	dir := t.TempDir()
	s := &tlsServer{t: t, addr: brokertest.ReservedAddr(t), cert: filepath.Join(dir, "cert"), key: filepath.Join(dir, "key"), trusted: newIdentity(t, "app")}
	s.renew()
	s.Server = brokertest.Start(t, slices.Concat([]string{
		"--tls-port", brokertest.PortOf(s.addr), "--tls-cert-file", s.cert, "--tls-key-file", s.key,
		"--tls-ca-cert-file", writeFile(t, filepath.Join(dir, "ca"), s.trusted.certPEM),
	}, flags)...)
	return s
}

func (s *tlsServer) renew() {
	s.self = newIdentity(s.t, "server")
	writeFile(s.t, s.cert, s.self.certPEM)
	writeFile(s.t, s.key, s.self.keyPEM)
}

// client trusts only the server's latest certificate, speaks TLS 1.2, and shows an identity unless it is nil.
func (s *tlsServer) client(shown *identity) *redis.Client {
	config := &tls.Config{RootCAs: x509.NewCertPool(), MaxVersion: tls.VersionTLS12}
	config.RootCAs.AppendCertsFromPEM([]byte(s.self.certPEM))
	if shown != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &shown.Certificate, nil }
	}
	c := redis.NewClient(&redis.Options{Addr: s.addr, TLSConfig: config, MaxRetries: -1, DialerRetries: 1, ReadTimeout: brokertest.Patience})
	s.t.Cleanup(func() { c.Close() })
	return c
}

func (s *tlsServer) expectServed(want bool, c *redis.Client) {
	s.t.Helper()
	if err := c.Ping(s.t.Context()).Err(); (err == nil) != want {
		s.t.Errorf("PING gave %v; want served: %v", err, want)
	}
}

func TestTLSCarriesLargeValuesAndPipelines(t *testing.T) {
	s := startTLS(t)
	value := strings.Repeat("0123456789", 300_000)
	c := s.client(s.trusted)
	pipe := c.Pipeline()
	pipe.RPush(t.Context(), "q", value)
	for i := range 20_000 {
		pipe.RPush(t.Context(), "q", i)
	}
	popped, length := pipe.LPop(t.Context(), "q"), pipe.LLen(t.Context(), "q")
	if _, err := pipe.Exec(t.Context()); err != nil || popped.Val() != value || length.Val() != 20_000 {
		t.Errorf("got %d bytes and a length of %d: %v", len(popped.Val()), length.Val(), err)
	}
}

func TestTLSChecksClientsAsTold(t *testing.T) {
	s := startTLS(t)
	operator, stranger := s.Dial(), newIdentity(t, "app")
	for mode, served := range map[string][2]bool{"yes": {false, false}, "optional": {true, false}, "no": {true, true}} {
		operator.Expect("+OK", "CONFIG", "SET", "tls-auth-clients", mode)
		s.expectServed(true, s.client(s.trusted))
		s.expectServed(served[0], s.client(nil))
		s.expectServed(served[1], s.client(stranger))
	}
	operator.Expect("+OK", "CONFIG", "SET", "tls-protocols", "TLSv1.3")
	s.expectServed(false, s.client(s.trusted))
}

func TestTLSCertificateNamesTheUser(t *testing.T) {
	s := startTLS(t, "--tls-auth-clients-user", "CN", "--requirepass", "secret")
	s.expectServed(false, s.client(s.trusted))
	operator := s.Dial()
	operator.Expect("+OK", "AUTH", "secret")
	operator.Expect(`[["count" <int> "reason" "tls-cert" ...]]`, "ACL", "LOG")
	operator.Expect("+OK", "ACL", "SETUSER", "app", "on", "+ping")
	s.expectServed(true, s.client(s.trusted))
}

func TestTLSReloadsOnlyGoodCertificates(t *testing.T) {
	s := startTLS(t)
	operator, earlier := s.Dial(), s.client(s.trusted)
	s.expectServed(true, earlier)
	s.renew()
	s.expectServed(false, s.client(s.trusted))
	operator.Expect("+OK", "CONFIG", "SET", "tls-cert-file", s.cert)
	s.expectServed(true, s.client(s.trusted))
	s.expectServed(true, earlier)

	writeFile(t, s.key, "half written")
	operator.Expect("/Unable to update TLS configuration/", "CONFIG", "SET", "tls-cert-file", s.cert)
	s.expectServed(true, s.client(s.trusted))
}

func TestTLSHangsUpOnAStalledHandshake(t *testing.T) {
	s := startTLS(t)
	stalled, err := brokertest.Dial(s.addr)
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	s.expectServed(true, s.client(s.trusted))
	if _, err := stalled.Receive(); !brokertest.IsClosed(err) {
		t.Errorf("got %v", err)
	}
}

func TestPeersSpeakTLSAndCheckCertificates(t *testing.T) {
	t.Parallel()
	dir, trusted := t.TempDir(), newIdentity(t, "node")
	showing := func(name string, id *identity) []string {
		return []string{
			"--tls-cert-file", writeFile(t, filepath.Join(dir, name+".crt"), id.certPEM),
			"--tls-key-file", writeFile(t, filepath.Join(dir, name+".key"), id.keyPEM),
		}
	}
	g := brokertest.PlanGroup(t, []string{"a", "b", "c"}, "--peer-tls", "yes", "--tls-ca-cert-file", writeFile(t, filepath.Join(dir, "ca"), trusted.certPEM))
	a := g.Start("a", showing("a", trusted)...)
	g.Start("b", showing("b", trusted)...)
	c := g.Start("c", showing("c", newIdentity(t, "stranger"))...)
	if err := brokertest.Poll(func() (bool, error) { return strings.Contains(a.Log(), "unknown authority"), nil }); err != nil {
		t.Fatal(err)
	}
	c.Restart(showing("c", trusted)...)
	g.Nodes[g.Leader()].Dial().Expect("+OK", "SET", "key", "value")
	g.Settle()
}
