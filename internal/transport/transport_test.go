package transport

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const patience = time.Minute

// link is an adopted connection and its far end.
type link struct {
	*testing.T
	poller *Poller[int]
	conn   Conn
	peer   halfCloser
	closed bool
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// forEachKind runs a test on each kind of connection, which must all behave alike.
func forEachKind(t *testing.T, test func(*link)) {
	for _, kind := range []string{"tcp", "unix", "tls", "pumped", "relayed tcp", "relayed unix", "relayed tls"} {
		t.Run(kind, func(t *testing.T) { test(newLink(t, kind)) })
	}
}

func newLink(t *testing.T, kind string) *link {
	kind, relayed := strings.CutPrefix(kind, "relayed ")
	accepted, peer := connect(t, kind)
	l := &link{T: t, poller: must(NewPoller[int](map[bool]int{true: 2}[relayed])), peer: peer}
	l.conn = must(l.poller.Adopt(accepted, 7))
	t.Cleanup(func() {
		peer.Close()
		l.close()
		l.poller.Close()
	})
	return l
}

func connect(t *testing.T, kind string) (accepted net.Conn, peer halfCloser) {
	var listener net.Listener
	if kind == "unix" {
		listener = must(ListenUnix(socketPath(t), 0))
	} else {
		listener = must(net.Listen("tcp", "127.0.0.1:0"))
	}
	defer listener.Close()
	peer = must(net.Dial(listener.Addr().Network(), listener.Addr().String())).(halfCloser)
	_ = peer.SetDeadline(time.Now().Add(patience))
	switch accepted = must(listener.Accept()); kind {
	case "pumped":
		return struct{ net.Conn }{accepted}, peer // hides the descriptor
	case "tls":
		_, key, _ := ed25519.GenerateKey(nil)
		certificate := must(x509.CreateCertificate(rand.NewChaCha8([32]byte{}), &x509.Certificate{}, &x509.Certificate{}, key.Public(), key))
		server := ServeTLS(accepted, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}})
		client := tlsPeer{tls.Client(peer, &tls.Config{InsecureSkipVerify: true}), peer}
		shaken := make(chan error)
		go func() { shaken <- client.Handshake() }()
		must(0, errors.Join(server.Handshake(), <-shaken))
		return server, client
	}
	return accepted, peer
}

// tlsPeer ends its sending in both layers.
type tlsPeer struct {
	*tls.Conn
	under halfCloser
}

func (p tlsPeer) CloseWrite() error { return errors.Join(p.Conn.CloseWrite(), p.under.CloseWrite()) }

// socketPath is short, as a socket's must be, which t.TempDir's is not.
func socketPath(t *testing.T) string {
	dir := must(os.MkdirTemp("", "s"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func (l *link) close() {
	if !l.closed {
		l.closed = true
		l.conn.Close()
	}
}

func (l *link) poll(timeout time.Duration) (ready Readiness) {
	for _, event := range must(l.poller.Wait(timeout)) {
		if event.Owner != 7 {
			l.Fatalf("an event for owner %d", event.Owner)
		}
		ready |= event.Ready
	}
	return ready
}

func (l *link) await(want Readiness) {
	l.Helper()
	for deadline := time.Now().Add(patience); l.poll(time.Second)&want == 0; {
		if time.Now().After(deadline) {
			l.Fatalf("never got readiness %04b", want)
		}
	}
}

func (l *link) expectQuiet() {
	l.Helper()
	if ready := l.poll(5 * time.Millisecond); ready != 0 {
		l.Fatalf("unexpected readiness %04b", ready)
	}
}

// fill writes until the connection takes no more, and returns what it took and what it left.
func (l *link) fill() (written, left []byte) {
	for random := rand.NewChaCha8([32]byte{}); ; {
		more := make([]byte, 100_000)
		_, _ = random.Read(more)
		n := must(l.conn.Write([][]byte{left, more}))
		left = append(left, more...)
		if written, left = append(written, left[:n]...), left[n:]; n == 0 {
			return written, left
		}
	}
}

// read waits for the next bytes, or for an error.
func (l *link) read(size int) (string, error) {
	l.conn.Watch(Readable)
	for buffer := make([]byte, size); ; {
		l.await(Readable)
		if n, err := l.conn.Read(buffer); n > 0 || err != nil {
			return string(buffer[:n]), err
		}
	}
}

func TestReadableHoldsUntilRead(t *testing.T) {
	forEachKind(t, func(l *link) {
		buffer := make([]byte, 2)
		if n := must(l.conn.Read(buffer)); n != 0 {
			l.Fatalf("read %d bytes of none", n)
		}
		must(l.peer.Write([]byte("abc")))
		l.await(Readable)
		l.await(Readable)
		l.conn.Watch(0)
		l.expectQuiet()
		l.conn.Watch(Readable)
		for _, want := range []string{"ab", "c"} {
			l.await(Readable)
			if got := buffer[:must(l.conn.Read(buffer))]; string(got) != want {
				l.Fatalf("read %q, want %q", got, want)
			}
		}
		l.expectQuiet()
	})
}

func TestAHalfClosedPeerIsStillAnswered(t *testing.T) {
	forEachKind(t, func(l *link) {
		must(l.peer.Write([]byte("question")))
		must(0, l.peer.CloseWrite())
		l.conn.Watch(0)
		l.await(HungUp)
		l.expectQuiet()
		if got := must(l.read(100)); got != "question" {
			l.Fatalf("read %q", got)
		}
		if _, err := l.read(100); !errors.Is(err, io.EOF) {
			l.Fatalf("got %v, want EOF", err)
		}
		must(l.conn.Write([][]byte{[]byte("answer")}))
		l.close()
		if got := must(io.ReadAll(l.peer)); string(got) != "answer" {
			l.Fatalf("the peer read %q", got)
		}
	})
}

func TestAFullConnectionBecomesWritableAndLosesNothing(t *testing.T) {
	forEachKind(t, func(l *link) {
		written, left := l.fill()
		l.conn.Watch(Writable)
		received := make(chan []byte)
		go func() { received <- must(io.ReadAll(l.peer)) }()
		for rest := left; len(rest) > 0; rest = rest[must(l.conn.Write([][]byte{rest})):] {
			l.await(Writable)
		}
		written = append(written, left...)
		l.close()
		l.expectQuiet()
		if got := <-received; !bytes.Equal(got, written) {
			l.Fatalf("the peer read %d bytes, which are not the %d written", len(got), len(written))
		}
	})
}

func TestAVanishedPeerIsBroken(t *testing.T) {
	forEachKind(t, func(l *link) {
		l.fill()
		must(l.peer.Read(make([]byte, 1))) // to close before anything has arrived would look like a half close
		l.peer.Close()
		l.conn.Watch(0)
		l.await(Broken)
	})
}

func TestEchoKeepsEveryByteInOrder(t *testing.T) {
	sent := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(sent)
	forEachKind(t, func(l *link) {
		go func() {
			must(l.peer.Write(sent))
			must(0, l.peer.CloseWrite())
		}()
		received := make(chan []byte)
		go func() { received <- must(io.ReadAll(l.peer)) }()

		for buffer, random := make([]byte, 300_000), rand.New(rand.NewPCG(1, 2)); ; {
			l.conn.Watch(Readable)
			l.await(Readable)
			n, err := l.conn.Read(buffer[:1+random.IntN(len(buffer))])
			if err != nil {
				break
			}
			l.conn.Watch(Writable)
			for rest := buffer[:n]; len(rest) > 0; rest = rest[must(l.conn.Write([][]byte{rest})):] {
				l.await(Writable)
			}
		}
		l.close()
		if got := <-received; !bytes.Equal(got, sent) {
			l.Fatalf("the echo of %d bytes has %d, or differs", len(sent), len(got))
		}
	})
}

func TestWhatAPeerSentBeforeItVanishedIsRead(t *testing.T) {
	forEachKind(t, func(l *link) {
		l.conn.Watch(0)
		sent := strings.Repeat("x", 50_000)
		must(io.WriteString(l.peer, sent))
		l.peer.Close()
		var got string
		for err := error(nil); err == nil; {
			var more string
			more, err = l.read(1000)
			got += more
		}
		if got != sent {
			l.Fatalf("read %d bytes of %d", len(got), len(sent))
		}
	})
}

func TestPostWakesWaitAndRunsInOrder(t *testing.T) {
	p := must(NewPoller[int](0))
	defer p.Close()
	const posts = 1000
	ran := 0
	go func() {
		for i := range posts {
			p.Post(func() {
				if ran++; ran != i+1 {
					t.Errorf("post %d ran as number %d", i+1, ran)
				}
			})
		}
	}()
	for ran < posts {
		must(p.Wait(time.Hour))
	}
}

func TestListenUnixReplacesOnlyADeadSocket(t *testing.T) {
	path := socketPath(t)
	first := must(ListenUnix(path, 0o660))
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o660 {
		t.Errorf("the mode is %o", mode)
	}
	if _, err := ListenUnix(path, 0); err == nil {
		t.Error("it took a live server's socket")
	}
	first.(*net.UnixListener).SetUnlinkOnClose(false)
	first.Close()
	must(ListenUnix(path, 0)).Close()

	must(0, os.WriteFile(path, []byte("precious"), 0o600))
	if _, err := ListenUnix(path, 0); err == nil {
		t.Error("it replaced a file")
	}
}

// Its owner may read on after Broken, to run what the peer sent last, and must then come to an end.
func TestAPeerThatOnlyStopsReceivingIsNotReadForEver(t *testing.T) {
	l := newLink(t, "relayed unix")
	must(0, l.peer.(*net.UnixConn).CloseRead())
	must(l.conn.Write([][]byte{[]byte("answer")}))
	l.await(Broken)
	if n, err := l.conn.Read(make([]byte, 1)); err == nil {
		t.Fatalf("read %d bytes and no error from a connection that has ended", n)
	}
}

func TestTinyTLSRecordsDoNotProlongARead(t *testing.T) {
	l := newLink(t, "tls")
	const records = 500
	for range records {
		must(l.peer.Write([]byte("x")))
	}
	for total := 0; total < records; {
		n := len(must(l.read(records)))
		if total += n; n > records/2 {
			t.Fatalf("a read of %d bytes opened %d records", records, n)
		}
	}
}
