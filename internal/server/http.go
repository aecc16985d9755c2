package server

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"

	"example.org/broker/internal/config"
	"example.org/broker/internal/dashboard"
	"example.org/broker/internal/metrics"
	"example.org/broker/internal/web"
)

// openHTTP follows listen, so that the default port never takes the place of one that was asked for.
func (s *Server) openHTTP() error {
	listeners, err := s.listenHTTP()
	switch {
	case err != nil && s.config.HTTP.Port.Auto:
		s.log.Warn().Err(err).Msg("the dashboard and monitoring are off: set http-port to a free port, or to 0")
		return nil
	case err != nil:
		return fmt.Errorf("http-port: %w", err)
	case len(listeners) == 0:
		return nil
	}

	scheme, secure := "http", (func() *tls.Config)(nil)
	if s.tls != nil {
		scheme, secure = "https", s.sharedTLS.Load
	}
	names := slices.Clone(s.config.HTTP.Hosts)
	for address := range strings.FieldsSeq(strings.ToLower(s.config.Bind)) {
		names = append(names, strings.TrimPrefix(address, "-"))
	}
	in := s.inProcess()
	site := web.New(in, func(host string) bool {
		return slices.Contains(names, host) || secure != nil && secure().Certificates[0].Leaf.VerifyHostname(host) == nil
	})
	// These are served during recovery too, when Site.Dial fails with inproc.ErrLoading.
	dashboard.Mount(site)
	metrics.Mount(site, in.condition)
	s.stopHTTP = site.Serve(listeners, secure, s.log)

	address := *listeners[0].Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() { // which no browser opens
		address.IP = map[bool]net.IP{true: net.IPv4(127, 0, 0, 1), false: net.IPv6loopback}[address.IP.To4() != nil]
	}
	s.poller.Post(func() { // once the start has succeeded
		s.log.Info().Str("url", scheme+"://"+address.String()).Msg("serving the dashboard")
	})
	return nil
}

// listenHTTP binds the HTTP port on all of the addresses of RESP, or on none.
func (s *Server) listenHTTP() ([]net.Listener, error) {
	port := s.config.HTTP.Port.Number
	if resp := cmp.Or(s.config.Port, s.config.TLS.Port); s.config.HTTP.Port.Auto && resp != 0 {
		if port = resp + config.HTTPPortOffset; port > math.MaxUint16 {
			return nil, fmt.Errorf("there is no port %d", port)
		}
		if g := &s.config.Group; strings.HasSuffix(cmp.Or(g.Bind, g.Peers[g.Node]), fmt.Sprint(":", port)) {
			return nil, fmt.Errorf("the port %d is for peers", port)
		}
	}
	return s.listenTCP(port)
}

func (s *Server) closeHTTP() {
	if s.stopHTTP != nil {
		s.stopHTTP()
	}
}
