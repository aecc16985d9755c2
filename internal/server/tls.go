package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/config"
	"example.org/broker/internal/transport"
)

// handshakeTime is how long a connection may hold a client's place without having proved that it speaks TLS.
const handshakeTime = 5 * time.Second

// loadTLS reads the certificates for the connections to come. If it fails, the earlier ones stay.
func (s *Server) loadTLS(cfg *config.Config) error {
	settings := &cfg.TLS
	if settings.Port == 0 {
		return nil
	}
	if settings.CertFile == "" || settings.KeyFile == "" {
		return errors.New("tls-port needs tls-cert-file and tls-key-file")
	}
	certificate, err := tls.LoadX509KeyPair(cfg.Path(settings.CertFile), cfg.Path(settings.KeyFile))
	if err != nil {
		return fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	fresh := &tls.Config{
		Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: !settings.SessionCaching,
		DynamicRecordSizingDisabled: true, // a reply is of no use before all of it has come
		ClientAuth:                  map[string]tls.ClientAuthType{"yes": tls.RequireAndVerifyClientCert, "optional": tls.VerifyClientCertIfGiven}[settings.AuthClients],
	}
	switch settings.Versions {
	case config.TLSVersions{V12: true}:
		fresh.MaxVersion = tls.VersionTLS12
	case config.TLSVersions{V13: true}:
		fresh.MinVersion = tls.VersionTLS13
	}
	if fresh.ClientAuth != tls.NoClientCert {
		if fresh.ClientCAs, err = loadAuthorities(cfg); err != nil {
			return err
		}
	}
	s.tls = fresh
	s.sharedTLS.Store(fresh)
	return nil
}

// loadAuthorities never returns an empty or nil pool, which would trust nobody or every public authority.
func loadAuthorities(cfg *config.Config) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if name := cfg.TLS.CAFile; name != "" {
		pem, err := os.ReadFile(cfg.Path(name))
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-file: %w", err)
		}
		pool.AppendCertsFromPEM(pem)
	}
	if dir := cfg.TLS.CADir; dir != "" {
		files, err := os.ReadDir(cfg.Path(dir))
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		for _, file := range files {
			// Such a directory also has subdirectories, and keys that are not for us to read.
			if pem, err := os.ReadFile(filepath.Join(cfg.Path(dir), file.Name())); err == nil {
				pool.AppendCertsFromPEM(pem)
			}
		}
	}
	if pool.Equal(x509.NewCertPool()) {
		return nil, errors.New("no certificate in tls-ca-cert-file or tls-ca-cert-dir to check clients' against; or set tls-auth-clients no")
	}
	return pool, nil
}

// shakeHands has a goroutine do the handshake, and welcomes the connection if that succeeds.
func (s *Server) shakeHands(plain net.Conn) {
	conn := transport.ServeTLS(plain, s.tls)
	s.handshakes++
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), handshakeTime)
		defer cancel()
		err := conn.HandshakeContext(ctx)
		s.poller.Post(func() {
			if s.handshakes--; err != nil {
				s.log.Debug().Stringer("addr", plain.RemoteAddr()).Err(err).Msg("TLS handshake failed")
				plain.Close()
			} else if c := s.welcome(conn); c != nil {
				c.logInByCertificate(conn.ConnectionState().VerifiedChains)
			}
		})
	}()
}

func (c *client) logInByCertificate(chains [][]*x509.Certificate) {
	if c.server.config.TLS.UserField != "CN" || len(chains) == 0 {
		return
	}
	name := chains[0][0].Subject.CommonName
	if user := c.server.users.Get(name); user != nil && user.Enabled() {
		c.become(user, true)
	} else {
		c.logRefusal(acl.DeniedCertificate, nil, []byte(name))
	}
}
