package streams

import (
	"math"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// Request is the arguments of XREAD or XREADGROUP.
type Request struct {
	// Keys and IDs are as many. They are parts of the command's Args.
	Keys, IDs [][]byte
	Count     int // the most entries from each stream

	Blocks  bool
	Timeout time.Duration

	Group, Consumer []byte
	NoAck           bool
	Claims          bool
	MinIdle         int64
}

// Parse reads the arguments of XREADGROUP if grouped, and otherwise those of XREAD.
func (r *Request) Parse(c *keyspace.Call, grouped bool) (err error) {
	r.Count = math.MaxInt
	hasGroup := false
	for args := c.Args[1:]; r.Keys == nil && err == nil; {
		used := 2
		switch {
		case len(args) > 2 && command.Is(args[0], "GROUP"):
			r.Group, r.Consumer, hasGroup, used = args[1], args[2], true, 3
			err = onlyIfGrouped(grouped, "GROUP")
		case len(args) > 1 && command.Is(args[0], "COUNT"):
			err = r.parseCount(args[1])
		case len(args) > 1 && command.Is(args[0], "BLOCK"):
			r.Blocks = true
			r.Timeout, err = command.Milliseconds(args[1], c.Now())
		case len(args) > 1 && command.Is(args[0], "STREAMS"):
			err = r.parseStreams(args[1:], grouped)
		case len(args) > 1 && command.Is(args[0], "CLAIM"):
			if err = onlyIfGrouped(grouped, "CLAIM"); err == nil {
				err = r.parseClaim(args[1])
			}
		case len(args) > 0 && command.Is(args[0], "NOACK"):
			r.NoAck, used = true, 1
			err = onlyIfGrouped(grouped, "NOACK")
		default:
			return command.ErrSyntax
		}
		args = args[used:]
	}
	if err == nil && grouped && !hasGroup {
		err = command.Error("ERR Missing GROUP option for XREADGROUP")
	}
	return err
}

func onlyIfGrouped(grouped bool, option string) error {
	if grouped {
		return nil
	}
	return command.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option)
}

func (r *Request) parseCount(arg []byte) error {
	count, err := command.Int(arg)
	if r.Count = int(count); count <= 0 {
		r.Count = math.MaxInt
	}
	return err
}

func (r *Request) parseClaim(arg []byte) error {
	r.MinIdle, r.Claims = resp.ParseInt(arg)
	switch {
	case !r.Claims:
		return command.Error("ERR min-idle-time is not an integer or out of range")
	case r.MinIdle < 0:
		return command.Error("ERR min-idle-time must be a positive integer")
	}
	return nil
}

func (r *Request) parseStreams(args [][]byte, grouped bool) error {
	switch {
	case len(args)%2 == 0:
		r.Keys, r.IDs = args[:len(args)/2], args[len(args)/2:]
		return nil
	case grouped:
		return command.Error("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
	}
	return command.Error("ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified.")
}

// Results writes the reply to a Request: for each stream that has something, its key and its entries.
// That is a map in RESP3, and an array of pairs in RESP2.
type Results struct {
	w       *resp.Writer
	start   resp.Mark
	streams int
}

// NewResults begins a reply, without writing anything yet.
func NewResults(w *resp.Writer) Results { return Results{w: w, start: w.Mark()} }

// Add writes a stream's key, which the array of its entries must follow.
func (r *Results) Add(key []byte) {
	if r.streams++; !r.w.RESP3 {
		r.w.Array(2)
	}
	r.w.Bulk(key)
}

// End completes the reply, or reports false if no stream was added.
func (r *Results) End() bool {
	switch {
	case r.streams == 0:
		return false
	case r.w.RESP3:
		r.w.EndMap(r.start, r.streams)
	default:
		r.w.EndArray(r.start, r.streams)
	}
	return true
}

func xread(c *keyspace.Call) error {
	var r Request
	if err := r.Parse(c, false); err != nil {
		return err
	}
	var few [4]ID
	after := few[:0]
	for i, key := range r.Keys {
		s, err := keyspace.Read[*Stream](c, key)
		if err != nil {
			return err
		}
		id, err := s.parseReadID(r.IDs[i])
		if err != nil {
			return err
		}
		after = append(after, id)
	}

	results := NewResults(c.Reply)
	for i, key := range r.Keys {
		if s, _ := keyspace.Read[*Stream](c, key); s != nil {
			if position := s.After(after[i]); position < s.Len() {
				results.Add(key)
				s.replyRun(c.Reply, position, min(s.Len()-position, r.Count), forward)
				c.CountOut(min(s.Len()-position, r.Count))
			}
		}
	}
	if results.End() {
		return nil
	}
	if !r.Blocks {
		c.Reply.NullArray()
		return nil
	}
	for i, arg := range r.IDs {
		if string(arg) == "$" { // when the command runs again, it must mean the same
			r.IDs[i] = after[i].Text()
		}
	}
	return c.Block(keyspace.Wait{Keys: r.Keys, Timeout: r.Timeout, Kind: keyspace.Stream, Everyone: true})
}

// parseReadID returns the ID after which XREAD reads from a stream, which may be nil.
func (s *Stream) parseReadID(arg []byte) (ID, error) {
	switch string(arg) {
	case ">":
		return ID{}, command.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	case "$":
		if s != nil {
			return s.last, nil
		}
	case "+":
		if s != nil && s.Len() > 0 {
			return s.justBefore(int64(s.Len() - 1)), nil
		}
	default:
		return ParseID(arg)
	}
	return ID{}, nil
}
