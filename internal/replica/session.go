package replica

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
)

const (
	readSize = 256 << 10

	// lastCall is how long a link that is finishing goes on receiving, for what was already on its way.
	lastCall = 50 * time.Millisecond

	// idSize is that of a replication ID, and of the mark after a file of unknown size.
	idSize = 40
)

var errHungUp = errors.New("the master closed the connection")

// session is one connection to the master.
type session struct {
	*Link
	terms   Terms
	timeout time.Duration
	socket  net.Conn // under conn, if that is TLS
	conn    net.Conn
	spool   *spool
	in      *bufio.Reader // from the spool
	helpers sync.WaitGroup

	load      engine.Import
	ackWanted chan struct{}
	streaming atomic.Bool // the data is this master's

	// In bytes of the connection: where the file begins, and its size or -1; the offset of the first.
	syncStart, syncSize, streamBase atomic.Int64
}

func (l *Link) dial(ctx context.Context, terms Terms) (*session, error) {
	s := &session{
		Link: l, terms: terms, timeout: time.Duration(terms.Config.Following.Timeout) * time.Second,
		spool: newSpool(filepath.Dir(l.dir), l.host.Surplus), ackWanted: make(chan struct{}, 1),
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	master := config.MasterAddress(terms.Upstream.Master)
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(master.Split()))
	if err != nil {
		return nil, err
	}
	s.socket, s.conn = socket, socket
	if terms.TLS != nil {
		secured := tls.Client(socket, terms.TLS)
		if err := secured.HandshakeContext(ctx); err != nil {
			socket.Close()
			return nil, fmt.Errorf("TLS: %w", err)
		}
		s.conn = secured
	}
	s.in = bufio.NewReaderSize(s.spool, readSize)
	s.syncSize.Store(-1)
	s.helpers.Go(s.receive)
	l.use(s)
	return s, nil
}

// receive takes all that the master sends as it comes, however busy we are. Left with the master, it would
// count against the limit of a replica's output buffer, and a long load would never be followed by a stream.
func (s *session) receive() {
	buffer := make([]byte, readSize)
	for {
		_ = s.conn.SetReadDeadline(time.Now().Add(s.timeout)) // if that fails, so does Read
		n, err := s.conn.Read(buffer)
		if n > 0 {
			s.lastHeard.Store(time.Now().UnixNano())
			s.spool.put(buffer[:n])
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			err = errHungUp
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = fmt.Errorf("the master has sent nothing for %v (repl-timeout)", s.timeout)
		}
		s.spool.end(err)
		return
	}
}

func (s *session) hangUp() { s.socket.Close() }

func (s *session) hangUpSoon() { time.AfterFunc(lastCall, s.hangUp) }

func (s *session) close() {
	s.use(nil)
	s.hangUp()
	s.spool.discard()
	s.helpers.Wait()
}

// consumed is how many of the connection's bytes have been dealt with.
func (s *session) consumed() int64 { return s.spool.taken.Load() - int64(s.in.Buffered()) }

func (s *session) send(words ...string) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.timeout)) // if that fails, so does Write
	_, err := s.conn.Write(resp.AppendRequest(nil, words...))
	return err
}

// line returns the next one that is not empty. A master sends empty ones while it prepares a file.
func (s *session) line() (string, error) {
	for {
		line, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return "", unexpected(string(line))
		}
		if text := strings.TrimRight(string(line), "\r\n"); text != "" || err != nil {
			return text, err
		}
	}
}

func unexpected(line string) error {
	if text, isError := strings.CutPrefix(line, "-"); isError {
		return fmt.Errorf("the master answers %.200q", text)
	}
	return fmt.Errorf("this is no master: it answers %.40q", line)
}

func (s *session) ask(words ...string) (string, error) {
	if err := s.send(words...); err != nil {
		return "", err
	}
	return s.line()
}

// handshake returns the place from which the master will send its stream, and whether a file comes first.
//
// It announces no port. A Sentinel that watches the master would take the broker for one of its replicas,
// and after the cut-over make it follow again, at the cost of all writes since.
func (s *session) handshake() (at engine.Position, full bool, err error) {
	if err := s.logIn(); err != nil {
		return at, false, err
	}
	// A master may know neither. Without the version, Valkey writes a format that lacks fields' deadlines.
	for _, option := range [][]string{{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "broker"}, {"REPLCONF", "version", "9.1.0"}} {
		if _, err := s.ask(option...); err != nil {
			return at, false, err
		}
	}
	at = s.terms.Upstream.Position
	history, next := "?", "-1"
	if at.History != "" {
		history, next = at.History, strconv.FormatInt(at.Offset+1, 10)
	}
	answer, err := s.ask("PSYNC", history, next)
	if err != nil {
		return at, false, err
	}
	switch words := strings.Split(answer, " "); {
	case words[0] == "+CONTINUE" && at.History != "":
		if len(words) > 1 && isID(words[1]) {
			at.History = words[1] // another, after a failover
		}
		return at, false, nil
	case words[0] == "+FULLRESYNC" && len(words) == 3 && isID(words[1]):
		if offset, err := strconv.ParseUint(words[2], 10, 62); err == nil {
			return engine.Position{History: words[1], Offset: int64(offset)}, true, nil
		}
	}
	return at, false, fmt.Errorf("PSYNC: %w", unexpected(answer))
}

func isID(word string) bool {
	return len(word) == idSize && !strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (s *session) logIn() error {
	request, settings := []string{"PING"}, s.terms.Config.Following
	switch {
	case settings.User != "":
		request = []string{"AUTH", settings.User, settings.Password}
	case settings.Password != "":
		request = []string{"AUTH", settings.Password}
	}
	switch answer, err := s.ask(request...); {
	case err != nil && s.terms.TLS == nil:
		return fmt.Errorf("%w, before any answer; if it expects TLS, set tls-replication", err)
	case err != nil:
		return err
	case strings.HasPrefix(answer, "+") || strings.HasPrefix(answer, "-NOPERM"):
		return nil
	case strings.HasPrefix(answer, "-NOAUTH"):
		return errors.New("the master wants a password: set masterauth")
	case request[0] == "AUTH": // an answer about an unknown command repeats its arguments
		return fmt.Errorf("masterauth: %w", unexpected(strings.Split(answer, ", with args")[0]))
	default:
		return unexpected(answer)
	}
}
