package transport

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"os"
)

// sealSize is the most that is encrypted before the socket has taken it: four records.
const sealSize = 64 << 10

// ServeTLS is tls.Server for a connection that Adopt gets after its handshake.
func ServeTLS(conn net.Conn, config *tls.Config) *tls.Conn {
	return tls.Server(&wire{Conn: conn}, config)
}

// underlying returns the connection that ServeTLS was given, or else conn itself.
func underlying(conn net.Conn) net.Conn {
	if session, secure := conn.(*tls.Conn); secure {
		return session.NetConn().(*wire).Conn
	}
	return conn
}

// wire is what lies under a TLS connection: the net.Conn, until it is replaced by a socket that never blocks.
type wire struct {
	net.Conn
	socket Conn

	// allowance is how much more to read in this turn. It ends with a short read, after which another would find
	// nothing. And it counts encrypted bytes, or records that hold next to nothing could keep the loop for long.
	allowance int
	unsent    []byte // records that the socket has yet to take
}

// Read says that nothing is there with a time-out, the one error after which package tls reads on.
func (w *wire) Read(p []byte) (n int, err error) {
	if w.socket == nil {
		return w.Conn.Read(p)
	}
	if w.allowance > 0 {
		n, err = w.socket.Read(p)
	}
	if w.allowance -= n; n < len(p) {
		w.allowance = 0
	}
	if n == 0 && err == nil {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

// Write takes everything, because package tls cannot resume a write.
func (w *wire) Write(p []byte) (int, error) {
	switch {
	case w.socket == nil:
		return w.Conn.Write(p)
	case len(w.unsent) > 2*sealSize:
		return 0, errors.New("the peer asks for TLS messages that it does not read")
	}
	w.unsent = append(w.unsent, p...)
	return len(p), nil
}

// sealing is the buffers that the TLS connections of one poller share.
type sealing struct {
	plain, records []byte
	pieces         [1][]byte
}

// secured does TLS on the polling goroutine.
type secured struct {
	session *tls.Conn
	wire    *wire
	shared  *sealing
	enlist  func() // has the poller look at the connection

	// sealed is how much of the owner's output the unsent records hold. Write counts it once they have left,
	// so that closing loses nothing that was taken.
	sealed   int
	buffered bool // the session may have input that epoll does not know of
	watched  Readiness
	listed   bool
}

func newSecured(session *tls.Conn, socket Conn, shared *sealing) *secured {
	w := session.NetConn().(*wire)
	w.socket = socket
	return &secured{session: session, wire: w, shared: shared, buffered: true} // the handshake may have read on
}

func (c *secured) Read(p []byte) (n int, err error) {
	for c.wire.allowance = len(p); n < len(p) && err == nil; {
		var more int
		more, err = c.session.Read(p[n:])
		n += more
	}
	c.buffered = !errors.Is(err, os.ErrDeadlineExceeded)
	c.list()
	if n > 0 || !c.buffered {
		return n, nil // the session repeats any other error
	}
	return 0, err
}

func (c *secured) Write(pieces [][]byte) (n int, err error) {
	shared := c.shared
	for err = c.flush(); err == nil && len(c.wire.unsent) == 0; {
		n, c.sealed = n+c.sealed, 0
		if shared.plain = gather(shared.plain[:0], pieces, n); len(shared.plain) == 0 {
			break
		}
		c.wire.unsent = shared.records[:0]
		c.sealed, err = c.session.Write(shared.plain)
		shared.records = c.wire.unsent
		err = errors.Join(err, c.flush())
		c.wire.unsent = bytes.Clone(c.wire.unsent)
	}
	return n, err
}

// gather appends the pieces from an offset on, up to sealSize.
func gather(dst []byte, pieces [][]byte, offset int) []byte {
	for _, p := range pieces {
		skipped := min(offset, len(p))
		p, offset = p[skipped:], offset-skipped
		dst = append(dst, p[:min(len(p), sealSize-len(dst))]...)
	}
	return dst
}

func (c *secured) flush() error {
	w, pieces := c.wire, c.shared.pieces[:]
	if len(w.unsent) == 0 {
		return nil
	}
	pieces[0] = w.unsent
	n, err := w.socket.Write(pieces)
	if w.unsent = w.unsent[n:]; len(w.unsent) == 0 {
		w.unsent = nil
	}
	return err
}

func (c *secured) Watch(ready Readiness) {
	c.watched = ready
	c.wire.socket.Watch(ready)
	c.list()
}

func (c *secured) Descriptor() int { return c.wire.socket.Descriptor() }

func (c *secured) Close() {
	c.watched = 0
	_ = c.session.CloseWrite() // a courtesy, which a full socket goes without
	_ = c.flush()
	c.wire.socket.Close()
}

func (c *secured) list() {
	if !c.listed && c.report() != 0 {
		c.listed = true
		c.enlist()
	}
}

func (c *secured) unlistIfIdle() bool {
	c.listed = c.report() != 0
	return !c.listed
}

func (c *secured) report() Readiness {
	if !c.buffered {
		return 0
	}
	return c.watched & Readable
}
