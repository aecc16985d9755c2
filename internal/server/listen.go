package server

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.org/broker/internal/host"
)

func (s *Server) listen() error {
	for _, address := range strings.Fields(s.config.Bind) {
		address, optional := strings.CutPrefix(address, "-")
		network := "tcp"
		switch {
		case address == "*" || address == "0.0.0.0":
			network, address = "tcp4", ""
		case address == "::*" || address == "::":
			network, address = "tcp6", ""
		}
		l, err := net.Listen(network, net.JoinHostPort(address, strconv.FormatInt(s.config.Port, 10)))
		if err != nil && (!optional || errors.Is(err, syscall.EADDRINUSE)) {
			return err
		}
		if err != nil {
			continue
		}
		s.listeners = append(s.listeners, l)
		if !l.Addr().(*net.TCPAddr).IP.IsLoopback() {
			s.log.Warn().Stringer("address", l.Addr()).Msg("anyone who can reach this address has full access")
		}
	}
	if len(s.listeners) == 0 {
		return fmt.Errorf("none of the addresses %q is available", s.config.Bind)
	}
	return nil
}

func (s *Server) closeListeners() {
	for _, l := range s.listeners {
		l.Close()
	}
}

// accept runs on a goroutine of its own until the listener is closed.
func (s *Server) accept(l net.Listener) {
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
				s.admit(conn.(*net.TCPConn))
				<-waiting
			})
		}
		failing = err != nil
	}
}

func (s *Server) admit(conn *net.TCPConn) {
	if s.stopping {
		conn.Close()
		return
	}
	if int64(len(s.clients)) >= s.config.MaxClients || takesReservedFile(conn) {
		s.stats.rejectedConnections++
		_, _ = io.WriteString(conn, "-ERR max number of clients reached\r\n") // an empty socket takes it at once
		conn.Close()
		return
	}
	idle := time.Duration(s.config.TCPKeepAlive) * time.Second
	_ = conn.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})

	s.lastID++
	s.readClock()
	c := newClient(s, s.lastID, conn)
	var err error
	if c.conn, err = s.poller.Adopt(conn, c); err != nil {
		s.log.Warn().Err(err).Msg("cannot take a connection")
		return
	}
	s.clients[c.id] = c
	s.stats.connections++
}

// takesReservedFile keeps descriptors free for the store, which must never run out of them. A new
// descriptor is always the lowest free one, so its number tells how many are in use.
func takesReservedFile(conn syscall.Conn) (takes bool) {
	limit := host.FileLimit()
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { takes = int(fd) >= limit-min(limit/3, 512) })
	}
	return takes
}
