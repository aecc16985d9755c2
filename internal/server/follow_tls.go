package server

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"example.org/broker/internal/config"
)

// masterTLS reads the certificates for a connection to the master. Without authorities of its own, the
// broker trusts the system's.
func masterTLS(cfg *config.Config) (_ *tls.Config, err error) {
	host, _ := cfg.Following.Master.Split()
	settings := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if cfg.TLS.Versions == (config.TLSVersions{V13: true}) {
		settings.MinVersion = tls.VersionTLS13
	}
	if name := cmp.Or(cfg.Following.CertFile, cfg.TLS.CertFile); name != "" {
		certificate, err := tls.LoadX509KeyPair(cfg.Path(name), cfg.Path(cmp.Or(cfg.Following.KeyFile, cfg.TLS.KeyFile)))
		if err != nil {
			return nil, fmt.Errorf("the certificate to show the master: %w", err)
		}
		settings.Certificates = []tls.Certificate{certificate}
	}
	if cfg.TLS.CAFile == "" && cfg.TLS.CADir == "" {
		return settings, nil
	}
	authorities, err := loadAuthorities(cfg)
	if err != nil {
		return nil, err
	}
	// Redis never looks at a master's name, so many have a certificate without one. No public authority signs
	// such a certificate. One that does name hosts must name this one.
	settings.InsecureSkipVerify = true
	settings.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
		if len(leaf.DNSNames)+len(leaf.IPAddresses) > 0 {
			options.DNSName = host
		}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		_, err := leaf.Verify(options)
		return err
	}
	return settings, nil
}
