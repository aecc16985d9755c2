package replica

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
)

const (
	ackInterval = time.Second
	// A master that sent a file of unknown size holds its stream back until the first acknowledgement after it.
	loadingAckInterval = 100 * time.Millisecond
)

// stream has the master's commands applied, from a place on.
func (s *session) stream(ctx context.Context, at engine.Position) error {
	// This stores the history, which may be new, before the link counts as up.
	if err := s.host.Apply(ctx, at.History, []Command{{End: at.Offset, Last: true}}); err != nil {
		return err
	}
	s.streamBase.Store(at.Offset - s.consumed())
	s.streaming.Store(true)
	s.enter(Connected, nil)
	s.wantAck()

	for p := (splitter{offset: at.Offset}); ; {
		n, err := s.in.Read(p.room())
		if err != nil {
			return err
		}
		malformed := p.split(n)
		if p.whole > 0 {
			if err := s.host.Apply(ctx, at.History, p.commands[:p.whole]); err != nil {
				if s.finishing.Err() != nil && ctx.Err() == nil {
					err = Refusal(err.Error()) // there is no next attempt to bring these commands again
				}
				return err
			}
		}
		if malformed != nil {
			return Refusal(fmt.Sprintf("the master's stream cannot be read after offset %d: %v", p.offset, malformed))
		}
		if p.ackWanted {
			s.wantAck()
		}
		p.forgetWhole()
	}
}

func (s *session) wantAck() {
	select {
	case s.ackWanted <- struct{}{}:
	default:
	}
}

// acknowledge tells the master regularly, and when it asks, how much of its stream is on stable storage.
// During a full sync that is nothing, which still shows that we are alive.
func (s *session) acknowledge(ctx context.Context) {
	for {
		offset, interval := int64(0), loadingAckInterval
		if s.streaming.Load() {
			var err error
			if offset, err = s.host.Durable(ctx); err != nil {
				return
			}
			interval = ackInterval
		}
		digits := strconv.FormatInt(offset, 10)
		if s.send("REPLCONF", "ACK", digits, "FACK", digits) != nil {
			return // the receiver finds out too
		}
		select {
		case <-s.ackWanted:
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
	}
}

// splitter cuts the stream into commands, and holds those of a transaction back until its EXEC.
type splitter struct {
	buffer []byte
	parsed int   // of the buffer
	offset int64 // in the stream, there
	parser resp.Parser

	args, words   [][]byte  // of one command, and of all
	commands      []Command // they point into the buffer, or into an earlier one
	whole         int       // how many of them belong to no open transaction
	inTransaction bool
	ackWanted     bool
}

// room returns where the next bytes go. It grows with what has arrived, never with what was announced.
func (p *splitter) room() []byte {
	rest := p.buffer[p.parsed:]
	switch size := max(readSize, len(rest)+readSize/2, min(2*len(rest), p.parser.Needs()+len(rest)/4)); {
	case p.parsed > 0 && len(p.commands) == 0 && size <= cap(p.buffer) && cap(p.buffer) <= 4*readSize:
		p.buffer, p.parsed = append(p.buffer[:0], rest...), 0
	case cap(p.buffer)-len(p.buffer) < readSize/4 || p.parsed > 4*readSize:
		p.buffer, p.parsed = append(make([]byte, 0, size), rest...), 0
	}
	return p.buffer[len(p.buffer):min(cap(p.buffer), len(p.buffer)+readSize)]
}

// split takes n more bytes, which were put into the room.
func (p *splitter) split(n int) error {
	p.buffer = p.buffer[:len(p.buffer)+n]
	for p.parsed < len(p.buffer) {
		if first := p.buffer[p.parsed]; first != '*' && first != '\n' && first != '\r' {
			return fmt.Errorf("it goes on with %.40q", p.buffer[p.parsed:])
		}
		args, size, err := p.parser.Next(p.buffer[p.parsed:], p.args)
		if p.args = args; size == 0 {
			return err
		}
		p.parsed += size
		p.offset += int64(size)
		p.add(args)
	}
	return nil
}

func (p *splitter) add(args [][]byte) {
	switch {
	case len(args) == 0 || command.Is(args[0], "PING"):
	case command.Is(args[0], "MULTI"):
		p.inTransaction = true
	case command.Is(args[0], "EXEC"):
		p.inTransaction = false
	case command.Is(args[0], "REPLCONF"):
		p.ackWanted = true
	default:
		first := len(p.words)
		p.words = append(p.words, args...)
		p.commands = translate(p.commands, p.words[first:len(p.words):len(p.words)])
	}
	if p.inTransaction {
		return
	}
	if len(p.commands) == p.whole {
		p.commands = append(p.commands, Command{})
	}
	p.whole = len(p.commands)
	p.commands[p.whole-1].Last, p.commands[p.whole-1].End = true, p.offset
}

// forgetWhole follows the application of the whole commands.
func (p *splitter) forgetWhole() {
	const worthKeeping = 1 << 17
	if p.ackWanted = p.ackWanted && p.inTransaction; p.whole == 0 {
		return
	}
	kept := copy(p.commands, p.commands[p.whole:])
	clear(p.commands[kept:]) // or they would keep a large buffer alive
	p.commands, p.whole = p.commands[:kept], 0
	switch {
	case kept > 0:
		p.words = make([][]byte, 0, min(len(p.words), worthKeeping))
	case cap(p.words) > worthKeeping:
		p.words, p.args, p.commands = nil, nil, nil
	default:
		clear(p.words)
		p.words = p.words[:0]
	}
	clear(p.args[:cap(p.args)])
}
