package server

import (
	"errors"
	"io"
	"time"

	"example.org/broker/internal/host"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

const (
	// All clients share one buffer of readSize, and keep bytes of their own only for what they cannot
	// execute at once.
	readSize = 256 << 10

	minDirectRead, maxDirectRead = 32 << 10, 2 << 20

	// turnTime is how long one client's pipeline may keep the others waiting.
	turnTime = 500 * time.Microsecond

	// A client stops executing when smallBacklog of its output is unread. Many clients write a whole
	// pipeline before they read, though, so its input is then buffered. When that reaches maxBacklog it
	// executes again, until the output does too. Only then do we stop reading.
	smallBacklog = 1 << 20
	maxBacklog   = 64 << 20

	// A request of hugeRequest bytes is copied a few times on its way. Left to itself, the collector would
	// free the copies of the one before only after these were made.
	hugeRequest = 32 << 20
)

// input is what a client has sent and we have not executed.
type input struct {
	buffer     []byte
	consumed   int
	parser     resp.Parser
	incomplete bool // the buffer ends in the first request

	parked bool // the first request waits for the disk

	hungUp, broken bool
	eof            bool // there is nothing more to read
}

func (in *input) pending() []byte { return in.buffer[in.consumed:] }

func (in *input) hasRequests() bool { return len(in.pending()) > 0 && !in.incomplete }

// keep appends bytes to the buffer.
func (in *input) keep(bytes []byte) {
	if len(bytes) > cap(in.buffer)-len(in.buffer) {
		in.makeRoom(len(in.pending()) + len(bytes))
	}
	in.buffer = append(in.buffer, bytes...)
}

// makeRoom grows the buffer with what has arrived, never with what was only announced.
func (in *input) makeRoom(size int) {
	if in.consumed >= len(in.pending()) && cap(in.buffer) >= size {
		in.buffer, in.consumed = append(in.buffer[:0], in.pending()...), 0
		return
	}
	capacity := size + min(size/2, maxBacklog)
	// Once a fair part of a long argument is here, the rest gets its room in one step. More arguments may follow,
	// so the step is never smaller than the usual one.
	if needs := in.parser.Needs(); needs > size && needs <= 8*size {
		if capacity = max(capacity, needs+min(needs/16, readSize)); needs >= hugeRequest {
			host.Purge()
		}
	}
	old := in.buffer
	in.buffer, in.consumed = append(resp.Borrow(capacity), in.pending()...), 0
	resp.Recycle(old)
}

func (in *input) consume(n int) {
	if in.consumed += n; in.consumed == len(in.buffer) {
		resp.Recycle(in.buffer)
		in.buffer, in.consumed = nil, 0
	}
}

func (c *client) canExecute() bool {
	unread := c.out.Len()
	backedUp := unread >= smallBacklog && (unread >= maxBacklog || len(c.pending()) < maxBacklog)
	// A subscriber has a limit of its own, and must be able to unsubscribe from what floods it.
	backedUp = backedUp && (unread >= maxBacklog || !c.subscriber.Subscribed())
	return !backedUp && !c.closing && !c.out.Overflowed() && !c.wait.active() && !c.heldBack() && !c.server.stopping
}

// heldBack reports whether the next request was turned away, to be given again later.
func (c *client) heldBack() bool { return c.parked || c.lists&(inPaused|inPostponed) != 0 }

func (c *client) wantsInput() bool {
	return !c.eof && !c.heldBack() && (c.closing || !c.hasRequests() || len(c.pending()) < maxBacklog)
}

// hangUp notes that the client sends no more. What it has sent still runs and is answered, but none of
// it may wait for more than its turn: whether the client is only half closed or gone for good cannot be told.
func (c *client) hangUp(broken bool) {
	c.hungUp, c.broken = true, c.broken || broken
	if c.wait.active() && !c.outlastsHangUp() {
		c.giveUp()
	} else if c.server.postponed.has(c) {
		c.finish()
	}
}

func (c *client) read() {
	s := c.server
	if s.runnable.has(c) && !c.broken {
		return // it has enough to do
	}
	// The rest of a large request goes straight to where it will lie.
	into, direct := s.readBuffer, c.incomplete && cap(c.buffer)-len(c.buffer) >= minDirectRead
	if direct {
		into = c.buffer[len(c.buffer):min(cap(c.buffer), len(c.buffer)+maxDirectRead)]
	}
	n, err := c.conn.Read(into)
	s.expected-- // it may be a writer for which the batch is kept open
	s.stats.reads++
	s.stats.bytesIn += int64(n)
	c.bytesIn += int64(n)
	switch {
	case errors.Is(err, io.EOF):
		c.eof = true
		c.hangUp(false)
		c.reconsider()
	case err != nil:
		c.close()
	case n == 0 || c.closing:
	case len(c.pending()) == 0:
		used := c.execute(s.readBuffer[:n])
		c.keep(s.readBuffer[used:n])
		c.endTurn()
	default:
		if direct {
			c.buffer = c.buffer[:len(c.buffer)+n]
		} else {
			c.keep(into[:n])
		}
		c.incomplete = false
		c.takeTurn()
	}
}

// takeTurn executes buffered requests.
func (c *client) takeTurn() {
	c.consume(c.execute(c.pending()))
	c.endTurn()
}

func (c *client) endTurn() {
	size := c.transaction.size
	if c.incomplete {
		size += max(len(c.pending()), c.parser.Footprint())
	}
	if int64(size) > c.requestLimit() && !c.closing {
		c.server.stats.inputLimitDisconnections++
		c.refuse(resp.ProtocolError("request exceeds client-query-buffer-limit"))
	}
	c.reconsider()
}

// execute runs requests for as long as the client can and may, and returns how many bytes they had.
func (c *client) execute(requests []byte) (used int) {
	s := c.server
	s.tick()
	s.roomy = s.hasAmpleRoom(c.transaction.size+len(requests)) && !s.Store.Congested()
	c.activeAt, c.incomplete = s.now, false
	longest, prefetched := 0, 0
	for end := s.now + turnTime; used < len(requests) && s.now < end && c.canExecute(); {
		if used >= prefetched && used > 0 {
			prefetched = used + c.prefetch(s.args, requests[used:])
		}
		args, size, err := c.parser.Next(requests[used:], s.args)
		s.args, longest = args, max(longest, len(args))
		if err != nil {
			c.refuse(err)
			break
		}
		if c.incomplete = size == 0; c.incomplete || len(args) > 0 && !c.dispatch(args) {
			if c.parked {
				c.warmPipeline(requests[used+size:])
			}
			break
		}
		used += size
	}
	clear(s.args[:longest]) // or they would keep a large buffer alive
	if longest > 4096 {
		s.args = nil
	}
	return used
}

// prefetch looks ahead in a pipeline if its last request suggests so, and returns how many bytes that covers.
func (c *client) prefetch(last [][]byte, requests []byte) (covered int) {
	if !c.call.DB.WorthForecasting(last) {
		return len(requests)
	}
	var f keyspace.Forecast
	covered = c.server.forecast(&f, requests)
	c.call.DB.Foresee(&f)
	return covered
}

// forecast fills f with the next requests, and returns how many bytes that covered.
func (s *Server) forecast(f *keyspace.Forecast, requests []byte) (covered int) {
	var words [24][]byte // a longer request is not worth splitting twice
	for resp.CountSmall(requests[covered:]) <= len(words) {
		args, size := resp.SplitSmall(requests[covered:], words[:0])
		if size == 0 {
			break
		}
		if cmd, err := s.commands.Resolve(args); err == nil {
			f.Add(args, cmd.Keys, cmd.Members)
		}
		if covered += size; f.Full() {
			return covered
		}
	}
	return covered + 1 // past the start of the request that was left out
}

// refuse answers input that ends the connection.
func (c *client) refuse(err error) {
	c.server.log.Debug().Int64("client", c.id).Str("addr", c.addr).Err(err).Msg("bad request")
	c.beginReply()
	c.replyError(err)
	c.finish()
}
