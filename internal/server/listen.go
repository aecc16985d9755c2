package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.org/broker/internal/host"
	"example.org/broker/internal/transport"
)

const errProtectedMode = "DENIED The server is running in protected mode: the default user needs no password, so only connections " +
	"from this machine are served. Set a password with requirepass or, if the network is trusted, set protected-mode to no."

// listener is a socket that clients connect to.
type listener struct {
	net.Listener
	secure bool // they speak TLS
}

func (s *Server) listen() error {
	cfg := &s.config
	if cfg.Port == 0 && cfg.TLS.Port == 0 && cfg.UnixSocket == "" {
		return errors.New("port is 0, and neither tls-port nor unixsocket is set")
	}
	for _, port := range []struct {
		number int64
		secure bool
	}{{cfg.Port, false}, {cfg.TLS.Port, true}} {
		sockets, err := s.listenTCP(port.number)
		if err != nil {
			return err
		}
		for _, l := range sockets {
			s.listeners = append(s.listeners, listener{l, port.secure})
		}
	}
	if cfg.UnixSocket != "" {
		l, err := transport.ListenUnix(cfg.Path(cfg.UnixSocket), fs.FileMode(cfg.UnixSocketPerm))
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener{Listener: l})
	}

	i := slices.IndexFunc(s.listeners, func(l listener) bool { return !isLocal(l.Addr()) })
	switch {
	case i < 0 || !s.users.Default().Open():
	case cfg.ProtectedMode:
		s.log.Warn().Msg("protected mode: other machines are refused until requirepass is set")
	default:
		s.log.Warn().Stringer("address", s.listeners[i].Addr()).Msg("anyone who can reach this address is served without a password")
	}
	return nil
}

// listenTCP listens on a port, unless it is 0, at all the addresses of bind or at none.
func (s *Server) listenTCP(port int64) (sockets []net.Listener, _ error) {
	if port == 0 {
		return nil, nil
	}
	for address := range strings.FieldsSeq(s.config.Bind) {
		address, optional := strings.CutPrefix(address, "-")
		network := "tcp"
		switch address {
		case "*", "0.0.0.0":
			network, address = "tcp4", ""
		case "::*", "::":
			network, address = "tcp6", ""
		}
		l, err := net.Listen(network, net.JoinHostPort(address, strconv.FormatInt(port, 10)))
		if err == nil {
			sockets = append(sockets, l)
		} else if !optional || errors.Is(err, syscall.EADDRINUSE) {
			for _, l := range sockets {
				l.Close()
			}
			return nil, err
		}
	}
	if len(sockets) == 0 {
		return nil, fmt.Errorf("none of the addresses %q is available", s.config.Bind)
	}
	return sockets, nil
}

func (s *Server) closeListeners() {
	for _, l := range s.listeners {
		l.Close()
	}
}

// accept runs on a goroutine of its own until the listener is closed.
func (s *Server) accept(l listener) {
	// A few connections at a time may wait for the loop, so that a flood cannot take the reserve.
	waiting := make(chan struct{}, 4)
	for failing := false; ; {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			if !failing {
				s.log.Warn().Err(err).Msg("cannot accept connections for now")
			}
			time.Sleep(20 * time.Millisecond)
		} else {
			select {
			case waiting <- struct{}{}:
			case <-s.done:
				conn.Close()
				return
			}
			s.poller.Post(func() {
				s.admit(conn, l.secure)
				<-waiting
			})
		}
		failing = err != nil
	}
}

// admit takes a new connection if there is room for it.
func (s *Server) admit(conn net.Conn, secure bool) {
	if int64(len(s.clients)+s.handshakes) >= min(s.config.MaxClients, s.Store.FilesForClients()) || host.FilesAreScarce() {
		if secure { // it could not read the reason
			s.stats.rejectedConnections++
			conn.Close()
		} else {
			s.turnAway(conn, "ERR max number of clients reached")
		}
		return
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		idle := time.Duration(s.config.TCPKeepAlive) * time.Second
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})
	}
	if secure {
		s.shakeHands(conn)
	} else {
		s.welcome(conn)
	}
}

func (s *Server) turnAway(conn net.Conn, reason string) {
	s.stats.rejectedConnections++
	_, _ = io.WriteString(conn, "-"+reason+"\r\n") // an empty socket takes it at once
	conn.Close()
}

// welcome makes a client of a connection. It returns nil if it has closed it instead.
func (s *Server) welcome(conn net.Conn) *client {
	local := isLocal(conn.RemoteAddr())
	switch {
	case s.stopping:
		conn.Close()
		return nil
	case !local && s.isProtected():
		s.turnAway(conn, errProtectedMode)
		return nil
	}
	s.lastID++
	s.readClock()
	c := newClient(s, s.lastID, conn)
	if path, ok := conn.LocalAddr().(*net.UnixAddr); ok {
		c.addr, c.localAddr = path.Name+":0", path.Name+":0"
	}
	adopted, err := s.poller.Adopt(conn, c)
	if err != nil {
		s.log.Warn().Err(err).Msg("cannot take a connection")
		return nil
	}
	c.local, c.conn = local, guestConn{adopted, c}
	c.logOut()
	s.clients[c.id] = c
	s.stats.connections++
	return c
}

// isProtected reports whether only this machine is served.
func (s *Server) isProtected() bool { return s.config.ProtectedMode && s.users.Default().Open() }

// isLocal reports whether an address is loopback's or a Unix socket's.
func isLocal(addr net.Addr) bool {
	tcp, isTCP := addr.(*net.TCPAddr)
	return !isTCP || tcp.IP.IsLoopback()
}
