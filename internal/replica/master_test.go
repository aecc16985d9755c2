package replica_test

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/resp"
)

var (
	history     = strings.Repeat("a", 40)
	nextHistory = strings.Repeat("b", 40)
)

const startOffset = 1000

// file returns an RDB file with some records, and no checksum.
func file(records string) string { return "REDIS0009" + records + "\xff" + strings.Repeat("\x00", 8) }

var oneKey = file("\x00\x06synced\x03yes")

// master says exactly what a test has it say.
type master struct {
	t        *testing.T
	listener net.Listener
	port     string

	conn     net.Conn
	received []byte
	offset   int
}

func newMaster(t *testing.T) *master {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m := &master{t: t, listener: listener}
	_, m.port, _ = net.SplitHostPort(listener.Addr().String())
	deadline := time.AfterFunc(brokertest.Patience, func() { listener.Close() })
	t.Cleanup(func() {
		deadline.Stop()
		listener.Close()
	})
	return m
}

// follow starts a broker that has a key of its own, and tells it to follow a master.
func follow(t *testing.T, flags ...string) (*master, *brokertest.Server, *brokertest.Conn) {
	t.Parallel()
	m, broker := newMaster(t), brokertest.Start(t, flags...)
	c := broker.Dial()
	c.Expect("+OK", "SET", "earlier", "data")
	c.Expect("+OK", "REPLICAOF", "127.0.0.1", m.port)
	return m, broker, c
}

func (m *master) accept() {
	m.t.Helper()
	conn, err := m.listener.Accept()
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(brokertest.Patience))
	m.conn, m.received = conn, nil
}

// dropCalls hangs up on all connections that wait to be accepted.
func (m *master) dropCalls() {
	m.t.Helper()
	last, err := net.Dial("tcp", m.listener.Addr().String())
	if err != nil {
		m.t.Fatal(err)
	}
	defer last.Close()
	for m.accept(); m.conn.RemoteAddr().String() != last.LocalAddr().String(); m.accept() {
		m.conn.Close()
	}
}

// next returns the broker's next request.
func (m *master) next() string {
	m.t.Helper()
	for {
		if words, size, _ := new(resp.Parser).Next(m.received, nil); size > 0 {
			m.received = m.received[size:]
			return strings.Trim(fmt.Sprintf("%s", words), "[]")
		}
		buffer := make([]byte, 1024)
		n, err := m.conn.Read(buffer)
		if m.received = append(m.received, buffer[:n]...); err != nil {
			m.t.Fatal(err)
		}
	}
}

func (m *master) write(text string) {
	m.t.Helper()
	if _, err := m.conn.Write([]byte(text)); err != nil {
		m.t.Fatal(err)
	}
}

func (m *master) answer(want, answer string) {
	m.t.Helper()
	if got := m.next(); got != want {
		m.t.Fatalf("the broker sent %q, want %q", got, want)
	}
	m.write(answer)
}

// greet takes a connection up to its PSYNC.
func (m *master) greet(wantPlace, answer string) {
	m.t.Helper()
	m.accept()
	m.answer("PING", "+PONG\r\n")
	m.negotiate(wantPlace, answer)
}

func (m *master) negotiate(wantPlace, answer string) {
	m.t.Helper()
	m.answer("REPLCONF capa eof capa psync2 capa broker", "+OK\r\n")
	m.answer("REPLCONF version 9.1.0", "-ERR Unrecognized REPLCONF option: version\r\n")
	m.answer("PSYNC "+wantPlace, answer)
}

var fullSync = fmt.Sprintf("\n+FULLRESYNC %s %d\r\n\n\n", history, startOffset)

func sized(file string) string { return fmt.Sprintf("$%d\r\n%s", len(file), file) }

// sync gives a broker that has no place in the stream a file.
func (m *master) sync(file string) {
	m.t.Helper()
	m.greet("? -1", fullSync+sized(file))
	m.offset = startOffset
	m.settle()
}

// send writes commands, whose words are split as a configuration file's are, to the stream.
func (m *master) send(commands ...string) {
	m.t.Helper()
	var stream []byte
	for _, command := range commands {
		var args []string
		words, _ := resp.SplitWords([]byte(command), nil)
		for _, word := range words {
			args = append(args, string(word))
		}
		stream = append(stream, brokertest.Encode(args)...)
	}
	m.write(string(stream))
	m.offset += len(stream)
}

// settle sends commands, and waits until the broker has acknowledged them.
func (m *master) settle(commands ...string) {
	m.t.Helper()
	m.send(append(commands, "REPLCONF GETACK *")...)
	for want := fmt.Sprintf("REPLCONF ACK %d FACK %[1]d", m.offset); m.next() != want; {
	}
}

func (m *master) place(history string) string { return history + " " + strconv.Itoa(m.offset+1) }

// await waits until INFO has a text.
func await(t *testing.T, c *brokertest.Conn, text string) {
	t.Helper()
	var info string
	err := brokertest.Poll(func() (bool, error) {
		info = c.Do("INFO", "replication").Text
		return strings.Contains(info, text), nil
	})
	if err != nil {
		t.Fatalf("waiting for %q: %v\n%s", text, err, info)
	}
}
