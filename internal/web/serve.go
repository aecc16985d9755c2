package web

import (
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/host"
)

const (
	// maxConnections bounds the descriptors and the memory that the HTTP port takes from the broker.
	maxConnections = 128

	// grace is how long a request may take before its connection can be closed to make room.
	grace = 5 * time.Second
)

// Serve serves the site on the listeners until stop is called. If secure is not nil, it gives the TLS
// settings for each new connection.
func (s *Site) Serve(listeners []net.Listener, secure func() *tls.Config, logger zerolog.Logger) (stop func()) {
	open := &connections{since: map[net.Conn]time.Time{}}
	server := &http.Server{
		Handler: s, ConnState: open.track, ErrorLog: log.New(debugLog{logger}, "", 0), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	for _, l := range listeners {
		go server.Serve(gate{l, open, secure}) //nolint:errcheck // it tries again after any error but the listener's end
	}
	return func() { server.Close() }
}

// debugLog takes net/http's complaints, most of which are about strangers' failed handshakes.
type debugLog struct{ zerolog.Logger }

func (l debugLog) Write(line []byte) (int, error) {
	level := zerolog.DebugLevel
	if strings.HasPrefix(string(line), "http: panic") {
		level = zerolog.ErrorLevel
	}
	l.WithLevel(level).Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}

// gate is a listener that closes the connections for which there is no room.
type gate struct {
	net.Listener
	open   *connections
	secure func() *tls.Config
}

func (g gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		switch {
		case err != nil:
			return nil, err
		case host.FilesAreScarce() || !g.open.makeRoom():
			conn.Close()
		case g.secure != nil:
			return tls.Server(conn, g.secure()), nil
		default:
			return conn, nil
		}
	}
}

type connections struct {
	mu    sync.Mutex
	since map[net.Conn]time.Time // from when it may be closed
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // closing which never waits
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateNew, http.StateIdle:
		c.since[conn] = time.Now()
	case http.StateActive:
		c.since[conn] = time.Now().Add(grace)
	default:
		delete(c.since, conn)
	}
}

// makeRoom closes the connection that has been silent or slow for longest, if need be, so that such ones
// cannot keep a health check out.
func (c *connections) makeRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.since) < maxConnections {
		return true
	}
	var oldest net.Conn
	earliest := time.Now()
	for conn, since := range c.since {
		if !since.After(earliest) {
			oldest, earliest = conn, since
		}
	}
	if oldest != nil {
		oldest.Close()
		delete(c.since, oldest)
	}
	return oldest != nil
}
