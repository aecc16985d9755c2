package transport

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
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
	for _, kind := range []string{"tcp", "unix", "pumped"} {
		t.Run(kind, func(t *testing.T) {
			var listener net.Listener
			if kind == "unix" {
				listener = must(ListenUnix(socketPath(t), 0))
			} else {
				listener = must(net.Listen("tcp", "127.0.0.1:0"))
			}
			defer listener.Close()
			peer := must(net.Dial(listener.Addr().Network(), listener.Addr().String()))
			_ = peer.SetDeadline(time.Now().Add(patience))
			accepted := must(listener.Accept())
			if kind == "pumped" {
				accepted = struct{ net.Conn }{accepted} // hides the descriptor, as TLS does
			}
			l := &link{T: t, poller: must(NewPoller[int]()), peer: peer.(halfCloser)}
			l.conn = must(l.poller.Adopt(accepted, 7))
			defer l.poller.Close()
			defer l.close()
			defer peer.Close()
			test(l)
		})
	}
}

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

// fill writes until the connection takes no more, and returns what it took.
func (l *link) fill() (written []byte) {
	for random := rand.NewChaCha8([32]byte{}); ; {
		piece := make([]byte, 100_000)
		_, _ = random.Read(piece)
		n := must(l.conn.Write([][]byte{piece[:10], piece[10:]}))
		if written = append(written, piece[:n]...); n == 0 {
			return written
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
		buffer := make([]byte, 100)
		if got := buffer[:must(l.conn.Read(buffer))]; string(got) != "question" {
			l.Fatalf("read %q", got)
		}
		if _, err := l.conn.Read(buffer); !errors.Is(err, io.EOF) {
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
		written := l.fill()
		l.conn.Watch(Writable)
		received := make(chan []byte)
		go func() { received <- must(io.ReadAll(l.peer)) }()
		l.await(Writable)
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

func TestPostWakesWaitAndRunsInOrder(t *testing.T) {
	p := must(NewPoller[int]())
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
