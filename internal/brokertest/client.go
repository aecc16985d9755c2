package brokertest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is long enough for an overloaded machine.
const Patience = 60 * time.Second

// Client is a raw RESP2 and RESP3 connection. An error reply is a [Reply]; a Go error means that the
// connection broke, the framing was wrong or [Patience] ran out. One goroutine may send while another receives.
type Client struct {
	conn *net.TCPConn
	in   *bufio.Reader
}

// Dial connects to the server at addr.
func Dial(addr string) (*Client, error) {
	conn, err := net.DialTimeout("tcp", addr, Patience)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn.(*net.TCPConn), in: bufio.NewReader(conn)}, nil
}

// Close hangs up.
func (c *Client) Close() error { return c.conn.Close() }

// CloseWrite tells the server that no more requests follow. Replies can still be received.
func (c *Client) CloseWrite() error { return c.conn.CloseWrite() }

// IsClosed reports whether err means that the server closed the connection.
func IsClosed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Do sends a command and returns the next reply.
func (c *Client) Do(args ...string) (Reply, error) {
	if err := c.Send(args...); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Send sends a command without waiting for its reply.
func (c *Client) Send(args ...string) error { return c.SendRaw(Encode(args)) }

// SendRaw sends bytes as they are.
func (c *Client) SendRaw(data []byte) error {
	if err := c.conn.SetWriteDeadline(time.Now().Add(Patience)); err != nil {
		return err
	}
	_, err := c.conn.Write(data)
	return err
}

// Encode returns the wire form of a pipeline of commands.
func Encode(commands ...[]string) []byte {
	var data []byte
	for _, args := range commands {
		data = fmt.Appendf(data, "*%d\r\n", len(args))
		for _, arg := range args {
			data = fmt.Appendf(data, "$%d\r\n%s\r\n", len(arg), arg)
		}
	}
	return data
}

// Receive returns the next reply or push.
func (c *Client) Receive() (Reply, error) {
	if err := c.conn.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		return Reply{}, err
	}
	return readReply(c.in)
}

// Info returns one field of a section of INFO, or "" if there is no such field.
func (c *Client) Info(section, field string) (string, error) {
	reply, err := c.Do("INFO", section)
	_, rest, _ := strings.Cut(reply.Text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value, err
}

// Parse reads one reply that did not come over a connection.
func Parse(encoded string) (Reply, error) {
	return readReply(bufio.NewReader(strings.NewReader(encoded)))
}

func readReply(in *bufio.Reader) (Reply, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	header, ok := strings.CutSuffix(line, "\r\n")
	if !ok || header == "" {
		return Reply{}, fmt.Errorf("malformed reply line %q", line)
	}
	switch header {
	case "$-1":
		return Reply{Kind: NullBulk}, nil
	case "*-1":
		return Reply{Kind: NullArray}, nil
	}

	kind, text := Kind(header[0]), header[1:]
	switch kind {
	case Simple, Error, Integer, Null, Double, Boolean, BigNumber:
		return Reply{Kind: kind, Text: text}, nil
	case Bulk, Verbatim, Array, Map, Set, Push:
		size, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return Reply{}, fmt.Errorf("malformed length in %q", line)
		}
		if kind == Bulk || kind == Verbatim {
			return readString(in, kind, int(size))
		}
		return readAggregate(in, kind, int(size))
	}
	return Reply{}, fmt.Errorf("unknown reply type in %q", line)
}

func readString(in *bufio.Reader, kind Kind, size int) (Reply, error) {
	data := make([]byte, size+2)
	if _, err := io.ReadFull(in, data); err != nil {
		return Reply{}, err
	}
	if end := string(data[size:]); end != "\r\n" {
		return Reply{}, fmt.Errorf("a string of %d bytes ends in %q", size, end)
	}
	return Reply{Kind: kind, Text: string(data[:size])}, nil
}

func readAggregate(in *bufio.Reader, kind Kind, size int) (Reply, error) {
	if kind == Map {
		size *= 2
	}
	reply := Reply{Kind: kind}
	for range size {
		elem, err := readReply(in)
		if err != nil {
			return Reply{}, err
		}
		reply.Elems = append(reply.Elems, elem)
	}
	return reply, nil
}

// Conn is a [Client] for the test's own goroutine: its methods fail the test instead of returning an error.
type Conn struct {
	*Client
	t testing.TB
}

// Do sends a command and returns the next reply.
func (c *Conn) Do(args ...string) Reply {
	c.t.Helper()
	reply, err := c.Client.Do(args...)
	if err != nil {
		c.t.Fatalf("%.200s: %v", FormatCommand(args), err)
	}
	return reply
}

// Expect sends a command and fails the test unless the reply matches want, in the notation of transcripts.
func (c *Conn) Expect(want string, args ...string) {
	c.t.Helper()
	match, err := parsePattern(want)
	if err != nil {
		c.t.Fatalf("expected reply %s: %v", want, err)
	}
	if got := c.Do(args...); !match(got, variables{}) {
		c.t.Fatalf("%.200s\n got: %.2000s\nwant: %.2000s", FormatCommand(args), got, want)
	}
}

// Poll calls done until it reports true or fails, or until [Patience] runs out.
func Poll(done func() (bool, error)) error {
	deadline := time.Now().Add(Patience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still waiting after %v", Patience)
		}
		time.Sleep(pause)
	}
}

// Await fails the test unless a condition comes true within [Patience].
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if err := Poll(func() (bool, error) { return holds(), nil }); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}
