package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"
)

// A broker answers SNAPSHOT with a series of replies, so that a job can fail at any point:
//
//	+WAIT                   each second, until the job has something to send
//	+PROGRESS done total
//	+NOTE text
//	$size bytes             the file's next piece
//	+OK | -ERR text         the end
const (
	Heartbeat = "+WAIT\r\n"

	maxPiece = 128 << 10
)

// Sender is the Sink of a job that runs in a broker.
type Sender struct {
	send    func([]byte) error
	pending []byte
}

// NewSender returns a Sender that gives replies to send, which may keep them.
func NewSender(send func([]byte) error) *Sender { return &Sender{send: send} }

// Progress implements Sink.
func (s *Sender) Progress(done, total int64) {
	s.pending = fmt.Appendf(s.pending, "+PROGRESS %d %d\r\n", done, total)
}

// Note implements Sink.
func (s *Sender) Note(text string) { s.pending = redcon.AppendString(s.pending, "NOTE "+text) }

func (s *Sender) Write(b []byte) (int, error) {
	const framing = 16
	for piece := range slices.Chunk(b, maxPiece) {
		replies := redcon.AppendBulk(slices.Grow(s.pending, len(piece)+framing), piece)
		if s.pending = nil; s.send(replies) != nil {
			return 0, errors.New("the client has left")
		}
	}
	return len(b), nil
}

// End sends how the job has ended, and returns that unless it cannot.
func (s *Sender) End(outcome error) error {
	if outcome == nil {
		return s.send(redcon.AppendOK(s.pending))
	}
	_ = s.send(redcon.AppendError(s.pending, "ERR "+outcome.Error())) // or nobody is there to be told
	return outcome
}

// receive passes on what a Sender has sent, up to its end. The answer to any other command is such an end.
func receive(in *bufio.Reader, out Sink) error {
	for {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return brokenOff(err)
		}
		reply := strings.TrimSuffix(string(line), "\r\n")
		switch word, rest, _ := strings.Cut(reply, " "); {
		case word == "+OK":
			return nil
		case word == "+WAIT":
		case word == "+NOTE":
			out.Note(printable(rest))
		case word == "+PROGRESS":
			var done, total int64
			if _, err := fmt.Sscan(rest, &done, &total); err == nil {
				out.Progress(done, total)
			}
		case strings.HasPrefix(word, "$"):
			if err := receivePiece(in, word[1:], out); err != nil {
				return err
			}
		case strings.HasPrefix(word, "-"):
			return answerError(printable(reply[1:]))
		default:
			return fmt.Errorf("this is no broker: it answers %.40q", reply)
		}
	}
}

// receivePiece needs a reader with room for maxPiece.
func receivePiece(in *bufio.Reader, length string, out io.Writer) error {
	size, err := strconv.Atoi(length)
	if err != nil || size < 0 || size > maxPiece {
		return fmt.Errorf("this is no broker: it announces %.40q bytes", length)
	}
	piece, err := in.Peek(size + len("\r\n"))
	if err != nil {
		return brokenOff(err)
	}
	if _, err = out.Write(piece[:size]); err == nil {
		_, err = in.Discard(len(piece))
	}
	return err
}

// answerError is an error that the server has answered.
type answerError string

func (e answerError) Error() string { return strings.TrimPrefix(string(e), "ERR ") }

func brokenOff(err error) error {
	return fmt.Errorf("the connection ended before the copy did: %w", err)
}

// printable keeps a server's text from controlling the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}
