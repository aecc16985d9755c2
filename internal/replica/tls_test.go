package replica_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// selfSigned returns a certificate, and a file that has it with its key.
func selfSigned(t *testing.T, template x509.Certificate) (tls.Certificate, string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template.NotAfter = time.Now().Add(time.Hour)
	cert, _ := x509.CreateCertificate(rand.Reader, &template, &template, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	path := filepath.Join(t.TempDir(), "identity.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{cert}, PrivateKey: private}, path
}

func TestTheMastersCertificateIsChecked(t *testing.T) {
	loopback := x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	for name, c := range map[string]struct {
		template x509.Certificate
		trusted  bool
		refusal  string
	}{
		"for this host":    {loopback, true, ""},
		"for no host":      {x509.Certificate{}, true, ""},
		"for another host": {x509.Certificate{DNSNames: []string{"other.invalid"}}, true, "cannot validate certificate for 127.0.0.1"},
		"of a stranger":    {loopback, false, "unknown authority"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMaster(t)
			certificate, authority := selfSigned(t, c.template)
			_, own := selfSigned(t, x509.Certificate{})
			if !c.trusted {
				authority = own
			}
			m.listener = tls.NewListener(m.listener, &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert})
			broker := brokertest.Start(t, "--tls-replication", "yes", "--tls-ca-cert-file", authority,
				"--tls-client-cert-file", own, "--tls-client-key-file", own, "--replicaof", "127.0.0.1", m.port)
			if c.refusal == "" {
				m.sync(oneKey)
				broker.Dial().Expect(`"yes"`, "GET", "synced")
				return
			}
			m.accept()
			if m.conn.(*tls.Conn).Handshake() == nil {
				t.Error("the handshake succeeded")
			}
			await(t, broker.Dial(), c.refusal)
		})
	}
}
