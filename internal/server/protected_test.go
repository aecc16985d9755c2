package server

import (
	"bufio"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/config"
)

// disguised is one end of a pipe that claims to come from an address.
type disguised struct {
	net.Conn
	from string
}

func (d disguised) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(d.from), 1))
}

func TestProtectedMode(t *testing.T) {
	s := openOnSocket(t, config.Default(), Options{})
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()
	defer func() {
		s.Stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	}()

	connect := func(from string) net.Conn {
		near, far := net.Pipe()
		t.Cleanup(func() { near.Close() })
		_ = near.SetDeadline(time.Now().Add(time.Minute))
		s.poller.Post(func() { s.welcome(disguised{far, from}) })
		return near
	}
	expect := func(conn net.Conn, request, want string) {
		t.Helper()
		go func() { _, _ = io.WriteString(conn, request+"\r\n") }()
		reply, err := bufio.NewReader(conn).ReadString('\n')
		if err != nil {
			reply = err.Error()
		}
		if !strings.HasPrefix(reply, want) {
			t.Fatalf("%s: got %q, want %s", request, reply, want)
		}
	}

	const elsewhere = "192.0.2.1"
	expect(connect(elsewhere), "PING", "-DENIED")
	expect(connect("2001:db8::1"), "PING", "-DENIED")
	for _, loopback := range []string{"127.0.0.2", "::1", "::ffff:127.0.0.1"} {
		expect(connect(loopback), "PING", "+PONG")
	}

	operator := connect("127.0.0.1")
	expect(operator, "CONFIG SET requirepass secret", "+OK")
	expect(connect(elsewhere), "AUTH secret", "+OK")
	stranger := connect(elsewhere)
	expect(stranger, "PING", "-NOAUTH")
	expect(operator, `CONFIG SET requirepass ""`, "+OK")
	expect(stranger, "", "EOF")

	expect(operator, "CONFIG SET protected-mode no", "+OK")
	expect(connect(elsewhere), "PING", "+PONG")
}
