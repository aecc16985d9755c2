package brokertest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// Host is where every server of a test listens.
const Host = "127.0.0.1"

// PortOf returns the port of an address.
func PortOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// ReservedAddr returns a loopback address that stays free for a server which the test starts, and may stop and
// start again. Its port is below those that the system hands out.
func ReservedAddr(t testing.TB) string {
	t.Helper()
	const first, count = 10_000, 10_000
	for range 100 {
		if address, ok := Reserve(t, first+rand.IntN(count)); ok {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Reserve is ReservedAddr for a certain port. Until the test ends, the same port in UDP is held to keep other
// tests from choosing it.
func Reserve(t testing.TB, port int) (address string, ok bool) {
	address = net.JoinHostPort(Host, strconv.Itoa(port))
	claim, err := net.ListenPacket("udp", address)
	if err != nil {
		return "", false
	}
	t.Cleanup(func() { claim.Close() })
	return address, isFree(port)
}

// isFree binds without listening. A listener would block the port for as long as a process that is being forked has it.
func isFree(port int) bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) == nil &&
		unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}) == nil
}
